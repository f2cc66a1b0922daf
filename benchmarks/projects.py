#!/usr/bin/env python3
"""Generate for whole projects from their compilation databases, and judge the suites from outside.

    projects.py [--keep FOLDER] [--judge-only] zlib lua

The suites are built by the Makefile fragment, once with the sanitizers and once for gcov.
"""

import argparse
import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from clang.cindex import Cursor, CursorKind, Index
from corpus import CORPUS, download
from measuring import measured

PACKAGES = {"zlib": "zlib/bookworm", "lua": "lua5.4"}
LUA_CMAKE = """\
cmake_minimum_required(VERSION 3.13)
project(lua C)
file(GLOB sources src/*.c)
list(FILTER sources EXCLUDE REGEX "/luac?[.]c$")
add_library(lua STATIC ${sources})
"""
SANITIZE = "-w -g1 -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all"
# It is put ahead of each file, so it can include no header. 6 is SIGABRT.
FLUSH = """
static void flush_counters(int number)
{
    extern void __gcov_dump(void);
    extern int raise(int);
    __gcov_dump();
    raise(number);
}
__attribute__((constructor)) static void install_flush(void)
{
    extern char *getenv(const char *);
    extern void (*__sysv_signal(int, void (*)(int)))(int);
    if (!getenv("ONLY_RETURNS"))
        __sysv_signal(6, flush_counters);
}
"""
PLAIN = (CursorKind.DECL_STMT, CursorKind.BINARY_OPERATOR, CursorKind.NULL_STMT, CursorKind.PAREN_EXPR)


