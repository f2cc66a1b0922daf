"""Models of <math.h>. IEEE 754 fixes a few functions to the bit. No proof rests on the accuracy of the rest."""

import math

from ocelot_lsp.symbolic.logic.arithmetic import from_float
from ocelot_lsp.symbolic.logic.terms import Term
from ocelot_lsp.symbolic.lowering.model import LibraryCall

EXACT = {
    "fabs": ("fabs", None),
    "floor": ("fround", "down"),
    "ceil": ("fround", "up"),
    "trunc": ("fround", "zero"),
    "round": ("fround", "away"),
}
BY_ROUNDING_MODE = ("rint", "nearbyint")
OF_ONE = (
    *("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh"),
    *("exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "cbrt", "erf", "erfc", "tgamma"),
)
OF_TWO = ("pow", "atan2", "hypot", "fmod", "remainder", "fmin", "fmax", "fdim", "nextafter")
CLASSES = ("isnan", "isinf", "isinf_sign", "isfinite", "signbit")
ORDERS = {"isless": "<", "islessequal": "<=", "isgreater": ">", "isgreaterequal": ">="}


def _is_vague(call: LibraryCall) -> bool:
    return any(map(call.whole.numbers.is_vague, call.types)) or len({value.width for value in call.values}) > 1


def exactly(op: str, data: object, call: LibraryCall) -> Term:
    value = call.values[0]
    return call.any_result() if _is_vague(call) else call.terms.make(op, value.width, (value,), data)


def by_rounding_mode(call: LibraryCall) -> Term:
    """Round by the current mode. A caller may have set any mode, and these functions are there to obey it."""
    return call.any_result() if call.code.proving else exactly("fround", "even", call)


def approximately(call: LibraryCall) -> Term:
    if call.code.proving or _is_vague(call):
        return call.any_result()
    return call.terms.make("call", call.values[0].width, tuple(call.values), call.name.removeprefix("__builtin_"))


def copysign(call: LibraryCall) -> Term:
    t, (size, sign) = call.terms, call.values
    if _is_vague(call):
        return call.any_result()
    size = t.make("fabs", size.width, (size,))
    return t.ite(t.test("slt", sign, 0), t.make("fneg", size.width, (size,)), size)


def classify(name: str, call: LibraryCall) -> Term:
    """Classify a real, as `isnan` does. Where the standard only says "not zero", the result is any such number."""
    t, value = call.terms, call.values[0]
    if _is_vague(call):
        return call.any_result()
    size, infinity = t.make("fabs", value.width, (value,)), from_float(math.inf, value.width)
    holds = {
        "isnan": t.negation(t.test("feq", value, value)),
        "isfinite": t.test("flt", size, infinity),
        "signbit": t.test("slt", value, 0),
    }.get(name, t.test("feq", size, infinity))
    number = call.any_result()
    yes = t.ite(t.nonzero(number), number, t.const(1, 32))
    if name == "isinf_sign":
        yes = t.ite(t.test("flt", value, 0), t.const(-1, 32), t.const(1, 32))
    return t.ite(holds, yes, t.const(0, 32))


def compare(name: str, call: LibraryCall) -> Term:
    if _is_vague(call):
        return call.any_result()
    return call.terms.resize(
        call.whole.numbers.compare(ORDERS[name], call.values[0], call.values[1], call.types[0]), 32
    )
