"""Reads the library's sources, and joins what they show into one `LibraryCode`."""

import re
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from ocelot_lsp.base.cache import Key, fetch_object, store_object
from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.files import read
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.frontend.parse import parse
from ocelot_lsp.frontend.preprocess import preprocess
from ocelot_lsp.frontend.tokens import identifiers
from ocelot_lsp.frontend.tree import Node
from ocelot_lsp.frontend.unit import Unit
from ocelot_lsp.frontend.wording import Wording
from ocelot_lsp.library.code.flows import FlowReader, Flows, closure
from ocelot_lsp.library.code.headers import MACRO_PREFIX, PublicHeaders
from ocelot_lsp.library.code.probes import GoalSite, MutantSite, Prober, in_assertions
from ocelot_lsp.library.code.words import Words
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.project.sources import has_main
from ocelot_lsp.request.library_request import LibraryRequest


@dataclass(frozen=True)
class SourceCode:
    path: Path
    flags: Flags
    probed: bytes
    mutated: bytes
    goals: Sequence[GoalSite]
    mutants: Sequence[MutantSite]
    flows: Flows
    words: Words
    exported: frozenset[str]
    imported: frozenset[str]
    parameter_names: Mapping[str, tuple[str, ...]]  # of its exported functions; a header may leave them out
    headers: frozenset[str]

    def qualified(self, name: str) -> str:
        return _qualified(name, self.path, self.exported | self.imported)


@dataclass(frozen=True)
class LibraryCode:
    headers: PublicHeaders
    sources: Sequence[SourceCode]
    flows: Flows
    left_out: Sequence[Path]  # no public function leads to these

    @cached_property
    def goals(self) -> list[GoalSite]:
        return [goal for source in self.sources for goal in source.goals]

    @cached_property
    def mutants(self) -> list[MutantSite]:
        return [mutant for source in self.sources for mutant in source.mutants]

    @cached_property
    def functions_of_goals(self) -> list[str]:
        """For each goal, the name that its function has in `flows`."""
        return [source.qualified(goal.function) for source in self.sources for goal in source.goals]

    @cached_property
    def words(self) -> set[bytes]:
        """The strings in the sources' tables and code."""
        groups = (own for each in self.sources for own in (*each.words.tables.values(), *each.words.in_code.values()))
        return {word for own in groups for word in own}

    def definer(self, name: str) -> SourceCode | None:
        return next((source for source in self.sources if name in source.exported), None)


def read_library(request: LibraryRequest, headers: PublicHeaders, observer: Observer) -> LibraryCode:
    """Read the sources. A file with a `main` is a caller of the library, and only shows how that is used."""
    checks = Flags((("-U", "NDEBUG"), *(("-D", name) for name in headers.check_switches)))
    paths = sorted(request.sources, key=lambda path: -path.stat().st_size)

    def read_one(path: Path) -> SourceCode | None:
        try:
            return _read_source(path, request, request.project.flags_for(path) + checks, headers, observer)
        except OcelotError:
            if has_main(read(path)) and not observer.cancelled():
                return None
            raise

    with ThreadPoolExecutor(request.jobs) as pool:
        sources = sorted(filter(None, pool.map(read_one, paths)), key=lambda source: source.path)
    own = [source for source in sources if "main" not in source.exported]
    needed = _needed(own, headers)
    if not needed:
        names = ", ".join(header.name for header in request.headers)
        raise OcelotError(f"None of these sources defines a function of {names}. Give the library's own sources.")
    flows = Flows()
    for source in sources:
        flows.add(source.flows)
    flows.add(_flows_of_headers(headers))
    left_out = [source.path for source in own if source.path not in needed]
    return LibraryCode(headers, [source for source in own if source.path in needed], flows, left_out)


def _needed(sources: Sequence[SourceCode], headers: PublicHeaders) -> set[Path]:
    definers = {name: source for source in reversed(sources) for name in source.exported}
    by_path = {source.path: source for source in sources}
    public = (definers[name].path for name in (*headers.declarations, *headers.unit.externals) if name in definers)
    return closure(public, lambda path: (definers[name].path for name in by_path[path].imported if name in definers))


def _qualified(name: str, path: Path, shared: frozenset[str]) -> str:
    return name if name in shared else f"{path}:{name}"


