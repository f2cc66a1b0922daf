"""From nodes to Bitwuzla's terms. A node is read as bits, as a truth or as a float, whichever its user needs."""

from functools import cache
from typing import Any

from bitwuzla import Kind, RoundingMode, TermManager

from ocelot_lsp.symbolic.logic.arithmetic import FLOAT_RESULTS
from ocelot_lsp.symbolic.solver.messages import TermRecord

_FORMATS = {32: (8, 24), 64: (11, 53)}
_BITS = {
    "add": Kind.BV_ADD,
    "offset": Kind.BV_ADD,
    "sub": Kind.BV_SUB,
    "mul": Kind.BV_MUL,
    "udiv": Kind.BV_UDIV,
    "urem": Kind.BV_UREM,
    "sdiv": Kind.BV_SDIV,
    "srem": Kind.BV_SREM,
    "and": Kind.BV_AND,
    "or": Kind.BV_OR,
    "xor": Kind.BV_XOR,
    "not": Kind.BV_NOT,
    "shl": Kind.BV_SHL,
    "lshr": Kind.BV_SHR,
    "ashr": Kind.BV_ASHR,
    "concat": Kind.BV_CONCAT,
}
_TESTS = {
    "eq": Kind.EQUAL,
    "ult": Kind.BV_ULT,
    "slt": Kind.BV_SLT,
    "addo": Kind.BV_SADD_OVERFLOW,
    "subo": Kind.BV_SSUB_OVERFLOW,
    "mulo": Kind.BV_SMUL_OVERFLOW,
}
_LOGIC = {"and": Kind.AND, "or": Kind.OR, "xor": Kind.XOR, "not": Kind.NOT, "ite": Kind.ITE}
_FLOAT_TESTS = {"feq": Kind.FP_EQUAL, "flt": Kind.FP_LT, "fle": Kind.FP_LEQ}
_ROUNDED = {"fadd": Kind.FP_ADD, "fsub": Kind.FP_SUB, "fmul": Kind.FP_MUL, "fdiv": Kind.FP_DIV, "fsqrt": Kind.FP_SQRT}
_MODES = {
    "down": RoundingMode.RTN,
    "up": RoundingMode.RTP,
    "zero": RoundingMode.RTZ,
    "even": RoundingMode.RNE,
    "away": RoundingMode.RNA,
}


