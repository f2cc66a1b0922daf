"""The editor's settings: `initializationOptions`, and over them the `ocelot` section of its configuration."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from ocelot_lsp.server.arguments import BadArgument, Fields
from ocelot_lsp.server.editor import Editor

_SECTION = "ocelot"
_NAMES = ("documentSymbols", "codeLenses", "strategy", "time", "seed", "framework")
_ANSWER_SECONDS = 3  # a run does not wait longer for the configuration


@dataclass(frozen=True)
class EditorOptions:
    document_symbols: bool = True
    code_lenses: bool = True
    strategy: str | None = None
    time: float | None = None
    seed: int | None = None
    framework: str | None = None

    def changed(self, owner: str, given: object) -> "EditorOptions":
        fields = Fields(owner, {} if given is None else given, _NAMES)
        time, seed = fields.seconds("time"), fields.whole("seed")
        return EditorOptions(
            fields.switch("documentSymbols", default=self.document_symbols),
            fields.switch("codeLenses", default=self.code_lenses),
            fields.optional_text("strategy", may_be_empty=True) or self.strategy,
            self.time if time is None else time,
            self.seed if seed is None else seed,
            fields.optional_text("framework", may_be_empty=True) or self.framework,
        )


class EditorSettings:
    def __init__(self, editor: Editor) -> None:
        self.options = self._initial = EditorOptions()
        self._editor = editor
        self._asking: asyncio.Task[None] | None = None

    def start(self, given: object) -> None:
        self.options = self._initial = self._changed("initializationOptions", given)

    def follow(self, pushed: object = None) -> None:
        """Ask for the configuration, or take it from what an editor that cannot be asked has sent."""
        if self._editor.has("workspace.configuration"):
            self._asking = asyncio.create_task(self._ask())
        elif isinstance(pushed, dict) and _SECTION in pushed:
            self._take(pushed[_SECTION])

    async def settled(self) -> EditorOptions:
        if self._asking:
            await asyncio.wait([self._asking], timeout=_ANSWER_SECONDS)
        return self.options

    async def _ask(self) -> None:
        with suppress(JsonRpcException):
            asked = types.ConfigurationParams([types.ConfigurationItem(section=_SECTION)])
            self._take(next(iter(await self._editor.server.workspace_configuration_async(asked) or ()), None))

    def _take(self, section: object) -> None:
        """Take the settings from the editor's section. A client keeps settings of its own in the same section."""
        ours = {name: section[name] for name in _NAMES if name in section} if isinstance(section, dict) else {}
        before, self.options = self.options, self._changed(f"The '{_SECTION}' settings", ours)
        if before.code_lenses != self.options.code_lenses:
            self._editor.refresh_lenses()

    def _changed(self, owner: str, given: object) -> EditorOptions:
        try:
            return self._initial.changed(owner, given)
        except BadArgument as error:
            self._editor.warn_once(f"{error} Until then, all of these are ignored.")
            return self._initial
