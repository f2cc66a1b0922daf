#!/usr/bin/env python3
"""Generate for every function of each file, then judge the one test file that results.

whole_file.py cjson/cJSON.c http-parser/http_parser.c      paths in the corpus (run corpus.py first)
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from corpus import CORPUS
from judge import FLUSH_ON_ABORT, SANITIZE, Subject, build, execute


def measure(source: Path, work: Path) -> str:
    started = time.monotonic()
    command = ["ocelot", "generate", source, "--seed", "1", "-o", "test.c", "--report", "report.json"]
    subprocess.run(command, cwd=work, check=True, stdout=subprocess.DEVNULL)
    seconds = time.monotonic() - started
    functions = json.loads((work / "report.json").read_text())["functions"]

    (work / "flush.c").write_text(FLUSH_ON_ABORT)
    subject = Subject("whole", source, "")
    for compiler in ["gcc", *SANITIZE], ["clang", "-O2"], ["gcc", "--coverage", "flush.c"]:
        if complaint := build(subject, work, [*compiler, "-w"]) or execute(work)[1]:
            return f"not sound with {' '.join(compiler)}: {complaint}"
    notes = next(work.glob("*test.gcno"))
    files = json.loads(subprocess.check_output(["gcov", "-bjt", notes], cwd=work, stderr=subprocess.DEVNULL))["files"]
    lines = [line for file in files if (work / file["file"]).resolve() == source for line in file["lines"]]
    taken = [branch["count"] > 0 for line in lines for branch in line["branches"]]
    return (
        f"sound, {sum(f['tests'] > 0 for f in functions)} of {len(functions)} functions, "
        f"{sum(f['tests'] for f in functions)} tests, {sum(taken) / len(taken):.1%} of branches, {seconds:.0f} s"
    )


if __name__ == "__main__":
    for name in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as scratch:
            print(f"{name}: {measure((CORPUS / name).resolve(), Path(scratch))}")
