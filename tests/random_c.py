"""Small random C functions, all `int f(signed char a, unsigned char b, int *p, int *q)`, with many dead branches."""

import random

HEAD = """\
struct pack { int low : 3; unsigned high : 5; short wide; };
static const int table[8] = {3, -1, 4, 1, -5, 9, 2147483647, 0};
enum level { LOW, HIGH = 200 };
struct port { volatile struct { int status; }; enum level level; char name; };
int shared;
volatile int ticks;
__attribute__((weak)) int setting = 4;
__attribute__((noinline)) static int twice(char value) { return 2 * value; }
static int clamp(int value, int most) { return value < 0 ? 0 : value > most ? most : value; }
static void bump(int *cell, unsigned char by) { *cell += by; }
"""
INTEGERS = (
    "int",
    "unsigned",
    "long",
    "unsigned long",
    "short",
    "unsigned short",
    "signed char",
    "unsigned char",
    "_Bool",
    "char",
    "enum level",
    "volatile int",
    "__attribute__((aligned(8))) short",
)
DIALECTS = ((), ("-funsigned-char", "-fshort-enums"), ("-fwrapv",), ("-fno-signed-char", "-fpack-struct"))
PLACES = (
    *("*p", "*q", "shared", "s.low", "s.high", "s.wide", "cells[b & 3]"),
    *("ticks", "setting", "port.status", "port.level", "port.name"),
)
CONSTANTS = ("0", "1", "2", "3", "7", "15", "16", "31", "100", "127", "128", "255", "256", "-1", "-128", "5u", "32767")
LARGE = ("2147483647", "0x80000000u", "16777216", "4294967296L", "-2147483647")
REALS = ("0.0", "0.5", "1.0f", "-2.5", "0.1f", "100.0", "1e30f")
ORDERS = ("<", "<=", ">", ">=", "==", "!=")


class Writer:
    def __init__(self, seed, *, is_plain=False):
        """Plain functions use nothing that is volatile or weak."""
        self.all_places = PLACES[:7] if is_plain else PLACES
        self.integers = [each for each in INTEGERS if not (is_plain and "volatile" in each)]
        self.is_plain = is_plain
        self.random = random.Random(seed)
        self.pick, self.counters = self.random.choice, 0

    def chance(self, share):
        return self.random.random() < share

    def function(self, name):
        self.variables, self.uses_reals = ["a", "b"], self.chance(0.2)
        self.places = self.random.sample(self.all_places, 4)
        lines = [
            "struct pack s = {1, 2, 3};",
            "int cells[4] = {1, a};",
            "float r = b;",
            "" if self.is_plain else "struct port port = {{0}, HIGH, 1};",
        ]
        for variable in "xyz":
            lines.append(f"{self.pick(self.integers)} {variable} = {self.integer(1)};")
            self.variables.append(variable)
        lines += (self.statement(2) for _ in range(self.random.randint(2, 4)))
        body = "\n    ".join([*lines, f"return {self.integer(1)} ^ *p;"])
        return f"int {name}(signed char a, unsigned char b, int *p, int *q)\n{{\n    {body}\n}}\n"

    def integer(self, depth):
        """It is never a constant, whose overflow the parser would fold away."""
        if not depth:
            return self.pick(self.pick([self.variables] * 3 + [self.places]))
        left, right, kind = self.integer(depth - 1), self.integer(self.random.randrange(depth)), self.random.random()
        if kind < 0.5:
            operand = self.pick([right, self.pick(CONSTANTS), self.pick(CONSTANTS + LARGE)])
            return f"({left} {self.pick('++--*&&|^')} {operand})"
        if kind < 0.6:
            return f"({left} {self.pick('/%')} {self.pick([self.pick(self.variables), '3', '-2', '16u'])})"
        if kind < 0.7:
            return f"({left} {self.pick(['<<', '>>'])} {self.pick([f'({right} & 7)', 'b', '1', '4', '24'])})"
        if kind < 0.75 and self.uses_reals:
            return f"(int){self.real(1)}"
        return self.pick(
            [
                f"({self.pick(self.integers[:-1])}){left}",
                f"twice({left})",
                f"({self.pick('-~!')}({left}))",
                f"({self.condition(0)} ? {left} : {right})",
                f"table[{self.pick(self.variables)} {self.pick(['& 7', '% 8', '>> 5'])}]",
                f"clamp({left}, {self.pick(['5', '100', right])})",
            ]
        )

    def real(self, depth):
        if not depth:
            return self.pick(["r", "r", f"(double){self.pick(self.variables)}", self.pick(REALS)])
        return f"({self.real(depth - 1)} {self.pick('+-*/')} {self.real(0)})"

    def condition(self, depth):
        if depth and self.chance(0.25):
            return f"({self.condition(depth - 1)} {self.pick(['&&', '||'])} {self.condition(depth - 1)})"
        if self.uses_reals and self.chance(0.4):
            return f"({self.real(depth)} {self.pick(ORDERS)} {self.real(0)})"
        other = self.pick(CONSTANTS) if self.chance(0.6) else self.integer(0)
        return f"({self.integer(depth) if depth else self.pick(self.variables)} {self.pick(ORDERS)} {other})"

    def statement(self, depth):
        kind, target = self.random.random(), self.pick([*"xyz", *self.places])
        if not depth or kind < 0.2:
            return self.pick(
                [
                    f"{target} = {self.integer(2)};",
                    f"{target} {self.pick(['+=', '-=', '^=', '&=', '*='])} {self.integer(1)};",
                    f"({target}){self.pick(['++', '--'])};",
                    f"bump({self.pick(['p', 'q', '&shared', 'cells + 1'])}, {self.integer(0)});",
                    f"r = {self.real(1)};" if self.uses_reals else f"{target} = {self.pick(CONSTANTS)};",
                ]
            )
        first, second = self.statement(depth - 1), self.statement(depth - 1)
        if kind < 0.7:
            other = self.pick(["", f" else {{ {second} }}", f" else return {self.integer(0)};"])
            return f"if {self.condition(1)} {{ {first} }}{other}"
        if kind < 0.8:
            return f"switch ({self.integer(1)} + 0) {{ case 0: {first} case 3: break; case 200 ... 300: {second} }}"
        self.counters += 1
        i, limit = f"i{self.counters}", self.pick(["3", "(b & 7)", "(a & 3)", "b / 16"])
        leaving = self.pick(["", "", f"if {self.condition(0)} {self.pick(['break', 'continue'])};"])
        return f"for (int {i} = 0; {i} < {limit}; {i}++) {{ {leaving} {first} {second} }}"


def source(seed, names):
    writer = Writer(seed)
    return HEAD + "".join(map(writer.function, names))
