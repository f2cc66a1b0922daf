#!/usr/bin/env python3
"""How quickly the language server answers on a file of 5,000 lines, as an editor sees it.

latency.py [FILE.c FUNCTION]      by default a made-up file, whose last function keeps a generation busy

It exits with 1 if the function list follows an edit in more than 300 ms, or a code action takes more than 50 ms while
a generation runs, each at the 95th percentile.
"""

import asyncio
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from lsp_client import connected

LINES, EDITS, GENERATIONS = 5000, 20, 2
LIST_MS, ACTION_MS = 300, 50

HEAD = """\
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LIMIT 64
struct record { const char *name; int32_t values[8]; struct record *next; };
"""
FUNCTION = """
/* Adds up the values of one record, as far as they are wanted. */
static long total_{n}(const struct record *record, size_t count, int scale)
{{
    long sum = {n};

    if (!record || count > LIMIT)
        return -1;
    for (size_t i = 0; i < count && i < 8; i++) {{
        if (record->values[i] < 0)
            continue;
        sum += (long)record->values[i] * scale;
    }}
    switch (scale) {{
    case 0:
        return 0;
    case 1:
        sum += record->name ? (long)strlen(record->name) : 0;
        break;
    default:
        sum -= {n};
    }}
    return sum;
}}
"""
BUSY = """
int busy(uint64_t key, const struct record *record)
{
    key = (key ^ key >> 31) * 0x9E3779B97F4A7C15u;
    key = (key ^ key >> 29) * (key | 1);
    if ((key ^ key >> 32) * key == 0x0123456789ABCDEFu)
        return 1;
    return total_0(record, key & 7, 1) > 99;
}
"""


def made_up() -> str:
    return HEAD + "".join(FUNCTION.format(n=n) for n in range(LINES // FUNCTION.count("\n"))) + BUSY


async def timed(request) -> float:
    started = time.perf_counter()
    assert await request
    return 1000 * (time.perf_counter() - started)


def report(what: str, times: list[float], limit: float | None = None) -> bool:
    high = statistics.quantiles(times, n=20, method="inclusive")[-1]
    verdict = "" if limit is None else f"; {'within' if high <= limit else 'OVER'} {limit} ms"
    print(
        f"{what}: median {statistics.median(times):.0f} ms, 95th percentile {high:.0f} ms,"
        f" slowest {max(times):.0f} ms, of {len(times)}{verdict}"
    )
    return limit is None or high <= limit


async def measure(source: Path, function: str) -> bool:
    text, listings, moves, actions = source.read_text(), [], [], []
    async with connected() as editor:
        editor.open(source)
        functions = await editor.ask("listFunctions", source)
        line = next(each["range"]["end"]["line"] for each in functions if each["name"] == function)
        print(f"{source.name}: {text.count(chr(10))} lines, {len(functions)} functions")
        for number in range(EDITS):
            await asyncio.sleep(0.3)  # a pause in typing, which is when editors ask
            started = time.perf_counter()
            editor.type(source, f"{text}\nint added_{number}(void) {{ return 0; }}\n")
            assert f"added_{number}" in [symbol.name for symbol in await editor.symbols(source)]
            listings.append(1000 * (time.perf_counter() - started))
            lines = editor.text(source).split("\n")
            started = time.perf_counter()
            editor.type(source, "\n".join([*lines[:line], "    (void)0;", *lines[line:]]))
            assert (await editor.symbols(source))[-1].range.start.line == len(lines) - 1
            moves.append(1000 * (time.perf_counter() - started))
        editor.configure({"time": 3})
        for _ in range(GENERATIONS):  # the second has tests and coverage to tell of
            generation = editor.generate(source, function)
            while not generation.done():
                actions.append(await timed(editor.actions(source, line)))
                await asyncio.sleep(0.02)
            await generation
        await editor.ask("describeInputs", source, function=function)
        checks = [await timed(editor.ask("describeInputs", source, function=function, ranges={})) for _ in range(20)]
    return all(
        [
            report("function list after adding a function", listings, LIST_MS),
            report("function list after adding a statement", moves, LIST_MS),
            report("code action during a generation", actions, ACTION_MS),
            report("range dialog after a keystroke", checks),
        ]
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        if len(sys.argv) == 3:
            given = Path(sys.argv[1])
            source, function = shutil.copytree(given.parent, Path(scratch) / "project") / given.name, sys.argv[2]
        else:
            (source := Path(scratch) / "long.c").write_text(made_up())
            function = "busy"
        sys.exit(not asyncio.run(measure(source, function)))
