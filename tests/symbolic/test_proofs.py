"""What is proved dead, what must never be, and how either is explained."""

import json
import re
import shutil

import pytest

from ocelot_lsp import generate
from ocelot_lsp.symbolic.engines import analyses
from ocelot_lsp.symbolic.solver import child

from support import ROOT, ocelot, passing_tests

DEAD = ROOT / "tests/kinds/dead.c"
QUICK = {"faults": False}

# No test can take the marked branches, but a run of a real program can, or a run that faults later does.
NOT_DEAD = """\
extern volatile int port;
int mode;
void notify(void), poke(volatile int *cell);

int read_twice(void) { int first = port; return first != port /* alive */ ? 1 : 0; }
int ask_library(int x) { return __builtin_cos(x) > 1.0 /* alive */ ? 1 : 0; }
int after_call(void) { mode = 0; notify(); poke(&port); return mode == 77 /* alive */ ? 1 : 0; }
int counted(void) { static long calls; return ++calls == 5000000000 /* alive */ ? 1 : 0; }
int overlap(int *whole, char *byte) { *whole = 0; *byte = 1; return *whole == 0x10000 /* alive */ ? 1 : 0; }
int long_text(const char *text) { return __builtin_strlen(text) == 100000 /* alive */ ? 1 : 0; }
int faults_later(int x) { if (x == 3) /* alive */ return 1 / (x - 3); return 0; }
"""


def marked(source, report, word):
    """The statuses of the goals on each line with that mark."""
    lines = [at for at, line in enumerate(source.read_text().split("\n"), 1) if f"/* {word} */" in line]
    goals = [goal for function in report.functions for goal in function.goals if goal.kind != "entry"]
    return [sorted(goal.status for goal in goals if goal.line == line) for line in lines]


@pytest.mark.current
@pytest.mark.solver
def test_dead_lines_are_proved_and_live_ones_covered(tmp_path):
    report = generate(DEAD, output=tmp_path / "test.c", search=QUICK)

    assert marked(DEAD, report, "dead") == [["covered", "unreachable"]] * 4
    assert marked(DEAD, report, "alive") == [["covered", "covered"]] * 4
    reasons = [goal.reason for function in report.functions for goal in function.goals]
    assert "nibble is at most 15" in reasons and "width is at most 20" in reasons
    assert passing_tests(report.test_file)


def test_what_a_real_program_can_reach_is_never_dead(write):
    source = write("alive.c", NOT_DEAD)
    report = generate(source, search=QUICK | {"reasoning": 200})

    statuses = marked(source, report, "alive")
    assert len(statuses) == 7 and not any("unreachable" in each for each in statuses)
    [goal] = [goal for goal in report.functions[-1].goals if goal.status == "open"]
    assert goal.reason == "every run that reached it has undefined behaviour"


@pytest.mark.parametrize(
    ("strategy", "function"), [("values", "low_nibble"), ("symbolic", "distance"), ("predicates", "twin_counters")]
)
def test_each_engine_runs_alone(strategy, function, tmp_path):
    [report] = generate(DEAD, [function], output=tmp_path / "test.c", strategy=strategy).functions

    assert report.tests and [goal.status for goal in report.goals].count("unreachable") == 1


@pytest.mark.parametrize("sharing", ["nothing", "resume", "skip"])
def test_any_sharing_settles_a_loop(sharing, tmp_path):
    search = QUICK | {"sharing": sharing, "turns": "climber:1,symbolic:20,predicates:200"}
    [report] = generate(DEAD, ["twin_counters"], output=tmp_path / "test.c", search=search).functions

    assert report.stop == "all goals are covered or proved dead"


def test_an_open_goal_shows_its_nearest_input(write):
    source = write("wave.c", "int wave(unsigned char x) { return __builtin_sin(x) > 1.0 ? 1 : 0; }\n")
    [goal] = [goal for goal in generate(source, search=QUICK).functions[0].goals if goal.status == "open"]

    assert re.fullmatch(r"x = \d+", goal.nearest)
    assert "a proof would have to know what __builtin_sin returns" in goal.reason


def test_a_dead_solver_does_not_end_the_run(tmp_path, monkeypatch):
    monkeypatch.setattr(child, "MAX_BYTES", 1 - (64 << 20))
    report = generate(shutil.copy(DEAD, tmp_path), ["twin_counters"], search=QUICK)

    assert "the solver died" in report.notes[0]
    assert report.functions[0].summary == "1 test, 3 of 4 branches; line 47 is open"


