"""The published methods: what they find, what they spend, and that they keep to their papers' rules."""

import json
import re

import numpy as np
import pytest

import ocelot_lsp
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.exploration.strategies import strategy_named
from ocelot_lsp.pipeline.search_build import search_build_for
from ocelot_lsp.request.resolver import request_to_search
from ocelot_lsp.search.classic.problem import Problem

from support import ROOT, assert_sound, ocelot, passing_tests

SOURCE = """\
#include <stddef.h>
#include <stdint.h>

int nested(int a, int b)
{
    if (a > 500) {
        if (b == a - 77)
            return b < 0 ? 3 : 2;
        return 1;
    }
    return 0;
}

int offset(int a, int b) { return a > 500 && b == a - 77 ? 1 : 0; }
int exact(uint64_t key) { return key == 0xFEDCBA9876543211u ? 1 : 0; }
int scaled(int a, int b, int c) { return a * b * c > 10 ? 1 : 0; }
int narrow(double x) { return x > 0.12345 && x < 0.12346 ? 1 : 0; }
int constant(void) { return 4; }

enum mode { QUIET = 4, LOUD = 900 };
struct node { struct node *next; float weight; };
int level;

int mixed(const char *name, enum mode mode, const struct node *list)
{
    if (list != NULL && list->weight > 2 && list->next != NULL)
        return 1;
    if (mode == LOUD && level < 0)
        return 2;
    return name[0] > 'm' ? 3 : 4;
}
"""
GUIDED = ["avm", "avm+", "ga", "memetic", "lips", "mosa", "dynamosa"]
DEAD = "b < 0 is true"
BUDGET = 60_000  # evaluations, for the guided methods and for their random control alike
SEEDS = range(1, 6)


@pytest.fixture(scope="module")
def search_build(tmp_path_factory):
    source = tmp_path_factory.mktemp("strategies") / "subject.c"
    source.write_text(SOURCE)
    with search_build_for(
        request_to_search(source, (), ranges=["a=-100000..100000", "b=-100000..100000"]), Observer()
    ) as built:
        yield built


def open_after(search_build, function, strategy, evaluations, seed=1):
    with search_build.search(function, seed=seed, evaluations=evaluations) as context:
        strategy_named(strategy)(context)
        assert context.runner.evaluations <= evaluations
        return context.archive.open.bit_count()


def seeds_that_cover(search_build, function, strategy):
    return [seed for seed in SEEDS if open_after(search_build, function, strategy, BUDGET, seed) == 0]


@pytest.mark.parametrize("strategy", GUIDED)
def test_guidance_finds_an_equality_that_chance_does_not(search_build, strategy):
    assert open_after(search_build, "nested", strategy, BUDGET) == 1  # b is never negative there
    # One seed could be luck. A genetic algorithm now and then closes in on the wrong place, so one may fail.
    assert len(seeds_that_cover(search_build, "offset", strategy)) >= len(SEEDS) - 1


def test_random_search_has_no_help(search_build):
    assert open_after(search_build, "nested", "random", BUDGET) == 3
    assert open_after(search_build, "exact", "random", BUDGET) == 1
    assert seeds_that_cover(search_build, "offset", "random") == []


@pytest.mark.parametrize("strategy", ["random", *GUIDED, "cascade", "random,climber"])
def test_each_strategy_takes_each_kind_of_input(search_build, strategy):
    assert open_after(search_build, "mixed", strategy, 3000) == 0
    assert open_after(search_build, "constant", strategy, 3000) == 0


def test_no_bit_of_a_64_bit_integer_is_lost(search_build):
    assert open_after(search_build, "exact", "avm", 5000) == 0


def test_only_avm_plus_refines_its_precision(search_build):
    assert (open_after(search_build, "narrow", "avm", 2000), open_after(search_build, "narrow", "avm+", 2000)) == (1, 0)


