"""`ocelot model`, the settings that correct it, and what a wrong request is told."""

import re
import tomllib

import pytest

import ocelot_lsp

from support import ocelot


def model_of(library):
    ran = ocelot("model", ".", "--api", library.header, cwd=library.root)
    assert ran.returncode == 0, ran.stderr
    return ran.stdout


def test_the_model_has_its_evidence_and_can_be_used_as_settings(bare):
    text = model_of(bare)
    api = tomllib.loads(text)["api"]
    assert api["shelf_pack"]["out"]["direction"] == "out" and api["shelf_pack"]["size"]["length_of"] == "out"
    assert api["shelf_read"]["length"]["length_of"] == "text" and api["shelf_save"]["path"]["path"]
    assert api["shelf_destroy"]["goods"] == {"nullable": True, "ownership": "released"}
    assert api["shelf_new"]["result"]["ownership"] == "owned" and api["shelf_stop"]["reentrant"]
    assert "# shelf * is released by shelf_destroy (from runs)." in text
    assert 'length.length_of = "text"  # from body' in text

    (bare.root / "ocelot.toml").write_text(text)
    again = model_of(bare)
    assert tomllib.loads(again) == {"api": api} and 'length.length_of = "text"  # from settings' in again


def test_settings_override_the_model(bare):
    (bare.root / "ocelot.toml").write_text(
        "[api.shelf_save]\nskip = true\n[api.shelf_put]\ncount.range = [40, 49]\n"
        '[api.shelf_get]\nafter = "shelf_version"\n'
    )
    assert "shelf_save: the settings skip it" in bare.generate()
    counts = re.findall(r'shelf_put\(\w+, (?:".*"|\w+), (-?\d+)\)', bare.text)
    assert counts and all(40 <= int(count) <= 49 for count in counts) and "shelf_save" not in bare.text
    assert all("shelf_version()" in text for text in bare.tests.values() if "shelf_get(" in text)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ("[api.shelf_put]\ncuont.range = [0, 1]", "there is no parameter 'cuont'. Did you mean 'count'?"),
        ("[api.shelf_put]\ncount.nullable = true", "'nullable' cannot be True for a int"),
        ("[api.shelf_put]\ncount.range = [5, 1]", "Make it the least and the greatest value"),
        ("[api.shelf_put]\nskipp = true", "unknown key 'skipp'. Did you mean 'skip'?"),
        ("[api.shelf_putt]\nskip = true", "Did you mean 'shelf_put'?"),
        ("[api]\nshelf_put = 1", "Make it a table"),
    ],
)
def test_a_wrong_setting_is_named(bare, settings, words):
    (bare.root / "ocelot.toml").write_text(settings)
    assert words in bare.generate(status=2) and not bare.suites


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        (["--api", "shelf.c"], 2, "is a source"),
        (["--api", "missing.h"], 1, "Cannot read missing.h"),
        (["--api", "shelf.h", "--inline"], 2, "--inline is for tests of single functions"),
        (["--api", "shelf.h", "-f", "shelf_pt"], 2, "Did you mean 'shelf_put'?"),
        (["--samples", "shelf.h"], 2, "Name its header with --api"),
        (["--framework", "googletest"], 2, "Test the library through its header with --api"),
    ],
)
def test_a_wrong_request_is_refused(bare, options, status, words):
    ran = ocelot("generate", ".", *options, cwd=bare.root)
    assert ran.returncode == status and words in ran.stderr and not bare.suites


def test_a_missing_source_is_said_and_the_rest_is_tested(bare):
    (report, *others) = ocelot_lsp.generate_for_api(bare.root / "shelf.h", [bare.root / "packing.c"])
    assert {function.problem for function in report.functions if function.name == "shelf_put"} == {
        "none of the sources defines it"
    }
    assert [[function.tests > 0 for function in each.functions] for each in others] == [[True, True]]


def test_a_number_does_not_take_the_name_of_an_equal_constant_on_its_line(library):
    header = "#define MODE_FAST 2\nint choose(int mode, int level);\n"
    made = library(header, "int choose(int mode, int level) { return mode == MODE_FAST || level < 2; }\n")

    printed = ocelot("model", ".", "--api", "lib.h", cwd=made.root).stdout

    assert printed.splitlines() == ["[api.choose]", "# mode may be any number, such as MODE_FAST."]
