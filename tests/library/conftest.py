"""A small library with a generated suite, which each test may copy and change."""

import json
import re
import shutil

import pytest

from support import ROOT, SANITIZERS, ocelot, passing_tests


class Library:
    def __init__(self, root, header="shelf.h"):
        self.root, self.header = root, header

    def generate(self, *options, status=0):
        ran = ocelot("generate", ".", "--api", self.header, "--report", "report.json", *options, cwd=self.root)
        assert ran.returncode == status, ran.stdout + ran.stderr
        return ran.stdout + ran.stderr

    @property
    def sources(self):
        return sorted(self.root.glob("*.c"))

    @property
    def suites(self):
        return sorted((self.root / "tests").glob("test_*"))

    @property
    def text(self):
        return "".join(suite.read_text() for suite in self.suites)

    @property
    def tests(self):
        """The text of each Check test, by its name."""
        return {found[1]: found[0] for found in re.finditer(r"START_TEST\((\w+)\).*?END_TEST", self.text, re.DOTALL)}

    @property
    def report(self):
        return json.loads((self.root / "report.json").read_text())

    def edit(self, name, old, new):
        text = (self.root / name).read_text()
        assert old in text
        (self.root / name).write_text(text.replace(old, new))

    def assert_sound(self):
        for suite in self.suites:
            passing_tests(suite, *self.sources, "-Wall", "-Wextra", "-Werror", *SANITIZERS, leaks=True)
            passing_tests(suite, *self.sources, "-O2", compiler="clang")


@pytest.fixture
def bare(tmp_path):
    """The example library, with no tests yet."""
    return Library(shutil.copytree(ROOT / "examples/shelf", tmp_path / "shelf"))


@pytest.fixture(scope="session")
def generated(tmp_path_factory, private_cache):
    library = Library(shutil.copytree(ROOT / "examples/shelf", tmp_path_factory.mktemp("generated") / "shelf"))
    library.generate()
    return library


@pytest.fixture
def shelf(generated, tmp_path):
    """A copy of the example library with its tests."""
    return Library(shutil.copytree(generated.root, tmp_path / "shelf"))


@pytest.fixture
def library(write, tmp_path):
    """Makes a library from the text of its header and of its source."""

    def library(header, source):
        write("lib.h", header)
        write("lib.c", f'#include "lib.h"\n#include <stdlib.h>\n#include <string.h>\n{source}')
        return Library(tmp_path, "lib.h")

    return library
