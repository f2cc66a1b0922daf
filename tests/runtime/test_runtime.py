"""Builds the fast worker's files one by one, and runs the unit tests in this folder against them."""

import subprocess
from pathlib import Path

import pytest

from ocelot_lsp.harness.runtime_build import RUNTIME, folders_of, include_flags, page_flag

from support import ROOT, run_suite

HERE = Path(__file__).parent
ARM_CHECK = ROOT / "build/tools/aarch64/usr"  # `make test` unpacks it
# A worker's linker gives the C library's functions these names. The tests call the stand-ins themselves.
REAL = """malloc calloc realloc free fclose raise sigaction sysconf strcmp strncmp strcasecmp strncasecmp memcmp
    strstr strchr strrchr memchr strpbrk strspn strcspn longjmp _longjmp""".split()  # noqa: SIM905


def build_unit_tests(folder, compiler, *more_flags):
    sources = [file for each in folders_of("fast") for file in each.glob("*.c") if file != RUNTIME / "common/main.c"]
    flags = ["-std=gnu11", "-Wall", "-Wextra", "-Werror", *(f"-D__real_{name}={name}" for name in REAL)]
    command = [compiler, *flags, *include_flags("fast"), *sources, *HERE.glob("*.c"), *more_flags, "-lm", "-o", "suite"]
    subprocess.run(command, cwd=folder, check=True)
    return folder / "suite"


def assert_all_pass(program):
    tests, failed, output = run_suite(program)

    assert failed == 0, output
    assert tests == sum(file.read_text().count("START_TEST") for file in HERE.glob("*.c"))


@pytest.mark.current
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_unit_tests_of_the_runtime_pass(tmp_path, compiler):
    check = subprocess.check_output(["pkg-config", "--cflags", "--libs", "check"], text=True).split()

    assert_all_pass(build_unit_tests(tmp_path, compiler, page_flag(), *check))


@pytest.mark.parametrize("page_size", [4 << 10, 64 << 10])
def test_unit_tests_of_the_runtime_pass_on_aarch64(tmp_path, write, page_size):
    """qemu also limits the addresses to 39 bits, which is the fewest that a kernel for Arm has."""
    check = [f"-I{ARM_CHECK}/include", f"-L{ARM_CHECK}/lib/aarch64-linux-gnu", "-lcheck", "-lsubunit"]
    layout = ["-static", "-Wl,-z,max-page-size=65536"]
    suite = build_unit_tests(tmp_path, "aarch64-linux-gnu-gcc", page_flag(page_size), *layout, *check)
    emulated = write("emulated", f"#!/bin/sh\nexec qemu-aarch64 -p {page_size} -R {1 << 39} ./{suite.name}\n")
    emulated.chmod(0o755)

    assert_all_pass(emulated)
