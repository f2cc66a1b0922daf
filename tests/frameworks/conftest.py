"""Builds and runs Unity and cmocka suites from outside, as their users would."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support import SANITIZERS, SECTIONS

CORPUS = Path(os.environ.get("OCELOT_CORPUS", "~/.cache/ocelot-corpus")).expanduser()


class Suites:
    def __init__(self, name, root):
        self.name, self.root = name, root
        if name == "unity":
            self.flags = [f"-I{root}/vendor/unity/src", "-DUNITY_INCLUDE_DOUBLE", root / "vendor/unity/src/unity.c"]
        else:
            self.flags = ["-lcmocka"]

    def run(self, file, *flags, compiler="gcc"):
        """Return the names of the tests that passed and of those that failed, and what was printed."""
        command = [compiler, file, *flags, *self.flags, *SECTIONS, "-lm", "-o", self.root / "suite"]
        built = subprocess.run(command, capture_output=True, text=True)
        assert built.returncode == 0, built.stderr
        ran = subprocess.run(
            [self.root / "suite"], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        output = ran.stdout.decode(errors="replace")
        if self.name == "unity":
            passed, failed = (set(re.findall(rf":(\w+):{word}", output)) for word in ("PASS", "FAIL"))
        else:
            passed, failed = (set(re.findall(rf"\[ +{word} +\] (test\w+)", output)) for word in ("OK", "FAILED"))
        assert bool(ran.returncode) == bool(failed), output
        return passed, failed, output

    def passing(self, file, *flags, compiler="gcc"):
        passed, failed, output = self.run(file, *flags, compiler=compiler)
        assert passed and not failed, output
        return passed

    def assert_sound(self, file, *flags):
        """It passes under the sanitizers, and with its tests in reverse order under another compiler."""
        passed = self.passing(file, "-w", *SANITIZERS, *flags)
        lines = file.read_text().splitlines(keepends=True)
        places = [at for at, line in enumerate(lines) if re.match(r"\s*(RUN_TEST|cmocka_unit_test\w*)\(", line)]
        for at, line in zip(places, [lines[at] for at in reversed(places)], strict=True):
            lines[at] = line
        (backwards := file.with_name("backwards.txt")).write_text("".join(lines))
        assert self.passing("-xc", backwards, "-xnone", "-w", "-O2", *flags, compiler="clang") == passed
        return passed


@pytest.fixture
def unity_release():
    folder = CORPUS / "cjson/tests/unity"
    assert folder.is_dir(), "Run `benchmarks/corpus.py --only cjson`, or `make test`."
    return folder


@pytest.fixture
def unity(tmp_path, unity_release):
    """A project with a copy of Unity in it."""
    for part in ("src", "auto"):
        shutil.copytree(unity_release / part, tmp_path / "vendor/unity" / part)
    (tmp_path / "vendor/unity/examples").mkdir()
    (tmp_path / "vendor/unity/examples/unity_config.h").touch()  # this copy includes it, and a release does not
    return Suites("unity", tmp_path)


@pytest.fixture(params=["unity", "cmocka"])
def suites(request, tmp_path):
    """A project whose settings name the framework."""
    (tmp_path / "ocelot.toml").write_text(f'framework = "{request.param}"\n')
    return request.getfixturevalue("unity") if request.param == "unity" else Suites("cmocka", tmp_path)
