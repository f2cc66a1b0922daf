"""The macros that a host copy defines again at its end, so that tests can name registers, bits and constants."""

from collections.abc import Mapping

from ocelot_lsp.firmware.basic_types import respelled
from ocelot_lsp.firmware.c_library import HostLibrary
from ocelot_lsp.firmware.data_model import DataModel
from ocelot_lsp.frontend.preprocess import Preprocessed
from ocelot_lsp.frontend.tokens import identifiers


def definitions_for_tests(
    source: Preprocessed, host: HostLibrary | None, model: DataModel, renamed: Mapping[str, str]
) -> dict[str, str]:
    """Return what follows each name on its `#define` line. Without a `host` library the source is for the host.

    A macro that the host's headers define otherwise is left to them, and so is a guard or a switch of a header.
    """
    if not host:
        return {name: source.macros[name] for name in sorted(source.own_macros)}

    def is_free(name: str) -> bool:
        is_same = not name.startswith("_") and host.macros.get(name) == source.macros[name]
        return is_same or not (name in host.macros or name in host.headers)

    usable = {name for name in source.live_macros if is_free(name)}
    wanted = sorted(name for name in usable if not name.startswith("_"))
    for name in wanted:
        needed = identifiers(source.macros[name]) & usable
        wanted += sorted(each for each in needed if each.startswith("_"))
        usable -= needed
    return {name: respelled(source.macros[name], model, renamed) for name in wanted}
