"""Leads from the text of a host copy back to the text that the target's compiler sees."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ocelot_lsp.frontend.edits import Change

if TYPE_CHECKING:
    from ocelot_lsp.frontend.preprocess import Preprocessed

# The functions through which a host copy reaches a register. The tests and the workers define them.
READ_REGISTER, READ_TO_UPDATE, WRITE_REGISTER = "ocelot_read_register", "ocelot_read_to_update", "ocelot_write_register"
REGISTER_HOOKS = (READ_REGISTER, READ_TO_UPDATE, WRITE_REGISTER)
# Says that an unsigned result, which is widened next, has more bits on the host than on the target.
WRAP_CHECK = "ocelot_may_wrap"


@dataclass(frozen=True)
class Origin:
    source: "Preprocessed"
    changes: tuple[Change, ...]  # in order. The first puts the copy's own declarations in front
    inexact: Mapping[str, str] = field(default_factory=dict)  # by function: why it has no proofs; completes "it …"
    problems: Mapping[str, str] = field(default_factory=dict)  # by function: why the host cannot run it
    host_sizes: tuple[int, ...] = ()  # the offsets in `source` of each `sizeof` that keeps the host's value
    stubbed: Mapping[str, str] = field(default_factory=dict)  # by a stub's name: the function that it stands in for

    def span(self, start: int, end: int) -> tuple[int, int]:
        """Return the span of the source that a span of the copy comes from. It is empty if all of that was added."""
        first = self.changes[bisect_right(self.changes, start, key=lambda change: change.new_start) - 1]
        last = self.changes[max(bisect_left(self.changes, end, key=lambda change: change.new_start) - 1, 0)]
        old_start = first.start if start < first.new_end else first.end + start - first.new_end
        return old_start, max(last.end + max(end - last.new_end, 0), old_start)

    def text_of(self, start: int, end: int) -> bytes:
        return self.source.text[slice(*self.span(start, end))]
