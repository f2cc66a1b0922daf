"""Seeded property tests of the range parser and of the merging of test files."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ocelot_lsp import OcelotError, UsageError
from ocelot_lsp.base.files import encode
from ocelot_lsp.base.templates import Templates
from ocelot_lsp.frameworks.registry import DEFAULT
from ocelot_lsp.frontend.parse import parse
from ocelot_lsp.frontend.preprocess import preprocess
from ocelot_lsp.inputs.constants import Constants
from ocelot_lsp.inputs.ranges import constants_in, parse_range
from ocelot_lsp.inputs.ranges_file import RangesFile
from ocelot_lsp.output import markers
from ocelot_lsp.output.merge import SuiteFrame, merge
from ocelot_lsp.output.prelude import Prelude
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.project.project import open_project

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)
PATH = Path("test_any.c")
TEMPLATES = Templates()

spaces = st.sampled_from(["", " ", "\t "])
integers = st.integers(-(2**63), 2**64 - 1)
reals = st.floats(allow_nan=False, allow_infinity=False)
paths = st.sampled_from(["x", "p->next->key", "*count", "buf[]", "a[3].b", "length(s)"])
fragments = st.sampled_from(
    [*"0179xe.,-+*/%<>()[]{}'\\= ?:~!&|", "..", "<<", "**", "1e999", "MOST", "LOOP", "ON", "é", "0x"]
)


@pytest.fixture(scope="module")
def constants(tmp_path_factory):
    (source := tmp_path_factory.mktemp("unit") / "a.c").write_text("#define MOST 9\n#define LOOP LOOP\nenum { ON };")
    project = open_project(source, Flags(), trusted=False)
    unit = parse(lambda: preprocess(project.compiler, project.flags, source, source, None), project.flags, None)
    return Constants(unit, project.flags)


@seeded
@given(
    paths, st.lists(integers, min_size=2, max_size=2) | st.lists(reals, min_size=2, max_size=2), st.booleans(), spaces
)
def test_bounds_are_read_exactly_or_refused_as_reversed(constants, path, bounds, in_hex, gap):
    low, high = (hex(n) if in_hex and isinstance(n, int) else repr(n) for n in bounds)
    text = gap.join(["", path, "=", low, "..", high, ""])
    if bounds[0] > bounds[1]:
        with pytest.raises(UsageError, match="reversed"):
            parse_range(text, constants)
    else:
        assert parse_range(text, constants).values == tuple(bounds)


@seeded
@given(st.lists(st.integers(32, 126), min_size=1, max_size=6), spaces)
def test_any_characters_make_a_set(constants, codes, gap):
    def literal(code):
        return "'" + "\\" * (chr(code) in "'\\") + chr(code) + "'"

    constants.prepare((literal(code), ()) for code in range(32, 127))

    assert parse_range("c=" + f",{gap}".join(map(literal, codes)), constants).values == tuple(codes)


def test_any_text_is_a_range_or_gets_a_message(constants):
    texts = []

    @settings(seeded, max_examples=2000)
    @given(paths | st.text(max_size=5), st.lists(fragments, max_size=8).map("".join) | st.text())
    def collect(left, right):
        texts.append(f"{left}={right}")

    collect()
    # All share one parse, and none may spoil the expressions that come after it.
    expressions = [each for text in texts for each in constants_in(text)]
    constants.prepare((each, ()) for each in (*expressions, "MOST + 12345"))

    assert constants.evaluate("MOST + 12345").value == 12354
    for text in texts:
        try:
            parsed = parse_range(text, constants)
        except UsageError as error:
            assert str(error).startswith("Bad range")
        else:
            assert parsed.null is not None or parsed.is_set or parsed.values[0] <= parsed.values[1]


@seeded
@given(st.dictionaries(paths, st.sampled_from(["1..2", "'#'", ""])), st.sampled_from(["\n", "\r\n"]), st.booleans())
def test_setting_ranges_keeps_every_other_line(ranges, newline, is_ended):
    others = ["# caf\udce9", "[g]", "x = 5..6  # theirs", "[f]", "y = 7"]
    text = newline.join([*others, "x = 3 # mine"]) + newline * is_ended
    file = RangesFile.parse(PATH, RangesFile.parse(PATH, encode(text)).with_values("f", ranges, []).data)

    assert {each.path: each.value for each in file.ranges("f")} == {
        k: v for k, v in ({"y": "7", "x": "3"} | ranges).items() if v
    }
    assert file.text.startswith(newline.join(others)) and "# mine" in file.text


def regenerated(data, function, stamp):
    file = markers.parse_test_file(data, PATH)
    edited = {block.name for block in file.blocks if block.edited}
    name = next(each for each in (function, *(f"{function}-{n}" for n in range(2, 99))) if each not in edited)
    body = "START_TEST(t)\n{\n}\nEND_TEST\n"
    body += f"static TCase *{tcase_of(name)}(void) {{ return made({stamp}); }}\n"
    return encode(
        merge(file, [file.new_block(name, body)], lambda _: PRELUDE, SuiteFrame(DEFAULT.syntax, "any"), TEMPLATES).text
    )


def tcase_of(block):
    return DEFAULT.syntax.block_fields(block)["tcase"]


PRELUDE = Prelude([], '#include "any.c"', [])
functions = st.sampled_from(["f", "g", "f_2"])
lines = st.integers(0, 200)
words = st.binary(max_size=8).filter(lambda data: b"\n" not in data and b"\r" not in data)


@seeded
@given(st.lists(functions | st.tuples(lines, words), max_size=12), st.booleans())
def test_merging_keeps_each_line_that_the_user_typed_and_each_function_s_newest_tests(steps, is_crlf):
    newline = b"\r\n" if is_crlf else b"\n"
    data, typed, newest = regenerated(None, "f", -1).replace(b"\n", newline), [], {"f": -1}
    for number, step in enumerate(steps):
        if isinstance(step, str):
            data, newest[step] = regenerated(data, step, number), number
            assert regenerated(data, step, number) == data
        else:
            rows = data.split(newline)
            rows.insert(step[0] % len(rows), b"// mine %d: %b" % (number, step[1]))
            data, typed = newline.join(rows), [row for row in rows if row.startswith(b"// mine")]
        assert [row for row in data.split(newline) if row.startswith(b"// mine")] == typed
        assert data.count(b"\n") == data.count(newline)

    assert all(b"made(%d)" % stamp in data for stamp in newest.values())
    for block in markers.parse_test_file(data, PATH).blocks:
        assert not block.holds_tests or data.count(b"suite, %b()" % tcase_of(block.name).encode()) == 1


@seeded
@given(st.integers(0, 5000), st.integers(0, 60), words)
def test_a_damaged_file_is_refused_or_keeps_the_user_s_text(at, length, junk):
    rows = regenerated(regenerated(None, "f", 1), "g", 2).splitlines(keepends=True)
    whole = b"".join(row + b"// mine\n" * (b"ocelot:end" in row or b"made(1)" in row) for row in rows)
    damaged = whole[: at % len(whole)] + junk + whole[at % len(whole) + length :]
    try:
        merged = regenerated(damaged, "f", 3)
    except OcelotError as error:
        assert "marker" in str(error) or "edited" in str(error) or "newer" in str(error)
    else:
        assert merged.count(b"// mine") == damaged.count(b"// mine")
