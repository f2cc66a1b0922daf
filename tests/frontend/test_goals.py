"""A function body in, its goals out, in the words of the source."""

import pytest

from ocelot_lsp.frontend.parse import parse
from ocelot_lsp.frontend.preprocess import preprocess
from ocelot_lsp.frontend.wording import Wording
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.project.toolchain import host_compiler

PRELUDE = """#define LIMIT (40 + 2)
#define BETWEEN(v, low, high) ((v) >= (low) && (v) <= (high))
#define unlikely(x) __builtin_expect(!!(x), 0)
"""


@pytest.fixture
def read(write):
    def read(body):
        source = write("file.c", f"{PRELUDE}int f(int a, int b) {{\n{body}\n}}\n")
        unit = parse(lambda: preprocess(host_compiler(), Flags(), source, source, None), Flags(), ["f"])
        return unit.functions["f"], Wording(unit.preprocessed, source, source.read_bytes())

    return read


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("return a;", []),
        ("if (a < LIMIT || !b) return 1;", ["a < LIMIT is true", "b is true"]),
        ("return a && b ? 1 : a ?: 2;", ["a is true", "b is true", "a is true"]),
        ("if (BETWEEN(a, 3, LIMIT)) return 1;", ["a >= 3 is true", "a <= LIMIT is true"]),
        ("if (unlikely(a == 1 && b)) return 1;", ["a == 1 is true", "b is true"]),
        ("for (;; a++) do b--; while (b > a);", ["b > a is true"]),
        ("if (sizeof(int) == 1) { if (a) return 1; } while (0 && b); return sizeof(a ? 1 : 2);", []),
        (
            "switch (a) { case 1: case 2: b++; case 5 ... 9: break; }",
            ["a is 1 or 2", "a is 5 ... 9", "a takes the default"],
        ),
        ("switch (a) { case 1: default: return 1; case LIMIT: return 2; }", ["a takes the default", "a is LIMIT"]),
        ("goto end; if (a) return 1; end: return ({ b > 0 ? b : 0; });", ["b > 0 is true"]),
    ],
)
def test_goals(read, body, expected):
    function, wording = read(body)

    assert function.goals[0].kind.value == "entry"
    assert [wording.goal(goal) for goal in function.goals[1:] if goal.kind.value != "false"] == expected


def test_the_cfg_knows_which_open_goal_blocks_another(read):
    function, _ = read("if (a > 0) {\nif (b > 0)\nreturn 1;\n}\nreturn 0;")

    assert [goal.line for goal in function.goals] == [4, 5, 5, 6, 6]
    assert function.flow.frontier({0, 2}) == {1: 1, 3: 1, 4: 1}


def test_a_long_chain_of_else_if_is_read(read):
    function, _ = read("\nelse ".join(f"if (a == {number}) return b;" for number in range(2000)))

    assert len(function.goals) == 4001
