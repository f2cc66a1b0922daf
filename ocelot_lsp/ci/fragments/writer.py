"""Writes a fragment, unless the user has edited the one that is there."""

import re
from collections.abc import Sequence
from pathlib import Path

from ocelot_lsp.base.cache import digest
from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.files import check_writable, decode, encode
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.base.workspace import Workspace
from ocelot_lsp.ci.fragments.cmake import CMakeFragment
from ocelot_lsp.ci.fragments.contents import contents_of
from ocelot_lsp.ci.fragments.make import MakeFragment
from ocelot_lsp.ci.fragments.meson import MesonFragment
from ocelot_lsp.ci.suites import Suite

_KINDS: dict[str, type[CMakeFragment | MakeFragment | MesonFragment]] = {
    "cmake": CMakeFragment,
    "make": MakeFragment,
    "meson": MesonFragment,
}
_SEAL = re.compile(r"(.*)# ocelot:end v1 (\w+)\s*", re.DOTALL)


def write_fragment(
    system: str, suites: Sequence[Suite], output: Path | None, observer: Observer
) -> tuple[Path, list[str]]:
    """Write the fragment, and return its path and the lines that say how to use it."""
    project, workspace, kind = suites[0].project, Workspace(), _KINDS[system]
    path = output.resolve() if output else project.root / project.settings.tests / kind.default_name
    _replaceable_text(path, workspace)  # before the slow part
    fragment = kind(contents_of(suites, observer), path)
    texts = fragment.texts()
    old = {file: _replaceable_text(file, workspace) for file in texts}
    for file, text in texts.items():
        if not workspace.write(file, old[file], encode(f"{text}# ocelot:end v1 {_checksum(text)}\n")):
            raise OcelotError(f"{file} changed during the run, and was left alone. Try again.")
    return path, fragment.usage()


def _replaceable_text(path: Path, workspace: Workspace) -> bytes | None:
    """Return what the file holds. Raise an error if it is not for Ocelot to replace."""
    check_writable(path)
    if (old := workspace.read(path)) and not _is_untouched(decode(old)):
        raise OcelotError(f"{path} was edited, or is not Ocelot's, so it was left alone. Remove it, or name another.")
    return old


def _checksum(text: str) -> str:
    return digest(text.replace("\r\n", "\n"))[:8]


def _is_untouched(text: str) -> bool:
    sealed = _SEAL.fullmatch(text.removeprefix("\ufeff"))
    return bool(sealed and sealed[2] == _checksum(sealed[1]))
