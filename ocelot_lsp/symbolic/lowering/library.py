"""The C library's functions and the compiler's built-ins, as far as the standard fixes what they do."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from ocelot_lsp.frontend.ctype import UNSIGNED
from ocelot_lsp.inputs.stubs import FAILING_ALLOCATION
from ocelot_lsp.symbolic.logic.terms import WORD, Term
from ocelot_lsp.symbolic.lowering import maths, strings
from ocelot_lsp.symbolic.lowering.effects import Effect
from ocelot_lsp.symbolic.lowering.model import LibraryCall
from ocelot_lsp.symbolic.program import Allocate, End

_LARGEST_ALLOCATION = 1 << 16  # that an input should ask for
_READS = Effect.READS | Effect.SEQUENCES


class FunctionModel(NamedTuple):
    signature: str  # as `Call.fits` reads it
    apply: Callable[[LibraryCall], Term]
    effect: Effect = Effect.NONE
    sets_errno: bool = False

    @property
    def is_whole(self) -> bool:
        """Whether the model shows all that a call may do wrong. Those that use memory leave out such as an overlap."""
        return not self.effect


def find(name: str) -> FunctionModel | None:
    name = name.removeprefix("__builtin_")
    return _MODELS.get(name) or (_FLOAT_MODELS.get(name[:-1]) if name.endswith(("f", "l")) else None)


def _fault(call: LibraryCall) -> Term:
    if not call.code.blind:
        call.code.end(End.FAULT)
    return call.any_result()


def _absolute(call: LibraryCall) -> Term:
    t, value = call.terms, call.values[0]
    call.code.check(t.negation(t.test("eq", value, 1 << value.width - 1)), certain=False)
    return t.ite(t.test("slt", value, 0), t.binary("sub", t.const(0, value.width), value), value)


def _swapped(call: LibraryCall) -> Term:
    t, value = call.terms, call.terms.resize(call.values[0], 8 * call.result.size)
    result = t.extract(value, 0, 8)
    for low in range(8, value.width, 8):
        result = t.concat(result, t.extract(value, low, 8))
    return result


def _population(call: LibraryCall) -> Term:
    t, total = call.terms, call.terms.const(0, 8)
    for bit in range(call.values[0].width):
        total = t.binary("add", total, t.resize(t.extract(call.values[0], bit, 1), 8))
    return t.resize(total, 32)


def _zeros(call: LibraryCall, *, leading: bool) -> Term:
    t, value, count = call.terms, call.values[0], call.any_result()
    call.code.check(t.nonzero(value), certain=False)
    for zeros in reversed(range(value.width)):
        count = t.ite(t.extract(value, value.width - 1 - zeros if leading else zeros, 1), t.const(zeros, 32), count)
    return count


def _allocate(call: LibraryCall) -> Term:
    t, code, statics = call.terms, call.code, call.whole.statics
    if code.proving:
        code.forget_memory()
        return call.any_result()
    for factor in call.values:
        code.check(t.at_most(factor, _LARGEST_ALLOCATION))
    size = call.values[0] if len(call.values) == 1 else t.binary("mul", *call.values)
    address, counter = code.register(WORD), statics.variable("allocations_made", UNSIGNED)
    code.here.steps.append(Allocate(address, size))
    made = code.hold(t.binary("add", code.load(code.memory, counter, 4), 1))
    code.store(code.memory, counter, made)
    failing = code.load(code.memory, statics.variable(FAILING_ALLOCATION, UNSIGNED), 4)
    return t.ite(t.test("eq", made, failing), t.null, address)


_FLOAT_MODELS = {
    **{name: FunctionModel("ff", partial(maths.exactly, op, data)) for name, (op, data) in maths.EXACT.items()},
    **{name: FunctionModel("ff", maths.by_rounding_mode) for name in maths.BY_ROUNDING_MODE},
    **{name: FunctionModel("ff", maths.approximately, sets_errno=True) for name in maths.OF_ONE},
    **{name: FunctionModel("fff", maths.approximately, sets_errno=True) for name in maths.OF_TWO},
    "sqrt": FunctionModel("ff", partial(maths.exactly, "fsqrt", None), sets_errno=True),
    "copysign": FunctionModel("fff", maths.copysign),
}
_MODELS = {
    **_FLOAT_MODELS,
    **{name: FunctionModel("if", partial(maths.classify, name)) for name in maths.CLASSES},
    **{name: FunctionModel("iff", partial(maths.compare, name)) for name in maths.ORDERS},
    "expect": FunctionModel("lll", lambda call: call.values[0]),
    "unreachable": FunctionModel("v", _fault),
    "trap": FunctionModel("v", _fault),
    "abs": FunctionModel("ii", _absolute),
    **dict.fromkeys(("labs", "llabs", "imaxabs"), FunctionModel("ll", _absolute)),
    **{name: FunctionModel("??", _swapped) for bits in (16, 32, 64) for name in (f"bswap{bits}", f"__bswap_{bits}")},
    **dict.fromkeys(("htons", "htonl", "ntohs", "ntohl"), FunctionModel("??", _swapped)),
    **{
        name + suffix: FunctionModel("il" if suffix else "ii", apply)
        for name, apply in (
            ("popcount", _population),
            ("clz", partial(_zeros, leading=True)),
            ("ctz", partial(_zeros, leading=False)),
        )
        for suffix in ("", "l", "ll")
    },
    "__errno_location": FunctionModel("p", lambda call: call.whole.statics.errno),
    "malloc": FunctionModel("pl", _allocate, Effect.ANY_CALL),
    "calloc": FunctionModel("pll", _allocate, Effect.ANY_CALL),
    "strlen": FunctionModel("lp", strings.length, _READS),
    "strnlen": FunctionModel("lpl", strings.length, _READS),
    "strcmp": FunctionModel("ipp", partial(strings.compare, terminated=True), _READS),
    "strncmp": FunctionModel("ippl", partial(strings.compare, terminated=True), _READS),
    "memcmp": FunctionModel("ippl", partial(strings.compare, terminated=False), _READS),
    "strchr": FunctionModel("ppi", strings.find, _READS),
    "memchr": FunctionModel("ppil", strings.find, _READS),
    "strrchr": FunctionModel("ppi", strings.find_last, _READS),
    "strstr": FunctionModel("ppp", strings.find_text, _READS),
    "strspn": FunctionModel("lpp", partial(strings.span, inside=True), _READS),
    "strcspn": FunctionModel("lpp", partial(strings.span, inside=False), _READS),
    **dict.fromkeys(("memcpy", "memmove"), FunctionModel("pppl", strings.move, Effect.ANY_CALL)),
    "memset": FunctionModel("ppil", strings.fill, Effect.ANY_CALL),
    "strcpy": FunctionModel("ppp", strings.copy, Effect.ANY_CALL),
    "strncpy": FunctionModel("pppl", strings.copy_padded, Effect.ANY_CALL),
    "strcat": FunctionModel("ppp", strings.append, Effect.ANY_CALL),
    **{name: FunctionModel("ii", partial(strings.change_case, name), _READS) for name in ("tolower", "toupper")},
    "__ctype_b_loc": FunctionModel("p", strings.classes),
}
