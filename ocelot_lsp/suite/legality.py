"""Whether a reasonable caller passes an input. If none does, its fault is no finding."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ocelot_lsp.frontend.ctype import Kind
from ocelot_lsp.frontend.goals import GoalKind
from ocelot_lsp.frontend.tree import Is, Node
from ocelot_lsp.harness.outcome import Blame, Fault
from ocelot_lsp.harness.runner import Runner
from ocelot_lsp.inputs import libc
from ocelot_lsp.inputs.ranges import spelled
from ocelot_lsp.inputs.scope import FunctionScope
from ocelot_lsp.inputs.slots import NONE, Aim, Complexity, Home, Input, Number, Role
from ocelot_lsp.inputs.stubs import FAILING_ALLOCATION, Way
from ocelot_lsp.suite.assertions import changes_value, is_precondition
from ocelot_lsp.suite.overruns import Guilt, Overrun
from ocelot_lsp.suite.shrinker import Change

MODEST = 1000  # as OC_MODEST: the size of number that programs pass every day
_ARITHMETIC = (Fault.OVERFLOW, Fault.SIGN_SHIFT, Fault.CONVERSION)
_VAST = 2**30
_MAX_VARIED = 48  # slots
_LONG_RUN = 200  # times the limit on steps


@dataclass(frozen=True)
class Judgement:
    """On a legal input. With a doubt, the fault is only a caution."""

    doubt: str = ""  # completes "but …"


CALLERS_MAY_PREVENT = Judgement("the function is static, and its callers may rule that out")


def roomy(given: Input) -> Input:
    """Return the input with all the room that its buffers can have."""
    return given.changed({index: given.layout.slots[index].high for index in given.layout.rooms})


def is_well_formed(given: Input) -> bool:
    """It has no alias, no cycle, no length beyond its buffer and no enum without a name."""
    slots, targets = given.layout.slots, Counter[int]()
    for index in (index for own in given.active().values() for index in own):
        slot, value = slots[index], given[index]
        if slot.choices:
            choice = given.choice(index)
            targets[choice.region] += choice.aim is Aim.REGION and not given.layout.regions[choice.region].producer
            if choice.odd > Complexity.ORDINARY or targets[choice.region] > 1:
                return False
        is_beyond = slot.sizes != NONE and not 0 <= value <= given.layout.regions[slot.sizes].capacity
        is_nameless = slot.type.enumerators and not slot.is_flags and value not in dict(slot.type.enumerators).values()
        if is_beyond or is_nameless:
            return False
    return True


class Legality:
    """Judges whether a caller could cause the fault of one input, which is as simple as it gets.

    It learns what the fault depends on by varying that.
    """

    def __init__(self, scope: FunctionScope, runner: Runner, given: Input, blame: Blame | None) -> None:
        """`blame` is the fast worker's, if that sees the fault."""
        self._scope = scope
        self._runner = runner
        self._given = given
        self._blame = blame
        self._slots, self._regions = given.layout.slots, given.layout.regions
        self._active = [index for own in given.active().values() for index in own]
        self._numbers = [index for index in self._active if self._slots[index].role is Role.VALUE]

    def verdict(self, fault: Fault, line: int, region: int) -> Judgement | None:
        """Return how sure the fault is, or None if the input is illegal."""
        if not is_well_formed(self._given):
            return None
        if fault is Fault.DANGLING and self._given.layout.has_gaps:
            return Judgement("Ocelot has left some of the input's fields zero, which the program may never do")
        if fault is Fault.DANGLING and self._blame and (state := self._state_that_matters()):
            return Judgement(f"it needs {state}, which the program may never make")
        if fault in (Fault.USE_AFTER_FREE, Fault.DOUBLE_FREE, Fault.DANGLING):
            return Judgement()
        if fault is Fault.WRAP:
            return Judgement("only on the target, whose int has 16 bits. Widen an operand first if that is not meant")
        if fault is Fault.LEAK:
            return None if self._hands_memory_on() else Judgement()
        verdict = self._of_kind(fault, line, region)
        if verdict and (state := self._state_that_matters()):
            if fault not in (Fault.DIVISION, Fault.INDEX, Fault.SHIFT):
                return None
            return Judgement(f"it needs {state}, which the program may never make")
        if verdict and not verdict.doubt and (constant := self._missing_constant()):
            return Judgement(f"nothing defines {constant}, which Ocelot had to leave zero")
        if verdict and not verdict.doubt and self._given.has_made_objects:
            return Judgement("it needs an object from a constructor, whose rules Ocelot does not know")
        if verdict and not verdict.doubt and has_only_known_callers(self._scope):
            return CALLERS_MAY_PREVENT
        return verdict

    def _of_kind(self, fault: Fault, line: int, region: int) -> Judgement | None:
        if fault is Fault.NULL:
            return self._of_null()
        if fault is Fault.OVERRUN:
            return self._of_overrun(region)
        if fault is Fault.ASSERTION:
            return None if is_precondition(self._scope, line) else Judgement()
        large = [index for index in self._numbers if not abs(self._given[index]) <= MODEST]
        if fault is Fault.HANG:
            is_odd = large or any(self._given[index] < 0 for index in self._numbers) or self._calls_out()
            is_slow = is_odd or self._runner.ends_within(self._given, _LONG_RUN * self._given.layout.step_limit)
            return None if is_slow else Judgement()
        is_vast = any(not abs(self._given[index]) < _VAST for index in large)
        if large and (fault in _ARITHMETIC or is_vast) and not self._is_guarded(large):
            return Judgement("only for numbers far beyond the ordinary")
        if fault is Fault.CONVERSION and any(0 != self._given[index] < 1 / MODEST for index in self._numbers):
            return Judgement("only for negative or tiny numbers")
        return Judgement("gcc and clang give the usual result") if fault is Fault.SIGN_SHIFT else Judgement()

    def _blames(self, changes: Iterable[Change]) -> list[Blame | None]:
        allowed = (each for each in changes if all(self._slots[slot].allows(value) for slot, value in each.items()))
        inputs = [self._given.changed(change) for change in allowed]
        return [outcome.blame for outcome in self._runner.run(inputs, careful=True)] if inputs else []

    def _matters(self, slot: int, values: Iterable[Number]) -> bool:
        return any(blame != self._blame for blame in self._blames({slot: value} for value in values))

    def _is_state(self, index: int) -> bool:
        """Say whether a slot is a field, a global or a stub's reply, which the program's own code would have set."""
        slot = self._slots[index]
        region = self._regions[slot.region]
        if region.name == FAILING_ALLOCATION:
            return False
        return region.home is Home.GLOBAL or (slot.region > 0 and not region.type.is_number and bool(slot.store))

    def _state_that_matters(self) -> str:
        start = self._runner.start(self._given.layout).words
        unset_last = sorted(filter(self._is_state, self._active), key=lambda at: self._given.words[at] == start[at])
        for index in unset_last[:_MAX_VARIED]:
            slot, value = self._slots[index], self._given[index]
            # A global pointer's first two choices may both be NULL: the value that it starts with, and NULL itself.
            tried = 3 if slot.choices and slot.choices[0].aim is Aim.KEEP else 2
            others = range(min(len(slot.choices), tried)) if slot.choices else (0, 1, 3, value + 1)
            if not self._blame or self._matters(index, others):
                return f"a certain {spelled(slot.path, every=False)}"
        return ""

    def _is_guarded(self, large: list[int]) -> bool:
        """Say whether the code, or a range, keeps the largest numbers out and lets these through."""
        slots, given = self._slots, self._given
        if any(slots[index].is_float or abs(given[index]) > slots[index].type.limits()[1] // MODEST for index in large):
            return all(slots[index].bounded for index in large)
        utmost = {index: slots[index].high if given[index] > 0 else slots[index].low for index in large}
        is_ranged = all(slots[index].bounded for index in large)
        return is_ranged or not any(self._blames([utmost, *({index: value} for index, value in utmost.items())]))

    def _of_null(self) -> Judgement | None:
        """NULL is legal only for an argument that the function itself tests, or from an allocation that fails."""
        nulls = (i for i in self._active if self._slots[i].choices and self._given.choice(i).aim is Aim.NULL)
        has_legal_cause = self._fails_an_allocation
        for index in nulls:
            slot = self._slots[index]
            if len(slot.choices) == 1 or self._may_end_a_ring(index) or self._matters(index, range(2)):
                if not (slot.region == 0 and self._is_tested(str(slot.steps[1]))):
                    return None
                has_legal_cause = True
        # With more state than is varied, the cause may also be a global pointer that the program sets before any call.
        may_be_unset = self._given.layout.has_gaps or sum(map(self._is_state, self._active)) > _MAX_VARIED
        return Judgement() if has_legal_cause or not may_be_unset else None

    @property
    def _fails_an_allocation(self) -> bool:
        return any(self._given[index] for index in self._active if self._slots[index].path == FAILING_ALLOCATION)

    def _may_end_a_ring(self, index: int) -> bool:
        """Varying a link shows nothing, since the next node ends in NULL too."""
        slot = self._slots[index]
        record = self._given.layout.records.get(slot.type.inner.key) if slot.region and slot.type.is_address else None
        is_link = record and any(field.type.identity == slot.type.identity for field in record.fields)
        return bool(is_link) and not self._fails_an_allocation

    def _is_tested(self, name: str) -> bool:
        function = self._scope.function
        own = {parameter.offset for parameter in function.signature.parameters if parameter.name == name}

        def is_it(node: Node) -> bool:
            return node.bare.kind is Is.LOCAL and node.bare.value in own

        if any(changes_value(node) and is_it(node.children[0]) for node in function.body.walk()):
            return False  # it is a cursor, and the test is for the end of a list
        subjects = (goal.subject for goal in function.goals if goal.kind is GoalKind.TRUE)
        return any(
            is_it(node) or (node.is_comparison and any(map(is_it, node.children)) and _has_constant(node))
            for node in subjects
        )

    def _of_overrun(self, index: int) -> Judgement | None:
        if index == NONE or not self._blame:
            return None
        guilt = Overrun(self._scope, self._runner, self._given, self._blame, index).guilt()
        if guilt is Guilt.UNSURE:
            name = spelled(self._slots[self._regions[index].length].path, every=False)
            return Judgement(f"{name} may be another buffer's length")
        return Judgement() if guilt is Guilt.SURE else None

    def _missing_constant(self) -> str:
        stubs = (self._scope.stubs[name] for name in self._scope.externals if name in self._scope.stubs)
        return next((stub.name for stub in stubs if stub.way is Way.VARIABLE and stub.signature.type.const), "")

    def _externals(self) -> Iterator[str]:
        externals = self._scope.unit.externals
        return (name for name in self._scope.externals if externals[name].signature.type.kind is Kind.FUNCTION)

    def _calls_out(self) -> bool:
        """Say whether the code calls something that a loop may be waiting for."""
        return not all(map(libc.is_stateless, self._externals())) or any(
            node.type.volatile for node in self._scope.function.body.walk()
        )

    def _hands_memory_on(self) -> bool:
        """Say whether the code hands memory to a stub, a callback or a library, which may be its new owner."""
        calls = self._scope.usage.nodes(Is.CALL)
        foreign = {name for name in self._externals() if not libc.defines(name) or name in ("putenv", "setvbuf")}
        return any(
            (not call.callee or call.callee in foreign) and any(each.type.is_address for each in call.children[1:])
            for call in calls
        )


def has_only_known_callers(scope: FunctionScope) -> bool:
    """Say whether the function is static, and other code of its file calls it or lists it in a table."""
    unit, name = scope.unit, scope.function.name
    own = unit.definitions[name]
    bodies = (unit.preprocessed.text[d.body_start : d.end] for d in unit.definitions.values() if d is not own)
    is_in_table = any(name in variable.mentions for variable in unit.variables.values())
    return name not in unit.exported and (is_in_table or any(name.encode() in body for body in bodies))


def _has_constant(comparison: Node) -> bool:
    return any(side.bare.kind is Is.CONSTANT for side in comparison.children)
