"""Python's enums and the worker's header agree."""

import pytest

from ocelot_lsp.harness.outcome import ExitKind
from ocelot_lsp.harness.shared import protocol
from ocelot_lsp.inputs.slots import Aim, Complexity, Domain, Home, Role, Store

PREFIXES = {Domain: "", Role: "", Complexity: "", ExitKind: "", Store: "STORE_", Aim: "AIM_", Home: "HOME_"}


@pytest.mark.parametrize("enum", PREFIXES)
def test_enums_agree(enum):
    in_c = protocol().ffi.typeof("enum oc_ending" if enum is ExitKind else f"enum oc_{enum.__name__.lower()}").relements

    assert in_c == {f"OC_{PREFIXES[enum]}{member.name}": member.value for member in enum}
