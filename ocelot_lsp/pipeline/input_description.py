"""The model behind the range dialog. Like listing, this runs nothing that the repository names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ocelot_lsp.base.errors import OcelotError, Untestable
from ocelot_lsp.base.files import encode
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.firmware.host_copy import HostCopier
from ocelot_lsp.firmware.lenient_view import lenient_view
from ocelot_lsp.frontend.parse import parse
from ocelot_lsp.frontend.unit import Unit
from ocelot_lsp.frontend.wording import Wording
from ocelot_lsp.inputs import libc
from ocelot_lsp.inputs.constants import Constants
from ocelot_lsp.inputs.plan import Plan
from ocelot_lsp.inputs.range_fit import RangeError, fit
from ocelot_lsp.inputs.rows import Row, rows_of
from ocelot_lsp.inputs.stub_set import choose_stubs
from ocelot_lsp.inputs.usage import Scans
from ocelot_lsp.preparation.plans import FunctionScopes
from ocelot_lsp.preparation.preconditions import assume
from ocelot_lsp.project.project import Project


@dataclass(frozen=True)
class InputDescription:
    rows: list[Row]
    range_faults: dict[str, RangeError]  # by the range's text
    precondition_faults: dict[str, RangeError]


class Describer:
    """One text of a source, parsed once for some functions and their preconditions. Trying ranges on it is quick."""

    def __init__(
        self, project: Project, text: bytes, preconditions: Mapping[str, Sequence[str]], observer: Observer | None
    ) -> None:
        def parsed(extra: str, more: Sequence[str]) -> Unit:
            seen, copier = lenient_view(project, text + encode(extra), observer), HostCopier(project, observer)
            read = copier.copy(seen, project.settings.stub).preprocessed if project.target else seen
            return parse(lambda: read, project.flags, [*preconditions, *more], observer)

        unit = parsed("", ())
        known = {name: texts for name, texts in preconditions.items() if name in unit.signatures}
        self._assumed = assume(unit, known, parsed)
        self.unit = unit = self._assumed.unit
        self._source = project.source
        self.constants = Constants(unit, project.flags)
        self._wording = Wording(unit.preprocessed, project.source, text)
        # Which of these another file defines is known only after linking, and changes no parameter or global.
        missing = {each.symbol for each in unit.externals.values() if not (each.system or libc.defines(each.symbol))}
        roots = [*known, *self._assumed.checkers.values()]
        stub_set = choose_stubs(unit, roots, missing, project.settings.stub, project.settings.allow)
        self._scopes = FunctionScopes(Scans(unit), list(known), stub_set)

    def describe(self, function: str, ranges: Sequence[str]) -> InputDescription:
        plan, faults = self.plan(function, ranges)
        own = {text: fault for (name, text), fault in self._assumed.faults.items() if name == function}
        return InputDescription(rows_of(plan, self._wording), faults, own)

    def plan(self, function: str, ranges: Sequence[str]) -> tuple[Plan, dict[str, RangeError]]:
        """Return the function's plan within those of the ranges that can be used, and the faults of the others."""
        if function not in self.unit.signatures:
            cause = f" {self.unit.errors[0]}. Fix that first." if self.unit.errors else " Check its name."
            raise OcelotError(f"No function '{function}' was found in {self._source.name}.{cause}")
        try:
            return fit(self._scopes.of(function, self._assumed.checkers.get(function, "")), ranges, self.constants)
        except Untestable as error:
            raise OcelotError(f"The inputs of {function} cannot be listed: {error}") from None
