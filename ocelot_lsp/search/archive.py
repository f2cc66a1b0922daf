"""The inputs that cover goals. Engines cooperate through it, and nothing enters without a strict replay."""

from dataclasses import dataclass

from ocelot_lsp.frontend.wording import Phrase
from ocelot_lsp.harness.outcome import ExitKind, GoalSet, Outcome, members
from ocelot_lsp.harness.runner import Runner
from ocelot_lsp.inputs.slots import Input

_MAX_SUSPECTS = 6


@dataclass(frozen=True)
class ArchivedInput:
    input: Input
    outcome: Outcome
    stage: int  # inputs of an earlier stage are plainer
    evaluations: int  # made by the time that it was found


@dataclass(frozen=True)
class Proof:
    """No run reaches the goal."""

    reason: Phrase
    limited: bool = False  # among those that keep to the user's ranges and preconditions


@dataclass(frozen=True)
class GoalRemark:
    """About a goal that is neither covered nor proved dead."""

    obstacle: Phrase = ()
    nearest: str = ""  # input


class Archive:
    def __init__(self, runner: Runner, goals: GoalSet) -> None:
        self._runner = runner
        self.goals = goals  # those that need a test
        self.optional: GoalSet = 0  # those of them that other functions' tests cover, which get only a short search
        self.entries: list[ArchivedInput] = []
        self.covered: GoalSet = 0
        self.returned: GoalSet = 0  # covered by a call that returns, which can assert more than one that exits
        self.refused: dict[int, ExitKind] = {}  # why a replay last turned down an input for a goal
        self.suspects: list[tuple[Input, ExitKind]] = []  # the first few that it turned down
        self.near_misses: list[Input] = []  # the climber's best for the goals that stayed open
        self.proofs: dict[int, Proof] = {}
        self.remarks: dict[int, GoalRemark] = {}
        self.notes: list[str] = []  # for the user
        self.stage = 0
        self._proved: GoalSet = 0

    @property
    def open(self) -> GoalSet:
        return self.goals & ~self.covered & ~self._proved

    @property
    def only_ends(self) -> bool:
        """Whether each call so far exits or aborts, as at a check of its arguments."""
        return bool(self.covered & self.goals & 1) and not self.returned

    def prove(self, goal: int, proof: Proof) -> None:
        """Nobody looks for the goal any more. An input that reaches it all the same still counts."""
        self.proofs[goal] = proof
        self._proved |= 1 << goal

    def news(self, outcome: Outcome) -> GoalSet:
        """Return what the archive would gain from such a run."""
        known = self.returned if outcome.ending is ExitKind.RETURNED else self.covered
        return outcome.hits & self.goals & ~known if outcome.ending.is_clean else 0

    def offer(self, given: Input, claimed: Outcome) -> GoalSet:
        """Keep the input if the strict build bears out something new. Returns the claimed goals that it did not."""
        if not (hoped := self.news(claimed)):
            return 0
        outcome = self._runner.strict.replay(given)
        if gained := self.news(outcome):
            self.entries.append(ArchivedInput(given, outcome, self.stage, self._runner.evaluations))
            self.covered |= outcome.hits
            self.returned |= outcome.hits if outcome.ending is ExitKind.RETURNED else 0
        if len(self.suspects) < _MAX_SUSPECTS and any(goal not in self.refused for goal in members(hoped & ~gained)):
            self.suspects.append((given, ExitKind.UNSTABLE if outcome.ending.is_clean else outcome.ending))
        for goal in members(hoped & ~gained):
            self.refused[goal] = ExitKind.UNSTABLE if outcome.ending.is_clean else outcome.ending
        return hoped & ~gained
