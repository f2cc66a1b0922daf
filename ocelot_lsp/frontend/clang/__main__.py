"""The parser's child process. It answers pickled requests on a socket, until that closes."""

import gc
import os
import sys
import threading
from collections.abc import Callable
from functools import partial
from multiprocessing.connection import Connection
from typing import Any

from ocelot_lsp.frontend.clang.bindings import predefined_macros
from ocelot_lsp.frontend.clang.reader import Reader

STACK_BYTES = 512 << 20  # reading and pickling a tree recurse as deeply as it is nested


class _Server:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._last: tuple[object, Reader] | None = None

    def serve(self) -> None:
        try:
            while True:
                self._answer_in_fork(self._work_for(*self._connection.recv()))
        except Exception as error:
            self._connection.send((False, repr(error)))
        finally:
            os._exit(0)  # freeing the tree would only take time

    def _work_for(
        self, job: str, options: list[str], preprocessed: Any = None, wanted: Any = None
    ) -> Callable[[], object]:
        if job == "macros":
            return partial(predefined_macros, options)
        key = options, preprocessed
        if self._last and self._last[0] != key:
            self._last[1].parsed.dispose()
            self._last = None
            gc.collect()
        self._last = self._last or (key, Reader(preprocessed, options))
        return self._last[1].read_unfolded if job == "unfolded" else partial(self._last[1].read, wanted)

    def _answer_in_fork(self, work: Callable[[], object]) -> None:
        """Reading changes the reader, which has to stay as it is for the next request."""
        if process := os.fork():
            if os.waitpid(process, 0)[1]:
                os._exit(1)
        else:
            self._connection.send((True, work()))
            os._exit(0)


if __name__ == "__main__":
    gc.disable()
    os.environ["LIBCLANG_NOTHREADS"] = "1"  # or libclang parses on a small stack of its own
    sys.setrecursionlimit(200_000)
    threading.stack_size(STACK_BYTES)
    thread = threading.Thread(target=_Server(Connection(int(sys.argv[1]))).serve)
    thread.start()
    thread.join()
