"""Each function's finished search, stored under all that it depends on. So only what changed is searched again."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path

from ocelot_lsp.base.cache import digest, fetch, own_version, store
from ocelot_lsp.base.machine import has_solver
from ocelot_lsp.caching.packed_results import Packed, Packer
from ocelot_lsp.compilation.linker import Linker
from ocelot_lsp.exploration.result import Covered, SearchResult
from ocelot_lsp.exploration.strategies import is_built_in
from ocelot_lsp.frontend.outline import Outline, outline_of
from ocelot_lsp.inputs.plan import Plan
from ocelot_lsp.preparation.unit_under_test import UnitUnderTest
from ocelot_lsp.project.dependencies import Snapshot, libraries_of
from ocelot_lsp.project.environment import build_environment, resource_limits
from ocelot_lsp.request.request import Request


class SearchCache:
    def __init__(self, request: Request, under_test: UnitUnderTest, linker: Linker) -> None:
        self._request = request
        self._unit = unit = under_test.unit
        self._linker = linker
        self._files = (*linker.flagged_files, *under_test.linkage.files)
        self.packer = Packer(unit)
        self._keys: dict[str, str] = {}

    def load(self, plan: Plan, covered: Covered) -> SearchResult | None:
        """This comes before the search, so that a file which changes meanwhile does not change the key."""
        key = self.key_of(plan, covered)
        data = fetch(key) if self._is_used else None
        return None if data is None else replace(self.packer.unpack(data, plan), reused=True)

    def may_have(self, plan: Plan) -> bool:
        """Say whether the function was searched as it is now, before it is known what others cover of it."""
        return self._is_used and fetch([self._key(plan)]) is not None

    def store(self, result: SearchResult, covered: Covered, packed: Packed | None = None) -> None:
        """A search that was cut short is not kept, since the machine may have been the cause."""
        if result.cut_short or not is_built_in(self._request.search.strategy):
            return
        packed = packed or self.packer.pack(result)
        if packed.fits_other_parses:
            store(self.key_of(result.plan, covered), packed.data)
            store([self._key(result.plan)], b"")

    def key_of(self, plan: Plan, covered: Covered) -> list[str]:
        return [self._key(plan), f"{covered.by_user:x} {covered.elsewhere:x}"]

    @cached_property
    def macros(self) -> str:
        """A digest of the source's macros, which tests may name although the code does not."""
        return digest(repr(self._unit.preprocessed.macros))

    @property
    def _is_used(self) -> bool:
        return self._request.search.reuse and is_built_in(self._request.search.strategy)

    def _key(self, plan: Plan) -> str:
        if (name := plan.scope.function.name) not in self._keys:
            self._keys[name] = digest(*self._parts_of_key(plan))
        return self._keys[name]

    def _parts_of_key(self, plan: Plan) -> list[str]:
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
            scope.share_of_slots,
            plan.seeds,
            len(function.goals),
            len(function.mutants),
            [(helper.name, helper.is_owned) for helper in function.helpers],
        )
        return [self._common, repr((roots, stub_set, goals)), *self.code_behind(roots)]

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
            request.search.share,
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
        machine = build_environment(), resource_limits(), repr(has_solver())
        return digest("search", own_version(), repr((search, goals, build, unread)), *machine)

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

    def code_behind(self, names: Iterable[str]) -> list[str]:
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
