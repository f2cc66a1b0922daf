"""The parts that differ on aarch64 and that the unit tests do not reach. qemu-user cannot run the sandbox."""

import platform
import subprocess

import pytest

from ocelot_lsp.base.templates import Templates
from ocelot_lsp.harness.call_outs import CallOuts
from ocelot_lsp.harness.runtime_build import RUNTIME, folders_of, include_flags, page_flag
from ocelot_lsp.sandbox.support import LAUNCHER
from ocelot_lsp.sandbox.system_calls import HIDDEN, PERMITTED, RULES, system_calls_of

from support import ROOT

COMPILER = ["aarch64-linux-gnu-gcc", "-std=gnu11", "-Wall", "-Wextra", "-Werror"]
QEMU = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]

CALLS_OUT = """\
#include <stdio.h>
volatile char ocelot_has_called_out;
int main(void)
{
    int before = ocelot_has_called_out;
    printf("%d %d %d %d %d %d %d %d %.1f", 1, 2, 3, 4, 5, 6, 7, 8, 9.5);
    return 10 * before + ocelot_has_called_out;
}
"""
CHANGES_FILES = """\
#include <fcntl.h>
#include <unistd.h>
int main(void) { return %s == 0; }
"""


@pytest.fixture
def on_arm(monkeypatch):
    monkeypatch.setattr(platform, "machine", lambda: "aarch64")


def test_a_call_out_sets_the_flag_and_keeps_every_argument(on_arm, write, tmp_path):
    files = write("main.c", CALLS_OUT), write("wraps.s", CallOuts(("printf",), frozenset(), True).assembly)
    subprocess.run([*COMPILER, "-no-pie", *files, "-Wl,--wrap=printf"], cwd=tmp_path, check=True)

    ran = subprocess.run([*QEMU, "./a.out"], cwd=tmp_path, capture_output=True, text=True)

    assert (ran.returncode, ran.stdout) == (1, "1 2 3 4 5 6 7 8 9.5")


@pytest.mark.parametrize("call", ['creat("marked", 0600)', 'lchown("marked", 0, 0)', 'rmdir("marked")'])
def test_allowing_a_function_frees_the_system_call_that_it_makes(on_arm, write, tmp_path, call):
    subprocess.run([*COMPILER, write("main.c", CHANGES_FILES % call)], cwd=tmp_path, check=True)

    trace = subprocess.run([*QEMU, "-strace", "./a.out"], cwd=tmp_path, capture_output=True, text=True).stderr
    [made] = [line.split()[1].partition("(")[0] for line in trace.splitlines() if '"marked"' in line]

    assert made in system_calls_of([call.partition("(")[0]])


def test_the_launcher_and_the_other_runtimes_compile(write, tmp_path):
    tables = write("tables.c", Templates().render("system_calls.c.j2", permitted=PERMITTED, hidden=HIDDEN, rules=RULES))
    subprocess.run([*COMPILER, f"-I{LAUNCHER}", tables, *LAUNCHER.glob("*.c")], cwd=tmp_path, check=True)

    library = ROOT / "ocelot_lsp/library/runtime"
    for folders, flags in (folders_of("strict"), include_flags("strict")), ([library], [f"-iquote{LAUNCHER}"]):
        unit = write("unit.c", "".join(f'#include "{file}"\n' for each in folders for file in sorted(each.glob("*.c"))))
        subprocess.run(
            [*COMPILER, "-c", page_flag(), *flags, "-DOC_ONE_UNIT", "-Wno-unused", unit], cwd=tmp_path, check=True
        )
    subprocess.run([*COMPILER, "-c", *RUNTIME.glob("programs/*.c")], cwd=tmp_path, check=True)
