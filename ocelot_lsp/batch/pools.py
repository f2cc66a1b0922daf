"""Where tasks are done: on this machine's cores, or on a cluster."""

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from dataclasses import dataclass
from importlib.util import find_spec

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.observer import Observer, Stoppable
from ocelot_lsp.base.process import cores
from ocelot_lsp.batch.helper import Helpers, T, Task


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
        shares = _Shares(observer, len(tasks))
        if not (self.scheduler and tasks):
            results = self._here(tasks, shares)
        else:
            _require_dask()
            from ocelot_lsp.batch.cluster.scheduler import run_on_cluster

            results = run_on_cluster(self.scheduler, tasks, shares, self.warn)
        with closing(results):
            for index, result in results:
                shares.of(index, tasks[index]).progress("done", 1.0)
                yield index, result

    def _here(self, tasks: Sequence[Task[T]], shares: "_Shares") -> Generator[tuple[int, T | OcelotError], None, None]:
        with closing(Helpers()) as helpers, ThreadPoolExecutor(self.size) as threads:
            try:
                started = {threads.submit(helpers.do, task, shares.of(at, task)): at for at, task in enumerate(tasks)}
                for future in as_completed(started):
                    yield started[future], future.result()
            finally:
                shares.stop()
                threads.shutdown(cancel_futures=True)


def _require_dask() -> None:
    if not find_spec("distributed"):
        raise OcelotError("--scheduler needs Dask. Install Ocelot with its extra: pip install '.[cluster]'.")


class _Shares(Stoppable):
    """The progress of all tasks together."""

    def __init__(self, observer: Observer, count: int) -> None:
        super().__init__(observer)
        self._fractions = [0.0] * count

    def of(self, index: int, task: Task[T]) -> Observer:
        whole, fractions = self, self._fractions

        class Share(Observer):
            def progress(self, message: str, fraction: float) -> None:
                fractions[index] = max(fractions[index], fraction)
                count = f"{fractions.count(1.0)} of {len(fractions)}"
                whole.progress(
                    f"{count}; {task.request.project.source.name}: {message}", sum(fractions) / len(fractions)
                )

            def cancelled(self) -> bool:
                return whole.cancelled()

        return Share()
