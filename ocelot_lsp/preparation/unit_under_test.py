"""Reads the source for one generation: its unit, its targets, and where its external symbols come from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from ocelot_lsp.base.errors import NothingToTest, OcelotError, UsageError, did_you_mean
from ocelot_lsp.base.files import encode
from ocelot_lsp.compilation.blame import advice_on_parse_error
from ocelot_lsp.compilation.linker import Linkage
from ocelot_lsp.firmware.host_copy import HostCopy
from ocelot_lsp.frontend.origin import REGISTER_HOOKS
from ocelot_lsp.frontend.preprocess import stand_in
from ocelot_lsp.frontend.unit import Unit
from ocelot_lsp.inputs import libc
from ocelot_lsp.inputs.api_model import ApiModel
from ocelot_lsp.inputs.constructors import Producers
from ocelot_lsp.inputs.missing_variables import section_of
from ocelot_lsp.inputs.producers import Inspectors
from ocelot_lsp.inputs.ranges_file import Entry, RangesFile
from ocelot_lsp.inputs.stub_set import StubSet, choose_stubs, routines_of
from ocelot_lsp.inputs.usage import Scans
from ocelot_lsp.preparation.call_sequences import api_models_for, with_state_goals
from ocelot_lsp.preparation.constructors import routines_in_project
from ocelot_lsp.preparation.criteria import with_criteria
from ocelot_lsp.preparation.helpers import with_helpers
from ocelot_lsp.preparation.mutants import with_mutants
from ocelot_lsp.preparation.preconditions import Assumed, Reparse, assume
from ocelot_lsp.preparation.source_reader import SourceReader
from ocelot_lsp.preparation.tools import Tools
from ocelot_lsp.project.sources import ranges_file_of
from ocelot_lsp.project.unity_builds import parts_of
from ocelot_lsp.request.request import Request


@dataclass(frozen=True)
class UnitUnderTest:
    text: bytes
    file: Path  # the source, or a scratch copy of its unsaved text
    unit: Unit
    targets: tuple[str, ...]
    roots: tuple[str, ...]  # the targets, and the functions that the test file already has tests for
    assumptions: dict[str, str]  # the function that checks each target's preconditions
    preconditions: Mapping[str, Sequence[str]]  # those that it checks, as C
    linkage: Linkage
    stub_set: StubSet
    ranges_file: RangesFile
    stale: tuple[Entry, ...]  # its preconditions that speak of something that their function does not have
    api_models: Mapping[str, ApiModel]  # of the targets that get sequences of calls
    overridden: Mapping[str, Path]  # the targets that are weak defaults, each with the linked file that replaces it
    host_copy: HostCopy | None
    asked_stubs: frozenset[str]  # by the request, the settings or the tests that stay

    @cached_property
    def scans(self) -> Scans:
        return Scans(self.unit)


def read_unit_under_test(
    request: Request,
    tools: Tools,
    tested: Sequence[str],
    *,
    keeps_copy: bool = False,
    models: Mapping[str, ApiModel] | None = None,
    reader: SourceReader | None = None,
) -> UnitUnderTest:
    """`keeps_copy` is for a test file that includes a host copy already, whether or not the source still needs one.

    `models` stand in for the API models that the targets would get, and a `reader` may have parsed the source already.
    """
    project, linker = request.project, tools.linker
    reader = reader or SourceReader(request, tools, keeps_copy=keeps_copy)
    text, file, parsed, asked_stubs, copies = reader.text, reader.file, reader.parsed, reader.stubs, reader.copies
    tested = [*tested, *(each.name for model in (models or {}).values() for each in model.operations)]
    unit = parsed(file, [*request.selection.functions, *tested] if request.selection.functions else None)
    targets = targets_in(request, unit)
    if request.environment.isolate and (callees := _callees_of(targets, unit) - asked_stubs):
        asked_stubs |= callees
        copies.clear()
        unit = parsed(file, [*targets, *tested])
    usable = (name for name in targets if name not in request.selection.set_aside)
    roots = list(dict.fromkeys([*usable, *(name for name in tested if name in unit.functions)]))
    parsed_file = file

    def reparse(extra: str, checkers: Sequence[str]) -> Unit:
        nonlocal parsed_file
        (folder := tools.scratch / "assuming").mkdir(exist_ok=True)
        parsed_file = stand_in(project.source, text + encode(extra), folder)
        return parsed(parsed_file, [*targets, *roots, *checkers])

    path = ranges_file_of(project.source)
    ranges_file = RangesFile.parse(path, tools.workspace.read(path))
    assumed, stale = _with_preconditions(request, unit, targets, ranges_file, reparse)
    unit, assumptions = assumed.unit, assumed.checkers
    parsed_file = parsed_file if assumptions else file

    wanted = [*roots, *assumptions.values()]
    api_models = dict(models or {})
    if request.search.sequences and models is None:
        unit, api_models = api_models_for(
            unit, targets, text, lambda more: parsed(parsed_file, [*targets, *wanted, *more])
        )
        api_models = {name: each for name, each in api_models.items() if asked_stubs.isdisjoint(_externals(unit, each))}
        wanted += dict.fromkeys(each.name for api_model in api_models.values() for each in api_model.operations)
    producers: Producers = {}
    inspectors: Inspectors = {}
    if request.search.constructors:
        defined = [name for name in roots if name in unit.functions]
        producers, inspectors = routines_in_project(unit, defined, text, request, linker.others)
    routines = list(dict.fromkeys(each.symbol for each in routines_of(producers, inspectors)))
    wanted += (name for name in routines if name in unit.definitions)
    if any(name not in unit.functions for name in routines if name in unit.definitions):
        unit = parsed(parsed_file, [*targets, *wanted])
    while True:  # a linked file may need more of the source, or a stub for something that the source only declares
        reach = unit.reach([*wanted, *sorted(unit.always_linked)])
        externals = {*unit.externals_of(reach), *(name for name in wanted if name in unit.externals)}
        symbols = [unit.externals[name].symbol for name in externals]
        symbols += (name for name in routines if name not in unit.definitions and name not in symbols)
        contributors = linker.contributors(unit.weak.intersection(reach), {*map(section_of, symbols)} - {""})
        linkage = linker.resolve(
            symbols,
            [*request.environment.link, *contributors],
            stubbed={*asked_stubs, *REGISTER_HOOKS},
            own=unit.exported,
        )
        linkage = replace(linkage, contributors=tuple(contributors))
        more = sorted(linkage.missing - {*symbols, *wanted, *reach})
        if not more:
            break
        wanted += more
        if all(name in unit.functions or name in unit.variables for name in more):
            continue
        unit = parsed(parsed_file, [*targets, *wanted])
    stub_set = replace(
        choose_stubs(unit, wanted, linkage.missing, asked_stubs, request.environment.allow),
        producers=producers,
        inspectors=inspectors,
    )
    _check_names(request, unit, stub_set)
    unit = with_state_goals(with_criteria(unit, targets, request), api_models)
    if request.follows_helpers:
        unit = with_helpers(unit, targets)
    if request.search.checks_faults:
        logged = {name for name, stub in stub_set.stubs.items() if stub.is_logged and not stub.is_hook}
        unit = with_mutants(unit, targets, text, logged, thorough=request.search.thorough)
    return UnitUnderTest(
        text,
        file,
        unit,
        tuple(targets),
        tuple(roots),
        assumptions,
        assumed.preconditions,
        linkage,
        stub_set,
        ranges_file,
        tuple(stale),
        api_models,
        {
            name: file
            for name in unit.weak.intersection(targets)
            for file in (*linker.flagged_files, *linkage.files)
            if name in linker.others.defined_in(file) - linker.others.weak_in(file)
        },
        copies[file],
        frozenset(asked_stubs),
    )


def _callees_of(targets: Sequence[str], unit: Unit) -> set[str]:
    """Return the project's functions that the targets call. Those of the C library, and of a host copy, are none."""
    called = {node.callee for name in targets for node in unit.functions[name].body.walk() if node.callee != name}
    declared = {name for name, each in unit.externals.items() if not (each.system or libc.defines(name))}
    return {name for name in called & {*unit.definitions, *declared} if not name.startswith("ocelot_")}


