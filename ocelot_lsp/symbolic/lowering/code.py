"""Collects the blocks and instructions of the solver's program while a function is lowered to it."""

from collections.abc import Callable

from ocelot_lsp.symbolic.logic.memory import Memories
from ocelot_lsp.symbolic.logic.terms import MEMORY, WORD, Term, Terms
from ocelot_lsp.symbolic.lowering.dialect import Dialect
from ocelot_lsp.symbolic.program import BasicBlock, End, Jump, Mystery, Register, Require, SetRegister


class Code:
    """Code that is `proving` allows all that the real code could do. Other code is a best guess at what it does."""

    is_accountable = False  # see conduct.py

    def __init__(self, terms: Terms, dialect: Dialect, *, proving: bool) -> None:
        self.terms = terms
        self.memories = Memories(terms, cautious=proving)
        self.dialect = dialect
        self.proving = proving
        self.memory = self.register(MEMORY, "memory")  # all that a pointer can reach
        self.here = BasicBlock()
        self.blocks = [self.here]
        self.blind = False  # this may run after what follows it, so it must not end any run
        self.racing = False  # this may run before, after or amid a call that changes memory

    def register(self, width: int, name: str = "", *, is_float: bool = False) -> Term:
        return self.terms.fresh("register", width, Register(name, is_float))

    def assign(self, register: Term, value: Term) -> None:
        assert register.width == value.width
        self.terms.spend(1)
        self.here.steps.append(SetRegister(register, value))

    def hold(self, value: Term) -> Term:
        """Return the value as it is now."""
        if value.op in ("const", "address"):
            return value
        register = self.register(value.width)
        self.assign(register, value)
        return register

    def unknown(self, width: int, words: str = "") -> Term:
        return self.hold(self.terms.fresh("unknown", width, Mystery(words) if words else None))

    def check(self, condition: Term, *, certain: bool = True) -> None:
        """Require a condition.

        Unless it is `certain` that the behaviour is undefined otherwise, this only steers the search for inputs.
        """
        if condition is not self.terms.true and (not self.proving or (certain and not self.blind)):
            self.here.steps.append(Require(condition))

    def load(self, memory: Term, address: Term, size: int) -> Term:
        if memory is self.memory and self.racing:
            return self.unknown(8 * size)
        self.check_bounds(memory, address, self.terms.const(size, WORD))
        return self.hold(self.terms.plain("load", 8 * size, (memory, address)))

    def store(self, memory: Term, address: Term, value: Term) -> None:
        self.check_bounds(memory, address, self.terms.const(value.width // 8, WORD))
        self.assign(memory, self.memories.store(memory, address, value))

    def copy(self, memory: Term, address: Term, length: Term, source: Term, start: Term) -> None:
        self.check_bounds(memory, address, length)
        self.check_bounds(source, start, length)
        source = self.unknown(MEMORY) if source is self.memory and self.racing else source
        self.assign(memory, self.memories.copy(memory, address, length, source, start))

    def check_bounds(self, memory: Term, address: Term, length: Term) -> None:
        if memory is self.memory and not self.proving:
            self.check(self.terms.plain("valid", 1, (address, length)))

    def forget_memory(self) -> None:
        """Something unknown happens. A search for inputs hopes that it changes nothing."""
        if self.proving:
            self.assign(self.memory, self.terms.fresh("unknown", MEMORY))

    def go_beyond_model(self, words: str) -> None:
        """The code has an effect that the program leaves out. The words complete "it …"."""

    def enter(self, block: BasicBlock) -> None:
        """Go on in `block`, which the code so far falls into."""
        if not (self.here.edges or self.here.end):
            self.here.edges.append(Jump(self.terms.true, block))
        self.blocks.append(block)
        self.here = block

    def leave(self, *edges: Jump) -> None:
        self.here.edges += edges
        self.enter(BasicBlock())

    def jump(self, to: BasicBlock) -> None:
        self.leave(Jump(self.terms.true, to))

    def branch(self, condition: Term, yes: BasicBlock, no: BasicBlock) -> None:
        if condition.op == "const":
            self.jump(yes if condition.data else no)
        else:
            self.leave(Jump(condition, yes), Jump(self.terms.negation(condition), no))

    def jump_if(self, condition: Term, to: BasicBlock) -> None:
        onward = BasicBlock()
        self.branch(condition, to, onward)
        self.enter(onward)

    def end(self, how: End) -> None:
        self.here.end = how
        self.enter(BasicBlock())

    def count(self, body: Callable[[Term, BasicBlock], None]) -> Term:
        """Run `body` for 0, 1, 2 and so on, until it jumps to the block that it is given. Returns the last number."""
        index, head, done = self.register(WORD), BasicBlock(), BasicBlock()
        self.assign(index, self.terms.null)
        self.enter(head)
        body(index, done)
        self.assign(index, self.terms.binary("add", index, 1))
        self.jump(head)
        self.enter(done)
        return index
