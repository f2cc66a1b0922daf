"""Mean coverage over evaluations: a plot for each function, and one for them all."""

import io
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from ocelot_lsp.experiment.records import RunRecord
from ocelot_lsp.experiment.tables import Results

_POINTS = 200
_DASHES = ("-", "--", "-.", ":")  # so that lines which coincide, or lack their colours, can be told apart


def draw(results: Results) -> Iterator[tuple[str, bytes]]:
    """Yield each file's name, and its PNG."""
    everything: dict[str, list[RunRecord]] = {}
    for function, by_strategy in results.items():
        yield f"{function}.png", _plot(function, by_strategy, per_branch=False)
        for strategy, records in by_strategy.items():
            everything.setdefault(strategy, []).extend(records)
    yield "all-functions.png", _plot(f"Mean of {len(results)} functions", everything, per_branch=True)


def _plot(title: str, by_strategy: Mapping[str, Sequence[RunRecord]], *, per_branch: bool) -> bytes:
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    for index, (strategy, records) in enumerate(by_strategy.items()):
        scales = [max(record.branches, 1) if per_branch else 1 for record in records]
        spent = np.geomspace(1, max(records[0].budget / scales[0], 2), _POINTS)
        shares = [_coverage_after(spent * scale, record) for record, scale in zip(records, scales, strict=True)]
        axes.plot(spent, np.mean(shares, axis=0), _DASHES[index % len(_DASHES)], label=strategy)
    axes.set_title(title, parse_math=False)
    axes.set(xscale="log", xlabel="Evaluations per branch" if per_branch else "Evaluations")
    axes.set(ylim=(0, 1.02), ylabel="Branch coverage")
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    figure.savefig(image := io.BytesIO(), format="png", dpi=110)
    return image.getvalue()


def _coverage_after(evaluations: NDArray[np.floating], record: RunRecord) -> NDArray[np.float64]:
    shares = np.array([0.0, *(record.share(covered) for _, covered in record.curve)])
    return shares[np.searchsorted([at for at, _ in record.curve], evaluations * (1 + 1e-9), side="right")]
