"""Each function's finished search, stored under all that it depends on. So only what changed is searched again.

What is stored names nodes, goals and lines by their place within a function, and is tied to the new parse when loaded.
"""

import io
import pickle
import zlib
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from ocelot_lsp.base.cache import digest, fetch, own_version, store
from ocelot_lsp.compilation.linker import Linker
from ocelot_lsp.exploration.result import Covered, SearchResult
from ocelot_lsp.exploration.strategies import is_built_in
from ocelot_lsp.frontend.goals import Goal
from ocelot_lsp.frontend.outline import Outline, outline_of
from ocelot_lsp.frontend.tree import Node
from ocelot_lsp.inputs.plan import Plan
from ocelot_lsp.preparation.unit_under_test import UnitUnderTest
from ocelot_lsp.project.dependencies import Snapshot, libraries_of
from ocelot_lsp.project.environment import build_environment, resource_limits
from ocelot_lsp.request.request import Request
from ocelot_lsp.suite.findings import Finding

Result = SearchResult | str  # or why the function has no tests


class SearchCache:
    def __init__(self, request: Request, under_test: UnitUnderTest, linker: Linker) -> None:
        self._request = request
        self._unit = unit = under_test.unit
        self._linker = linker
        self._files = (*linker.flagged_files, *under_test.linkage.files)
        self._nodes = cache(lambda name: [node for tree in unit.trees([name]) for node in tree.walk()])
        self._keys: dict[str, list[str]] = {}

    def load(self, plan: Plan, covered: Covered) -> SearchResult | None:
        """This comes before `store`."""
        if not is_built_in(self._request.search.strategy):
            return None
        key = self._keys[plan.scope.function.name] = self._key(plan, covered)
        data = fetch(key) if self._request.search.reuse else None
        if data is None:
            return None
        finders: dict[str, Callable[..., object]] = {
            _plan.__name__: lambda: plan,
            _goal.__name__: plan.scope.function.all_goals.__getitem__,
            _node.__name__: lambda name, at: self._nodes(name)[at],
            _finding.__name__: lambda name, fields: Finding(**fields | {"line": fields["line"] + self._line_of(name)}),
        }

        class Unpickler(pickle.Unpickler):
            def find_class(self, module: str, name: str) -> Any:
                return finders[name] if module == __name__ else super().find_class(module, name)

        result: SearchResult = Unpickler(io.BytesIO(zlib.decompress(data))).load()
        return replace(result, reused=True)

    def store(self, plan: Plan, result: Result) -> None:
        """Store a function's result.

        A search that failed or was cut short is not kept, since the machine may have been the cause.
        """
        if isinstance(result, str) or result.cut_short or not (key := self._keys.get(plan.scope.function.name)):
            return
        reach = self._unit.reach(plan.scope.roots)
        places = {node: (name, at) for name in reach for at, node in enumerate(self._nodes(name))}

        def finding(each: Finding) -> tuple[object, ...]:
            around = (name for name in reach if self._line_of(name) <= each.line <= self._line_of(name, 1))
            name = next(around, plan.scope.function.name)
            return _finding, (name, vars(each) | {"line": each.line - self._line_of(name)})

        pickler = pickle.Pickler(stream := io.BytesIO())
        pickler.dispatch_table = {
            Plan: lambda _: (_plan, ()),
            Goal: lambda goal: (_goal, (goal.id,)),
            Node: lambda node: (_node, places[node]),
            Finding: finding,  # type: ignore[dict-item]
        }
        try:
            pickler.dump(result)
        except KeyError:
            return  # it speaks of a node that is in no tree, and could not be tied to another parse
        store(key, zlib.compress(stream.getvalue(), 1))

    def _line_of(self, name: str, side: int = 0) -> int:
        return self._unit.preprocessed.line_of(self._unit.extents[name][side])

    def _key(self, plan: Plan, covered: Covered) -> list[str]:
        scope, function, producers = plan.scope, plan.scope.function, plan.layout.producers
        roots = [*scope.roots, *(routine.symbol for producer in producers for routine in producer.routines)]
        result, inspectors = function.signature.result, scope.stub_set.inspectors
        keys = [result.inner.key if result.is_address else "", *(producer.type.key for producer in producers)]
        roots += (routine.symbol for key in keys if key in inspectors for routine in inspectors[key].routines)
        stub_set = (
            [
                (name, stub.way, stub.returns, stub.sets_errno, [(each.form, each.size) for each in stub.logged or ()])
                for name in scope.externals
                if (stub := scope.stubs.get(name))
            ],
            sorted(scope.stub_set.allocators.intersection(scope.externals)),
            sorted(scope.stub_set.spies.keys() & scope.externals),
            sorted(scope.stub_set.hidden),
            [ctype.identity for ctype in scope.variadic_types],
        )
        goals = (
            scope.ranges,
            scope.examples,
            plan.seeds,
            len(function.goals),
            len(function.mutants),
            hex(covered.by_user),
            hex(covered.elsewhere),
            [(helper.name, helper.is_owned) for helper in function.helpers],
        )
        return [self._common, repr((roots, stub_set, goals)), *self._code_behind(roots)]

    @cached_property
    def _common(self) -> str:
        request, project = self._request, self._request.project
        search = (
            request.search.strategy,
            request.search.seed,
            request.search.seconds,
            request.search.evaluations,
            request.search.tuning,
            request.search.thorough,
        )
        goals = (
            request.selection.criteria,
            request.selection.returns,
            request.selection.line,
            request.search.checks_faults,
            sorted(request.environment.allow),
        )
        libraries = Snapshot.of(libraries_of(project.flags))
        build = project.source, project.flags, project.compiler.identity, project.target, libraries
        unread = Snapshot.of(file for file in self._files if file not in self._outlines)
        return digest(
            "search", own_version(), repr((search, goals, build, unread)), build_environment(), resource_limits()
        )

    @cached_property
    def _outlines(self) -> dict[Path, Outline]:
        own = outline_of(self._unit, [*self._unit.functions, *self._unit.variables])
        return {self._request.project.source: own} | self._linker.others.outlines(self._files)

    @cached_property
    def _homes(self) -> dict[str, list[Path]]:
        """The files that export each name. There are several if one overrides another's weak definition."""
        homes: dict[str, list[Path]] = {}
        for file, outline in self._outlines.items():
            for name in outline.exported:
                homes.setdefault(name, []).append(file)
        return homes

    def _code_behind(self, names: Iterable[str]) -> list[str]:
        """Digests of the functions and variables that the names lead to, in any file, and of those files' types."""
        project, outlines, homes = self._request.project, self._outlines, self._homes
        pending = [(project.source, {*names}), *((file, {*outline.implicit}) for file, outline in outlines.items())]
        found: dict[tuple[Path, str], str] = {}
        for file, mentions in pending:
            for name in mentions:
                is_static = name in outlines[file].parts and name not in outlines[file].exported
                for home in [file] if is_static else homes.get(name, []):
                    if (home, name) not in found and (part := outlines[home].parts.get(name)):
                        found[home, name] = f"{name} {part.digest}"
                        pending.append((home, {*part.mentions}))
        files = {file for file, _ in found}
        return sorted([*found.values(), *(f"{outlines[file].context} {self._flags_of(file)}" for file in files)])

    @cached_property
    def _flags_of(self) -> Callable[[Path], str]:
        return cache(lambda file: " ".join(self._request.project.flags_for(file).words()))


# What a pickle calls. `load` puts others in their place.
def _plan() -> None: ...
def _goal() -> None: ...
def _node() -> None: ...
def _finding() -> None: ...
