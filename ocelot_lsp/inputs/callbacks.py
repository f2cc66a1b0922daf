"""What a function pointer may point to: an allocator, a function that the code uses so, or a new stub."""

import re
from dataclasses import replace
from functools import cached_property
from itertools import repeat

from ocelot_lsp.frontend.ctype import CType
from ocelot_lsp.frontend.tree import Is
from ocelot_lsp.frontend.unit import Parameter, Signature
from ocelot_lsp.inputs import libc
from ocelot_lsp.inputs.access_paths import AccessPath
from ocelot_lsp.inputs.logged_arguments import calls_of, with_logging
from ocelot_lsp.inputs.scope import FunctionScope
from ocelot_lsp.inputs.stubs import Stub, Way, can_stub, make_stub

_RELEASES = re.compile(r"free|dealloc|release", re.IGNORECASE)
_MAX_KNOWN = 4


class Callbacks:
    """The stubs that one function's pointers need. They are built into its driver, and so fixed once it is."""

    def __init__(self, scope: FunctionScope) -> None:
        self._scope = scope
        self._stubs: dict[tuple[str, str], Stub] = {}
        self.offered: set[str] = set()
        self.frozen = False

    @property
    def stubs(self) -> list[Stub]:
        return list(self._stubs.values())

    @property
    def allocators(self) -> set[str]:
        return {name for name in libc.ALLOCATORS if f"stub_{name}" in self.offered}

    def allocates(self, function: CType, access: AccessPath) -> str:
        """Return the library function that a hook of this type and name stands for, if any."""
        if function.identity == libc.FREE and _RELEASES.search(access.name):
            return "free"
        names = (name for name in ("malloc", "calloc", "realloc") if libc.ALLOCATORS[name] == function.identity)
        return next(names, "")

    def candidates(self, function: CType, access: AccessPath) -> list[str]:
        if name := self.allocates(function, access):
            names = [name if name == "free" else f"stub_{name}"]
        else:
            names = [*self._stub(function, access), *self._compared_with(function)]
        if not self.frozen:
            self.offered.update(names)
        return [name for name in names if name in self.offered]

    def _stub(self, function: CType, access: AccessPath) -> list[str]:
        key = access.name, function.identity
        if key not in self._stubs and not self.frozen and can_stub(function):
            number = sum(name == access.name for name, _ in self._stubs) + 1
            name = f"{self._scope.function.name}_{access.name}{number if number > 1 else ''}"
            if name in self._scope.unit.names or name in self._scope.unit.externals:
                name += "_callback"
            parameters = tuple(map(Parameter, function.parameter_names or repeat(""), function.parameters))
            stub = replace(make_stub(Signature(name, function, parameters), Way.CALLBACK), pointer=access.name)
            self._stubs[key] = with_logging(stub, self._scope.unit, calls_of(stub, self._scope.usage.indirect_calls))
        return [self._stubs[key].function] if key in self._stubs else []

    def _compared_with(self, function: CType) -> list[str]:
        """Return the unit's own functions of this type that the code takes the address of."""
        return [name for name, identity in self._pointed_to if identity == function.identity][:_MAX_KNOWN]

    @cached_property
    def _pointed_to(self) -> list[tuple[str, str]]:
        usage, unit = self._scope.usage, self._scope.unit
        called = {call.children[0].bare for call in usage.near_nodes(Is.CALL)}
        nodes = (node for node in usage.near_nodes(Is.FUNCTION) if node not in called and node.name in unit.functions)
        return list(dict.fromkeys((node.name, node.type.identity) for node in nodes))