def _externals(unit: Unit, api_model: ApiModel) -> list[str]:
    return unit.externals_of(unit.reach(each.name for each in api_model.calls))


def targets_in(request: Request, unit: Unit) -> list[str]:
    source = request.project.source.name
    for name in request.selection.functions:
        if name in unit.signatures:
            continue
        if name in unit.definitions:
            header = unit.preprocessed.mark_at(unit.definitions[name].start).file
            raise UsageError(f"'{name}' is defined in {header}, not in {source}. Generate from that file.")
        if unit.errors:
            advice = advice_on_parse_error(request.project, unit.preprocessed)
            raise OcelotError(f"{unit.errors[0]}, and no function '{name}' was found. {advice}")
        hint = did_you_mean(name, unit.signatures) or f" `ocelot list {source}` shows its functions."
        raise UsageError(f"{source} defines no function '{name}'.{hint}")
    targets = list(request.selection.functions) or [name for name in unit.signatures if name != "main"]
    if not targets:
        if unit.errors:
            raise OcelotError(f"{unit.errors[0]}. {advice_on_parse_error(request.project, unit.preprocessed)}")
        if parts := [part.name for part in parts_of(request.project.source, request.project.flags.include_folders)]:
            raise NothingToTest(
                f"{source} defines no function to test. Each file that it includes is a source: {', '.join(parts)}."
            )
        raise NothingToTest(f"{source} defines no function to test.")
    return list(dict.fromkeys(targets))


