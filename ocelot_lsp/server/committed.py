"""Each source as git's HEAD has it. Lenses are asked for after each edit, so git is asked only now and then."""

import asyncio
import time
from contextlib import suppress
from pathlib import Path

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.files import readable
from ocelot_lsp.project.history import committed_text
from ocelot_lsp.server.uris import real

_TRUSTED_SECONDS = 3


class CommittedTexts:
    def __init__(self) -> None:
        self._known: dict[Path, tuple[float, str | None]] = {}

    async def of(self, source: Path) -> str | None:
        """Return None if git does not know the file."""
        now = time.monotonic()
        self._known = {path: each for path, each in self._known.items() if now - each[0] < _TRUSTED_SECONDS}
        if known := self._known.get(source):
            return known[1]
        text = None
        with suppress(OcelotError, OSError):  # git may not be installed
            data = await asyncio.to_thread(committed_text, real(source))
            text = None if data is None else readable(data)
        self._known[source] = now, text
        return text
