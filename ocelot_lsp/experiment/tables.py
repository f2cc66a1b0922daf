"""An experiment's results as the table of OCELOT's paper, and as CSV."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import fmean

from ocelot_lsp.experiment.records import RunRecord
from ocelot_lsp.experiment.statistics import SIGNIFICANCE, Comparison, compare

Results = dict[str, dict[str, list[RunRecord]]]  # by function and strategy


def grouped(records: Sequence[RunRecord]) -> Results:
    """Functions of the same name are told apart by a number."""
    subjects = list(dict.fromkeys((record.trial.source, record.trial.function) for record in records))
    counts = Counter(function for _, function in subjects)
    names = {each: each[1] if counts[each[1]] == 1 else f"{each[1]}-{at}" for at, each in enumerate(subjects, 1)}
    results: Results = {name: {} for name in names.values()}
    for record in records:
        results[names[record.trial.source, record.trial.function]].setdefault(record.trial.strategy, []).append(record)
    return results


def summary(results: Results) -> str:
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow(["source", "function", "strategy", "runs", "coverage", "baseline", "p", "a12", "magnitude"])
    for by_strategy in results.values():
        baseline = next(iter(by_strategy))
        for strategy, records in by_strategy.items():
            trial, found = records[0].trial, _compared(records, by_strategy[baseline])
            against = [baseline, f"{found.p:.4g}", f"{found.a12:.4f}", found.magnitude]
            own = [trial.source, trial.function, strategy, len(records), f"{_mean(records):.4f}"]
            writer.writerow(own + (against if strategy != baseline else [""] * len(against)))
    return text.getvalue()


def markdown(results: Results) -> str:
    baseline, *others = strategies = list(next(iter(results.values())))
    means = [
        [f"`{name}`", str(each[baseline][0].branches), *(f"{_mean(records):.2f}" for records in each.values())]
        for name, each in results.items()
    ]
    overall = (f"**{fmean(_mean(each[strategy]) for each in results.values()):.3f}**" for strategy in strategies)
    text = "Mean branch coverage:\n\n" + _table(
        ["Function", "Branches", *strategies], [*means, ["**Mean**", "", *overall]]
    )
    if not others:
        return text
    found = {name: [_compared(each[other], each[baseline]) for other in others] for name, each in results.items()}
    rows = [[f"`{name}`", *map(_cell, comparisons)] for name, comparisons in found.items()]
    rows.append(["**Better / worse**", *map(_tally, zip(*found.values(), strict=True))])
    caption = f"Against `{baseline}`: the rank-sum test's p, then A12 and its magnitude. A dash is a tie."
    return f"{text}\n{caption}\n\n{_table(['Function', *others], rows)}"


def _mean(records: Iterable[RunRecord]) -> float:
    return fmean(record.coverage for record in records)


def _compared(records: Sequence[RunRecord], baseline: Sequence[RunRecord]) -> Comparison:
    return compare([record.coverage for record in records], [record.coverage for record in baseline])


def _cell(found: Comparison) -> str:
    if found == (1.0, 0.5):
        return "-"
    return f"{'<0.001' if found.p < 0.001 else f'{found.p:.3f}'}, {found.a12:.2f} {found.magnitude}"


def _tally(comparisons: Iterable[Comparison]) -> str:
    differing = [found.a12 > 0.5 for found in comparisons if found.p < SIGNIFICANCE]
    return f"**{sum(differing)} / {len(differing) - sum(differing)}**"


def _table(head: list[str], rows: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in (head, ["---"] * len(head), *rows))
