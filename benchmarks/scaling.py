#!/usr/bin/env python3
"""How time and memory grow with the functions of a file, and what a second run costs.

The cache has the runtime from the start, so that building it flatters no ratio. It exits with 1 if ten times the
functions take over twelve times the time or memory, or a second run over a tenth of the first.
"""

import json
import sys
import tempfile
from pathlib import Path
from statistics import median

from measuring import Measured, measured

SIZES = (30, 300)
TRIALS = 5  # the figures are medians
KINDS = (
    "static int clamp@(int x) { return x < -@ ? -@ : x > 2 * @ + 9 ? 2 * @ + 9 : x; }",
    "int mix@(int a, int b) { if (clamp@(a) == b + 3) return 1; return a > b && b % 7 == 2 ? 2 : 0; }",
    "int words@(const char *s) { int n = @; for (; *s; s++) if (*s == ' ' && s[1] != ' ') n++; return n; }",
    "struct box@ { int w, h; };\nint fits@(const struct box@ *b, int w) { return b && b->w >= w && b->h > @; }",
    "unsigned sum@(const unsigned char *buf, int len) { unsigned s = @; while (len-- > 0) s += *buf++; return s; }",
    "double ramp@(double t, int mode) { switch (mode) { case 1: return t * @; case 5: return -t; } return t > 1; }",
)


def generate(folder: Path, name: str) -> tuple[Measured, list[str]]:
    """Also returns the functions that were searched."""
    cost = measured(["ocelot", "generate", name, "--report", "r.json"], folder, {"XDG_CACHE_HOME": f"{folder}/cache"})
    functions = json.loads((folder / "r.json").read_text())["functions"]
    assert all(function["tests"] or function["covered_by"] for function in functions)
    return cost, [function["name"] for function in functions if not function["reused"]]


def trial(size: int) -> tuple[float, float, float, float]:
    """The first run's seconds and megabytes, a second run's seconds, and those of a run after an edit."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "first.c").write_text(KINDS[0].replace("@", "0"))
        generate(folder, "first.c")
        text = "".join(kind.replace("@", str(n + 1)) + "\n" for n in range(size // len(KINDS)) for kind in KINDS)
        (source := folder / "many.c").write_text(text)
        (first, _), (second, _) = generate(folder, source.name), generate(folder, source.name)
        source.write_text(text.replace("x < -1 ?", "x <= -1 ?"))
        edited, searched = generate(folder, source.name)
    assert searched == ["clamp1", "mix1"], searched
    return first.seconds, first.megabytes, second.seconds, edited.seconds


def main() -> bool:
    costs, shares = [], []
    for size in SIZES:
        seconds, megabytes, again, edited = map(median, zip(*(trial(size) for _ in range(TRIALS)), strict=True))
        print(f"{size} functions: {seconds:.2f} s, {megabytes:.0f} MB; again {again:.2f} s; edited {edited:.1f} s")
        costs.append((seconds, megabytes))
        shares.append(again / seconds)
    ratios = [large / small for small, large in zip(*costs, strict=True)]
    print(f"ten times the functions: {ratios[0]:.1f} times the time, {ratios[1]:.1f} times the memory")
    return max(ratios) <= 12 and max(shares) <= 0.1


if __name__ == "__main__":
    sys.exit(not main())
