"""One function together with all that it reaches: what a layout is planned from."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from ocelot_lsp.base.errors import Untestable
from ocelot_lsp.frontend.ctype import BYTE, CType, Kind, Record, array_of, struct_of
from ocelot_lsp.frontend.noreturn import says_noreturn
from ocelot_lsp.frontend.origin import REGISTER_HOOKS
from ocelot_lsp.frontend.tree import Is
from ocelot_lsp.frontend.unit import Function, Parameter, Unit
from ocelot_lsp.inputs import libc
from ocelot_lsp.inputs.api_model import ApiModel
from ocelot_lsp.inputs.constructors import is_set_up_by
from ocelot_lsp.inputs.first_parts import sizes_of_wholes
from ocelot_lsp.inputs.invariants.model import NO_EXAMPLES, ExampleModel
from ocelot_lsp.inputs.producers import Producer
from ocelot_lsp.inputs.ranges import Range
from ocelot_lsp.inputs.stub_set import StubSet
from ocelot_lsp.inputs.stubs import Stub
from ocelot_lsp.inputs.usage import Usage, result_place

RESULT = "return"  # fields of the frame that no parameter can be called
VARIADIC = "..."
VARIADIC_TAKEN = "...taken"  # for each variadic argument that was read, one more than the index of its type
MAX_VARIADIC = 6


@dataclass(frozen=True)
class FunctionScope:
    unit: Unit
    function: Function
    usage: Usage
    externals: tuple[str, ...]  # those that it reaches
    stub_set: StubSet  # of the whole file
    variadic_types: tuple[CType, ...] = ()  # what any `va_arg` of the file reads
    ranges: tuple[Range, ...] = ()
    assumption: str = ""  # a function with the same parameters that says whether they meet the preconditions
    api_model: ApiModel | None = None  # if the function can be tested through sequences of calls
    examples: ExampleModel = NO_EXAMPLES
    share_of_slots: float = 1

    @property
    def roots(self) -> list[str]:
        operations = (each.name for each in self.api_model.operations) if self.api_model else ()
        return [self.function.name, *filter(None, [self.assumption]), *operations]

    def producers_of(self, ctype: CType) -> tuple[Producer, ...]:
        """Return the producers of a type.

        The type of the function's own API model has none, since sequences say more.
        """
        is_in_sequence = self.api_model and self.api_model.type.key == ctype.key
        producers = (
            () if ctype.kind is not Kind.RECORD or is_in_sequence else self.stub_set.producers.get(ctype.key, ())
        )
        return tuple(producer for producer in producers if not is_set_up_by(producer, self.function.signature))

    def releaser_of(self, ctype: CType) -> str:
        """Return the function that frees what a constructor of the type returns."""
        return next((each.release.name for each in self.producers_of(ctype) if each.release and not each.is_stored), "")

    @property
    def stubs(self) -> Mapping[str, Stub]:
        return self.stub_set.stubs

    @property
    def takes_va_list(self) -> bool:
        """Such a function is called through a variadic wrapper, and so is treated as variadic."""
        parameters = self.function.signature.parameters
        return len(parameters) > 1 and parameters[-1].type.is_va_list

    @property
    def declared(self) -> tuple[Parameter, ...]:
        return self.function.signature.parameters[: -1 if self.takes_va_list else None]

    @property
    def parameters(self) -> list[tuple[str, CType]]:
        return [
            (parameter.name or f"argument{number}", parameter.type) for number, parameter in enumerate(self.declared, 1)
        ]

    @cached_property
    def frame(self) -> tuple[CType, dict[str, Record]]:
        """The struct that holds one call's arguments and result, and the records that it needs."""
        members = [(name, ctype.decayed()) for name, ctype in self.parameters]
        members.append((RESULT, self.function.signature.result))
        records = {}
        if (self.function.signature.type.variadic or self.takes_va_list) and self.variadic_types:
            kinds = [(str(index), ctype) for index, ctype in enumerate(self.variadic_types)]
            cell, records[VARIADIC] = struct_of(VARIADIC, kinds)
            members += [(VARIADIC, array_of(cell, MAX_VARIADIC)), (VARIADIC_TAKEN, array_of(BYTE, MAX_VARIADIC))]
        frame, records["the frame"] = struct_of("the frame", members)
        return frame, records

    @cached_property
    def sizes_of_wholes(self) -> dict[str, set[int]]:
        return sizes_of_wholes(self.unit, [self.function.name])

    @property
    def has_prototype(self) -> bool:
        """libclang gives a K&R definition a prototype, but its callers get none."""
        definition = self.unit.definitions[self.function.name]
        return not self.unit.preprocessed.text[definition.start : definition.body_start].rstrip().endswith(b";")

    @property
    def never_returns(self) -> bool:
        head = self.unit.definitions[self.function.name]
        return says_noreturn(self.unit.preprocessed.text[head.start : head.body_start])

    @property
    def keeps_state(self) -> bool:
        """Whether a static local could make a second call differ from the first."""
        return any(not node.type.const for node in self.usage.nodes(Is.STATIC))

    @cached_property
    def uses_registers(self) -> bool:
        return any(name in REGISTER_HOOKS for name in self.externals)

    @property
    def uses_errno(self) -> bool:
        return libc.ERRNO in self.externals

    @property
    def reads_errno(self) -> bool:
        return self.usage.own(result_place(libc.ERRNO)).read

    @cached_property
    def reads_errno_only_for_messages(self) -> bool:
        calls = list(self.usage.nodes(Is.CALL))
        worded = (node for call in calls if call.callee == "strerror" for node in call.walk())
        return {*worded}.issuperset(call for call in calls if call.callee == libc.ERRNO)

    @property
    def prints_to(self) -> list[str]:
        return [stream for stream, names in libc.PRINTS.items() if not names.isdisjoint(self.externals)]

    @property
    def reads_stdin(self) -> bool:
        return not libc.READS_STDIN.isdisjoint(self.externals)

    def check_supported(self) -> None:
        problems = self.unit.preprocessed.origin.problems if self.unit.preprocessed.origin else {}
        for name in (name for name in self.unit.reach([self.function.name]) if name in problems):
            raise Untestable(problems[name] if name == self.function.name else f"in {name}, {problems[name]}")
        for name, ctype in self.parameters:
            core = ctype
            while core.is_address and not core.is_va_list:
                core = core.inner
            if core.is_va_list:
                raise Untestable(
                    f"parameter '{name}' is a va_list, which works only as the last of several. Test a caller."
                )
            if core.kind is Kind.OTHER or not core.nameable:
                spelling = core.declare() if core.nameable else "a type with no name"
                raise Untestable(
                    f"parameter '{name}' needs {spelling}, which is not supported yet. Test one of its callers."
                )
