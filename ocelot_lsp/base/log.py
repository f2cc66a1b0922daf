"""The log that `-v` shows: how long each phase takes, and what a run drops."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

log = logging.getLogger("ocelot_lsp")


@contextmanager
def phase(subject: str, name: str) -> Iterator[None]:
    """Log how long the block takes. The subject is the name of a source or of a function."""
    started = time.monotonic()
    try:
        yield
    finally:
        log.info("%s: %s took %.2f s", subject, name, time.monotonic() - started)
