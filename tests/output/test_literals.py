"""The compiler reads each literal back to the value that it was written for."""

import math
import random
import struct
import subprocess

from ocelot_lsp.frontend.ctype import INT, LONG, UNSIGNED, CType, Kind
from ocelot_lsp.inputs.slots import to_float32
from ocelot_lsp.testcase import literals

FLOAT, DOUBLE = CType(Kind.FLOAT, "float", 4, key="float"), CType(Kind.FLOAT, "double", 8, key="double")
ULONG = CType(Kind.INTEGER, "unsigned long", 8, key="unsigned long")


def bytes_from_c(tmp_path, declarations):
    body = "".join(f"{{ {declaration}; fwrite(&v, sizeof v, 1, stdout); }}\n" for declaration in declarations)
    headers = "".join(f"#include <{name}.h>\n" for name in ("float", "limits", "math", "stdint", "stdio"))
    (tmp_path / "echo.c").write_text(f"{headers}int main(void) {{\n{body}}}\n")
    subprocess.run(["gcc", "-std=c11", "-Wall", "-Werror", "echo.c", "-o", "echo"], cwd=tmp_path, check=True)
    return subprocess.check_output([tmp_path / "echo"])


def test_strings(tmp_path):
    chance = random.Random(1)
    texts = [bytes(chance.choices(b'?/\\"\0\n17af\xe9\x01*', k=chance.randrange(90))) for _ in range(300)]

    assert bytes_from_c(tmp_path, (f"char v[] = {literals.string(text)}" for text in texts)) == b"\0".join(
        [*texts, b""]
    )


def test_characters(tmp_path):
    assert bytes_from_c(tmp_path, (f"char v = {literals.character(byte)}" for byte in range(256))) == bytes(range(256))


def test_integers(tmp_path):
    cases = [
        (ctype, value)
        for ctype in (INT, UNSIGNED, LONG, ULONG)
        for low, high in [ctype.limits()]
        for value in (low, low + 1, 0, high // 2 + 1, high - 1, high)
    ]
    declarations = (f"__auto_type v = {literals.integer(value, ctype, typed=True)}" for ctype, value in cases)

    assert bytes_from_c(tmp_path, declarations) == b"".join(
        v.to_bytes(t.size, "little", signed=t.signed) for t, v in cases
    )


def test_reals(tmp_path):
    chance = random.Random(2)
    doubles = [value for value in struct.unpack("200d", chance.randbytes(1600)) if not math.isnan(value)]
    doubles += [0.0, -0.0, 0.1, 1e7, 5e-324, math.inf, -math.inf, math.nan]
    singles = [to_float32(value) for value in (*doubles, 1e-45, 3.4e38, 16777217.0)]
    declarations = [f"double v = {literals.real(value, DOUBLE)}" for value in doubles]
    declarations += [f"float v = {literals.real(value, FLOAT)}" for value in singles]

    assert bytes_from_c(tmp_path, declarations) == struct.pack(f"={len(doubles)}d{len(singles)}f", *doubles, *singles)


def test_a_comment_cannot_end_early_or_pass_for_a_marker():
    assert literals.comment("a */ b\n/* ocelot:end f") == "a * / b / * ocelot :end f"
