"""The project that the editors open, and what the tests ask of it."""

import os
import re
import shutil
import sys
from pathlib import Path

from support import ROOT, until

TOOLS = ROOT / "build/tools/bin"

GRADE = """\
/* Marks for an exam. */
int grade(int score)
{
    if (score < 0)
        return -1;
    if (score >= 50)
        return 1;
    return 0;
}

long twice(int value) { return value * 2L; }
"""

# It divides by zero, and has a variable that a compiler warns of.
SHARE = """\
#include "share.h"

int share(int guests)
{
    int spare;
    return SLICES / guests;
}
"""

# It stops before linking with Check for as long as the file `hold` is there, so that a test can act in mid-run.
HOLDING_CC = """\
#!/bin/sh
here=$(dirname "$0")
case "$*" in *-lcheck*) while [ -e "$here/hold" ]; do echo $$ >"$here/held"; sleep 0.1; done ;; esac
exec cc "$@"
"""


def environment(home, *, with_server=True):
    """A user with no settings, who has the server where pipx puts it. The cache stays the run's own."""
    path = [folder for folder in os.get_exec_path() if not Path(folder, "ocelot").exists()]
    if with_server:
        (home / ".local/bin").mkdir(parents=True)
        (home / ".local/bin/ocelot").symlink_to(Path(sys.executable).with_name("ocelot"))
    private = {f"XDG_{name}_HOME": str(home / name.lower()) for name in ("CONFIG", "DATA", "STATE")}
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("VSCODE_", "NVIM", "VIM"))}
    return inherited | private | {"HOME": str(home), "PATH": os.pathsep.join(map(str, path))}


class Project:
    def __init__(self, root):
        self.root = root
        self.source, self.tests, self.ranges = root / "grade.c", root / "tests/test_grade.c", root / "grade.c.ocelot"
        root.mkdir()
        self.source.write_text(GRADE)
        shutil.copy(ROOT / "examples/frame.c", root)

    def make_library(self):
        """Give grade.c a header, and return the file that the tests of that API go to."""
        (self.root / "grade.h").write_text("int grade(int score);\nlong twice(int value);\n")
        return self.root / "tests/test_grade_api.c"

    def add_share(self):
        (self.root / "share.h").write_text("#define SLICES 12\n")
        (self.root / "share.c").write_text(SHARE)
        (self.root / "compile_flags.txt").write_text("-Wall\n")  # for clangd
        return self.root / "share.c.ocelot"

    def hold_runs(self):
        (self.root / "ocelot.toml").write_text('compiler = "./holding-cc"\n')
        (self.root / "holding-cc").write_text(HOLDING_CC)
        (self.root / "holding-cc").chmod(0o755)
        (self.root / "hold").touch()

    def held_process(self):
        """Waits for a run to be held, and returns the folder of its compiler in /proc."""
        held = self.root / "held"
        return Path("/proc", until(lambda: held.exists() and held.read_text().strip()))

    def release_runs(self):
        (self.root / "hold").unlink(missing_ok=True)


def scores_in(file):
    """The argument of each call of `grade` in a test."""
    return sorted(int(score) for score in re.findall(r"\(grade\((.*?)\)", file.read_text()))