def _with_preconditions(
    request: Request, unit: Unit, targets: Sequence[str], file: RangesFile, reparse: Reparse
) -> tuple[Assumed, list[Entry]]:
    """Add the preconditions to each target that they make sense for. Also return the remembered ones that are stale."""
    wanted = {name: list(request.selection.assumptions) for name in targets}
    entries = []
    for name in targets if request.selection.remembered else ():
        file.check(name)
        entries += file.preconditions(name)
        wanted[name] += (entry.value for entry in file.preconditions(name))
    assumed = assume(unit, wanted, reparse)
    faults = assumed.faults
    for text in request.selection.assumptions:
        if all((name, text) in faults for name in targets):
            raise UsageError(f"Bad precondition '{text}': {faults[targets[0], text].why}")
    unusable = [entry for entry in entries if (entry.function, entry.value) in faults]
    for entry in unusable:
        if not (fault := faults[entry.function, entry.value]).is_stale:
            raise UsageError(f"{file.place(entry.line)}: Bad precondition '{entry.value}': {fault.why}")
    return assumed, unusable


def _check_names(request: Request, unit: Unit, stub_set: StubSet) -> None:
    for name in sorted({*request.environment.allow} - libc.HARMFUL):
        hint = did_you_mean(name, libc.HARMFUL) or " The manual lists those that are."
        raise UsageError(f"Cannot allow '{name}': it is not one of the calls that Ocelot stops.{hint}")
    for name in request.environment.stub:
        is_replaced = any(
            name in (stub.replaces, stub.name.removeprefix("target_")) for stub in stub_set.stubs.values()
        )
        if name not in stub_set.stubs and name not in stub_set.allocators and not is_replaced:
            hint = did_you_mean(name, {*unit.externals, *unit.functions} - {name}) or " Leave it out."
            raise UsageError(f"Cannot stub '{name}': the code under test calls no such function.{hint}")
