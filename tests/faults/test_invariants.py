"""Invariants from the user's examples, as an oracle."""

import json
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

from ocelot_lsp import OcelotError, generate

from support import ROOT, ocelot, passing_tests

VOXELS = ROOT / "examples/voxels"
SORTING = """\
int calls;

void sort(int *values, int count)
{
    calls++;
    for (int i = 1; i < count && i < 6; i++)
        for (int j = i; j > 0 && values[j] < values[j - 1]; j--) {
            int kept = values[j];
            values[j] = values[j - 1], values[j - 1] = kept;
        }
}

int half(int value) { return value / 2; }
"""
PROGRAM = """\
#include "sorting.c"
int main(void)
{
    for (int round = 0; round < 10; round++) {
        int values[] = {round % 3, 9, -round, 4, 2};
        sort(values, 2 + round % 4);
        half(2 * round + 2);
    }
    return STATUS;
}
"""


@pytest.fixture
def sorting(write):
    write("program.c", PROGRAM.replace("STATUS", "0"))
    return write("sorting.c", SORTING)


def test_the_correct_version_has_no_finding(tmp_path):
    report = generate(VOXELS / "voxels.c", examples=[VOXELS / "examples.c"], output=tmp_path / "test.c")

    assert [each.name for each in report.functions if each.findings or each.cautions] == []
    assert "result == grid->filled" in [each.text for each in report.functions[-1].model.invariants]


@pytest.mark.parametrize(
    ("version", "function", "kind"),
    [
        ("wrong_size", "grid_new", "broken-invariant"),
        ("wrong_value", "grid_paint", "broken-invariant"),
        ("short_loop", "grid_count", "broken-invariant"),
        ("wrong_bound", "grid_paint", "out-of-bounds"),
        ("missing_bound", "grid_get", "out-of-bounds"),
    ],
)
def test_a_seeded_fault_that_the_examples_miss_is_revealed(version, function, kind, tmp_path):
    source, examples = VOXELS / f"faults/{version}.c", VOXELS / "examples.c"
    report = generate(source, [function], examples=[examples], output=tmp_path / "test.c")

    assert passing_tests(examples, source) == 2
    assert [each.kind for each in report.functions[0].findings] == [kind]
    subprocess.run(f"{report.findings_build} -o {tmp_path}/findings", shell=True, cwd=report.root, check=True)
    ran = subprocess.run([tmp_path / "findings"], capture_output=True, text=True)
    assert ran.returncode and ("Sanitizer" in ran.stderr) == (kind == "out-of-bounds")


def test_invariants_are_listed_in_each_format(sorting):
    def listed(form):
        return ocelot("invariants", "sorting.c", "--examples", "program.c", "--format", form, cwd=sorting.parent).stdout

    models = json.loads(listed("json"))
    texts = {each["text"] for model in models.values() for each in model["invariants"]}
    assert {"sorted(values, count)", "calls == old(calls) + 1", "result == 0.5 * value", "value >= 0"} <= texts
    assert list(dict.fromkeys(each["kind"] for each in models["half"]["patterns"]))[:2] == [
        "fault-revealing",
        "illegal",
    ]
    assert {kind for model in models.values() for kind, calls in model["classes"].items() if calls} == {
        "normal",
        "new",
        "fault-revealing",
        "illegal",
    }
    assert "it breaks sorted(values, count), which held in the examples" in listed("text")
    assert "value >= 0" in [each.text for each in ElementTree.fromstring(listed("xml")).iter("invariant")]


def test_an_invariant_can_be_rejected_or_adopted(sorting, write):
    write("ocelot.toml", 'examples = ["program.c"]\n')
    assert generate(sorting, ["half"]).functions[0].findings[0].invariants == ("result == 0.5 * value",)

    for answer in "--reject=result == 0.5*value", "--adopt=value >= 0":
        assert ocelot("invariants", sorting, "-f", "half", answer).returncode == 0
    report = generate(sorting, ["half"])

    assert report.functions[0].findings == () and "half(-" not in report.test_file.read_text()
    assert "assume: value >= 0" in sorting.with_suffix(".c.ocelot").read_text()
    assert "has no invariant 'value < 0'" in ocelot("invariants", sorting, "-f", "half", "--reject=value < 0").stderr


def test_examples_have_to_pass(sorting, write, tmp_path):
    with pytest.raises(OcelotError, match=r"failing\.c ended with status 3\. Examples show what is right"):
        generate(sorting, examples=[write("failing.c", PROGRAM.replace("STATUS", "3"))])
    shutil.copy(sorting, tmp_path / "no_main.c")
    with pytest.raises(OcelotError, match=r"Cannot link no_main\.c"):
        generate(sorting, examples=[tmp_path / "no_main.c"])
