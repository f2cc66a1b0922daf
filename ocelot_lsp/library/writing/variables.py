"""Names the variables of one test."""

import re
from collections import Counter
from collections.abc import Collection
from itertools import count

from ocelot_lsp.frontend.tokens import words_in
from ocelot_lsp.library.helpers import HELPER_NAMES
from ocelot_lsp.library.model import vocabulary
from ocelot_lsp.library.model.api import MEMORY, RESULT, Api, Operation, Role

# Keywords of C++, and what the C library or a test framework has taken.
_RESERVED = frozenset(
    """
    new delete class this template namespace bool true false null int char long short float double signed unsigned
    void struct enum union default operator private public index time read write open close free stat log exp y0 y1 j0
    j1 errno stdin stdout stderr i state suite tcase allowed test string
    """.split()  # noqa: SIM905
)


class Namer:
    def __init__(self, api: Api, taken: Collection[str]) -> None:
        """`taken` are the names that the headers define."""
        self._api = api
        self.taken = frozenset({*taken, *_RESERVED, *HELPER_NAMES, *api.index, *(each.name for each in api.callbacks)})
        self.varieties = frozenset(map(self.variety, api.operations))
        self._usual: dict[str, Counter[str]] = {kind: Counter() for kind in api.types}
        for parameter in (
            each for operation in api.operations if operation.declaration for each in operation.parameters
        ):
            if parameter.object_type and parameter.is_argument and not parameter.name.startswith("argument"):
                self._usual[parameter.object_type][parameter.name] += 1

    def wishes(self, operation: Operation, slot: int) -> list[str]:
        """Return good names for what a call leaves in a slot, the best first."""
        parameter = operation.slot(slot)
        assert parameter
        kind = parameter.object_type
        if slot != RESULT:
            own = re.sub(r"^(next|p|ptr)_(?=\w\w)", "", parameter.name)
            plain = {"in": "input", "out": "output", "s": "text", "string": "text", "str": "text"}.get(own, own)
            fallback = "output" if parameter.role is Role.OUTPUT else "data"
            return [fallback] if plain.startswith("argument") else [plain, *self._for_type(kind)]
        if not kind or kind == MEMORY:
            return ["text" if parameter.is_string else "result"]
        if name := self.variety(operation):
            return [name if name not in _RESERVED else f"{name}_value", *self._for_type(kind)]
        takes_its_kind = any(each.object_type == kind for each in operation.parameters)
        return ["result", *self._for_type(kind)] if takes_its_kind else self._for_type(kind)

    def variety(self, maker: Operation) -> str:
        """Return what one of a type's many makers calls its object, such as "array"."""
        kind = maker.result.object_type
        if not kind or not vocabulary.says(maker.name, ("new", "create", "make")) or maker.with_role(Role.CALLBACK):
            return ""
        words = [word for word in words_in(maker.name.partition("_")[2]) if word not in vocabulary.MAKES]
        is_one_of_many = len([each for each in self._api.operations if each.result.object_type == kind]) > 4
        return "_".join(words) if is_one_of_many and len(words) < 3 and all(len(word) > 1 for word in words) else ""

    def _for_type(self, kind: str) -> list[str]:
        usual = [name for name, _ in self._usual.get(kind, Counter()).most_common(1)]
        return usual or words_in(kind.replace("struct ", ""))[-1:]

    def unique(self, wishes: list[str], used: Collection[str]) -> str:
        legal = [name if name not in self.taken else f"the_{name}" for name in wishes]
        numbered = (f"{legal[0]}{number}" for number in count(2))
        return next(
            name for names in (legal, numbered) for name in names if name not in used and name not in self.taken
        )