def test_a_refuted_proof_is_an_internal_error(write, monkeypatch):
    """A proof is made up for `x > 5`, which an input for the goal behind it then reaches."""
    source = write(
        "deep.c", "int deep(int x) { int y = x > 5 ? x : 0; return (unsigned)y * 7919 == 977600550 ? 1 : 0; }\n"
    )
    start = analyses.Analyses.__init__

    def with_false_proof(self, context, *rest):
        start(self, context, *rest)
        context.archive.prove(1, analyses.Proof(("it is made up",)))

    monkeypatch.setattr(analyses.Analyses, "__init__", with_false_proof)
    report = generate(source, strategy="symbolic", search={"sharing": "nothing"})

    assert {goal.status for goal in report.functions[0].goals} == {"covered"}
    assert "internal error" in report.notes[0]


def test_paths_have_conditions_and_inputs():
    listed = json.loads(ocelot("paths", DEAD, "-f", "distance", "--json").stdout)["paths"]

    assert [(path["condition"], path["status"]) for path in listed] == [
        ("a + 1 > b && a + 1 - b < -1", "infeasible"),
        ("a + 1 > b && a + 1 - b >= -1", "feasible"),
        ("a + 1 <= b && b - (a + 1) < -1", "infeasible"),
        ("a + 1 <= b && b - (a + 1) >= -1", "feasible"),
    ]
    for path in listed[1::2]:
        values = {name: int(value) for name, value in re.findall(r"(\w) = (-?\d+)", path["input"])}
        assert eval(path["condition"].replace("&&", "and"), {"a": 0, "b": 0} | values)


def test_each_feasible_path_gets_a_test(write):
    source = write("bits.c", "int bits(int a, int b) { int n = 0; if (a > 9) n += 1; if (b > a) n += 2; return n; }\n")
    report = generate(source, criteria=["paths"], search=QUICK)

    assert report.functions[0].summary == "4 tests, 4 of 4 branches, 4 of 4 paths"
    assert sorted(re.findall(r"\), (\d)\);", report.test_file.read_text())) == ["0", "1", "2", "3"]
    assert passing_tests(report.test_file) == 4


def test_paths_keep_to_the_loop_bound():
    printed = ocelot("paths", DEAD, "-f", "twin_counters", "--set", "rounds=1").stdout

    assert "rounds = 1" in printed and "rounds = 2" not in printed
    assert "note: Paths that go round a loop more than 1 times are left out." in printed


HIDDEN_QUALIFIERS = """\
struct uart { volatile struct { unsigned status, queue[2]; }; union { struct { int flags; } volatile; }; };
int busy(struct uart *u) { u->status = 0; return u->status & 1 /* alive */ ? 1 : 0; }
int queued(struct uart *u) { u->queue[1] = 0; return u->queue[1] /* alive */ ? 1 : 0; }
int flagged(struct uart *u) { u->flags = 0; return u->flags /* alive */ ? 1 : 0; }
int named(int x) { return x == 3 && sizeof __PRETTY_FUNCTION__ + x == 9 /* alive */ ? 1 : 0; }
int rounded(double x) { return x == 0.25 && __builtin_rint(x) == 1.0 /* alive */ ? 1 : 0; }
"""


def test_no_proof_rests_on_what_the_parser_gets_wrong(write):
    source = write("hidden.c", HIDDEN_QUALIFIERS)

    assert not any("unreachable" in statuses for statuses in marked(source, generate(source, search=QUICK), "alive"))


@pytest.mark.parametrize(
    ("compiler", "flags"),
    [
        ("gcc", ["-Wp,-funsigned-char"]),
        ("gcc -funsigned-char", []),
        ("gcc", ["-fsigned-char", "-fno-signed-char"]),
        ("aarch64-linux-gnu-gcc", []),
        ("arm-absent-eabi-gcc", []),
    ],
)
def test_the_compiler_says_whether_char_is_signed(write, tmp_path, monkeypatch, compiler, flags):
    source = write("erased.c", "int is_erased(char c) { return c == 0xFF /* alive */ ? 1 : 0; }\n")
    if " " in compiler:
        monkeypatch.setenv("CC", compiler)
    else:
        entry = {"directory": str(tmp_path), "file": "erased.c", "arguments": [compiler, *flags, "-c", "erased.c"]}
        write("compile_commands.json", json.dumps([entry]))

    assert marked(source, generate(source, search=QUICK), "alive") == [["covered", "covered"]]


@pytest.mark.parametrize(("compiler", "status"), [("avr-gcc", "covered"), ("vendor-cc", "open")])
def test_a_sum_that_wraps_only_on_the_target_is_not_proved_to_fit(write, tmp_path, compiler, status):
    source = write("sum.c", "int wraps(unsigned short a, unsigned short b) { return a + b < a /* alive */ ? 1 : 0; }\n")
    write(
        "compile_commands.json",
        json.dumps([{"directory": str(tmp_path), "file": "sum.c", "command": f"{compiler} sum.c"}]),
    )

    assert marked(source, generate(source, search=QUICK), "alive") == [["covered", status]]
