"""A fault of Ocelot's is called one, and costs only the function that it strikes."""

import pkgutil
from dataclasses import replace

import pytest

from ocelot_lsp import OcelotError, generate

from support import passing_tests

OTHERS = "\nint caller(int x) { return x == 5 ? odd(x) : 0; }\nint one(void) { return 1; }\n"


def only_problem(report):
    odd, *others = report.functions
    assert [(each.problem, each.tests > 0) for each in others] == [("", True)] * 2
    assert passing_tests(report.test_file) >= 3
    return odd.problem


def test_code_that_the_parser_cannot_read(write):
    source = write("odd.c", "int odd(int x) { int twice(void) { return 2 * x; } return twice(); }" + OTHERS)

    assert only_problem(generate(source)).endswith("so it is a limit of Ocelot's parser and no fault of yours.")


def test_code_that_does_not_compile_with_probes(write):
    source = write("odd.c", "int odd(int ocelot_enter) { return ocelot_enter > 2 ? 1 : 0; }" + OTHERS)

    assert only_problem(generate(source)).startswith("a bug in Ocelot: the code compiles, but not with Ocelot's probes")


@pytest.mark.parametrize(
    ("step", "is_odd"),
    [
        ("preparation.user_ranges.UserRanges.plan", lambda _, scope: scope.function.name == "odd"),
        ("validation.new_tests.tests_for", lambda _, scope, *__, **___: scope.function.name == "odd"),
    ],
    ids=["planning", "writing"],
)
def test_an_exception(write, monkeypatch, step, is_odd):
    real = pkgutil.resolve_name(f"ocelot_lsp.{step}")

    def failing(*arguments, **named):
        if is_odd(*arguments, **named):
            raise KeyError("lost")
        return real(*arguments, **named)

    monkeypatch.setattr(f"ocelot_lsp.{step}", failing)
    source = write("odd.c", "int odd(int x) { return x > 2 ? 1 : 0; }" + OTHERS)

    assert only_problem(generate(source)).startswith("a bug in Ocelot: KeyError('lost')")


def test_an_exception_in_a_step_that_all_functions_share(write, monkeypatch):
    real = pkgutil.resolve_name(step := "ocelot_lsp.preparation.unit_under_test.choose_stubs")

    def failing(unit, wanted, *more):
        if "odd" in wanted:
            raise KeyError("lost")
        return real(unit, wanted, *more)

    monkeypatch.setattr(step, failing)
    source = write("odd.c", "int odd(int x) { return x > 2 ? 1 : 0; }" + OTHERS)

    assert only_problem(generate(source)).startswith("a bug in Ocelot: KeyError('lost')")


def test_a_link_that_fails_only_with_probes(write, monkeypatch):
    real = pkgutil.resolve_name(step := "ocelot_lsp.pipeline.searches.write_driver")

    def unlinkable(*arguments, only):
        driver = real(*arguments, only=only)
        lost = b"\nvoid ocelot_lost(void); __attribute__((constructor)) void ocelot_odd(void) { ocelot_lost(); }\n"
        return replace(driver, text=driver.text + lost) if "odd" in only else driver

    monkeypatch.setattr(step, unlinkable)
    source = write("odd.c", "int odd(int x) { return x > 2 ? 1 : 0; }" + OTHERS)

    assert only_problem(generate(source)).startswith("a bug in Ocelot: the flags are good, but the code does not link")


def test_a_library_that_is_missing_is_the_flags_fault(write):
    with pytest.raises(OcelotError, match=r"Cannot link with the given flags: .*nowhere"):
        generate(write("one.c", "int one(void) { return 1; }"), flags=["-lnowhere"])


def test_an_error_of_the_users_is_still_theirs(write):
    with pytest.raises(OcelotError, match=r"odd\.c:1: use of undeclared identifier 'y'\. Fix that first"):
        generate(write("odd.c", "int odd(int x) { return y; }"))
