"""Code for a proof that two versions behave alike. That has to know all that a version does, not just some of it."""

from ocelot_lsp.symbolic.logic.terms import WORD, Term, Terms
from ocelot_lsp.symbolic.lowering.code import Code
from ocelot_lsp.symbolic.lowering.dialect import Dialect
from ocelot_lsp.symbolic.program import Unsupported


class AccountableCode(Code):
    """It refuses what is not modelled, and keeps account of the risks that a run takes.

    The size of a caller's object is not known. So one byte of memory, which may be any, is watched: a rewrite may read
    or write it only if the old version does.
    """

    is_accountable = True

    def __init__(self, terms: Terms, dialect: Dialect, watched: Term) -> None:
        super().__init__(terms, dialect, proving=True)
        self._watched = watched
        # Whether the run has done what a sanitizer may object to, has touched the byte, and has written it.
        self.risks = self._is_doubtful, self._has_touched, self._has_written = [self.register(1) for _ in range(3)]
        for register in self.risks:
            self.assign(register, terms.false)

    def check(self, condition: Term, *, certain: bool = True) -> None:
        if certain and not self.blind:
            super().check(condition)
        elif condition is not self.terms.true:
            self._note(self._is_doubtful, self.terms.negation(condition))

    def check_bounds(self, memory: Term, address: Term, length: Term) -> None:
        if memory is self.memory:
            self.check(self.terms.plain("valid", 1, (address, length)), certain=False)
            self._note(self._has_touched, self._touches(address, length))

    def store(self, memory: Term, address: Term, value: Term) -> None:
        if memory is self.memory:
            self._note(self._has_written, self._touches(address, self.terms.const(value.width // 8, WORD)))
        super().store(memory, address, value)

    def copy(self, memory: Term, address: Term, length: Term, source: Term, start: Term) -> None:
        if memory is self.memory:
            self._note(self._has_written, self._touches(address, length))
        super().copy(memory, address, length, source, start)

    def forget_memory(self) -> None:
        self.go_beyond_model("does something that is not modelled")

    def go_beyond_model(self, words: str) -> None:
        raise Unsupported(words)

    def _touches(self, address: Term, length: Term) -> Term:
        return self.terms.plain("touches", 1, (address, length, self._watched))

    def _note(self, risk: Term, condition: Term) -> None:
        self.assign(risk, self.terms.some(risk, condition))
