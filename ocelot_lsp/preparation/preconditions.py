"""Preconditions become C functions behind the source, so that the compiler checks them and the search can run them."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from ocelot_lsp.frontend.tokens import tokenize
from ocelot_lsp.frontend.unit import Signature, Unit
from ocelot_lsp.inputs.range_fit import RangeError

_PREFIX = "ocelot_assumption_"
_NAMES_NOTHING = re.compile(r"undeclared identifier|no member named")

Reparse = Callable[[str, Sequence[str]], Unit]  # the source with more text behind it, and which of that to read


@dataclass(frozen=True)
class Assumed:
    unit: Unit
    checkers: dict[str, str]  # for each function that has usable preconditions, the function that checks them all
    faults: dict[tuple[str, str], RangeError]  # by function and precondition
    preconditions: dict[str, Sequence[str]]  # the usable ones, by function


def assume(unit: Unit, wanted: Mapping[str, Sequence[str]], reparse: Reparse) -> Assumed:
    """`wanted` has each function's preconditions. It takes one more parse if all are good, and else three."""
    signatures = unit.signatures
    faults = {(name, text): RangeError(why) for name in wanted for text in wanted[name] if (why := _malformed(text))}

    def with_checkers(checkers: Mapping[str, tuple[str, Sequence[str]]]) -> Unit:
        texts = (_checker(checker, signatures[name], parts) for checker, (name, parts) in checkers.items())
        return reparse("".join(texts), list(checkers)) if checkers else unit

    def usable() -> dict[str, tuple[str, Sequence[str]]]:
        left = {name: [text for text in texts if (name, text) not in faults] for name, texts in wanted.items()}
        return {_PREFIX + name: (name, texts) for name, texts in left.items() if texts}

    together = with_checkers(usable())
    if doubtful := [each for checker, each in usable().items() if _error(together, checker)]:
        singles = [(name, text) for name, texts in doubtful for text in texts]
        apart = with_checkers({f"{_PREFIX}{number}": (name, [text]) for number, (name, text) in enumerate(singles)})
        for number, single in enumerate(singles):
            if error := _error(apart, f"{_PREFIX}{number}"):
                faults[single] = RangeError(
                    f"{error}. Use the function's parameters.", bool(_NAMES_NOTHING.search(error))
                )
        together = with_checkers(usable())
    checkers = {name: checker for checker, (name, _) in usable().items()}
    return Assumed(together, checkers, faults, dict(usable().values()))


def _error(unit: Unit, checker: str) -> str:
    function = unit.functions.get(checker)
    return function.error.split(": ", 1)[-1] if function else "it does not parse"


def _malformed(text: str) -> str:
    tokens = tokenize(text)
    depths = [tokens[: end + 1].count("(") - tokens[: end + 1].count(")") for end in range(len(tokens))]
    if not tokens or depths[-1] or min(depths) < 0 or {";", "{", "}", "#", '"', "'"} & {*tokens} or "/*" in text:
        return "it is not one C expression. Write it as in 'lo <= hi'."
    return "it assigns. Use == to compare." if "=" in tokens else ""


def _checker(name: str, signature: Signature, texts: Sequence[str]) -> str:
    named = [
        p.type.decayed().declare(p.name or f"argument{number}") for number, p in enumerate(signature.parameters, 1)
    ]
    condition = " && ".join(f"({' '.join(tokenize(text))})" for text in texts)
    return f"\n\nstatic int {name}({', '.join(named) or 'void'}) {{ return {condition} ? 1 : 0; }}\n"
