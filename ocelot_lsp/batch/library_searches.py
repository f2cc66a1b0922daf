"""Searches a library on every thread of a cluster at once."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import partial

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.observer import Observer, Stoppable
from ocelot_lsp.batch.helper import T, Task
from ocelot_lsp.batch.pools import Pool
from ocelot_lsp.request.library_request import LibraryRequest


class LibrarySearches:
    def __init__(self, pool: Pool) -> None:
        """It asks the scheduler at once, so that a wrong address is known before the library is built."""
        self._pool = pool
        self._count = pool.count_places()

    def __call__(
        self, search: Callable[[int, LibraryRequest, Observer], T], request: LibraryRequest, observer: Observer
    ) -> list[T]:
        tasks = [Task(partial(search, number), replace(request, jobs=1)) for number in range(self._count)]
        finds = {}
        with closing(self._pool.run(tasks, _WhileSearching(observer))) as results:
            for number, result in results:
                if isinstance(result, OcelotError):
                    raise result
                finds[number] = result
        return [finds[number] for number in range(self._count)]


class _WhileSearching(Stoppable):
    """The searches are the middle half of a generation."""

    def progress(self, message: str, fraction: float) -> None:
        super().progress("Searching on the cluster", 0.25 + fraction / 2)