def _read_source(
    path: Path, request: LibraryRequest, flags: Flags, headers: PublicHeaders, observer: Observer
) -> SourceCode:
    preprocessed = preprocess(request.project.compiler, flags, path, path, observer)
    key: Key = [
        "source of a library",
        str(path),
        *flags.words(),
        preprocessed.text,
        read(path),
        repr(headers.constants),
    ]
    source: SourceCode | None = fetch_object(key)
    if not source:
        source = _source_code(path, flags, parse(lambda: preprocessed, flags, None, observer), headers)
        store_object(key, source)
    return source


def _source_code(path: Path, flags: Flags, unit: Unit, headers: PublicHeaders) -> SourceCode:
    wording = Wording(unit.preprocessed, path, read(path))
    prober, flows, words = Prober(unit, wording), Flows(), Words()
    shared = unit.exported | unit.externals.keys()
    names = _ConstantNames(unit, wording, headers.constants)

    def qualified(name: str) -> str:
        return _qualified(name, path, shared)

    for name in sorted(unit.functions, key=lambda name: unit.definitions[name].start):
        function = unit.functions[name]
        nodes = list(function.body.walk())
        asserted = in_assertions(nodes)
        FlowReader(flows, function, qualified, names.of).read(nodes, asserted)
        flows.calls[qualified(name)] = set(map(qualified, function.mentions)) | set(unit.externals_of([name]))
        code = [node for node in nodes if node not in asserted]
        words.add_function(qualified(name), function, code, unit.preprocessed.text)
        if not function.error:
            prober.add(function, nodes, asserted)
    for name, variable in sorted(unit.variables.items()):
        flows.calls[qualified(name)] = set(map(qualified, variable.mentions)) | set(unit.externals_of([name]))
        words.add_variable(qualified(name), variable, qualified(""))
    exported = ((name, each) for name, each in unit.signatures.items() if name in unit.exported)
    return SourceCode(
        path,
        flags,
        prober.probed.apply(),
        prober.mutated.apply(),
        prober.goals,
        prober.mutants,
        flows,
        words,
        unit.exported,
        frozenset(unit.externals),
        {name: tuple(each.name for each in signature.parameters) for name, signature in exported},
        unit.preprocessed.own_headers,
    )


class _ConstantNames:
    """Finds the public name of a constant: one with its value that stands on its line, or in a macro on that line."""

    def __init__(self, unit: Unit, wording: Wording, public: Mapping[str, int]) -> None:
        self._preprocessed = unit.preprocessed
        self._wording = wording
        self._public = public
        self._on_line = cache(self._read_line)

    def of(self, constant: Node) -> str:
        if constant.name:
            return constant.name if constant.name in self._public else ""
        text = self._preprocessed.text[constant.start : constant.end].decode("latin-1")
        if text.startswith("'"):
            return ""
        place = self._preprocessed.mark_at(constant.start).file, self._preprocessed.line_of(constant.start)
        names, numbers = self._on_line(*place)
        fitting = [name for name in names if self._public[name] == constant.value]
        if fitting and text in numbers:  # the line has this value both as a number and as a name
            return next((name for name in fitting if name == self._wording.macro_of(constant)), "")
        return next(iter(fitting), "")

    def _read_line(self, file: str, line: int) -> tuple[list[str], set[str]]:
        """Return the public constants on a line of the source, and the numbers that it spells out."""
        text = re.sub(r"/[*/].*", "", "".join(self._wording.lines_of(file)[line - 1 : line]))
        words = sorted(identifiers(text))
        names = [name for name in (*words, *self._wording.macros.used_by(words)) if name in self._public]
        return names, set(re.findall(r"\b\d\w*", text))


def _flows_of_headers(headers: PublicHeaders) -> Flows:
    """Return the flows of the headers' inline functions, and of the functions that stand for their macros."""
    flows, unit = Flows(), headers.unit
    for name, function in unit.functions.items():
        reader = FlowReader(flows, function, lambda each: each.removeprefix(MACRO_PREFIX), lambda node: node.name)
        nodes = list(function.body.walk())
        reader.read(nodes, in_assertions(nodes))
        if name.startswith(MACRO_PREFIX) and function.body.children:
            reader.returns(function.body.children[0])
        flows.calls[name.removeprefix(MACRO_PREFIX)] = {*function.mentions, *unit.externals_of([name])}
    return flows
