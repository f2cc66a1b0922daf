"""Which of a file's external names get which kind of stub."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from ocelot_lsp.frontend.ctype import Kind
from ocelot_lsp.frontend.origin import REGISTER_HOOKS, WRITE_REGISTER
from ocelot_lsp.frontend.tree import Is
from ocelot_lsp.frontend.unit import External, Unit
from ocelot_lsp.inputs import libc
from ocelot_lsp.inputs.constructors import Producers
from ocelot_lsp.inputs.logged_arguments import calls_of, spy_on, with_logging
from ocelot_lsp.inputs.missing_variables import defined_by_linker, variable_stubs
from ocelot_lsp.inputs.producers import Inspector, Inspectors, Producer, Routine
from ocelot_lsp.inputs.stub_outputs import with_cleared_outputs
from ocelot_lsp.inputs.stubs import REGISTER_REPLIES, Logged, LoggedAs, Stub, Way, can_stub, make_stub


@dataclass(frozen=True)
class StubSet:
    stubs: dict[str, Stub]
    allocators: frozenset[str]  # those that the code calls, which can be made to fail
    unexpected: tuple[str, ...]  # missing symbols whose type is not known; a call of one fails the test
    needed_by_others: tuple[str, ...]  # the source's own functions that run without a target calling them
    producers: Producers = field(default_factory=dict)
    inspectors: Inspectors = field(default_factory=dict)
    hidden: frozenset[str] = frozenset()  # names of the source that the tests cannot see
    spies: dict[str, Stub] = field(default_factory=dict)

    @property
    def routines(self) -> list[Routine]:
        return routines_of(self.producers, self.inspectors)

    @property
    def borrowed(self) -> list[Stub]:
        """The variables that the source reaches through a pointer."""
        return [stub for stub in self.stubs.values() if stub.indirection]

    @property
    def redirected(self) -> frozenset[str]:
        """The library functions that the source's calls are turned away from."""
        return self.allocators.union(
            self.spies, (name for name, stub in self.stubs.items() if stub.way is Way.REDIRECTED)
        )


def routines_of(producers: Producers, inspectors: Inspectors) -> list[Routine]:
    """Return all that the producers and the inspectors call."""
    callers: tuple[Inspector | Producer, ...] = (
        *inspectors.values(),
        *(producer for own in producers.values() for producer in own),
    )
    return list({each.name: each for caller in callers for each in caller.routines}.values())


def choose_stubs(
    unit: Unit, roots: Sequence[str], missing: Collection[str], asked: Collection[str], allowed: Collection[str]
) -> StubSet:
    """`missing` are the symbols that nothing else defines, and `asked` the names that the user wants stubbed."""
    needed = sorted({*(unit.exported & {*missing}), *(unit.always_linked & unit.definitions.keys())})
    reached = set(unit.externals_of(unit.reach([*roots, *needed])))
    tabled = set(unit.externals_of(unit.reach(sorted(unit.always_linked))))  # linked, though no target may call them
    callers = (unit.externals_of([name]) for name in unit.functions) if libc.ERRNO in reached else ()
    before_errno = {name for called in callers if libc.ERRNO in called for name in called}
    allowed = {*allowed, *_beyond_macros(unit, reached)}
    stubs, variables, allocators, supplied = {}, [], set(), set(unit.exported)
    calls = [node for tree in unit.trees(unit.functions) for node in tree.walk() if node.kind is Is.CALL]
    stubbed = unit.preprocessed.origin.stubbed if unit.preprocessed.origin else {}
    asked = {*asked, *REGISTER_HOOKS}  # a linked file may have weak ones
    missing = {*missing} - defined_by_linker(unit, missing)
    for name, external in sorted(unit.externals.items()):
        is_function = external.signature.type.kind is Kind.FUNCTION
        if external.symbol in missing or (name in asked and not external.system and not libc.defines(name)):
            way = Way.DEFINED if is_function else Way.VARIABLE
        elif name in reached and is_function and (name in asked or (name in libc.HARMFUL and name not in allowed)):
            way = Way.REDIRECTED
        else:
            way = None
        if name in reached and external.symbol not in missing and _is_allocator(external):
            allocators.add(name)
        elif way and can_stub(external.signature.type):
            is_called = name in reached or name not in tabled
            if way is Way.VARIABLE:
                variables.append(name)
            else:
                returns, sets_errno = external.returns, name in before_errno
                stub = make_stub(external.signature, way, returns=returns, is_expected=is_called, sets_errno=sets_errno)
                stub = replace(with_cleared_outputs(stub, unit), replaces=stubbed.get(name, ""))
                stubs[name] = _as_hook(stub) if stub.is_hook else with_logging(stub, unit, calls_of(stub, calls))
            supplied.add(external.symbol)
    stubs = dict(sorted((stubs | variable_stubs(unit, variables)).items()))
    observed = (unit.externals[name] for name in sorted(libc.OBSERVED & reached - stubs.keys()))
    spies = {each.signature.name: spy_on(each.signature) for each in observed if each.system}
    return StubSet(stubs, frozenset(allocators), tuple(sorted({*missing} - supplied)), tuple(needed), spies=spies)


def _as_hook(stub: Stub) -> Stub:
    """Writes are checked in order with the other calls. Reads are inputs, and are not."""
    numbers = tuple(Logged(each.name, each.type, LoggedAs.NUMBER) for each in stub.signature.parameters)
    logged = numbers if stub.name == WRITE_REGISTER else None
    return replace(stub, returns=True, is_expected=True, sets_errno=False, replies=REGISTER_REPLIES, logged=logged)


def named_not_called(unit: Unit, names: frozenset[str]) -> frozenset[str]:
    """Return the names that a function-like macro would miss or spoil: those of pointers, and of members."""
    found: set[str] = set()
    nodes = [node for tree in unit.trees([*unit.functions, *unit.variables]) for node in tree.walk()] if names else []
    called = {node.children[0] for node in nodes if node.kind is Is.CALL}
    found.update(node.name for node in nodes if node.kind is Is.FUNCTION and node not in called)
    own = b"".join(unit.preprocessed.text[start:end] for start, end in unit.preprocessed.spans(system=False))
    found.update(name for name in names if re.search(rb"(\.|->)\s*%b\s*\(" % name.encode(), own))
    return names & found


def _beyond_macros(unit: Unit, names: Collection[str]) -> frozenset[str]:
    """Return the harmless functions that no macro can turn away, since it would also rename a struct, as that of
    `stat`.
    """
    harmless = (name for name in names if name in libc.NAMED_LIKE_STRUCTS)
    tags = (name for name in harmless if re.search(rb"struct %b\b" % name.encode(), unit.preprocessed.text))
    return named_not_called(unit, frozenset(tags))


def _is_allocator(external: External) -> bool:
    return external.system and libc.ALLOCATORS.get(external.signature.name) == external.signature.type.identity
