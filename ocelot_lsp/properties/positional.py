"""Gives names to the ranges that OCELOT's `config.properties` lists by position."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

from ocelot_lsp.base.files import encode, read
from ocelot_lsp.frontend.ctype import CType, Kind
from ocelot_lsp.frontend.float32 import FLT_MAX
from ocelot_lsp.frontend.tree import Is
from ocelot_lsp.frontend.unit import Unit
from ocelot_lsp.inputs.access_paths import LARGEST_BUFFER
from ocelot_lsp.inputs.ranges import sides_of
from ocelot_lsp.pipeline.input_description import Describer
from ocelot_lsp.project.project import Project
from ocelot_lsp.properties.config import Config


@dataclass(frozen=True)
class Named:
    signature: str
    ranges: tuple[str, ...]  # as `--range` takes them
    notes: tuple[str, ...]


def named_ranges(config: Config, project: Project) -> Named:
    function = config.function
    describer = Describer(project, read(project.source), {function: ()}, None)
    lengths = [row.path for row in describer.describe(function, ()).rows if row.path.startswith("length(")]
    leaves = list(_leaves(describer.unit, function, is_array=(config.array_size or 1) > 1))
    paired = zip(leaves, config.bounds, strict=False)
    texts = [f"{path}={_fitted(low, high, ctype, width)}" for (path, ctype, width), (low, high) in paired]
    sizes = [f"{path}=0..{min(config.array_size, LARGEST_BUFFER)}" for path in lengths if config.array_size]
    faults = describer.describe(function, texts + sizes).range_faults
    notes = [f"The range {text} was not used: {fault.why}" for text, fault in faults.items() if not fault.is_stale]
    if unread := [sides_of(text)[0] for text in texts if text in faults and faults[text].is_stale]:
        notes.append(f"{function} does not read {', '.join(unread)}, so those ranges were not needed.")
    if (surplus := len(config.bounds) - len(leaves)) > 0:
        notes.append(f"{config.path.name} has {surplus} more ranges than {function} has inputs. They were not used.")
    signature = describer.unit.signatures[function].type.declare(function)
    return Named(signature, tuple(text for text in texts + sizes if text not in faults), tuple(notes))


def _leaves(unit: Unit, function: str, *, is_array: bool) -> Iterator[tuple[str, CType, int]]:
    """Yield each number that takes a range, with its width if it is a bit-field: the parameters' first, then the
    globals'.
    """
    roots = [(parameter.name, parameter.type) for parameter in unit.signatures[function].parameters]
    for name, ctype in (*roots, *_globals(unit, function)):
        pending = [(name, ctype, 0, frozenset[str]())]
        for path, each, width, within in pending:  # breadth first
            while each.is_address:
                is_single = each.kind is Kind.POINTER and each.inner.kind is Kind.RECORD and not is_array
                path, each = path + ("[0]" if is_single else "[]"), each.inner
            if each.is_number:
                yield path.replace("[0].", "->"), each, width
            elif each.kind is Kind.RECORD and each.key in unit.records and each.key not in within:
                fields = unit.records[each.key].fields
                pending += (
                    (f"{path}.{f.name}" if f.name else path, f.type, f.width, within | {each.key}) for f in fields
                )


def _globals(unit: Unit, function: str) -> Sequence[tuple[str, CType]]:
    """Return the globals that the function names and could change, in the order of their declarations."""
    types = {name: external.signature.type for name, external in unit.externals.items() if not external.system}
    types |= {name: variable.type for name, variable in unit.variables.items()}
    named = {node.name for node in unit.functions[function].body.walk() if node.kind is Is.GLOBAL} & types.keys()

    def first_mention(name: str) -> int:
        pattern, text = re.compile(rb"\b%b\b" % re.escape(encode(name))), unit.preprocessed.text
        found = (pattern.search(text, start, end) for start, end in unit.preprocessed.spans(system=False))
        return next((match.start() for match in found if match), 0)

    return [(name, types[name]) for name in sorted(named, key=first_mention) if not types[name].const]


def _fitted(low: str, high: str, ctype: CType, width: int) -> str:
    """OCELOT's ranges know nothing of types, so they are cut to what the type holds."""
    if ctype.kind is Kind.FLOAT:
        most = FLT_MAX if ctype.size == 4 else math.inf
        return "..".join(repr(min(max(float(bound), -most), most)).removesuffix(".0") for bound in (low, high))
    least, greatest = ctype.limits(width or min(8 * ctype.size, 64))
    whole = math.ceil(Decimal(low)), math.floor(Decimal(high))
    return "..".join(str(min(max(bound, least), greatest)) for bound in whole)
