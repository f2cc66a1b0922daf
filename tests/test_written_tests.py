"""What the written tests say, and that they notice a fault."""

import re
import shutil
import subprocess

import pytest

from ocelot_lsp import OcelotError, generate

from support import ROOT, SANITIZERS, assert_sound, build, gcov_branches, open_goals, passing_tests, run_suite

FRAME = (ROOT / "examples/frame.c").read_text()


def written(source, *functions, **options):
    return generate(source, functions, **options).test_file.read_text()


def test_tests_use_the_words_of_the_source(write):
    text = written(write("frame.c", FRAME), "frame_kind")

    assert "/* frame[0] == SYNC is true */\nSTART_TEST(frame_kind_returns_frame_sync)" in text
    assert re.search(r"const uint8_t frame\[4\] = \{SYNC, \d, \d, \d\};\n    int urgent = 0;", text)
    assert "ck_assert_int_eq(frame_kind(frame, HEADER_SIZE, &urgent), FRAME_SYNC);" in text
    assert text.count("START_TEST") == 6  # one for each branch


@pytest.mark.parametrize(
    ("right", "wrong"),
    [("len < HEADER_SIZE", "len > HEADER_SIZE"), ("FLAG_URGENT) != 0", "FLAG_URGENT) == 0"), ("sum += ", "sum -= ")],
)
def test_a_fault_in_the_source_fails_them(write, tmp_path, right, wrong):
    report = generate(write("frame.c", FRAME))
    write("frame.c", FRAME.replace(right, wrong))

    assert run_suite(build(report.test_file, tmp_path))[1] > 0


def test_a_function_with_no_condition_gets_a_test(write):
    report = generate(write("area.c", "int area(int w, int h) { return w * h; }\n"))

    assert "ck_assert_int_eq(area(3, 4), 12);" in report.test_file.read_text()
    assert report.functions[0].summary == "1 test, no branches, 1 of 1 mutants killed"


def test_a_skeleton_has_the_same_calls_and_no_assertions(write, tmp_path):
    source = write("frame.c", FRAME)
    full = written(source, output=tmp_path / "full.c", search={"faults": False})
    skeleton = written(source, output=tmp_path / "skeleton.c", skeleton=True)

    calls = r"frame_(?:kind|checksum)\(frame, [^)]*\)"
    assert re.findall(calls, skeleton) == re.findall(calls, full) != []
    assert "ck_assert" not in skeleton
    assert passing_tests(tmp_path / "skeleton.c", "-Wall", "-Wextra", "-Werror") == full.count("START_TEST")


def test_a_seed_gives_the_same_bytes_and_the_default_is_fixed(tmp_path):
    source = ROOT / "tests/cases/hard_sorted_list.c"
    first, again, other = (
        written(source, output=tmp_path / f"{n}.c", seed=seed, reuse=False) for n, seed in enumerate((None, 0, 7))
    )

    assert first == again != other


def test_a_functions_tests_do_not_depend_on_its_neighbours(write, tmp_path):
    source = write("frame.c", FRAME)
    block = re.compile(r"ocelot:begin frame_checksum.*ocelot:end frame_checksum", re.DOTALL)

    alone = written(source, "frame_checksum", output=tmp_path / "alone.c", reuse=False)
    assert block.search(alone)[0] == block.search(written(source, output=tmp_path / "both.c", reuse=False))[0]


def test_a_copied_project_still_builds_its_tests(write, tmp_path):
    (tmp_path / "here/.git").mkdir(parents=True)
    report = generate(write("here/src/frame.c", FRAME))
    assert report.test_file == tmp_path / "here/tests/test_frame.c"
    assert str(tmp_path) not in report.test_file.read_text()

    shutil.move(tmp_path / "here", tmp_path / "there")
    assert passing_tests(tmp_path / "there/tests/test_frame.c") == sum(f.tests for f in report.functions)


def test_sources_with_one_stem_get_different_files(write, tmp_path):
    (tmp_path / ".git").mkdir()
    first, second = (
        write("net/util.c", "int one(void) { return 1; }"),
        write("disk/util.c", "int two(void) { return 2; }"),
    )
    paths = [generate(source).test_file.name for source in (first, second, second, first)]

    assert paths == ["test_util.c", "test_disk_util.c", "test_disk_util.c", "test_util.c"]


def test_results_of_each_kind_are_asserted(write):
    text = written(
        write(
            "results.c",
            """#include <errno.h>
            #include <stdio.h>
            #include <stdlib.h>
            #include <time.h>
            struct box { int size; char *label; };
            int made;
            extern void led_set(int colour);
            struct box *box_new(int size) {
                struct box *box;
                if (size < 0) { errno = ERANGE; return NULL; }
                box = calloc(1, sizeof *box);
                box->size = size * 2;
                box->label = "new";
                made++;
                led_set(5);
                printf("made %d\\n", size);
                return box;
            }
            void finish(FILE *log) { fputs("done", log); fclose(log); }
            long stamp(int *calls) { ++*calls; return time(NULL); }
            """,
        )
    )

    for line in (
        "ck_assert_int_eq(errno, ERANGE);",
        "ck_assert_int_eq(result->size, 6);",
        'ck_assert_str_eq(result->label, "new");',
        "assert_called(led_set(5));",
        'ck_assert_str_eq(output, "made 3\\n");',
        'ck_assert_str_eq(contents_of(written), "done");',
        "free(result);",
        "/* Not asserted, as it can differ between runs: the result. */",
    ):
        assert line in text
    assert re.search(r"ck_assert_int_eq\(made, \d\);", text)


