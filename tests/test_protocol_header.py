"""Python's enums and the worker's header agree."""

import pytest

from ocelot_lsp.harness.outcome import Ending
from ocelot_lsp.harness.shared import protocol
from ocelot_lsp.inputs.slots import Aim, Domain, Home, Oddness, Role, Store

PREFIXES = {Domain: "", Role: "", Oddness: "", Ending: "", Store: "STORE_", Aim: "AIM_", Home: "HOME_"}


@pytest.mark.parametrize("enum", PREFIXES)
def test_enums_agree(enum):
    in_c = protocol().ffi.typeof(f"enum oc_{enum.__name__.lower()}").relements

    assert in_c == {f"OC_{PREFIXES[enum]}{member.name}": member.value for member in enum}
