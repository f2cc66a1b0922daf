"""Applies the ranges of a request and of the ranges file to each function's plan, and reports those of no use."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from ocelot_lsp.base.errors import UsageError, did_you_mean
from ocelot_lsp.inputs.allowed import CallRanges
from ocelot_lsp.inputs.api_model import ApiModel, Operation, OperationRole
from ocelot_lsp.inputs.call_ranges import ranges_of_call, types_to_fill_in
from ocelot_lsp.inputs.constants import Constants
from ocelot_lsp.inputs.plan import Plan, plan
from ocelot_lsp.inputs.range_fit import fit, names_nothing
from ocelot_lsp.inputs.ranges import BadRange, constants_in, key_of, sides_of
from ocelot_lsp.inputs.ranges_file import IGNORE, UNORDERED, Entry
from ocelot_lsp.inputs.scope import FunctionScope
from ocelot_lsp.preparation.unit_under_test import UnitUnderTest
from ocelot_lsp.request.request import Request


class UserRanges:
    def __init__(self, request: Request, under_test: UnitUnderTest, scope_of: Callable[[str], FunctionScope]) -> None:
        self._request = request
        self._under_test = under_test
        self._scope_of = scope_of
        self._file = under_test.ranges_file
        self._stale = list(under_test.stale)
        self._of_calls: dict[str, CallRanges | None] = {}
        self._constants = Constants(under_test.unit, request.project.flags)
        self._constants.prepare(
            (expression, under_test.unit.functions[name].signature.parameters)
            for name in under_test.targets
            for text in self._texts(name)
            for expression in constants_in(text)
        )

    def plan(self, scope: FunctionScope) -> Plan:
        """Plan a target's inputs within its ranges. Raises UsageError for a range that is wrong."""
        name = scope.function.name
        made, faults = fit(scope, self._texts(name), self._constants)
        entries = self._remembered(name)
        for text, fault in faults.items():
            if text in entries and fault.is_stale:
                self._stale.append(entries[text])
            elif text in entries:
                raise UsageError(f"{self._file.place(entries[text].line)}: Bad range '{text}': {fault.why}")
            elif not fault.is_stale:
                raise BadRange(text, fault.why)
        if scope.api_model:
            api_model = self._within_ranges(scope.api_model, made)
            scope = replace(made.scope, api_model=api_model)
            made = replace(made, scope=scope) if api_model else plan(scope)
        if filled_in := types_to_fill_in(made):
            stub_set = made.scope.stub_set
            producers = {key: own for key, own in stub_set.producers.items() if key not in filled_in}
            made = plan(replace(made.scope, stub_set=replace(stub_set, producers=producers)))
        return made

    def check_given(self, plans: Sequence[Plan]) -> None:
        """Raise an error for a range of the request that none of the functions has used."""
        used = {limit.text for each in plans for limit in each.used_ranges}
        for text in self._request.selection.ranges:
            if plans and text not in used:
                raise BadRange(text, names_nothing(text, plans))

    def notes(self, planned: Sequence[str]) -> list[str]:
        limited = []
        for name in planned if self._request.selection.remembered else ():
            entries = [*self._remembered(name).values(), *self._file.preconditions(name)]
            if any(entry not in self._stale for entry in entries):
                limited.append(name)
        return [f"The inputs of {', '.join(limited)} are limited by {self._file.path.name}."] if limited else []

    def warnings(self, plans: Mapping[str, Plan]) -> tuple[str, ...]:
        """Name each entry that no longer limits anything, since the tests may now leave what it was meant to keep."""
        file, functions = self._file, self._under_test.unit.signatures
        found = [
            (
                entry.line,
                f"'{entry.text}' names no input of {entry.function}, and was not used. Update it, or remove it.",
            )
            for entry in self._stale
        ]
        for name, line in file.headings if self._request.selection.remembered else ():
            if name not in functions and (file.ranges(name) or file.preconditions(name)):
                hint = did_you_mean(name, functions) or " Rename this heading, or remove it with its lines."
                source = self._request.project.source.name
                found.append((line, f"{source} defines no '{name}', so its ranges were not used.{hint}"))
        for mark in (mark for word in (IGNORE, UNORDERED) for mark in file.marks(word) if mark.function in plans):
            own = plans[mark.function]
            known = {*own.scope.externals, *(stub.pointer for stub in own.callbacks.stubs)}
            for name in sorted(set(mark.names) - known):
                found.append((mark.line, f"{mark.function} calls no stub '{name}'.{did_you_mean(name, known)}"))
        return tuple(f"{file.place(line)}: {message}" for line, message in sorted(found))

    def _given(self, name: str) -> Sequence[str]:
        return self._request.selection.ranges if name in self._under_test.targets else ()

    def _remembered(self, name: str) -> dict[str, Entry]:
        """Return the function's entries in the ranges file that no given range overrides, by their text."""
        overridden = {key_of(sides_of(text)[0]) for text in self._given(name)}
        entries = self._file.ranges(name) if self._request.selection.remembered else []
        return {entry.text: entry for entry in entries if key_of(entry.path) not in overridden}

    def _texts(self, name: str) -> list[str]:
        return [*self._given(name), *self._remembered(name)]

    def _within_ranges(self, api_model: ApiModel, target_plan: Plan) -> ApiModel | None:
        """Give each call its function's ranges. Return None if no sequence can keep to those of the target."""
        ranges = ranges_of_call(api_model.target, target_plan, is_target=True)
        if ranges is None:
            return None
        target = replace(api_model.target, ranges=ranges)

        def limited(operations: Sequence[Operation]) -> Iterator[Operation]:
            for operation in operations:
                if operation == api_model.target:
                    yield target
                elif (own := self._of_call(operation)) is not None:
                    yield replace(operation, ranges=own)

        operations, getters = tuple(limited(api_model.operations)), tuple(limited(api_model.getters))
        kept = replace(api_model, operations=operations, target=target, getters=getters)
        return kept if kept.having(OperationRole.MAKES if api_model.has_objects else OperationRole.CHANGES) else None

    def _of_call(self, operation: Operation) -> CallRanges | None:
        """Return the ranges of a function that sequences call besides their target, or None if they must not."""
        name = operation.name
        if not (texts := self._texts(name)):
            return CallRanges()
        if name not in self._of_calls:
            own_plan, _ = fit(self._scope_of(name), texts, self._constants)
            self._of_calls[name] = ranges_of_call(operation, own_plan, is_target=False)
        return self._of_calls[name]
