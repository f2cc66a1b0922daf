#!/usr/bin/env python3
"""The engines alone, one after the other, and taking turns, at equal budgets of work.

engines.py paper libm tests/cases/hard_*.c      suites of subjects.toml (run corpus.py first), or C files

It only searches, and writes no tests. The analyses together get the default's work, and the climber its own patience.
"""

import argparse
import statistics
import time
from collections import defaultdict
from dataclasses import replace

from corpus import MANIFEST
from judge import find_subjects

from ocelot_lsp import Observer
from ocelot_lsp.exploration.strategies import strategy_named
from ocelot_lsp.pipeline.search_build import search_build_for
from ocelot_lsp.request.resolver import request_to_search

WORK = 1500
IN_A_ROW = "climber:99999999,values:500,symbolic:500,predicates:500"
SCHEDULES = {
    "`climber` alone": ("climber", {}),
    "`values` alone": ("values", {}),
    "`symbolic` alone": ("symbolic", {}),
    "`predicates` alone": ("predicates", {}),
    "One after the other": ("auto", {"turns": IN_A_ROW}),
    "Turns, sharing nothing": ("auto", {"sharing": "nothing"}),
    "Turns, resuming": ("auto", {"sharing": "resume"}),
    "Turns, skipping": ("auto", {"sharing": "skip"}),
    "Turns, with both (the default)": ("auto", {}),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suites", nargs="+")
    parser.add_argument("--only", default="", metavar="REGEX", help="only functions whose name matches")
    parser.add_argument("--seed", type=int, default=1)
    parser.set_defaults(manifest=MANIFEST)
    options, rows = parser.parse_args(), defaultdict(list)
    for subject in find_subjects(options):
        request = request_to_search(subject.file, [subject.function], flags=subject.flags)
        with search_build_for(request, Observer()) as search_build:
            for title, (strategy, settings) in SCHEDULES.items():
                tuned = request.with_search(
                    tuning=request.search.tuning.changed({"reasoning": WORK, **settings}, title)
                )
                with replace(search_build, request=tuned).search(
                    subject.function, seed=options.seed, evaluations=10**9
                ) as run:
                    started, archive = time.perf_counter(), run.archive
                    strategy_named(strategy)(run)
                    counts = archive.covered.bit_count(), len(archive.proofs), archive.open.bit_count()
                    rows[title].append((*counts, time.perf_counter() - started))
    print("| Schedule | Covered | Proved dead | Open | Median search | All searches |\n|---|---|---|---|---|---|")
    for title, own in rows.items():
        covered, proved, left, seconds = zip(*own, strict=True)
        times = f"{statistics.median(seconds):.2f} s | {sum(seconds):.0f} s"
        print(f"| {title} | {sum(covered)} | {sum(proved)} | {sum(left)} | {times} |")


if __name__ == "__main__":
    main()
