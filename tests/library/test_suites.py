"""What the tests of an API look like, and what they do and do not notice."""

import re
import subprocess

import pytest

from support import build, ocelot, run_suite


def failures(library, folder):
    return sum(run_suite(build(suite, folder, *library.sources))[1] for suite in library.suites)


def only(library, pattern):
    found = [text for name, text in library.tests.items() if re.search(pattern, name)]
    assert found, list(library.tests)
    return found


def test_the_suite_is_sound_and_sees_only_the_header(generated):
    generated.assert_sound()
    assert [suite.name for suite in generated.suites] == ["test_shelf_api.c"]
    assert re.findall(r'#include "(.*)"', generated.text) == ["../shelf.h"]


def test_the_report_lists_the_public_functions_and_what_no_call_reached(generated):
    report = generated.report
    public = {function["name"]: function for function in report["functions"]}
    assert all(name.startswith("shelf_") and function["tests"] for name, function in public.items())
    assert {"shelf_new", "shelf_pack", "shelf_read"} <= public.keys()
    assert {function["name"] for function in report["internal_functions"]} == {"find", "grow"}
    functions = [*report["functions"], *report["internal_functions"]]
    open_goals = [goal["text"] for function in functions for goal in function["goals"] if goal["status"] == "open"]
    assert open_goals == ["file is false"]  # no test can keep fopen from making a file in its own folder
    assert not any(function["findings"] for function in report["functions"])


def test_an_encoder_is_checked_by_its_round_trip(generated):
    for test in only(generated, "shelf_pack_round_trips_through_unpack"):
        assert re.search(r"ck_assert_mem_eq\(\w+, input, ", test) and re.search(r"ck_assert\(size <= \d+\)", test)


def test_each_allocation_fails_in_turn(generated):
    for test in only(generated, "survives_each_failed_allocation"):
        assert "fail_allocations_after(allowed++)" in test and "ck_assert_int_eq(live_allocations, 0)" in test


def test_a_callback_is_logged_and_can_call_back(generated):
    assert any(re.search(r"calls_made\(\), \"on_visitor context '", test) for test in only(generated, "^shelf_visit"))
    assert "in_next_callback(call_shelf_stop, goods, 0)" in generated.text


def test_a_path_lies_in_a_temporary_folder(generated, tmp_path):
    assert all("enter_temporary_folder()" in test for test in only(generated, "^shelf_save"))
    assert failures(generated, tmp_path) == 0 and [path.name for path in tmp_path.iterdir()] == ["suite"]


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("shelf.c", "FIRST_CAPACITY 2", "FIRST_CAPACITY 5"),
        ("shelf.c", '"1.4"', '"2.0"'),
        ("shelf.c", "used, capacity;", "capacity, used;"),
        ("shelf.c", "grow(", "enlarge("),
        ("packing.c", "LONGEST_RUN 200", "LONGEST_RUN 255"),
    ],
)
def test_a_harmless_edit_passes(shelf, tmp_path, file, old, new):
    shelf.edit(file, old, new)
    assert failures(shelf, tmp_path) == 0


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("shelf.c", "10 * count +", "10 * count -"),
        ("shelf.c", "visitor(context,", "visitor(NULL,"),
        ("shelf.c", "return entry ? entry->count : 0;", "return entry ? 0 : 1;"),
        ("shelf.c", "goods->is_stopped = 1;", ""),
        ("shelf.c", "    if (!entries)\n        return SHELF_NO_MEMORY;\n", ""),
        ("packing.c", "out[used++] = in[at];", "out[used++] = in[0];"),
    ],
)
def test_a_bug_fails(shelf, tmp_path, file, old, new):
    shelf.edit(file, old, new)
    assert failures(shelf, tmp_path) > 0


def test_the_same_seed_gives_the_same_file_with_any_number_of_jobs(generated, bare):
    bare.generate("--jobs", "1")
    assert bare.text == generated.text


def test_run_measures_the_sources_and_the_fragment_builds_the_suite(shelf):

    ran = ocelot("run", "--sanitize", "--fail-under", "95", cwd=shelf.root)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert ocelot("fragment", "make", cwd=shelf.root).returncode == 0
    made = subprocess.run(["make", "-sf", "tests/ocelot.mk", "ocelot-test"], cwd=shelf.root, capture_output=True)
    assert made.returncode == 0 and b"Checks: %d, Failures: 0" % len(shelf.tests) in made.stdout


def test_the_page_shows_the_tests_and_the_gate_counts_the_sources(shelf):
    shelf.generate("--html", "page.html", "--fail-under", "100", status=3)
    assert next(iter(shelf.tests)) in (shelf.root / "page.html").read_text()
