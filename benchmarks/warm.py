#!/usr/bin/env python3
"""The time from a code action to its tests, in a server that is already running.

warm.py paper libm text      suites of subjects.toml (run corpus.py first)

Each function gets a project of its own, with a copy of its source and its flags in ocelot.toml. The file is opened, and
after a pause the clock runs from the request for code actions until the answer to `Generate TC for NAME`, when the
tests are on disk. The cache starts empty, and one generation for examples/frame.c comes first.

It exits with 1 if the median is over --limit.
"""

import argparse
import asyncio
import json
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from corpus import MANIFEST
from judge import Subject, find_subjects

ROOT = Path(__file__).parent.parent
sys.path.insert(0, str(ROOT / "tests"))
from lsp_client import connected  # noqa: E402

PAUSE_SECONDS = 0.3  # between opening a file and asking for tests; a person takes longer


def project_for(subject: Subject, folder: Path) -> Path:
    folder.mkdir()
    flags = [*subject.flags, "-iquote", str(subject.file.parent)]
    (folder / "ocelot.toml").write_text(f"flags = {json.dumps(flags)}\n")
    return Path(shutil.copy(subject.file, folder))


async def seconds_for(editor, source: Path, function: str) -> tuple[float, str]:
    editor.open(source, source.read_text(errors="replace"))
    listed = await editor.ask("listFunctions", source)
    line = next(each["range"]["end"]["line"] for each in listed if each["name"] == function)
    await asyncio.sleep(PAUSE_SECONDS)
    started = time.perf_counter()
    answer = await editor.action(source, line, f"Generate TC for {function}")
    seconds = time.perf_counter() - started
    assert answer["tests"] > 0 and not any("unsaved" in note for note in answer["notes"]), answer
    editor.forget()
    return seconds, answer["summary"]


async def measure(subjects: list[Subject], seed: int, scratch: Path) -> dict[str, list[float]]:
    times: dict[str, list[float]] = {}
    async with connected(options={"seed": seed}, env={"XDG_CACHE_HOME": str(scratch / "cache")}) as editor:
        example = Subject("", ROOT / "examples/frame.c", "frame_kind")
        first, _ = await seconds_for(editor, project_for(example, scratch / "first"), example.function)
        print(f"the first action, with an empty cache: {first:.2f} s")
        for number, subject in enumerate(subjects):
            source = project_for(subject, scratch / str(number))
            seconds, summary = await seconds_for(editor, source, subject.function)
            print(f"{subject.function:36}{seconds:6.2f} s  {summary}", flush=True)
            times.setdefault(subject.suite, []).append(seconds)
    return times


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suites", nargs="+")
    parser.add_argument("--only", default="", metavar="REGEX", help="only functions whose name matches")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--limit", type=float, default=1.05, metavar="SECONDS")
    parser.set_defaults(manifest=MANIFEST)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        times = asyncio.run(measure(find_subjects(options), options.seed, Path(scratch)))
    times["all"] = [seconds for own in times.values() for seconds in own]
    for suite, own in times.items():
        print(f"{suite}: median {statistics.median(own):.2f} s, slowest {max(own):.2f} s, of {len(own)}")
    return statistics.median(times["all"]) <= options.limit


if __name__ == "__main__":
    sys.exit(not main())
