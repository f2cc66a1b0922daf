"""From preprocessed text to a `Unit`, through the child process that holds libclang."""

import pickle
import re
from collections.abc import Callable, Sequence

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.observer import Observer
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
        options = flags.where(lambda flag: _CHANGES_TYPES.match(flag[0])).words()
        result = child.finish(pickle.dumps((preprocessed, options, wanted)), observer=observer, seconds=300)
    if result.status < 0:
        raise OcelotError("libclang crashed on this file, as it does on very deep nesting. Split the deepest function.")
    if result.status:
        raise OcelotError(f"The parser failed: {result.errors.strip().splitlines()[-1]}. Please report this.")
    return Unit(**vars(pickle.loads(result.output)), preprocessed=preprocessed)
