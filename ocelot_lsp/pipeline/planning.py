"""A plan of the inputs for each target, or the reason why it can have none."""

import re
from functools import cache, partial

from ocelot_lsp.base.errors import Untestable, did_you_mean
from ocelot_lsp.frontend.tree import Is
from ocelot_lsp.inputs.plan import Plan, plan
from ocelot_lsp.inputs.ranges import Range, parse_range, spelled
from ocelot_lsp.inputs.scene import Scene
from ocelot_lsp.inputs.slots import Store
from ocelot_lsp.inputs.table import without_call
from ocelot_lsp.inputs.usage import Scan, Usage
from ocelot_lsp.pipeline.request import Request
from ocelot_lsp.pipeline.subject import Subject

_BEYOND_LIBCLANG = re.compile(r"function definition is not allowed here|fields must have a constant size")
_LACKS = "Check its braces; and Ocelot cannot read nested functions, or a variable-length array in a struct."


def plan_targets(request: Request, subject: Subject) -> tuple[dict[str, Plan], dict[str, str]]:
    unit = subject.unit
    ranges = tuple(parse_range(text, unit) for text in request.ranges)
    scan = cache(partial(Scan, unit))
    taken = (node.type for name in unit.reach(subject.targets) for node in scan(name).nodes.get(Is.VA_ARG, ()))
    variadic_types = tuple({ctype.identity: ctype for ctype in taken}.values())
    plans, problems = {}, {}
    for name in subject.targets:
        function, assumption = unit.functions[name], subject.assumptions.get(name, "")
        usage = Usage(map(scan, unit.reach([name, assumption])))
        named = {node.name for kind in (Is.FUNCTION, Is.GLOBAL) for node in usage.nodes(kind)}
        own_ranges = () if name in request.refreshed else ranges
        scene = Scene(
            unit,
            function,
            usage,
            tuple(sorted(named & unit.externals.keys())),
            subject.surroundings,
            variadic_types,
            own_ranges,
            assumption,
        )
        try:
            if function.error:
                is_beyond = _BEYOND_LIBCLANG.search(function.error)
                raise Untestable(f"{function.error}. {_LACKS if is_beyond else 'Mend that first.'}")
            plans[name] = plan(scene)
        except Untestable as error:
            problems[name] = str(error)
    for limit in ranges if plans else ():
        if not any(limit in each.used_ranges for each in plans.values()):
            raise limit.error(_names_nothing(limit, list(plans.values())))
    return plans, problems


def _names_nothing(limit: Range, plans: list[Plan]) -> str:
    slots = (
        slot for each in plans for slot in each.layout.slots if slot.store is not Store.NOTHING and "#" not in slot.path
    )
    known = list(
        dict.fromkeys(spelled(without_call(slot.path), every=every) for slot in slots for every in (False, True))
    )
    asked = limit.text.partition("=")[0].strip()
    owner = plans[0].scene.function.name if len(plans) == 1 else "these functions"
    if limit.of_length:
        return f"{asked} is not the length of a string or buffer of {owner}. Name a pointer that has one."
    listed = f" Its inputs are {', '.join(known[:8])}." if known else " It has no inputs."
    return f"'{asked}' is not an input of {owner}.{did_you_mean(asked, known) or listed}"
