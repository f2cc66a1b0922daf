"""The parser's child process: a pickled request on stdin, a pickled answer on stdout."""

import gc
import os
import pickle
import sys
import threading
from collections.abc import Callable

from ocelot_lsp.frontend.clang.bindings import predefined_macros
from ocelot_lsp.frontend.clang.reader import read_unfolded, read_unit

STACK_BYTES = 512 << 20  # reading and pickling a tree recurse as deeply as it is nested
_JOBS: dict[str, Callable[..., object]] = {"unit": read_unit, "unfolded": read_unfolded, "macros": predefined_macros}


def answer() -> None:
    if not sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        os._exit(0)  # it was started early, and never needed
    job, *arguments = pickle.load(sys.stdin.buffer)
    reply = pickle.dumps(_JOBS[job](*arguments), pickle.HIGHEST_PROTOCOL)
    sys.stdout.buffer.write(reply)
    sys.stdout.buffer.flush()
    os._exit(0)  # freeing the tree would only take time


if __name__ == "__main__":
    gc.disable()
    os.environ["LIBCLANG_NOTHREADS"] = "1"  # or libclang parses on a small stack of its own
    sys.setrecursionlimit(200_000)
    threading.stack_size(STACK_BYTES)
    thread = threading.Thread(target=answer)
    thread.start()
    thread.join()
    sys.exit(1)