class Encoding:
    def __init__(self, nodes: list[TermRecord]) -> None:
        self.nodes = nodes
        self.manager = TermManager()
        self.axioms: list[Any] = []
        self.bits, self.truth, self.real = cache(self._bits), cache(self._truth), cache(self._real)
        self._reader = cache(self._make_reader)

    def term(self, kind: Kind, *args: Any, indices: tuple[int, ...] = ()) -> Any:
        return self.manager.mk_term(kind, list(args), list(indices))

    def number(self, value: int, width: int) -> Any:
        return self.manager.mk_bv_value(self.manager.mk_bv_sort(width), format(value, "x"), 16)

    def as_float(self, bits: Any, width: int) -> Any:
        return self.term(Kind.FP_TO_FP_FROM_BV, bits, indices=_FORMATS[width])

    def any_float(self, width: int) -> Any:
        return self.manager.mk_const(self.manager.mk_fp_sort(*_FORMATS[width]))

    def _any_bits(self, width: int) -> Any:
        return self.manager.mk_const(self.manager.mk_bv_sort(width))

    def _make_reader(self, _memory: int, width: int) -> Any:
        sorts = self.manager.mk_bv_sort(64), self.manager.mk_bv_sort(width)
        return self.manager.mk_const(self.manager.mk_fun_sort([sorts[0]], sorts[1]))

    def _truth(self, index: int) -> Any:
        op, _, args, _ = self.nodes[index]
        if op in _LOGIC:
            return self.term(_LOGIC[op], *map(self.truth, args))
        if op in _TESTS:
            return self.term(_TESTS[op], *map(self.bits, args))
        if op in _FLOAT_TESTS:
            return self.term(_FLOAT_TESTS[op], *map(self.real, args))
        return self.term(Kind.EQUAL, self.bits(index), self.number(1, 1))

    def _bits(self, index: int) -> Any:
        op, width, args, data = self.nodes[index]
        if width == 1 and (op in _LOGIC or op in _TESTS or op in _FLOAT_TESTS):
            return self.term(Kind.ITE, self.truth(index), self.number(1, 1), self.number(0, 1))
        if op in _BITS:
            return self.term(_BITS[op], *map(self.bits, args))
        match op, data:
            case "const", int(value):
                return self.number(value, width)
            case "ite", _:
                return self.term(Kind.ITE, self.truth(args[0]), self.bits(args[1]), self.bits(args[2]))
            case "extract", int(low):
                return self.term(Kind.BV_EXTRACT, self.bits(args[0]), indices=(low + width - 1, low))
            case "zext" | "sext", _:
                kind = Kind.BV_ZERO_EXTEND if op == "zext" else Kind.BV_SIGN_EXTEND
                return self.term(kind, self.bits(args[0]), indices=(width - self.nodes[args[0]].width,))
            case "pick", range() as keys:
                value = self.bits(args[1])
                for key, arm in zip(keys, args[2:], strict=True):
                    is_key = self.term(Kind.EQUAL, self.bits(args[0]), self.number(key, self.nodes[args[0]].width))
                    value = self.term(Kind.ITE, is_key, self.bits(arm), value)
                return value
            case "load", _:
                return self.term(Kind.APPLY, self._reader(args[0], width), self.bits(args[1]))
            case "fneg" | "fabs", _:
                kind, sign = (Kind.BV_XOR, 1 << width - 1) if op == "fneg" else (Kind.BV_AND, (1 << width - 1) - 1)
                return self.term(kind, self.bits(args[0]), self.number(sign, width))
            case "ftoi" | "ftou", _:
                kind = Kind.FP_TO_SBV if op == "ftoi" else Kind.FP_TO_UBV
                return self.term(kind, self._mode("zero"), self.real(args[0]), indices=(width,))
        bits = self._any_bits(width)
        if op in FLOAT_RESULTS:  # which leaves a NaN's sign and payload open
            self.axioms.append(self.term(Kind.EQUAL, self.as_float(bits, width), self.real(index)))
        elif op == "address":
            self.axioms.append(self.term(Kind.DISTINCT, bits, self.number(0, width)))
        return bits

    def _real(self, index: int) -> Any:
        op, width, args, data = self.nodes[index]
        if op in _ROUNDED:
            return self.rounded(index)
        if op in ("fneg", "fabs"):
            return self.term(Kind.FP_NEG if op == "fneg" else Kind.FP_ABS, self.real(args[0]))
        if op == "fround":
            return self.term(Kind.FP_RTI, self._mode(str(data)), self.real(args[0]))
        if op == "fcast":
            return self.term(Kind.FP_TO_FP_FROM_FP, self._mode("even"), self.real(args[0]), indices=_FORMATS[width])
        if op in ("itof", "utof"):
            kind = Kind.FP_TO_FP_FROM_SBV if op == "itof" else Kind.FP_TO_FP_FROM_UBV
            return self.term(kind, self._mode("even"), self.bits(args[0]), indices=_FORMATS[width])
        if op == "ite":
            return self.term(Kind.ITE, self.truth(args[0]), self.real(args[1]), self.real(args[2]))
        return self.as_float(self.bits(index), width)

    def rounded(self, index: int) -> Any:
        node = self.nodes[index]
        return self.term(_ROUNDED[node.op], self._mode("even"), *map(self.real, node.args))

    def _mode(self, name: str) -> Any:
        return self.manager.mk_rm_value(_MODES[name])
