"""A search's result as bytes, for the cache and for other processes.

The bytes name nodes, goals and lines by their place within a function, and are tied to the new parse when unpacked.
"""

import io
import pickle
import zlib
from bisect import bisect_right
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any, NamedTuple

from ocelot_lsp.exploration.result import SearchResult
from ocelot_lsp.frontend.goals import Goal
from ocelot_lsp.frontend.tree import Node
from ocelot_lsp.frontend.unit import Unit
from ocelot_lsp.inputs.plan import Plan
from ocelot_lsp.suite.findings import Finding


class Packed(NamedTuple):
    data: bytes
    fits_other_parses: bool  # it speaks of no node that is in no tree


class Packer:
    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self._nodes = cache(lambda name: [node for tree in unit.trees([name]) for node in tree.walk()])
        self._positions = cache(lambda name: {node: at for at, node in enumerate(self._nodes(name))})

    def pack(self, result: SearchResult) -> Packed:
        scope, strays = result.plan.scope, []

        def node(each: Node) -> tuple[Any, ...]:
            starts, names = self._in_order
            name = names[max(bisect_right(starts, each.start) - 1, 0)]
            for home in [name] if each in self._positions(name) else self._unit.reach(scope.roots):
                if each in self._positions(home):
                    return _node, (home, self._positions(home)[each])
            strays.append(each)
            return Node, (each.kind, each.start, each.end, each.type, each.children, each.name, each.value)

        def finding(each: Finding) -> tuple[Any, ...]:
            reach = self._unit.reach(scope.roots)
            around = (name for name in reach if self._line_of(name) <= each.line <= self._line_of(name, 1))
            name = next(around, scope.function.name)
            return _finding, (name, vars(each) | {"line": each.line - self._line_of(name)})

        pickler = pickle.Pickler(stream := io.BytesIO())
        pickler.dispatch_table = {
            Plan: lambda _: (_plan, ()),
            Goal: lambda goal: (_goal, (goal.id,)),
            Node: node,
            Finding: finding,
        }
        pickler.dump(result)
        return Packed(zlib.compress(stream.getvalue(), 1), not strays)

    def unpack(self, data: bytes, plan: Plan) -> SearchResult:
        finders: dict[str, Callable[..., object]] = {
            _plan.__name__: lambda: plan,
            _goal.__name__: plan.scope.function.all_goals.__getitem__,
            _node.__name__: lambda name, at: self._nodes(name)[at],
            _finding.__name__: lambda name, fields: Finding(**fields | {"line": fields["line"] + self._line_of(name)}),
        }
        result: SearchResult = _Unpickler(zlib.decompress(data), finders).load()
        return result

    @cached_property
    def _in_order(self) -> tuple[list[int], list[str]]:
        """Where each function and variable starts, and their names."""
        unit = self._unit
        pairs = sorted((unit.extents[name][0], name) for name in (*unit.functions, *unit.variables))
        return [start for start, _ in pairs], [name for _, name in pairs]

    def _line_of(self, name: str, side: int = 0) -> int:
        return self._unit.preprocessed.line_of(self._unit.extents[name][side])


class _Unpickler(pickle.Unpickler):
    def __init__(self, data: bytes, finders: dict[str, Callable[..., object]]) -> None:
        super().__init__(io.BytesIO(data))
        self._finders = finders

    def find_class(self, module: str, name: str) -> Any:
        return self._finders[name] if module == __name__ else super().find_class(module, name)


# What a pickle calls. `unpack` puts others in their place.
def _plan() -> None: ...
def _goal() -> None: ...
def _node() -> None: ...
def _finding() -> None: ...
