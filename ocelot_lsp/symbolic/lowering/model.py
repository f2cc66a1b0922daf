"""What a model of a function is given."""

from dataclasses import dataclass

from ocelot_lsp.frontend.ctype import CType, Kind
from ocelot_lsp.symbolic.logic.terms import Term, Terms
from ocelot_lsp.symbolic.lowering.code import Code
from ocelot_lsp.symbolic.lowering.interfaces import Target


@dataclass(frozen=True)
class LibraryCall:
    whole: Target
    name: str
    values: list[Term]
    types: list[CType]
    result: CType

    @property
    def code(self) -> Code:
        return self.whole.code

    @property
    def terms(self) -> Terms:
        return self.whole.code.terms

    def fits(self, signature: str) -> bool:
        """`signature` has a letter for the result and then for each argument: see `_letter`. `?` is any type."""
        letters = list(map(_letter, (self.result, *self.types)))
        return signature == "*" or (
            len(letters) == len(signature)
            and all(wanted in ("?", own) for wanted, own in zip(signature, letters, strict=True))
        )

    def any_result(self) -> Term:
        return self.whole.places.any_value(self.result, f"what {self.name or 'a callback'} returns")


def _letter(ctype: CType) -> str:
    """void, pointer, float, int, long (of 64 bits), or something else."""
    if ctype.is_integer:
        return {4: "i", 8: "l"}.get(ctype.size, "-")
    return "p" if ctype.is_address else {Kind.VOID: "v", Kind.FLOAT: "f"}.get(ctype.kind, "-")
