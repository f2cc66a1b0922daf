"""A plan of the inputs for each target, or the reason why it can have none."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

from ocelot_lsp.base.errors import Untestable, UsageError
from ocelot_lsp.frontend.tree import Is
from ocelot_lsp.frontend.unit import Unit
from ocelot_lsp.harness.shared import check_room_for
from ocelot_lsp.inputs.fitting import fit, names_nothing
from ocelot_lsp.inputs.invariants import Invariant
from ocelot_lsp.inputs.plan import Plan
from ocelot_lsp.inputs.ranges import key_of, parse_range
from ocelot_lsp.inputs.scene import Scene
from ocelot_lsp.inputs.surroundings import Surroundings
from ocelot_lsp.inputs.usage import Scan, Usage
from ocelot_lsp.inputs.variables import variables_of
from ocelot_lsp.pipeline.limits import Limits
from ocelot_lsp.pipeline.request import Request
from ocelot_lsp.pipeline.subject import Subject

_BEYOND_LIBCLANG = re.compile(r"function definition is not allowed here|fields must have a constant size")
_LACKS = "Check its braces; and Ocelot cannot read nested functions, or a variable-length array in a struct."


class Scenes:
    """The scenes of a unit's targets, which share the analysis of each function that they reach."""

    def __init__(self, unit: Unit, targets: Sequence[str], surroundings: Surroundings) -> None:
        self._unit = unit
        self._surroundings = surroundings
        self._scan = cache(partial(Scan, unit))
        taken = (node.type for name in unit.reach(targets) for node in self._scan(name).nodes.get(Is.VA_ARG, ()))
        self._variadic_types = tuple({ctype.identity: ctype for ctype in taken}.values())

    def of(self, name: str, assumption: str) -> Scene:
        unit = self._unit
        usage = Usage(map(self._scan, unit.reach([name, assumption])))
        named = {node.name for kind in (Is.FUNCTION, Is.GLOBAL) for node in usage.nodes(kind)}
        externals = tuple(sorted(named & unit.externals.keys()))
        return Scene(
            unit, unit.functions[name], usage, externals, self._surroundings, self._variadic_types, (), assumption
        )


@dataclass(frozen=True)
class Planned:
    plans: dict[str, Plan]
    problems: dict[str, str]  # why each other target has none
    notes: tuple[str, ...]  # on the remembered ranges and preconditions


def plan_targets(
    request: Request, subject: Subject, invariants: Mapping[str, Sequence[Invariant]] | None = None
) -> Planned:
    unit, file = subject.unit, subject.ranges_file
    given = tuple(parse_range(text, unit) for text in request.ranges)
    scenes, limits = Scenes(unit, subject.targets, subject.surroundings), Limits(unit)
    plans, problems, stale, limited = {}, {}, list(subject.stale), []
    for name in subject.targets:
        own = () if name in request.refreshed else given
        overridden = {key_of(limit.text.partition("=")[0]) for limit in own}
        remembered = file.ranges(name) if request.reads_ranges_file_for(name) else []
        entries = {entry.text: entry for entry in remembered if key_of(entry.path) not in overridden}
        try:
            if error := unit.functions[name].error:
                raise Untestable(f"{error}. {_LACKS if _BEYOND_LIBCLANG.search(error) else 'Mend that first.'}")
            limits.check(name)
            scene = replace(
                scenes.of(name, subject.assumptions.get(name, "")), ranges=own, module=subject.modules.get(name)
            )
            if invariants and name in invariants:
                variables = tuple(variables_of(scene.function, unit))
                scene = replace(scene, invariants=tuple(invariants[name]), variables=variables)
            plans[name], faults = fit(scene, list(entries))
            check_room_for(plans[name].layout)
            if plans[name].used_ranges:  # a script knows nothing of ranges
                plans[name] = replace(plans[name], scene=replace(plans[name].scene, module=None))
        except Untestable as problem:
            problems[name] = str(problem)
            plans.pop(name, None)
            continue
        for text, fault in faults.items():
            if not fault.is_stale:
                raise UsageError(f"{file.place(entries[text].line)}: Bad range '{text}': {fault.why}")
            stale.append(entries[text])
        used = [*entries.values(), *(file.preconditions(name) if request.reads_ranges_file_for(name) else ())]
        limited += [name] * any(entry not in stale for entry in used)
    for limit in given if plans else ():
        if not any(limit in each.used_ranges for each in plans.values()):
            raise limit.error(names_nothing(limit.text, list(plans.values())))
    notes = [f"The inputs of {', '.join(limited)} are limited by {file.path.name}."] * bool(limited)
    notes += (f"{file.place(e.line)}: '{e.text}' names no input of {e.function}, and was not used." for e in stale)
    return Planned(plans, problems, tuple(notes))
