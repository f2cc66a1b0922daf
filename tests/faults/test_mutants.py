"""Assertions that are checked by mutation."""

import pytest

from ocelot_lsp import generate

from support import build, run_suite

PRICE = """\
struct order { int quantity, total, notes; };

int price(struct order *order, int unit)
{
    if (order->quantity < 1 || order->quantity > 500 || unit < 0 || unit > 900)
        return -1;
    order->total = order->quantity * unit;
    if (order->quantity >= 10)
        order->total -= order->total / 10;
    return 0;
}
"""


@pytest.mark.parametrize(
    ("old", "new"), [(">= 10", "> 10"), ("/ 10", "/ 11"), ("* unit", "+ unit"), ("-=", "+="), ("> 500", ">= 500")]
)
def test_the_written_tests_fail_on_a_real_mutant(old, new, write, tmp_path):
    source = write("price.c", PRICE)
    report = generate(source)
    [function] = report.functions
    source.write_text(PRICE.replace(old, new))

    assert function.mutation.killed == function.mutation.mutants and function.tests <= 10
    assert "notes" not in report.test_file.read_text()
    assert run_suite(build(report.test_file, tmp_path))[1] > 0


def test_a_mutant_that_changes_nothing_is_listed(write):
    [function] = generate(write("most.c", "int most(int a, int b)\n{\n    return a > b ? a : b;\n}\n")).functions

    assert [(each.line, each.text) for each in function.mutation.survivors] == [(3, "a > b becomes a >= b")]
    assert function.summary == "2 tests, 2 of 2 branches, 1 of 2 mutants killed"


def test_a_named_strategy_gets_no_help(write):
    [function] = generate(write("price.c", PRICE), strategy="avm").functions

    assert function.mutation is None
