"""A stored Unity suite for firmware still opens, with its host copy, its call log and its ranges file."""

import shutil

from support import ROOT, generated, ocelot


def test_it_keeps_its_tests_and_its_ranges_still_mean_the_same(unity, tmp_path):
    shutil.copytree(ROOT / "tests/fixtures/formats/v2-firmware", tmp_path, dirs_exist_ok=True)

    ran = ocelot("run", "--criterion", "mcdc", cwd=tmp_path)
    assert "1 suite: 3 of 3 tests passed" in ran.stdout, ran.stdout + ran.stderr
    assert "level < 200, because the dimmer ends at 100" in ran.stdout

    function = generated(tmp_path, "lamp.c")["lamp_on"]
    assert (function["tests"], function["new_tests"], function["failing_tests"]) == (3, 0, 0)

    generated(tmp_path, "lamp.c", "--replace")
    text = (tmp_path / "tests/test_lamp.c").read_text()
    assert "ignore_calls(trace);" in text
    assert "assert_called_any_time(flush());" in text
    assert 'lamp_on("hall"' in text
