"""The planner's working notes: where in a region it stands, and how large things may be."""

from dataclasses import dataclass
from typing import NamedTuple

from ocelot_lsp.inputs.buffer_bounds import BufferBound
from ocelot_lsp.inputs.slots import NONE, Steps
from ocelot_lsp.inputs.usage import Place

LARGEST_BUFFER = 4096  # elements; a range can ask for this many


@dataclass(frozen=True)
class Sizes:
    """Capacities, in elements. They are small at first: small inputs are quick to search and easy to read."""

    text: int = 40  # a string or byte buffer that is an argument
    numbers: int = 24
    objects: int = 6  # an array of structs or of pointers
    inner: int = 12  # a string or array further down
    room: int = 128  # a buffer that is only written
    pool: int = 8  # the nodes of a recursive type
    calls: int = 6  # in one test, when static locals keep state
    slots: int = 2500  # beyond this many, further pointers stay NULL and arrays zero
    steps: int = 20_000  # of one run
    slack: int = 0  # elements that a buffer may have beyond its length, in case its bound was a wrong guess

    def grown(self, wanted: int) -> "Sizes":
        """Return larger sizes, for a second search. `wanted` is the greatest length that the code seems to ask for."""
        text = min(max(wanted + 2, 160), LARGEST_BUFFER)
        return Sizes(text, text, min(max(wanted + 2, 12), 48), 32, LARGEST_BUFFER, 12, 40, 16_000, 2_000_000, slack=16)


class AccessPath(NamedTuple):
    """A place in a region that is about to get slots."""

    region: int
    path: str
    name: str
    place: Place
    steps: Steps = ()
    bit_offset: int = 0
    width: int = 0
    element: int = NONE
    guard: int = NONE
    arm: int = 0
    call: int = NONE
    depth: int = 0  # how many pointers lead here
    within: frozenset[str] = frozenset()  # the records that those pointers passed through
    exposed: bool = False  # code that was not analysed may use it
    is_global: bool = False
    buffer_bound: BufferBound = BufferBound()
    siblings: str = ""  # what the paths of its siblings start with

    def step(self, step: str | int, bit_offset: int) -> "AccessPath":
        """Return a field or an element of this one. An anonymous member adds nothing to the path."""
        if step == "":
            return self._replace(bit_offset=self.bit_offset + bit_offset)
        path = f"{self.path}[{step}]" if isinstance(step, int) else f"{self.path}.{step}"
        return self._replace(path=path, steps=(*self.steps, step), bit_offset=self.bit_offset + bit_offset)
