"""Where tasks are done: on this machine's cores, or on a cluster."""

import math
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from dataclasses import dataclass
from importlib.util import find_spec
from typing import TYPE_CHECKING

from ocelot_lsp.base.errors import Cancelled, OcelotError
from ocelot_lsp.base.observer import Director, Errand, Observer, Stoppable
from ocelot_lsp.base.process import cores
from ocelot_lsp.batch.helper import Helpers, T, Task

if TYPE_CHECKING:
    from ocelot_lsp.batch.cluster.scheduler import Errands


@dataclass(frozen=True)
class Pool:
    jobs: int | None  # by default one for each core
    scheduler: str | None
    warn: Callable[[str], None]

    @property
    def size(self) -> int:
        return self.jobs or cores()

    def count_places(self) -> int:
        """Return how many tasks can run at once. A cluster whose workers have yet to come is given one."""
        if not self.scheduler:
            return self.size
        _require_dask()
        from ocelot_lsp.batch.cluster.scheduler import threads_of_cluster

        return max(threads_of_cluster(self.scheduler), 1)

    def run(self, tasks: Sequence[Task[T]], observer: Observer) -> Generator[tuple[int, T | OcelotError], None, None]:
        """Yield each task's index and result, as they finish. Close it to stop the rest."""
        shares = _Shares(observer, len(tasks), self.size)
        if not (self.scheduler and tasks):
            results = self._here(tasks, shares)
        else:
            _require_dask()
            from ocelot_lsp.batch.cluster.scheduler import run_on_cluster

            results = run_on_cluster(self.scheduler, tasks, shares, self.warn)
        return shares.counting(results, tasks)

    def run_here(
        self, tasks: Sequence[Task[T]], observer: Observer
    ) -> Generator[tuple[int, T | OcelotError], None, None]:
        """As `run`, but the tasks stay on this machine, and only their errands go to the cluster."""
        shares = _Shares(observer, len(tasks), self.size)
        with ExitStack() as stack:
            if self.scheduler:
                _require_dask()
                from ocelot_lsp.batch.cluster.scheduler import errands_for

                shares.errands = stack.enter_context(errands_for(self.scheduler, tasks, shares, self.warn))
            yield from shares.counting(self._here(tasks, shares), tasks)

    def _here(self, tasks: Sequence[Task[T]], shares: "_Shares") -> Generator[tuple[int, T | OcelotError], None, None]:
        shares.director.is_wrapping_up = True  # each helper decides whether it has something to keep

        def do(at: int) -> T | OcelotError:
            return Cancelled() if shares.director.wants_end else helpers.do(tasks[at], shares.of(at, tasks[at]))

        with closing(Helpers()) as helpers, ThreadPoolExecutor(self.size) as threads:
            try:
                started = {threads.submit(do, at): at for at in range(len(tasks))}
                while started:
                    if shares.errands:
                        shares.errands.step()
                    for future in wait(started, 0 if shares.errands else None, FIRST_COMPLETED).done:
                        yield started.pop(future), future.result()
            finally:
                shares.stop()
                threads.shutdown(cancel_futures=True)


def _require_dask() -> None:
    if not find_spec("distributed"):
        raise OcelotError("--scheduler needs Dask. Install Ocelot with its extra: pip install '.[cluster]'.")


class _Shares(Stoppable):
    """The progress of all tasks together, and the cores of each. Those that finished tasks leave go to the others."""

    def __init__(self, observer: Observer, count: int, cores: int) -> None:
        super().__init__(observer)
        self.director = observer if isinstance(observer, Director) else Director()
        self.fractions = [0.0] * count
        self.errands: Errands | None = None
        self._cores = cores
        self._left = count

    @property
    def cores_of_each(self) -> int:
        return math.ceil(self._cores / max(self._left, 1))

    def counting(
        self, results: Generator[tuple[int, T | OcelotError], None, None], tasks: Sequence[Task[T]]
    ) -> Generator[tuple[int, T | OcelotError], None, None]:
        with closing(results):
            for index, result in results:
                self.of(index, tasks[index]).progress("done", 1.0)
                self._left -= 1
                yield index, result

    def of(self, index: int, task: Task[T]) -> Observer:
        return _Share(self, index, task.request.project.source.name)


class _Share(Director):
    def __init__(self, whole: _Shares, index: int, name: str) -> None:
        super().__init__()
        self._whole = whole
        self._index = index
        self._name = name
        self.has_cluster = bool(whole.errands)
        self._follow()

    def progress(self, message: str, fraction: float) -> None:
        fractions = self._whole.fractions
        fractions[self._index] = max(fractions[self._index], fraction)
        count = f"{fractions.count(1.0)} of {len(fractions)}"
        self._whole.progress(f"{count}; {self._name}: {message}", sum(fractions) / len(fractions))

    def delegate(self, errand: Errand) -> None:
        if self._whole.errands:
            self._whole.errands.add(errand, self)

    def searched(self, line: str) -> None:
        super().searched(line)
        self._whole.director.searched(line)

    def cancelled(self) -> bool:
        self._follow()
        return self._whole.cancelled() or (self.wants_end and not self.has_results)

    def _follow(self) -> None:
        self.cores, self.wants_end = self._whole.cores_of_each, self._whole.director.wants_end
