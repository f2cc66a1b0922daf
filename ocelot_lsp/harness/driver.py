"""The C file that a worker is built from: the instrumented source, its stubs, and a caller for each target."""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ocelot_lsp.base.files import encode
from ocelot_lsp.base.templates import Templates
from ocelot_lsp.frontend.ctype import CType, Kind
from ocelot_lsp.frontend.goals import Wanted
from ocelot_lsp.frontend.tree import Is, Node
from ocelot_lsp.frontend.unit import Unit
from ocelot_lsp.harness.instrument import Instrumented, aim_probe, instrument, mutated_copy
from ocelot_lsp.harness.producer_code import code_of, declaration_of, inspection_code
from ocelot_lsp.harness.range_code import conditions_on_made_objects
from ocelot_lsp.harness.runtime_build import RUNTIME
from ocelot_lsp.harness.schemata import copy_name
from ocelot_lsp.harness.sequence_code import Dispatch, dispatch_of, sequence_key, state_probes
from ocelot_lsp.inputs import libc
from ocelot_lsp.inputs.plan import Plan
from ocelot_lsp.inputs.producers import Producer
from ocelot_lsp.inputs.scope import RESULT
from ocelot_lsp.inputs.stub_set import StubSet
from ocelot_lsp.inputs.stubs import Stub


@dataclass(frozen=True)
class Driver:
    text: bytes
    text_with_mutants: bytes
    mutants: Mapping[str, tuple[int, int]]  # for each target that has some: its copy's number as a target, and how many
    targets: Mapping[str, int]
    first_goal: Mapping[str, int]
    symbols: Mapping[str, int]
    producers: Mapping[Producer, int]
    routines: Mapping[str, int]  # those of the inspectors
    external_functions: frozenset[str]  # by their symbols
    uses_processor: bool  # directly, and so may change its state
    is_huge: bool


@dataclass(frozen=True)
class _Sequence:
    function: str
    calls: tuple[Dispatch, ...]
    before: list[str]
    after: list[str]


@dataclass(frozen=True)
class _Caller:
    name: str
    assumption: str  # the function that says whether the arguments meet the preconditions
    arguments: list[tuple[str, int]]  # the type to read, and where in the frame
    result_offset: int | None
    takes_va_list: bool
    result_probes: list[str]
    conditions: list[str]  # what the ranges ask of the objects that constructors make
    parses_options: bool  # with getopt, which has to start afresh in each run
    sequence: _Sequence | None = None  # if it makes the calls of call sequences instead


def write_driver(
    unit: Unit, plans: Sequence[Plan], stub_set: StubSet, templates: Templates, only: Container[str] | None = None
) -> Driver:
    """With `only`, it can call just these targets. The code that they reach has the same probes as it has with all."""
    examples = {plan.scope.function.name: plan.scope.examples for plan in plans}
    plans = [plan for plan in plans if only is None or plan.scope.function.name in only]
    roots = [name for plan in plans for name in plan.scope.roots]
    producers = [producer for own in stub_set.producers.values() for producer in own]
    inspecting = list({each.name: each for own in stub_set.inspectors.values() for each in own.routines}.values())
    reach = unit.reach([*roots, *stub_set.needed_by_others, *(each.symbol for each in stub_set.routines)])
    instrumented = instrument(
        unit,
        reach,
        kept=set(reach),
        redirected=stub_set.redirected,
        variadic_types=plans[0].scope.variadic_types,
        targets=examples,
    )
    symbols = list(dict.fromkeys(symbol for plan in plans for symbol in plan.layout.symbols))
    # The runtime must get the library's function even where the source defines one of the same name.
    clashing = (name for name in sorted(unit.exported | {*unit.definitions}) if name == "main" or libc.defines(name))
    renamed = {name: f"ocelot_source_{name}" for name in clashing}
    targets = {key: pair for plan in plans for key, pair in _targets(plan, instrumented.first_goal)}
    callers = [caller for _, caller in targets.values()]
    mutated = {key: pair for key, pair in targets.items() if pair[0].scope.function.mutants}
    copies = (
        mutated_copy(
            unit,
            caller.name,
            redirected=stub_set.redirected,
            variadic_types=plan.scope.variadic_types,
        )
        for plan, caller in mutated.values()
        if not caller.sequence
    )
    tail = partial(
        templates.render,
        "driver.c.j2",
        stubs=[
            *stub_set.stubs.values(),
            *stub_set.spies.values(),
            *(stub for plan in plans for stub in plan.callbacks.stubs),
        ],
        allocators=sorted({*stub_set.allocators, *(name for plan in plans for name in plan.callbacks.allocators)}),
        unexpected=stub_set.unexpected,
        symbols=symbols,
        producers=[code_of(producer, unit) for producer in producers],
        inspections=[(declaration_of(routine), inspection_code(routine)) for routine in inspecting],
        renamed=renamed,
        operations=_numbered_operations(callers),
        first_goal=instrumented.first_goal,
        goal_count=instrumented.goal_count,
    )
    redirected, borrowed = sorted(stub_set.redirected), stub_set.borrowed
    head = probes_header(instrumented, templates, renamed=renamed, redirected=redirected, borrowed=borrowed)
    head += (RUNTIME / "stub_log.h").read_bytes()
    inline_only = [name for name in reach if name in unit.definitions and unit.definitions[name].inline_only]
    more_callers = [replace(caller, name=copy_name(caller.name), result_probes=[]) for _, caller in mutated.values()]
    more_inline = [copy_name(caller.name) for _, caller in mutated.values() if caller.name in inline_only]
    longer_tail = tail(callers=callers + more_callers, inline_only=inline_only + more_inline) if mutated else ""
    return Driver(
        head + instrumented.text + encode(tail(callers=callers, inline_only=inline_only)),
        head + instrumented.text + b"".join(copies) + encode(longer_tail),
        mutants={
            key: (number, len(plan.scope.function.mutants))
            for number, (key, (plan, _)) in enumerate(mutated.items(), len(targets))
        },
        targets={key: number for number, key in enumerate(targets)},
        first_goal=instrumented.first_goal,
        symbols={symbol: index for index, symbol in enumerate(symbols)},
        producers={producer: index for index, producer in enumerate(producers)},
        routines={routine.name: index for index, routine in enumerate(inspecting)},
        external_functions=frozenset(
            each.symbol for each in unit.externals.values() if each.signature.type.kind is Kind.FUNCTION
        ),
        is_huge=unit.is_huge,
        uses_processor=any(map(_uses_processor, (node for tree in unit.trees(reach) for node in tree.walk()))),
    )


