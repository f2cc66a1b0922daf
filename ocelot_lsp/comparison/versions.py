"""One function in its two versions, each with its workers, and what is found to differ between them."""

from dataclasses import dataclass

from ocelot_lsp.comparison.pairing import Pairing
from ocelot_lsp.harness.runner import Runner
from ocelot_lsp.inputs.plan import Plan
from ocelot_lsp.inputs.slots import Input
from ocelot_lsp.output.call_rules import CallRules
from ocelot_lsp.project.project import Project


@dataclass(frozen=True)
class Version:
    plan: Plan
    project: Project
    runner: Runner
    rules: CallRules


@dataclass(frozen=True)
class Difference:
    function: str  # whose call is the first to differ
    call: str
    place: str  # what differs; nothing for the result
    old: str
    new: str
    given: Input  # in the new version's layout
    pairing: Pairing
    is_mended: bool = False  # only the old version faults
    fault_line: int = 0  # in the new source, if the new version faults there
    hits: int = 0  # the new version's goals
    position: int = 0  # of the call that differs, in a sequence
