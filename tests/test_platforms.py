"""Ocelot says so when it cannot run on a machine, and goes on where it lacks only the solver."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import ROOT, generated, ocelot, passing_tests

# Each makes this Python look like one on another machine, once the standard library has set itself up.
ELSEWHERE = {
    "macOS": "sys.platform = 'darwin'",
    "Windows": "sys.platform = 'win32'; del os.uname, os.fork; sys.modules.update(fcntl=None, resource=None)",
    "Linux on riscv64": "os.uname = lambda: os.uname_result(('Linux', '', '', '', 'riscv64'))",
    "a 32-bit system": "sys.maxsize = 2**31 - 1",
}


def python_elsewhere(machine, statement, *arguments):
    program = f"import os, runpy, sys\n{ELSEWHERE[machine]}\n{statement}"
    return subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True)


@pytest.mark.parametrize("machine", ELSEWHERE)
def test_another_machine_gets_one_message_that_points_to_the_steps(machine):
    ran = python_elsewhere(machine, "runpy.run_module('ocelot_lsp', run_name='__main__')", "generate", "a.c")
    imported = python_elsewhere(machine, "from ocelot_lsp import generate")

    [line] = ran.stderr.splitlines()
    assert (ran.returncode, ran.stdout) == (1, "")
    assert f"this is {machine}." in line and "dev container" in line and "WSL" in line
    assert (ROOT / re.search(r"docs/\w+\.md", line)[0]).is_file()
    assert imported.stderr.splitlines()[-1] == line.replace("ocelot: error:", "ImportError:")


def test_the_dev_container_copies_only_files_that_exist():
    folder = ROOT / ".devcontainer"
    build = json.loads((folder / "devcontainer.json").read_text())["build"]
    copies = re.findall(r"(?m)^COPY (?!--from)(.*) \S+$", (folder / build["dockerfile"]).read_text())

    assert copies and all((folder / build["context"] / name).exists() for each in copies for name in each.split())


@pytest.fixture
def no_solver(write):
    """An environment in which Python finds no Bitwuzla, whether it is installed or not."""
    hider = write("hider/sitecustomize.py", "import sys\nsys.modules['bitwuzla'] = None\n")
    return {"PYTHONPATH": str(hider.parent)}


@pytest.mark.current
def test_doctor_passes_without_the_solver_and_says_what_is_lost(no_solver, tmp_path):
    ran = ocelot("doctor", tmp_path, env=no_solver)

    assert ran.returncode == 0, ran.stdout
    assert re.search(r"(?m)^skipped solver: .*Bitwuzla.*fewer branches.*Python 3\.11 to", ran.stdout)


def test_a_run_without_the_solver_says_so_once_and_is_not_reused_with_it(no_solver, tmp_path):
    shutil.copy(ROOT / "tests/kinds/dead.c", tmp_path)
    arguments = "dead.c", "-f", "twin_counters"

    ran = ocelot("generate", *arguments, cwd=tmp_path, env=no_solver)

    assert (ran.returncode, ran.stderr) == (0, "")
    assert "3 of 4 branches" in ran.stdout and ran.stdout.count("Bitwuzla, is not installed") == 1
    assert passing_tests(tmp_path / "tests/test_dead.c")
    statuses = {goal["status"] for goal in generated(tmp_path, *arguments)["twin_counters"]["goals"]}
    assert statuses == {"covered", "unreachable"}


@pytest.mark.current
@pytest.mark.parametrize(
    ("command", "status"),
    [("compare new.c --with old.c", 0), ("paths new.c -f twice", 0), ("generate new.c --strategy symbolic", 1)],
)
def test_other_uses_of_the_solver_name_what_is_missing(no_solver, write, tmp_path, command, status):
    write("old.c", "unsigned twice(unsigned x) { return (x & 5) + (x | 5) - 5 + x; }\n")
    write("new.c", "unsigned twice(unsigned x) { if (x * x == 2) return 1; return 2 * x; }\n")

    ran = ocelot(*command.split(), cwd=tmp_path, env=no_solver)

    assert ran.returncode == status and "Bitwuzla, is not installed" in ran.stdout + ran.stderr


def test_a_compiler_for_musl_is_named_as_the_cause(write, tmp_path):
    source = write("one.c", "int one(void) { return 1; }\n")
    for name in "check.h", "check_stdint.h":  # on Alpine they would be among the system's headers
        write(f"include/{name}", Path("/usr/include", name).read_bytes())

    ran = ocelot("generate", source, env={"CC": "musl-gcc", "C_INCLUDE_PATH": str(tmp_path / "include")})

    assert ran.returncode == 1 and "needs glibc, and musl-gcc builds for another" in ran.stderr
