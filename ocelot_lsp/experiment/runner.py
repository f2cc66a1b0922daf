"""One experiment, from its design to its tables and plots."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from ocelot_lsp.base.errors import OcelotError, UsageError
from ocelot_lsp.base.files import check_writable, encode, read, write_atomically
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.batch.helper import Task
from ocelot_lsp.batch.pools import Pool
from ocelot_lsp.experiment.records import FILE_NAME, Records, Trial
from ocelot_lsp.experiment.trials import run_trial
from ocelot_lsp.exploration.strategies import strategy_named
from ocelot_lsp.project.sources import ranges_file_of
from ocelot_lsp.request.request import Request


@dataclass(frozen=True)
class Design:
    subjects: Sequence[Request]  # one for each source, naming its functions
    strategies: Sequence[str]  # the others are compared with the first
    seeds: range
    per_branch: int  # evaluations


def run_experiment(design: Design, folder: Path, pool: Pool, observer: Observer) -> str:
    """Makes the runs that `folder` lacks, and writes the results there. Returns the tables, in Markdown."""
    if not (find_spec("scipy") and find_spec("matplotlib")):
        raise OcelotError(
            "Experiments need SciPy and Matplotlib. Install Ocelot with its extra: pip install '.[experiment]'."
        )
    if len(set(design.strategies)) < len(design.strategies):
        raise UsageError("A strategy is named twice. Name each once.")
    for name in design.strategies:
        strategy_named(name)
    check_writable(folder / FILE_NAME)
    folder.mkdir(parents=True, exist_ok=True)
    records, trials = Records(folder), _trials(design, folder)
    _run({trial: each for trial, each in trials.items() if trial not in records.known}, design, records, pool, observer)

    from ocelot_lsp.experiment import plots, tables  # SciPy and Matplotlib take seconds to import

    observer.progress("Drawing", 1.0)
    results = tables.grouped([records.known[trial] for trial in trials])
    write_atomically(folder / "summary.csv", tables.summary(results).encode())
    write_atomically(folder / "table.md", (text := tables.markdown(results)).encode())
    for name, image in plots.draw(results):
        write_atomically(folder / "plots" / name, image)
    return text


def _trials(design: Design, folder: Path) -> dict[Trial, Request]:
    trials: dict[Trial, Request] = {}
    for request in design.subjects:
        project, ranges_file = request.project, ranges_file_of(request.project.source)
        texts = [read(file) for file in (project.source, ranges_file) if file.exists()]
        settings = (
            project.flags.words(),
            request.selection.ranges,
            request.selection.assumptions,
            request.search.tuning,
            design.per_branch,
        )
        setup = hashlib.sha256(encode(repr((texts, settings)))).hexdigest()[:8]
        source = os.path.join(".", os.path.relpath(project.source, folder.resolve()))  # noqa: PTH118 - never a formula
        for function in request.selection.functions:
            for strategy in design.strategies:
                trials |= {Trial(source, function, strategy, seed, f"s{setup}"): request for seed in design.seeds}
    return trials


def _run(trials: Mapping[Trial, Request], design: Design, records: Records, pool: Pool, observer: Observer) -> None:
    tasks = [Task(partial(run_trial, trial, design.per_branch), request) for trial, request in trials.items()]
    with closing(pool.run(tasks, observer)) as results:
        for _, result in results:
            if isinstance(result, OcelotError):
                raise result
            records.add(result)
