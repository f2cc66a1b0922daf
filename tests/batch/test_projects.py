"""Many files in one run: failures stay apart, states get their constructors, and existing tests count."""

import re

from ocelot_lsp import generate

from support import build_as_reported, database, generated, machine_project, ocelot, passing_tests, snapshot


def test_each_function_without_tests_has_a_reason_and_stops_no_other(write, tmp_path):
    write("a/util.c", "int one(void) { return 1; }\nint crash(void) { int *volatile p = 0; return *p; }\n")
    write("b/util.c", "int two(void) { return 2; }\ndouble real(_Complex double z) { return __real__ z; }\n")
    write("table.c", "const int table[] = {1};\n")
    ran = ocelot("generate", database(tmp_path, "a/util.c", "b/util.c", "table.c"), cwd=tmp_path)

    assert (ran.returncode, ran.stderr) == (0, "")
    assert re.search(r"Without tests:\n  a/util.c: crash: \w.*\n  b/util.c: real: .*omplex", ran.stdout)
    assert "2 files: 2 of 4 functions, 2 tests" in ran.stdout
    assert [passing_tests(file) for file in tmp_path.glob("tests/test_*.c")] == [1, 1]


def test_states_are_made_by_the_constructors_of_other_files(tmp_path):
    root = machine_project(tmp_path / "machine")
    functions = generated(
        root, ".", "-f", "word_max", "-f", "is_thorough", "-f", "pack_end", "--set", "sequences=false"
    )
    words, tune, pack = ((root / f"tests/test_{name}.c").read_text() for name in ("words", "tune", "pack"))

    assert {goal["status"] for each in functions.values() for goal in each["goals"]} == {"covered"}
    assert re.search(r"(?s)vm \*(\w+) = vm_new\(\);.*vm_push\(\1, .*word_max\(\1\).*vm_close\(\1\);", words)
    assert re.search(r"(?s)pack_init\(&(\w+), \d+\).*is_thorough\(&\1\), 1.*pack_end\(&\1\);", tune)
    assert re.search(r"pack_init\(&(\w+), \d+\);\s*ck_assert_int_eq\(pack_end\(&\1\), 0\);", pack)
    assert ocelot("run", "--sanitize", cwd=root).returncode == 0


def test_the_number_of_jobs_changes_no_byte(tmp_path):
    roots = [machine_project(tmp_path / str(jobs)) for jobs in (1, 3)]
    for root in roots:
        generated(root, "words.c", "vm.c", "--jobs", root.name)

    assert snapshot(roots[0] / "tests") == snapshot(roots[1] / "tests")


KEEPER = """\
#include <stdlib.h>
struct list { struct list *next; int value; };
void prepend(struct list **head, int value) {
    struct list *node = malloc(sizeof *node);
    if (!node)
        return;
    node->next = *head;
    node->value = value;
    *head = node;
}
void truncate_after(struct list *node) { node->next = NULL; }
int grow_and_cut(struct list *node) { prepend(&node->next, 1); truncate_after(node); return 1; }
void nothing(void) {}
"""


def test_suites_pass_with_the_leak_check_on(write, tmp_path):
    report = generate(write("list.c", KEEPER))

    assert [function.name for function in report.functions if function.problem] == []
    assert ocelot("run", "--sanitize", cwd=tmp_path).returncode == 0


EXISTING = """\
#include <check.h>
int sign(int), twice(int);
START_TEST(positive) { ck_assert_int_eq(sign(5), 1); ck_assert_int_eq(twice(2), 4); } END_TEST
int main(void) {
    Suite *suite = suite_create("mine");
    TCase *tcase = tcase_create("core");
    SRunner *runner = srunner_create(suite);
    tcase_add_test(tcase, positive);
    suite_add_tcase(suite, tcase);
    srunner_run_all(runner, CK_SILENT);
    return srunner_ntests_failed(runner);
}
"""


def test_only_what_the_existing_tests_miss_is_generated(write, tmp_path):
    source = write("sign.c", "int sign(int x) { return x < 0 ? -1 : 1; }\nint twice(int x) { return 2 * x; }\n")
    mine = write("tests/check_sign.c", EXISTING)
    report = generate(source, existing=[tmp_path / "tests"])

    assert [function.summary for function in report.functions] == ["1 test, 2 of 2 branches", "0 tests, no branches"]
    assert "), -1);" in report.test_file.read_text() and build_as_reported(report) == 1
    assert mine.read_text() == EXISTING

    write("tests/check_sign.c", EXISTING.replace("sign(5), 1", "sign(-5), -1"))
    assert "), -1);" not in generate(source, existing=[mine], replace=True).test_file.read_text()
