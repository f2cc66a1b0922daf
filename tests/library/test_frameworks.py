"""An API's tests in the other frameworks."""

import os
import subprocess
from pathlib import Path

import pytest

from support import ocelot

UNITY = Path(os.environ.get("OCELOT_CORPUS", "~/.cache/ocelot-corpus")).expanduser() / "cjson/tests/unity/src"


@pytest.mark.parametrize("framework", ["unity", "cmocka", "googletest"])
def test_the_suite_passes_fails_for_a_bug_and_accepts_it(bare, generated, framework):
    (bare.root / "ocelot.toml").write_text(f'framework_path = "{UNITY}"\n')
    output = bare.generate("--framework", framework)
    assert f" {len(generated.tests)} tests" in output
    assert bare.suites[0].suffix == (".cc" if framework == "googletest" else ".c")
    assert ocelot("fragment", "make", cwd=bare.root).returncode == 0
    command = ["make", "-sf", "tests/ocelot.mk", "ocelot-test", "OCELOT_FLAGS=-fsanitize=address"]
    made = subprocess.run(command, cwd=bare.root, capture_output=True, text=True)
    assert made.returncode == 0, made.stdout + made.stderr

    bare.edit("packing.c", "return SHELF_BAD_INPUT;", "return SHELF_NO_ROOM;")
    assert ocelot("run", cwd=bare.root).returncode == 1
    assert "was SHELF_BAD_INPUT, now SHELF_NO_ROOM" in bare.generate("--accept")
    assert ocelot("run", cwd=bare.root).returncode == 0