def test_a_test_frees_what_it_owns(tmp_path):
    report = generate(ROOT / "tests/cases/env_malloc_fail.c", output=tmp_path / "test.c")
    ran = subprocess.run([build(report.test_file, tmp_path, *SANITIZERS)], capture_output=True, text=True)

    assert (ran.returncode, ran.stderr) == (0, "")


def test_what_differs_between_runs_is_never_asserted(write):
    source = write(
        "unstable.c",
        """#include <stdint.h>
        #include <stdlib.h>
        static int global;
        uintptr_t of_global(void) { return (uintptr_t)&global; }
        uintptr_t of_local(void) { volatile int local = 0; volatile uintptr_t at = (uintptr_t)&local; return at; }
        int never_set(void) { volatile int value; return value; }
        int before(const int *a, const int *b) { return (uintptr_t)a < (uintptr_t)b; }
        int both_unset(void) { volatile int a, b; return a == b; }
        int coin(void) { return rand() % 2; }
        const char *where(void) { return __FILE__; }
        char **slots(void) { return reallocarray(NULL, 2, sizeof(char *)); }
        """,
    )
    report = generate(source)

    assert re.findall(r"ck_assert\w*", report.test_file.read_text()) == ["ck_assert_ptr_nonnull"] * 2
    assert [function.tests for function in report.functions] == [1] * 8


def test_a_call_whose_result_is_not_asserted_is_still_made(write):
    source = write("pure.c", "__attribute__((const)) long at(const char *p) { return p ? (long)p : 0; }")

    assert gcov_branches(generate(source).test_file, "at") == (2, 2)


def test_a_result_that_rounding_decides_has_a_tolerance(write):
    text = (
        "double residue(double x) { return x * 0.1 - x / 10; }\ndouble whole(double x) { return x * 0.1 * 10 + 1; }\n"
    )
    report = generate(write("real.c", text + "double twice(double x) { return x * 2; }"))

    assert re.search(r"eq_tol\(residue\(3.0\), 0.0, 1e-1\d\)", report.test_file.read_text())
    assert re.search(r"eq_tol\(whole\(3.0\), 4.0, 1e-1\d\)", report.test_file.read_text())
    assert "ck_assert_double_eq(twice(3.0), 6.0);" in report.test_file.read_text()
    assert passing_tests(report.test_file, "-O2", "-ffp-contract=on", compiler="clang") == 3


@pytest.mark.parametrize("seed", range(4))
def test_the_bits_of_an_address_never_stand_in_for_a_number_in_a_union(tmp_path, seed):
    text = written(ROOT / "tests/cases/types_union.c", output=tmp_path / "test.c", seed=seed)

    assert set(re.findall(r"\.kind = (\w+), \.text", text)) == {"EV_TEXT"}


def test_a_test_that_passes_only_where_the_stack_happens_to_lie_is_left_out(write, tmp_path):
    source = write(
        "cursor.c",
        """struct cursor { const int *base, *at; };
        int behind(const struct cursor *c) { if (c->at) return 2; return (int)(c->at - c->base) < 0 ? -1 : 1; }
        int half(const int *p, int n) { return n > 5 ? *p + (int)((unsigned long)p >> 24 & 1) : 0; }""",
    )
    for seed in range(3):
        program = build(generate(source, output=tmp_path / f"test{seed}.c", seed=seed).test_file, tmp_path, "-w")
        runs = [run_suite(program) for _ in range(10)]

        assert all(tests >= 2 and not failed for tests, failed, _ in runs), runs


def test_an_assert_is_a_precondition_with_one_test_of_its_own(write):
    text = written(
        write("half.c", "#include <assert.h>\nint half(int n) { assert(n % 2 == 0); return n > 9 ? 5 : n / 2; }")
    )

    assert text.count("tcase_add_test(") == 2
    assert text.count("tcase_add_test_raise_signal(tcase, half_aborts, SIGABRT);") == 1


def test_an_input_with_undefined_behaviour_is_no_test(write):
    source = write(
        "undefined.c",
        """#include <limits.h>
        int next(int n) { if (n == INT_MAX) return n + 1; return 0; }
        int below(const int *p, int odd) { if (odd) return p[-1]; return 0; }
        int local(int n) { int a[2] = {1, 2}, *p = a; if (n == 2) return p[n]; return 0; }
        int spin(int n) { if (n == 5) for (;;); return 0; }
        """,
    )

    assert open_goals(generate(source)) == [
        ("next", "n == INT_MAX is true", "every run that reached it has undefined behaviour"),
        ("below", "odd is true", "every run that reached it misuses memory or asks for too much"),
        ("local", "n == 2 is true", "every run that reached it misuses memory or asks for too much"),
        ("spin", "n == 5 is true", "every run that reached it does not end"),
    ]


