"""OCELOT's `config.properties`: run as it is, and converted."""

import json
import tomllib

import pytest

from support import ocelot, passing_tests

SOURCE = """\
#include <colour.h>
int gain, offset;

int shade(unsigned char level, const struct colour *colour, const int *weights, double *out)
{
    *out = colour->tint.hue + colour->alpha + offset;
    if (level > 200 || weights[1] > 9)
        return 1;
    return colour->tint.hue > 0.5 && gain == 3 ? 2 : 0;
}
"""
CONFIG = """\
# As people have them: both separators, a repeated key, a continued line, and values that only OCELOT knows.
population.size:20
threads = 1
mutation.probability:DYNAMIC
suite.generator:Random
suite.generator:DYNAMICMCCABE
suite.generator.algorithm = AVM
suite.coverage:1.1
evaluations.max:1500
test.basedir:code/
test.filename:shade.c
test.function:shade
test.includes:include/,/usr/include/
test.link: m
test.parameters.ranges:-10000:100 7:5 0:1 \\
    0.5:9.5 0:0 1:3 -2:2 8:8
test.ui:false
"""


@pytest.fixture
def project(write, tmp_path):
    write("code/shade.c", SOURCE)
    write("code/include/colour.h", "struct colour { struct { float hue; } tint; int alpha; };\n")
    write("config.properties", CONFIG.replace("\n", "\r\n"))
    return tmp_path


def open_goals(project, *arguments):
    ran = ocelot("generate", *arguments, "--report", "report.json", "-o", "test.c", cwd=project)
    assert ran.returncode == 0, ran.stderr
    [function] = json.loads((project / "report.json").read_text())["functions"]
    assert function["evaluations"] == 1500
    return [goal["text"] for goal in function["goals"] if goal["status"] == "open"], ran.stdout


def test_it_runs_as_it_is(project):
    left, printed = open_goals(project, "config.properties")

    assert left == ["level > 200 is true", "weights[1] > 9 is true"]
    assert "have no meaning here, and were not used: threads, test.ui." in printed
    assert "has 1 more ranges than shade has inputs" in printed
    assert passing_tests(project / "test.c", f"-I{project}/code/include")
    assert open_goals(project, "config.properties", "--range", "level=0..255")[0] == ["weights[1] > 9 is true"]


def test_it_converts(project):
    assert ocelot("convert", "config.properties", cwd=project).returncode == 0

    assert tomllib.loads((project / "ocelot.toml").read_text()) == {
        "version": 1,
        "flags": ["-Icode/include", "-I/usr/include", "-lm"],
        "strategy": "lips",
        "max_evaluations": 1500,
        "search": {"coverage": 1.0, "optimiser": "avm", "population": 20},
    }
    ranges = [line for line in (project / "code/shade.c.ocelot").read_text().splitlines() if ".." in line]
    assert [line for line in ranges if not line.startswith("out")] == [
        "level = 0..100",
        "colour->alpha = 5..7",
        "colour->tint.hue = 0..1",
        "weights[] = 1..9",
        "gain = 1..3",
        "offset = -2..2",
    ]
    assert open_goals(project, "code/shade.c")[0] == ["level > 200 is true", "weights[1] > 9 is true"]


def test_converting_overwrites_nothing(project, write):
    mine = write("ocelot.toml", "seed = 4\n")
    ran = ocelot("convert", "config.properties", cwd=project)

    assert ran.returncode == 2 and "was left alone" in ran.stderr
    assert mine.read_text() == "seed = 4\n" and not (project / "code/shade.c.ocelot").exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("test.parameters.ranges:0-5", "'0-5' in test.parameters.ranges is not a range"),
        ("suite.generator:Moza", "Did you mean 'mosa'"),
        ("population.size:many", "population.size is 'many'"),
        ("test.function:", "lacks test.function"),
    ],
)
def test_a_bad_value_is_named(project, write, line, message):
    ran = ocelot("generate", write("config.properties", f"{CONFIG}{line}\n"))

    assert ran.returncode == 2 and message in ran.stderr