def probes_header(
    instrumented: Instrumented,
    templates: Templates,
    *,
    renamed: Mapping[str, str] | None = None,
    redirected: Sequence[str] = (),
    borrowed: Sequence[Stub] = (),
) -> bytes:
    head = templates.render(
        "probes.c.j2",
        tables=instrumented.tables,
        decisions=instrumented.decisions,
        renamed=renamed or {},
        redirected=redirected,
        borrowed=borrowed,
    )
    return (RUNTIME / "probes.h").read_bytes() + (RUNTIME / "call.h").read_bytes() + encode(head)


def _targets(plan: Plan, first_goals: Mapping[str, int]) -> Iterator[tuple[str, tuple[Plan, _Caller]]]:
    function, api_model = plan.scope.function, plan.scope.api_model
    yield function.name, (plan, caller := _caller(plan, first_goals[function.name]))
    if api_model:
        probes = state_probes(api_model, function.goals, first_goals[function.name])
        sequence = _Sequence(function.name, tuple(map(dispatch_of, api_model.calls)), *probes)
        yield sequence_key(function.name), (plan, replace(caller, sequence=sequence))


def _numbered_operations(callers: Sequence[_Caller]) -> dict[Dispatch, int]:
    """Number the calls that sequences make beside their targets'. Most sequences of a file make the same ones."""
    sequences = filter(None, (caller.sequence for caller in callers))
    calls = dict.fromkeys(call for each in sequences for call in each.calls if call.name != each.function)
    return {call: number for number, call in enumerate(calls)}


def _caller(plan: Plan, first_goal: int) -> _Caller:
    scope = plan.scope
    frame, records = scope.frame
    fields = {member.name: member for member in records[frame.key].fields}
    arguments = [(_passed_as(fields[name].type), fields[name].bit_offset // 8) for name, _ in scope.parameters]
    result = fields[RESULT]
    result_offset = result.bit_offset // 8 if result.type.size else None
    probes = [
        _result_probe(first_goal + goal.id, goal.detail, result.type)
        for goal in scope.function.goals
        if isinstance(goal.detail, Wanted)
    ]
    name, conditions = scope.function.name, conditions_on_made_objects(plan, arguments)
    parses_options = any(each.startswith("getopt") and scope.unit.externals[each].system for each in scope.externals)
    return _Caller(
        name, scope.assumption, arguments, result_offset, scope.takes_va_list, probes, conditions, parses_options
    )


def _result_probe(goal: int, wanted: Wanted, result: CType) -> str:
    value = wanted.value or 0
    if result.kind is Kind.FLOAT:
        literal = float(value).hex().replace("inf", "__builtin_inf()")
    else:
        literal = f"{int(value) & (1 << 64) - 1}UL"
    constant = f"(__typeof__(ocelot_result)){literal}"
    hit = f"ocelot_result {wanted.operator} {constant}"
    return aim_probe(goal, hit, wanted.operator, result, "ocelot_result", constant)


def _uses_processor(node: Node) -> bool:
    return node.kind is Is.ASM or (node.kind is Is.FUNCTION and node.name.startswith(("_mm", "__builtin_ia32")))


def _passed_as(ctype: CType) -> str:
    if ctype.kind is Kind.POINTER:
        return "void *"
    return ctype.name if ctype.kind is Kind.RECORD else ctype.key
