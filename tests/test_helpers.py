"""A static function is tested through the public ones that reach it."""

import json

import pytest

from ocelot_lsp import generate

from support import assert_sound, build, gcov_branches, ocelot, open_goals, run_suite

PRICES = """\
static int discount(int count)
{
    if (count < 0)
        return -1;
    if (count >= 100)
        return 20;
    return count >= 10 ? 5 : 0;
}

static int net(int count, int unit) { return count * unit * (100 - discount(count)) / 100; }

int price(int count)
{
    return count < 0 || count > 1000 ? -1 : net(count, 200);
}

int price_in_bulk(int count, int boxes)
{
    return count < 0 || count > 1000 || boxes < 1 || boxes > 9 ? -1 : net(count, 150) + boxes;
}
"""


def by_name(report):
    return {function.name: function for function in report.functions}


def test_one_public_function_gets_tests_for_the_branches_of_its_helpers(write):
    report = generate(write("prices.c", PRICES), ["price"])

    assert gcov_branches(report.test_file, "discount") == (5, 6)  # `price` passes no negative count
    assert "in discount: count >= 100 is true" in report.test_file.read_text()
    assert {goal.line for goal in report.functions[0].goals} <= {13, 14}


def test_a_helper_gets_tests_only_for_what_its_callers_leave_open(write):
    report = generate(write("prices.c", PRICES))
    functions, text = by_name(report), report.test_file.read_text()

    assert open_goals(report) == []
    assert (functions["net"].tests, functions["net"].covered_by) == (0, ("price", "price_in_bulk"))
    assert functions["net"].summary == "tested through price and 1 more, no branches"
    assert functions["discount"].tests == 1 and "ck_assert_int_eq(discount(-2), -1);" in text
    assert functions["price"].covered_by == ()
    assert text.count("in discount: count >= 100 is true") == 1
    assert_sound(report.test_file)


@pytest.mark.parametrize(
    ("right", "wrong"), [("return 20", "return 21"), ("count >= 10 ", "count > 10 "), ("100 - disc", "100 + disc")]
)
def test_the_callers_tests_catch_a_fault_in_a_helper(write, tmp_path, right, wrong):
    report = generate(write("prices.c", PRICES), ["price"])
    write("prices.c", PRICES.replace(right, wrong))

    assert run_suite(build(report.test_file, tmp_path))[1] > 0


def test_a_helper_that_the_user_names_gets_its_own_tests(write):
    report = generate(write("prices.c", PRICES), ["price", "net"])

    assert by_name(report)["net"].tests > 0


def test_a_second_run_and_a_renamed_helper_change_nothing(write, tmp_path):
    source = write("prices.c", PRICES)
    first = generate(source)
    text = first.test_file.read_text()
    write("prices.c", PRICES.replace("net(", "after_discount("))
    second = generate(source)

    assert second.test_file.read_text() == text
    assert by_name(second)["after_discount"].covered_by == ("price", "price_in_bulk")


def test_a_bug_in_a_helper_is_not_recorded_by_new_tests_of_it(write, tmp_path):
    source = write("prices.c", PRICES)
    test_file = generate(source, ["price"]).test_file
    write("prices.c", PRICES.replace("return 20", "return 50"))

    ran = ocelot("generate", source, "--report", tmp_path / "report.json")

    functions = {each["name"]: each for each in json.loads((tmp_path / "report.json").read_text())["functions"]}
    assert ran.returncode == 4
    assert functions["discount"]["tests"] == functions["net"]["tests"] == 0
    assert test_file.read_text().count("in discount: count >= 100 is true") == 1
