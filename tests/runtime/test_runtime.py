"""Builds the fast worker's files one by one, and runs the unit tests in this folder against them."""

import subprocess
from pathlib import Path

import pytest

from ocelot_lsp.harness.runtime_build import RUNTIME, folders_of, include_flags

from support import run_suite

HERE = Path(__file__).parent
# A worker's linker gives the C library's functions these names. The tests call the stand-ins themselves.
REAL = """malloc calloc realloc free fclose raise sigaction sysconf strcmp strncmp strcasecmp strncasecmp memcmp
    strstr strchr strrchr memchr strpbrk strspn strcspn longjmp _longjmp""".split()  # noqa: SIM905


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_unit_tests_of_the_runtime_pass(tmp_path, compiler):
    sources = [
        file for folder in folders_of("fast") for file in folder.glob("*.c") if file != RUNTIME / "common/main.c"
    ]
    check = subprocess.check_output(["pkg-config", "--cflags", "--libs", "check"], text=True).split()
    flags = ["-std=gnu11", "-Wall", "-Wextra", "-Werror", *(f"-D__real_{name}={name}" for name in REAL)]
    command = [compiler, *flags, *include_flags("fast"), *sources, *HERE.glob("*.c"), *check, "-lm", "-o", "suite"]
    subprocess.run(command, cwd=tmp_path, check=True)

    tests, failed, output = run_suite(tmp_path / "suite")

    assert failed == 0, output
    assert tests == sum(file.read_text().count("START_TEST") for file in HERE.glob("*.c"))