def test_an_unsupported_parameter_is_named_and_the_others_go_on(write):
    report = generate(write("mixed.c", "double re(double _Complex z) { return z; }\nint one(void) { return 1; }\n"))

    assert "parameter 'z' needs _Complex double" in report.functions[0].problem
    assert passing_tests(report.test_file) == 1


def test_strict_flags_of_the_project_do_not_break_the_tests(write):
    flags = ["-std=c89", "-pedantic", "-Wall", "-Wextra", "-Wconversion", "-Wmissing-prototypes", "-Werror"]
    source = write(
        "old.c",
        "struct p { int x; };\nint get(const struct p *p);\nint get(const struct p *p) { return p->x > 4 ? 1 : 0; }\n",
    )

    assert passing_tests(generate(source, flags=flags).test_file, *flags) == 3


def test_a_stub_does_not_include_a_library_before_the_source_has_configured_it(write, tmp_path):
    write("system/fussy.h", '#ifndef WIDTH\n#error "define WIDTH first"\n#endif\n#include <stdlib.h>\n')
    source = write(
        "user.c", "#define WIDTH 8\n#include <fussy.h>\nvoid *make(void) { return malloc(WIDTH) ?: NULL; }\n"
    )
    flags = ["-isystem", str(tmp_path / "system")]

    assert passing_tests(generate(source, flags=flags).test_file, *flags) == 2


def test_text_from_the_source_stays_text(write):
    source = write(
        "odd * name's.c",
        '#include <string.h>\nint f(const char *s) { return strcmp(s, "*/ ??/") == 0 ? 1 : 0; }',
    )
    report = generate(source)

    assert passing_tests(report.test_file, "-Wcomment", "-Werror=comment") == 2
    assert open_goals(report) == []


def test_a_template_can_override_one_block(write):
    template = write(
        "mine.j2",
        '{% extends "check.c.j2" %}{% block test %}/* ours */\n{{ super() }}{% endblock %}',
    )
    report = generate(write("frame.c", FRAME), ["frame_kind"], template=template)

    assert report.test_file.read_text().count("/* ours */") == passing_tests(report.test_file) == 6


def test_a_broken_template_is_named(write):
    with pytest.raises(OcelotError, match=r"mine\.j2:1: .*Fix the template"):
        generate(write("one.c", "int one(void) { return 1; }"), template=write("mine.j2", "{% if %}"))


def test_state_behind_a_system_header_does_not_pass_from_one_replay_to_the_next(write):
    header = "extern int opterr;\nstatic inline int bump(int by)\n{\n    return opterr += by;\n}\n"
    flags = ["-isystem", str(write("system/bump.h", header).parent)]
    report = generate(write("next.c", "#include <bump.h>\nint next(void) { return bump(1); }\n"), flags=flags)

    assert "ck_assert_int_eq(next(), 2);" in report.test_file.read_text()


def test_a_path_that_fusing_would_change_holds_under_clang(write):
    source = write(
        "root.c", "int has_one_root(double a, double b, double c) { return b * b - 4 * a * c == 0 ? 1 : 0; }\n"
    )
    report = generate(source, ranges=["a=0.01", "b=0.02", "c=0.01"])

    assert "has_one_root(0.01, 0.02, 0.01), 1)" in report.test_file.read_text()
    assert_sound(report.test_file)


VECTOR = """\
#include <stdlib.h>
enum { FIRST_ROOM = 4 };
#define IDLE 0
#define BUSY 1
struct vector { int *items; size_t count, capacity; };
struct job { int state, priority; };
int grow(struct vector *v)
{
    int *items = realloc(v->items, (v->capacity + FIRST_ROOM) * sizeof *items);
    if (!items)
        return -1;
    v->items = items;
    v->capacity += FIRST_ROOM;
    return 0;
}
int rank(const struct job *job) { return job->state == IDLE ? job->priority : job->state == BUSY; }
"""


def test_neither_a_capacity_nor_the_number_of_a_named_state_is_pinned(write):
    source = write("vector.c", VECTOR)
    report = generate(source)

    source.write_text(VECTOR.replace("FIRST_ROOM = 4", "FIRST_ROOM = 8").replace("IDLE 0", "IDLE 90"))

    assert passing_tests(report.test_file) >= 4


def test_names_differ_by_words_and_not_by_numbers(write):
    text = "int mix(int a, int b) { if (a > 5 && b > 5) return 0; return a >= 0 && b <= 9 ? 0 : 0 * a; }\n"
    names = re.findall(r"START_TEST\((\w+)", generate(write("mix.c", text)).test_file.read_text())

    assert len(names) >= 4
    assert [name for name in names if re.sub(r"_\d+$", "", name) in set(names) - {name}] == []
