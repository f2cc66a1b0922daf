"""From preprocessed text to a `Unit`, through the child process that holds libclang."""

import pickle
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.base.process import Child
from ocelot_lsp.frontend.preprocess import Preprocessed
from ocelot_lsp.frontend.standby import take_parser
from ocelot_lsp.frontend.unit import Unit
from ocelot_lsp.project.flags import Flags

_CHANGES_TYPES = re.compile(r"-f(no-)?((un)?signed-char|short-enums|short-wchar|ms-extensions|pack-struct.*)$")


def parse(
    preprocess: Callable[[], Preprocessed],
    flags: Flags,
    wanted: Sequence[str] | None,
    observer: Observer | None = None,
) -> Unit:
    """Read the bodies that `wanted` can reach: None for all of the source's functions, () for signatures only.

    `preprocess` is called while the child starts up.
    """
    with take_parser() as child:
        preprocessed = preprocess()
        request = "unit", replace(preprocessed, origin=None), type_options(flags), wanted
        return Unit(**vars(_ask(child, request, observer)), preprocessed=preprocessed)


def parse_unfolded(preprocessed: Preprocessed, options: Sequence[str], observer: Observer | None) -> Unit:
    """Read all that the source defines or exports. A constant expression keeps its parts, and each has its `value`."""
    with take_parser() as child:
        return Unit(**vars(_ask(child, ("unfolded", preprocessed, options), observer)), preprocessed=preprocessed)


def predefined_macros(options: Sequence[str], observer: Observer | None) -> dict[str, str]:
    """Return the macros that libclang defines for a target, with their values."""
    with take_parser() as child:
        macros: dict[str, str] = _ask(child, ("macros", options), observer)
        return macros


def type_options(flags: Flags) -> list[str]:
    return flags.where(lambda flag: _CHANGES_TYPES.match(flag[0])).words()


def _ask(child: Child, request: tuple[object, ...], observer: Observer | None) -> Any:
    result = child.finish(pickle.dumps(request), observer=observer, seconds=300)
    if result.status < 0:
        raise OcelotError("libclang crashed on this file, as it does on very deep nesting. Split the deepest function.")
    if result.status:
        raise OcelotError(f"The parser failed: {result.errors.strip().splitlines()[-1]}. Please report this.")
    return pickle.loads(result.output)
