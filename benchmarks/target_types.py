#!/usr/bin/env python3
"""Checks the tests for a 16-bit target from outside: by running them on a simulated AVR.

It makes random integer functions, and has Ocelot write Unity suites for them. Each suite has to assert every result, to
pass on the host, and to pass when avr-gcc builds it from the real source and simavr runs it. A second program for the
chip calls each function with many inputs, and must not reach a branch that Ocelot has proved dead. A call ends at a
signed overflow, since no proof holds beyond undefined behaviour.
"""

import argparse
import json
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from corpus import CORPUS

UNITY = CORPUS / "cjson/tests/unity/src"
BOARD = Path(__file__).with_name("simavr_board.c")
CHIP = ["avr-gcc", "-mmcu=atmega1284p", "-w"]
TRAPS = ("-fsanitize=signed-integer-overflow", "-fsanitize-undefined-trap-on-error")  # these call abort
PER_FILE = 10  # functions, so that the names of their tests fit the chip's memory
TYPES = ("uint8_t", "int8_t", "uint16_t", "int16_t", "unsigned", "int", "uint32_t", "long", "unsigned long", "char")
CONSTANTS = ("1", "3", "7", "100", "255", "1000", "3300u", "0x8000", "40000", "65535u", "70000L", "5UL", "sizeof(int)")
MARKS = "#ifndef MARK\n#define MARK(line, outcome)\n#endif\n"
EXPLORER = """\
#include <setjmp.h>
#include <stdio.h>
static jmp_buf next_call;
void abort(void) { longjmp(next_call, 1); }
static unsigned char marks[400][2];
#define MARK(line, outcome) marks[line][outcome] = 1
#include "random.c"
static uint32_t state = 1;
static uint32_t any(void)
{
    state = state * 1664525UL + 1013904223UL;
    uint32_t value = (state >> 7 | state << 25) >> (state >> 27);
    return state >> 26 & 1 ? -value : value;
}
int main(void)
{
    for (volatile int round = 0; round < 2000; round++) {
        CALLS
    }
    for (int at = 0; at < 800; at++)
        if (marks[at / 2][at % 2])
            printf("reached %d %d\\n", at / 2, at % 2);
    printf("explored\\n");
}
"""


def expression(chance: random.Random, depth: int) -> str:
    if depth == 0:
        return chance.choice(("a", "b", "a", "b", "v", chance.choice(CONSTANTS)))
    left, kind = expression(chance, depth - 1), chance.random()
    if kind < 0.55:
        return f"({left} {chance.choice('+-*+-*&|^')} {expression(chance, chance.randrange(depth))})"
    if kind < 0.72:
        return f"({left} {chance.choice(('<<', '<<', '>>'))} {chance.choice((1, 4, 8, 12, '(b & 7)'))})"
    if kind < 0.82:
        return f"({left} {chance.choice('/%')} {chance.choice(CONSTANTS)})"
    return f"({chance.choice(('~', '-', f'({chance.choice(TYPES)})'))}{left})"


def function(chance: random.Random, name: str) -> str:
    lines = [f"{chance.choice(TYPES[2:-1])} {name}({chance.choice(TYPES)} a, {chance.choice(TYPES)} b)", "{"]
    lines.append(f"    {chance.choice(TYPES)} v = {chance.choice(('a', 'b'))};")
    for _ in range(chance.randint(1, 3)):
        comparison = chance.choice(("<", ">", "<=", ">=", "=="))
        condition = f"{expression(chance, 2)} {comparison} {expression(chance, chance.randrange(2))}"
        update = f"v {chance.choice(('=', '+=', '-=', '*=', '^=', '|='))} {expression(chance, 2)};"
        step = chance.choice((update, update, "v++;", f"v /= {chance.choice(CONSTANTS)};"))
        lines.append(f"    if ({condition}) {{ MARK(__LINE__, 1); {step} }} else {{ MARK(__LINE__, 0); }}")
    return "\n".join([*lines, f"    return {expression(chance, 2)} ^ v;", "}\n"])


def run(command: list, folder: Path) -> subprocess.CompletedProcess:
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", timeout=1800)


