#!/usr/bin/env python3
"""Ocelot beside libFuzzer, in one run: coverage, time, calls a second and peak memory.

bench.py paper libm text      suites of subjects.toml (run corpus.py first)

Each tool starts with an empty cache, and runs alone. judge.py measures the coverage. Memory is the greatest sum of the
proportional set sizes of a command's processes, sampled ten times a second. Sampling slows a command down, so Ocelot is
timed first, and sampled in a second run with a cache of its own.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

from corpus import MANIFEST
from judge import Subject, Verdict, find_subjects, judge
from libfuzzer_peer import harness
from measuring import family, megabytes

from ocelot_lsp import Observer
from ocelot_lsp.exploration.strategies import strategy_named
from ocelot_lsp.pipeline.search_build import search_build_for
from ocelot_lsp.request.resolver import request_to_search

PEER = str(Path(__file__).with_name("libfuzzer_peer.py").absolute())
# A small function with a dead branch, so that neither tool is ever done.
SMALL = """\
int triangle(int a, int b, int c)
{
    if (a <= 0 || b <= 0 || c <= 0)
        return 0;
    if (a == b && b == c)
        return a != c ? -1 : 3;
    return a == b || b == c || a == c ? 2 : 1;
}
"""


def is_generator(process: int) -> bool:
    with suppress(OSError):
        return b"\0generate\0" in Path(f"/proc/{process}/cmdline").read_bytes()
    return False


def measured(subject: Subject, options: argparse.Namespace, scratch: str) -> tuple[Verdict, float]:
    """The judge's verdict, and the generator's peak in MB."""
    done, peak = threading.Event(), [0]

    def watch() -> None:
        while not done.wait(0.1):
            if any(map(is_generator, members := family(os.getpid())[1:])):
                peak[0] = max(peak[0], megabytes(members))

    (getter := threading.Thread(target=watch)).start()
    os.environ["XDG_CACHE_HOME"] = f"{scratch}/sampled-cache"
    try:
        return judge(subject, options, Path(tempfile.mkdtemp(dir=scratch))), peak[0]
    finally:
        os.environ["XDG_CACHE_HOME"] = f"{scratch}/cache"
        done.set()
        getter.join()


def calls_a_second(scratch: str) -> tuple[float, float]:
    """Ocelot's and libFuzzer's."""
    (source := Path(scratch, "small.c")).write_text(SMALL)
    with (
        search_build_for(request_to_search(source, ["triangle"]), Observer()) as search_build,
        search_build.search("triangle", seed=1, evaluations=10**9) as context,
    ):
        strategy_named("climber")(context)
        calls, started = context.runner.evaluations, time.perf_counter()
        while time.perf_counter() - started < 3:
            strategy_named("climber")(context)
        ours = (context.runner.evaluations - calls) / (time.perf_counter() - started)
    target, size = harness(source, "triangle", [])
    Path(scratch, "target.c").write_text(target)
    subprocess.run(["clang", "-w", "-O0", "-fsanitize=fuzzer", "target.c"], cwd=scratch, check=True)
    command = ["./a.out", "-use_value_profile=1", "-len_control=0", f"-max_len={size}", "-runs=1500000", "-seed=1"]
    started = time.perf_counter()
    subprocess.run(command, cwd=scratch, check=True, capture_output=True)
    return ours, 1_500_000 / (time.perf_counter() - started)


def row(suite: str, name: str, results: list[tuple[Verdict, float]]) -> str:
    verdicts = [verdict for verdict, _ in results if verdict.suite == suite]
    peak = max(megabytes for verdict, megabytes in results if verdict.suite == suite)
    coverage = statistics.mean(v.raw if name == "libFuzzer" else v.covered for v in verdicts)
    sound = f"{sum(not v.fault for v in verdicts)} of {len(verdicts)}"
    seconds = statistics.median(v.seconds for v in verdicts)
    return f"| `{suite}` | {name} | {coverage:.1%} | {sound} | {seconds:.2f} s | {peak:.0f} MB |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suites", nargs="*")
    parser.add_argument("--only", default="", metavar="REGEX", help="only functions whose name matches")
    parser.add_argument("--seed", type=int, default=1)
    parser.set_defaults(manifest=MANIFEST, extra="", mutants=0)
    options = parser.parse_args()
    tools = {"Ocelot": {"tool": shutil.which("ocelot"), "time": None}, "libFuzzer": {"tool": PEER, "time": 10}}
    results: dict[str, list[tuple[Verdict, float]]] = {name: [] for name in tools}
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"] = f"{scratch}/cache"
        for subject in find_subjects(options):
            for name, settings in tools.items():
                own = argparse.Namespace(**vars(options), **settings)
                timed = None if own.time else judge(subject, own, Path(tempfile.mkdtemp(dir=scratch)))
                verdict, megabytes = measured(subject, own, scratch)
                results[name].append((timed or verdict, megabytes))
            last = (f"{name} {own[-1][0].raw:4.0%} {own[-1][0].seconds:5.1f} s" for name, own in results.items())
            print(f"{subject.function:36}", *last, sep="  ", flush=True)
        ours, theirs = calls_a_second(scratch)
    print("\n| Suite | Tool | Branches covered | Sound | Median time | Peak memory |\n|---|---|---|---|---|---|")
    for suite in dict.fromkeys(verdict.suite for verdict, _ in results["Ocelot"]):
        print(*(row(suite, name, own) for name, own in results.items()), sep="\n")
    print(
        f"\nCalls a second on a small function: Ocelot {ours:,.0f}, libFuzzer {theirs:,.0f} ({ours / theirs:.1f} times)"
    )


if __name__ == "__main__":
    main()