def test_fitness_is_the_approach_level_plus_the_normalised_distance(search_build):
    with search_build.search("nested", seed=1, evaluations=100) as context:
        deepest = next(goal.id for goal in context.plan.scope.function.goals if goal.subject.name == "<")
        runs = Problem(context).evaluate([[498, 0], [600, 520], [600, 523]])

    assert runs.fitness(deepest) == [(2, 3), (1, 3), (0, 524)]
    assert [float(each) for each in runs.fitness(deepest)] == pytest.approx([2.75, 1.75, 524 / 525])
    assert runs.ranks([deepest]).tolist() == [[2], [1], [0]]


def test_samples_are_uniform(search_build):
    with search_build.search("nested", seed=1, evaluations=100) as context:
        counts, _ = np.histogram(Problem(context).sample(20000)[:, 0].astype(float), 10, (-100000, 100000))

    assert counts.min() > 1850 and counts.max() < 2150


def generate(write, function, **options):
    source = write("subject.c", SOURCE)
    report = ocelot_lsp.generate(source, [function], output=source.with_name("test.c"), **options)
    return report, report.functions[0]


def test_a_method_writes_sound_tests_where_most_integers_overflow(write):
    report, function = generate(write, "scaled", strategy="mosa")

    assert function.summary.endswith("2 of 2 branches")
    assert_sound(report.test_file)


def test_the_budget_managers(write):
    spent = {
        budget: generate(write, "nested", strategy="avm", max_evaluations=2100, search={"budget": budget})[
            1
        ].evaluations
        for budget in ("dynamic", "fixed")
    }

    assert spent["dynamic"] == 2100  # the dead branch gets all that is left
    assert spent["fixed"] < 1500


def test_a_search_stops_at_the_wanted_coverage(write):
    _, function = generate(write, "mixed", strategy="avm", search={"coverage": 0.5})
    covered = sum(goal.status == "covered" for goal in function.goals[1:])

    assert 6 <= covered < 12
    assert function.stop == "the search had covered what was asked for"


def test_the_minimiser_can_be_switched_off(write):
    loop = "int rounds(unsigned char n) { int k = 0; while (n--) if (k++ == 5) k++; return k; }\n"
    source = write("loop.c", loop)
    tests = [
        ocelot_lsp.generate(source, strategy="avm+", search={"minimise": each}, replace=True).functions[0].tests
        for each in (True, False)
    ]

    assert tests[0] < tests[1]


@pytest.mark.parametrize(
    ("setting", "message"),
    [("populaton=9", "Did you mean 'population'"), ("budget=3", "one of dynamic, fixed"), ("coverage", "has no value")],
)
def test_a_bad_setting_is_named(write, setting, message):
    ran = ocelot("generate", write("subject.c", SOURCE), "--set", setting)

    assert ran.returncode == 2 and message in ran.stderr


def installed(write, module, entry_points):
    write("site/annealing.py", module)
    write("site/annealing-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: annealing\nVersion: 1\n")
    return {"PYTHONPATH": str(write("site/annealing-1.dist-info/entry_points.txt", entry_points).parents[1])}


def test_the_manuals_strategy_runs(write, tmp_path):
    manual = (ROOT / "docs/strategies.md").read_text()
    module, table = (re.search(rf"```{kind}\n(.*?)```", manual, re.DOTALL)[1] for kind in ("python", "toml"))
    env = installed(write, module, table.replace("project.entry-points.", "").replace('"', ""))
    source = write("subject.c", SOURCE)
    options = ["-f", "nested", "--strategy", "annealing", "--report", "report.json"]

    assert ocelot("generate", source, *options, cwd=tmp_path, env=env).returncode == 0
    [function] = json.loads((tmp_path / "report.json").read_text())["functions"]
    assert [goal["text"] for goal in function["goals"] if goal["status"] != "covered"] == [DEAD]
    assert passing_tests(tmp_path / "tests/test_subject.c") == 3


def test_a_fault_in_another_package_is_laid_at_its_door(write):
    env = installed(write, "def search(problem): 1 / 0", "[ocelot.strategies]\nannealing = annealing:search")
    ran = ocelot("generate", write("subject.c", SOURCE), "-f", "exact", "--strategy", "annealing", env=env)

    assert ran.returncode == 1 and "'annealing' (annealing:search) failed: ZeroDivisionError" in ran.stderr
