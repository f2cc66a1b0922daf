"""From preprocessed text to a `Unit`, through the child process that holds libclang."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from ocelot_lsp.base.observer import Observer
from ocelot_lsp.frontend.oversize import refuse_oversized
from ocelot_lsp.frontend.parsers import ask_parser, keeping_parsers
from ocelot_lsp.frontend.preprocess import Preprocessed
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
    with keeping_parsers():
        preprocessed = preprocess()
        refuse_oversized(preprocessed)
        request = "unit", type_options(flags), replace(preprocessed, origin=None), wanted
        return Unit(**vars(ask_parser(request, preprocessed.text, observer)), preprocessed=preprocessed)


def parse_unfolded(preprocessed: Preprocessed, options: Sequence[str], observer: Observer | None) -> Unit:
    """Read all that the source defines or exports. A constant expression keeps its parts, and each has its `value`."""
    refuse_oversized(preprocessed)
    request = "unfolded", list(options), preprocessed
    return Unit(**vars(ask_parser(request, preprocessed.text, observer)), preprocessed=preprocessed)


def predefined_macros(options: Sequence[str], observer: Observer | None) -> dict[str, str]:
    """Return the macros that libclang defines for a target, with their values."""
    macros: dict[str, str] = ask_parser(("macros", list(options)), b"", observer)
    return macros


def type_options(flags: Flags) -> list[str]:
    return flags.where(lambda flag: _CHANGES_TYPES.match(flag[0])).words()
