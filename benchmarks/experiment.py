#!/usr/bin/env python3
"""The experiment of OCELOT's paper on the `paper` suite, as one `ocelot experiment` command.

    experiment.py [MORE OPTIONS]

Run corpus.py first. The results go to build/experiment, and a second run goes on where the first stopped.
"""

import subprocess
import sys
import tomllib
from pathlib import Path

from corpus import CORPUS, MANIFEST, package_flags

STRATEGIES = ("random", "avm", "avm+", "lips", "mosa", "dynamosa", "climber")
OUTPUT = Path(__file__).parent.parent / "build/experiment"


def main() -> int:
    manifest = tomllib.loads(MANIFEST.read_text())
    subjects = [entry.split(":") for entry in manifest["suites"]["paper"]]
    packages = dict.fromkeys(path.split("/")[0] for path, _ in subjects)
    command = ["ocelot", "experiment", *dict.fromkeys(CORPUS / path for path, _ in subjects), "-o", OUTPUT]
    command += [f"--function={function}" for _, function in subjects]
    if not any(word.startswith("--strategy") for word in sys.argv):
        command += [f"--strategy={name}" for name in STRATEGIES]
    flags = [flag for name in packages for flag in package_flags(manifest["packages"][name])]
    return subprocess.run([*command, *sys.argv[1:], "--", *flags], check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