def prepare(name: str, root: Path) -> None:
    package = PACKAGES[name].partition("/")[0]
    if not (CORPUS / package).exists():
        download([PACKAGES[name]])
    shutil.copytree(CORPUS / package, root)
    if name == "zlib":  # Debian leaves this file out
        (root / "win32").mkdir(exist_ok=True)
        (root / "win32/zlib1.rc").touch()
    else:
        (root / "CMakeLists.txt").write_text(LUA_CMAKE)
    subprocess.run(
        ["cmake", "-B", "build", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"], cwd=root, check=True, capture_output=True
    )


def generate(root: Path) -> None:
    command = ["ocelot", "generate", "build/compile_commands.json", "--report", "report.json"]
    environment = {"XDG_CACHE_HOME": str(root / "build/cache")}
    first = measured(command, root, environment, root / "summary.txt")
    shutil.copy(root / "report.json", root / "first-report.json")
    second = measured(command, root, environment)
    print(f"  first run {first.seconds:.0f} s, at most {first.megabytes:.0f} MB; second run {second.seconds:.1f} s")


def make(root: Path, folder: str, flags: str) -> subprocess.CompletedProcess[str]:
    command = ["make", "-k", f"-j{os.cpu_count()}", "-Otarget", "-sf", "tests/ocelot.mk", "ocelot-test"]
    command += [f"OCELOT_BUILD=build/{folder}", f"OCELOT_FLAGS={flags}"]
    env = os.environ | {"ASAN_OPTIONS": "exitcode=99", "UBSAN_OPTIONS": "exitcode=99"}
    ran = subprocess.run(command, cwd=root, env=env, stdin=subprocess.DEVNULL, capture_output=True, errors="replace")
    (root / f"{folder}.txt").write_text(ran.stdout + ran.stderr)
    return ran


def gcov_lines(root: Path, notes: list[Path]) -> list[tuple[Path, dict]]:
    listing = subprocess.check_output(["gcov", "-bjt", *notes], cwd=root, stderr=subprocess.DEVNULL)
    files = [file for row in listing.splitlines() for file in json.loads(row)["files"]]
    return [(path, line) for file in files for path in [(root / file["file"]).resolve()] for line in file["lines"]]


def past_checks(root: Path, source: Path) -> dict[str, range]:
    """For each function, the lines after its argument checks: the early returns that come before any other work."""
    entry = next(
        each for each in json.loads((root / "build/compile_commands.json").read_text()) if each["file"] == str(source)
    )
    flags = [word for word in shlex.split(entry["command"]) if word.startswith(("-I", "-D"))]
    builtin = subprocess.check_output(["cc", "-print-file-name=include"], text=True).strip()
    ranges = {}
    for function in Index.create().parse(source, [*flags, f"-I{builtin}"]).cursor.get_children():
        if function.kind == CursorKind.FUNCTION_DECL and function.is_definition():
            statements, passed = list(list(function.get_children())[-1].get_children()), 0
            for at, statement in enumerate(statements[:-1], 1):
                if is_check(statement):
                    passed = at
                elif statement.kind not in PLAIN:
                    break
            first = statements[passed].extent.start.line if passed else function.extent.start.line
            last = statements[-1].extent.end.line if passed else function.extent.end.line
            ranges[function.spelling] = range(first, last + 1)
    return ranges


def is_check(statement: Cursor) -> bool:
    if statement.kind != CursorKind.IF_STMT or len(parts := list(statement.get_children())) != 2:
        return False
    return [parts[1], *parts[1].get_children()][
        -1 if parts[1].kind == CursorKind.COMPOUND_STMT else 0
    ].kind == CursorKind.RETURN_STMT


def passing_functions(root: Path, source: Path, test_file: Path) -> set[str]:
    """Return the functions whose tests run a line past their checks. A test that aborts leaves no counts.

    The tests of a static function are its own, and those of the callers that the report names.
    """
    if not test_file.exists():
        return set()
    folder, passing, ranges = root / "build/gcov", set(), past_checks(root, source)
    functions = json.loads((root / "report.json").read_text())["functions"]
    callers = {each["name"]: each["covered_by"] for each in functions if Path(each["source"]) == source}
    notes = next(folder.glob(f"{test_file.stem}-*.gcno"))
    for name, block in re.findall(r"(?s)ocelot:begin (\w+) \*/(.*?)ocelot:end", test_file.read_text(errors="replace")):
        with tempfile.TemporaryDirectory() as scratch:
            env = {"CK_RUN_CASE": name, "ONLY_RETURNS": "1", "GCOV_PREFIX": scratch, "GCOV_PREFIX_STRIP": "99"}
            subprocess.run(
                [folder / test_file.stem], cwd=scratch, env=env, stdin=subprocess.DEVNULL, capture_output=True
            )
            lines = gcov_lines(root, [shutil.copy(notes, scratch)])
        ran = {line["line_number"] for path, line in lines if path == source and line["count"]}
        tested = (
            [name, *(helper for helper in callers if name in callers[helper])] if "tcase_add_test(" in block else []
        )
        passing.update(each for each in tested if not ran.isdisjoint(ranges[each]))
    return passing


def reason_for(function: dict, test_file: Path) -> str:
    """Why none of its tests gets past its checks and returns."""
    if why := function["problem"] or next((goal["reason"] for goal in function["goals"] if goal["reason"]), ""):
        return why
    fatal = rf"tcase_add_(exit_test|test_raise_signal)\(\s*tcase,\s*{function['name']}_"
    return "its tests past the checks expect an abort or an exit" * bool(
        re.search(fatal, test_file.read_text("latin-1"))
    )


def judge(root: Path) -> None:
    report = json.loads((root / "report.json").read_text())
    subprocess.run(["ocelot", "fragment", "make"], cwd=root, check=True, stdout=subprocess.DEVNULL)
    ran = make(root, "sanitized", SANITIZE)
    counts = [list(map(int, each)) for each in re.findall(r"Checks: (\d+), Failures: (\d+), Errors: (\d+)", ran.stdout)]
    tests, failed = sum(each[0] for each in counts), sum(each[1] + each[2] for each in counts)
    print(
        f"  under the sanitizers: {len(counts)} suites, {tests} tests, {failed} failed; make's status {ran.returncode}"
    )

    excused = sum(file.read_bytes().count(b"leaves_memory = 1;") for file in root.glob("tests/test_*.c"))
    print(f"  {excused} tests turn the leak check off")

    (root / "build/flush.h").write_text(FLUSH)
    shutil.rmtree(root / "build/gcov", ignore_errors=True)
    make(root, "gcov", "-w --coverage -include build/flush.h")
    sources = {Path(file["source"]): Path(file["test_file"]) for file in report["files"]}
    taken: Counter[tuple[Path, int, int]] = Counter()
    for path, line in gcov_lines(root, list((root / "build/gcov").glob("*.gcno"))):
        for at, branch in enumerate(line["branches"] if path in sources else ()):
            taken[path, line["line_number"], at] += branch["count"]
    print(f"  gcov: {len(+taken)} of {len(taken)} branches, {len(+taken) / len(taken):.1%}")

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        passing = dict(
            zip(sources, pool.map(lambda each: passing_functions(root, *each), sources.items()), strict=True)
        )
    rest = [each for each in report["functions"] if each["name"] not in passing[Path(each["source"])]]
    total = len(report["functions"])
    print(f"  past their checks and back: {total - len(rest)} of {total} functions, {1 - len(rest) / total:.1%}")
    reasons = [(each, reason_for(each, sources[Path(each["source"])])) for each in rest]
    untested, unexplained = (
        sum(not (each["tests"] or each["covered_by"]) for each in rest),
        sum(not why for _, why in reasons),
    )
    print(f"  of the rest, {untested} have no test, and {unexplained} no reason")
    (root / "rest.txt").write_text("".join(f"{each['name']} ({each['tests']} tests): {why}\n" for each, why in reasons))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="+", choices=PACKAGES)
    parser.add_argument("--keep", type=Path, help="work in this folder, and leave the results there")
    parser.add_argument("--judge-only", action="store_true", help="judge what an earlier run kept")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.projects:
            print(name)
            root = (arguments.keep or Path(scratch)).resolve() / name
            if not arguments.judge_only:
                prepare(name, root)
                generate(root)
            judge(root)


if __name__ == "__main__":
    main()
