"""Builds, runs and measures written tests from outside, as a user would."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).parent.parent
PATIENCE = 120  # seconds; it only ends a test that would hang
OCELOT = [sys.executable, "-m", "ocelot_lsp"]
SECTIONS = ["-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections"]
SANITIZERS = ["-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]

# A test that expects abort() still has to leave its counters behind.
FLUSH_ON_ABORT = """
#include <signal.h>
void __gcov_dump(void);
static void flush(int s) { __gcov_dump(); signal(s, SIG_DFL); raise(s); }
__attribute__((constructor)) static void install(void) { signal(SIGABRT, flush); }
"""


def with_ocelot_on_path():
    """The environment for a build that asks for a host copy."""
    return os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}


def ocelot(*arguments, cwd=None, env=None):
    command = [*OCELOT, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, env=os.environ | (env or {}), capture_output=True, text=True)


def build(test_file, folder, *flags, compiler="gcc"):
    check = shlex.split(subprocess.check_output(["pkg-config", "--cflags", "--libs", "check"], text=True))
    command = [compiler, test_file, *flags, *SECTIONS, *check, "-lm", "-o", "suite"]
    built = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert built.returncode == 0, built.stderr
    return Path(folder) / "suite"


def run_suite(program, *, leaks=False):
    """The number of tests, and of those that did not pass, and what was printed."""
    env = os.environ | {"ASAN_OPTIONS": f"exitcode=99:detect_leaks={leaks:d}", "UBSAN_OPTIONS": "exitcode=99"}
    ran = subprocess.run(
        [program], cwd=program.parent, env=env, stdin=subprocess.DEVNULL, capture_output=True, errors="replace"
    )
    counts = re.search(r"Checks: (\d+), Failures: (\d+), Errors: (\d+)", ran.stdout)
    assert counts, ran.stdout + ran.stderr
    return int(counts[1]), int(counts[2]) + int(counts[3]), ran.stdout + ran.stderr


def passing_tests(test_file, *flags, compiler="gcc", leaks=False):
    """Build with the documented line and run. Returns the number of tests, all of which passed."""
    with tempfile.TemporaryDirectory() as folder:
        tests, failed, output = run_suite(build(test_file, folder, *flags, compiler=compiler), leaks=leaks)
    assert tests > 0 and failed == 0, output
    return tests


def assert_sound(test_file, *flags):
    passing_tests(test_file, "-w", *SANITIZERS, *flags, leaks=True)
    passing_tests(test_file, "-w", "-O2", *flags, compiler="clang")


def gcov_branches(test_file, function, *flags):
    """How many of the function's branches the tests take, and how many it has, as gcov counts them."""
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "flush.c").write_text(FLUSH_ON_ABORT)
        _, failed, output = run_suite(build(test_file, folder, "--coverage", "flush.c", *flags))
        assert failed == 0, output
        notes = next(Path(folder).glob(f"*{Path(test_file).stem}.gcno"))
        report = json.loads(subprocess.check_output(["gcov", "-bjt", notes], cwd=folder, stderr=subprocess.DEVNULL))
    names = (function, f"src_{function}")
    lines = [line for file in report["files"] for line in file["lines"] if line.get("function_name") in names]
    counts = [branch["count"] for line in lines for branch in line["branches"]]
    return sum(count > 0 for count in counts), len(counts)


def cmake_project(folder):
    """A configured copy of the fixture: two libraries, a generated header, and a space in its path."""
    root = Path(shutil.copytree(ROOT / "tests/fixtures/cmake project", Path(folder) / "cmake project"))
    subprocess.run(["cmake", "-S", root, "-B", root / "build"], check=True, capture_output=True)
    return root


def open_goals(report):
    return [(f.name, goal.text, goal.reason) for f in report.functions for goal in f.goals if goal.status != "covered"]


def build_as_reported(report):
    """Build with the report's own line, and run. Returns the number of tests, all of which passed."""
    subprocess.run(report.build, shell=True, cwd=report.root, check=True)
    tests, failed, output = run_suite(report.root / "a.out")
    assert tests > 0 and failed == 0, output
    return tests


def database(root, *files, flags=()):
    """Writes the compile_commands.json that builds these files."""
    commands = [
        {"directory": str(root), "file": str(file), "arguments": ["cc", *flags, "-c", str(file)]} for file in files
    ]
    (root / "compile_commands.json").write_text(json.dumps(commands))
    return root / "compile_commands.json"


def machine_project(folder):
    """A copy of the fixture whose states need their constructors."""
    root = Path(shutil.copytree(ROOT / "tests/fixtures/machine", folder))
    database(root, *sorted(file.name for file in root.glob("*.c")))
    return root


def generated(root, *arguments, env=None):
    """Runs `ocelot generate`, which has to succeed. Returns the report's functions, by name."""
    with tempfile.TemporaryDirectory() as folder:
        ran = ocelot("generate", "--report", f"{folder}/r.json", *arguments, cwd=root, env=env)
        assert (ran.returncode, ran.stderr) == (0, ""), ran.stdout
        return {each["name"]: each for each in json.loads(Path(folder, "r.json").read_text())["functions"]}


def commit(root):
    """Commits all that the folder holds, in a new repository if need be."""
    author = ["-c", "user.name=t", "-c", "user.email=t@localhost"]
    for words in ["init", "-q"], ["add", "."], [*author, "commit", "-qm", "A version"]:
        subprocess.run(["git", *words], cwd=root, check=True)


def snapshot(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def until(condition, explain=lambda: ""):
    """The first true value of `condition`."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting\n{explain()}"
        time.sleep(0.02)
    return value
