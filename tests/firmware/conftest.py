import json
from dataclasses import dataclass
from pathlib import Path

import pytest

from support import generated, ocelot

AVR = "avr-gcc -mmcu=atmega328p -Os"
CORTEX = "arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb"


@dataclass
class Board:
    """A project with one source, driver.c."""

    root: Path

    def write(self, code, compiler=CORTEX, **others):
        files = {"driver.c": "#include <stdint.h>\n" + code} | {
            name.replace("_", "."): text for name, text in others.items()
        }
        for name, text in files.items():
            (self.root / name).write_text(text)
        sources = [name for name in files if name.endswith(".c")]
        commands = [{"directory": ".", "file": name, "command": f"{compiler} -c {name}"} for name in sources]
        (self.root / "compile_commands.json").write_text(json.dumps(commands))

    def for_avr(self, code, **others):
        self.write(code, AVR, **others)

    def generate(self, *options):
        """Every branch has to be covered, by tests that pass under the sanitizers."""
        functions = generated(self.root, "driver.c", *options)
        assert [goal for each in functions.values() for goal in each["goals"] if goal["status"] == "open"] == []
        assert [(name, each["problem"]) for name, each in functions.items() if each["problem"]] == []
        ran = ocelot("run", "--sanitize", cwd=self.root)
        assert ran.returncode == 0, ran.stdout + ran.stderr
        return functions

    @property
    def suite(self):
        return (self.root / "tests/test_driver.c").read_text()

    def edit(self, old, new):
        source = self.root / "driver.c"
        assert old in source.read_text()
        source.write_text(source.read_text().replace(old, new))

    def passes_after(self, old, new):
        self.edit(old, new)
        ran = ocelot("run", cwd=self.root)
        self.edit(new, old)
        assert "does not build" not in ran.stderr, ran.stderr
        return ran.returncode == 0


@pytest.fixture
def board(tmp_path):
    (tmp_path / "ocelot.toml").write_text("version = 1\n")
    return Board(tmp_path)