def on_chip(folder: Path, *arguments: str) -> str:
    built = run([*CHIP, *arguments, BOARD, "-o", "chip.elf"], folder)
    ran = built if built.returncode else run(["simavr", "-m", "atmega1284p", "-f", "16000000", "chip.elf"], folder)
    return ran.stdout + ran.stderr


def check(seed: int, folder: Path, tool: list[str]) -> tuple[Counter, list[str]]:
    """Return the counts for one file of functions, and what went wrong."""
    chance, names = random.Random(seed), [f"f{number}" for number in range(PER_FILE)]
    folder.mkdir(parents=True)
    (folder / "random.c").write_text(
        "#include <stdint.h>\n" + MARKS + "".join(function(chance, name) for name in names)
    )
    entry = {"directory": str(folder), "file": "random.c", "arguments": [*CHIP, "-Os", "-c", "random.c"]}
    (folder / "compile_commands.json").write_text(json.dumps([entry]))
    options = ["--framework", "unity", "--framework-path", UNITY, "--report", "report.json", "-j1"]
    for command in ["generate", "random.c", *options], ["run", "--sanitize", "--framework-path", UNITY]:
        if (ran := run([*tool, *command], folder)).returncode:
            return Counter(), [f"{command[0]} failed: {ran.stdout}{ran.stderr}"]

    suite = ["tests/test_random.c", f"-I{UNITY}", f"{UNITY}/unity.c", "-DUNITY_EXCLUDE_FLOAT"]
    tests = re.findall(r"(?ms)^void test_\w+\(void\)\n\{.*?^\}", (folder / suite[0]).read_text())
    faults = [f"a test asserts nothing: {test}" for test in tests if "TEST_ASSERT" not in test]
    if f"{len(tests)} Tests 0 Failures" not in (printed := on_chip(folder, "-Os", *suite)):
        faults.append(f"on the chip: {re.findall(r'.*(?:FAIL|error).*', printed) or printed[-300:]}")
    run(["cc", "-w", *suite, "-o", "with_host_types"], folder)
    differing = set(re.findall(r":test_(f\d+)_\w*:FAIL", run(["./with_host_types"], folder).stdout))

    reports = json.loads((folder / "report.json").read_text())["functions"]
    goals = [goal for each in reports for goal in each["goals"] if goal["status"] == "unreachable"]
    dead = {(goal["line"], int(goal["kind"] == "true")) for goal in goals}
    (folder / "explore.c").write_text(
        EXPLORER.replace("CALLS", " ".join(f"if (!setjmp(next_call)) {name}(any(), any());" for name in names))
    )
    explored = on_chip(folder, "-O0", *TRAPS, "explore.c")
    reached = {(int(line), int(outcome)) for line, outcome in re.findall(r"reached (\d+) (\d)", explored)}
    faults += [] if "explored" in explored else [f"the inputs were not tried: {explored[-300:]}"]
    faults += (
        f"line {line} is {bool(outcome)} on the chip, and was proved not to be" for line, outcome in dead & reached
    )
    tested = sum(each["tests"] > 0 for each in reports)
    return Counter(
        functions=len(names), tested=tested, differing=len(differing), tests=len(tests), dead=len(dead)
    ), faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=20, help=f"each has {PER_FILE} functions")
    parser.add_argument("--keep", type=Path, help="work in this new folder")
    options = parser.parse_args()
    totals, has_failed, tool = Counter(), False, [sys.executable, "-m", "ocelot_lsp"]
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(2) as pool:
        root, seeds = (options.keep or Path(scratch)).resolve(), range(options.files)
        for seed, (counts, faults) in enumerate(pool.map(lambda seed: check(seed, root / str(seed), tool), seeds)):
            totals += counts
            has_failed |= bool(faults)
            for fault in faults:
                print(f"file {seed}: {fault}", flush=True)
    print(
        f"{totals['tested']} of {totals['functions']} functions have tests, {totals['tests']} in all. With the host's"
        f" types, {totals['differing']} functions fail theirs. {totals['dead']} branches were proved dead."
    )
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main())
