"""What a release promises: its stored formats still open, and nothing leaves its public surface."""

import dataclasses
import inspect
import re
import shutil
from pathlib import Path

import click
import pytest

import ocelot_lsp
from ocelot_lsp.cli.app import app
from ocelot_lsp.output.markers import split_blocks
from ocelot_lsp.project.settings import Settings
from ocelot_lsp.project.tuning import Tuning
from ocelot_lsp.request.options import ComparisonOptions, LibraryOptions, PublicOptions
from ocelot_lsp.server.commands import COMMANDS

from support import ROOT, ocelot, snapshot

FORMATS = ROOT / "tests/fixtures/formats"


def surface():
    for name, command in app.commands.items():
        yield f"ocelot {name}"
        options = (each for each in command.params if isinstance(each, click.Option) and not each.hidden)
        yield from (f"ocelot {name} {flag}" for option in options for flag in option.opts)
    for name in ocelot_lsp.__all__:
        yield f"ocelot_lsp {name}"
        if inspect.isfunction(value := getattr(ocelot_lsp, name)):
            parameters = list(inspect.signature(value).parameters)
            if parameters[-1] == "options":
                options = {"generate_for_api": LibraryOptions, "compare": ComparisonOptions}.get(name, PublicOptions)
                parameters[-1:] = options.__optional_keys__
            yield from (f"ocelot_lsp {name} {parameter}" for parameter in parameters)
        elif dataclasses.is_dataclass(value):
            yield from (f"ocelot_lsp {name} {each.name}" for each in dataclasses.fields(value) if each.name[0] != "_")
    yield from (f"ocelot.toml {each.name}" for each in dataclasses.fields(Settings))
    yield from (f"ocelot.toml search {each.name}" for each in dataclasses.fields(Tuning))
    yield from (f"server {name}" for name in COMMANDS)


def test_the_surface_is_the_listed_one():
    """A line may be added to the list, and never removed."""
    assert sorted(surface()) == (FORMATS / "surface.txt").read_text().splitlines()


def test_the_manual_names_all_of_the_surface():
    code = " ".join(re.findall(r"(?s)```.*?```|`.*?`", " ".join(page.read_text() for page in ROOT.glob("docs/*.md"))))

    assert {line.split()[-1] for line in surface()} - set(
        re.findall(r"[\w.-]+", code) + re.findall(r"\w+", code)
    ) == set()


@pytest.fixture
def stored(tmp_path):
    """What a user of the first release has: settings, ranges, a suite, findings, inline tests and fragments."""
    return Path(shutil.copytree(FORMATS / "v1", tmp_path / "v1"))


def test_stored_suites_and_fragments_are_recognised(stored):
    assert ocelot("run", cwd=stored).stdout.endswith("2 suites: 9 of 9 tests passed\n")
    assert [ocelot("fragment", system, cwd=stored).stderr for system in ("make", "cmake")] == ["", ""]


def test_stored_fragments_that_follow_the_build_count_as_unedited(tmp_path):
    root = Path(shutil.copytree(FORMATS / "v2", tmp_path / "v2"))

    assert [ocelot("fragment", system, cwd=root).stderr for system in ("make", "cmake", "meson")] == ["", "", ""]


def test_stored_settings_ranges_and_markers_still_mean_the_same(stored):
    before = snapshot(stored)
    reports = [
        ocelot_lsp.generate(stored / "src/stats.c"),
        ocelot_lsp.generate(stored / "src/inline.c", inline=True),
        ocelot_lsp.generate(stored / "src/triple.c", output=stored / "checks/check_triple.c"),
    ]
    after = snapshot(stored)

    def blocks(files):
        return {name: re.findall(rb"ocelot:(?:begin \S+|with .*)", data) for name, data in files.items()}

    assert blocks(after) == blocks(before)  # an unknown checksum would count as an edit, and add a block or a note
    assert [note for report in reports for note in report.notes] == [
        "The inputs of mean, share, noisy are limited by stats.c.ocelot.",
        *["These calls were allowed to really happen: getenv."] * 3,
    ]
    assert [len(function.findings) for function in reports[0].functions] == [0, 1, 0]
    assert all(after[Path(name)] == before[Path(name)] for name in ("ocelot.toml", "src/stats.c.ocelot"))
    counts = re.findall(r"noisy\(levels, (\d+)\)", reports[0].test_file.read_text())
    assert counts and set(counts) <= {"0", "1", "3"}


def test_blocks_of_version_2_still_count_as_unedited_and_keep_their_tests(tmp_path):
    root = Path(shutil.copytree(FORMATS / "v2", tmp_path / "v2"))
    files = [*root.glob("tests/*.c"), root / "src/sign.c"]
    assert not any(block.edited for file in files for block in split_blocks(file.read_text(), file).blocks)

    reports = [ocelot_lsp.generate(root / f"src/{name}.c", inline=name == "sign") for name in ("gauge", "half", "sign")]

    assert [(report.failures, report.notes) for report in reports] == [((), ())] * 3
    assert re.search(r"3 suites: (\d+) of \1 tests passed", ocelot("run", cwd=root).stdout)


@pytest.mark.parametrize("sample", ["v2-api", "v2-googletest"])
def test_a_stored_suite_for_an_api_is_found_and_keeps_its_settings_and_tests(tmp_path, sample):
    root = Path(shutil.copytree(FORMATS / sample, tmp_path / sample))
    before = snapshot(root)

    reports = ocelot_lsp.generate_for_api(root / "tally.h", root / "tally.c")

    assert (reports[0].failures, reports[0].notes) == ((), ())
    tests = {function.name: function.tests for report in reports for function in report.functions}
    assert [name for name, count in tests.items() if not count] == ["tally_reset"]
    assert snapshot(root) == before


def test_a_stored_experiment_is_resumed(tmp_path):
    root = Path(shutil.copytree(FORMATS / "v1-experiment", tmp_path / "v1-experiment"))
    before = (root / "experiment/runs.csv").read_text().splitlines()

    ran = ocelot("experiment", "half.c", "--strategy", "random", "--runs", 3, "-o", "experiment", "-j1", cwd=root)

    assert ran.returncode == 0, ran.stderr
    assert (root / "experiment/runs.csv").read_text().splitlines()[:-1] == before
