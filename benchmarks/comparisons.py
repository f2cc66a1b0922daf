#!/usr/bin/env python3
"""Measure `ocelot compare` on the functions of subjects.toml (run corpus.py first).

comparisons.py paper libm text structs --mutants 5    each function against mutants of it
comparisons.py paper libm text structs                each against a copy with renamed locals and a dead statement

A mutant has one other operator. equivalent_mutants.toml lists those that cannot differ, each with the reason.
"""

import argparse
import json
import random
import re
import statistics
import sys
import tempfile
import time
import tomllib
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from corpus import MANIFEST
from judge import TOKEN, Subject, find_subjects, gist, operators, program, run

import ocelot_lsp
from ocelot_lsp import Observer
from ocelot_lsp.base.workspace import Workspace
from ocelot_lsp.frontend.tree import Is
from ocelot_lsp.output.comparison_report import UNCHANGED
from ocelot_lsp.preparation.source_reader import SourceReader
from ocelot_lsp.preparation.tools import tools_for
from ocelot_lsp.request.resolver import request_to_search

SWAPS = {
    "<": "<=", "<=": "<", ">": ">=", ">=": ">", "==": "!=", "!=": "==", "&&": "||", "||": "&&",
    "+": "-", "-": "+", "*": "+", "/": "*", "+=": "-=", "-=": "+=",
}  # fmt: skip
KNOWN = Path(__file__).with_name("equivalent_mutants.toml")
DEAD_STATEMENT = " int never_set = 0; if (never_set) never_set++; "


@dataclass(frozen=True)
class Edit:
    subject: Subject
    name: str
    text: str


@dataclass(frozen=True)
class Result:
    edit: Edit
    verdict: str
    words: str
    seconds: float


def extent_of(subject: Subject, text: str) -> tuple[int, int]:
    """Return where the function's name starts, and where its body ends."""
    functions = ocelot_lsp.list_functions(subject.file, flags=subject.flags)
    function = next(each for each in functions if each.name == subject.function)
    lines = text.split("\n")
    start, end = (len("\n".join(lines[:count])) for count in (function.line - 1, function.last_line))
    return start, end


def flags_of(subject: Subject) -> list[str]:
    return [*subject.flags, "-iquote", str(subject.file.parent)]


def compiles(subject: Subject, text: str) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "copy.c").write_text(text, "latin-1")
        status, output = run(["gcc", "-fsyntax-only", "copy.c", *flags_of(subject)], Path(folder))
    called = re.findall(r"implicit declaration of function .(\w+)", output)  # a macro may call a renamed pointer
    return not status and not any(f"{name}_2" in text for name in called)


def mutants_of(subject: Subject, count: int, seed: int) -> Iterator[Edit]:
    text = subject.file.read_text("latin-1")
    start, end = extent_of(subject, text)
    spots = [each for each in operators(text) if start <= each.start() < end and each[0] in SWAPS]
    random.Random(seed).shuffle(spots)
    for spot in spots:
        mutated = f"{text[: spot.start()]}{SWAPS[spot[0]]}{text[spot.end() :]}"
        if count and compiles(subject, mutated):
            line, column = text.count("\n", 0, spot.start()) + 1, spot.start() - text.rfind("\n", 0, spot.start())
            yield Edit(subject, f"{subject.function}:{line}:{column} {spot[0]} to {SWAPS[spot[0]]}", mutated)
            count -= 1


def harmless_copy(subject: Subject) -> Edit:
    """Rename each local and parameter that no macro needs by its name."""
    text = subject.file.read_text("latin-1")
    start, end = extent_of(subject, text)
    with tools_for(
        request := request_to_search(subject.file, [], flags=subject.flags), Observer(), Workspace()
    ) as tools:
        function = SourceReader(request, tools).parsed(subject.file, [subject.function]).functions[subject.function]
    names = {node.name for node in function.body.walk() if node.kind is Is.LOCAL}

    def renamed(chosen: set[str]) -> str:
        def rename(token: re.Match[str]) -> str:
            is_member = text[start : start + token.start()].rstrip().endswith((".", "->"))
            return f"{token[0]}_2" if token[0] in chosen and not is_member else token[0]

        body = re.sub(r"\{(\s*#pragma.*\n)?", rf"\g<0>{DEAD_STATEMENT}", TOKEN.sub(rename, text[start:end]), count=1)
        return text[:start] + body + text[end:]

    chosen = set(names)
    if not compiles(subject, renamed(chosen)):
        chosen = {name for name in sorted(names) if compiles(subject, renamed({name}))}
    return Edit(subject, f"{subject.function} with {len(chosen)} new names", renamed(chosen))


def compared(tool: str, edit: Edit) -> Result:
    subject = edit.subject
    with tempfile.TemporaryDirectory() as folder:
        (copy := Path(folder, subject.file.name)).write_text(edit.text, "latin-1")
        command = [tool, "compare", copy, "-f", subject.function, "--with", subject.file, "--report", "report.json"]
        started = time.monotonic()
        status, output = run([*command, "--", *flags_of(subject)], Path(folder), 200)
        seconds = time.monotonic() - started
        if status not in (0, 4):
            return Result(edit, "error", gist(output), seconds)
        own = json.loads(Path(folder, "report.json").read_text())["functions"][0]
    verdict = "differs" if status else "not compiled" if own["reason"] == UNCHANGED else own["verdict"]
    return Result(edit, verdict, output.splitlines()[0].partition(": ")[2], seconds)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suites", nargs="+")
    parser.add_argument("--mutants", type=int, default=0, help="for each function")
    parser.add_argument("--only", default="", metavar="REGEX", help="only functions whose name matches")
    parser.add_argument("--edits", default="", metavar="REGEX", help="only mutants whose name matches")
    parser.add_argument("--tool", type=program, default="ocelot")
    parser.add_argument("--jobs", type=int, default=1, help="above 1, the times mean little")
    parser.add_argument("--seed", type=int, default=1)
    parser.set_defaults(manifest=MANIFEST)
    options, known, results = parser.parse_args(), tomllib.loads(KNOWN.read_text()), []

    def edits_of(subject: Subject) -> list[Edit]:
        edits = mutants_of(subject, options.mutants, options.seed) if options.mutants else [harmless_copy(subject)]
        return [edit for edit in edits if re.search(options.edits, edit.name)]

    with ThreadPoolExecutor(options.jobs) as pool:
        edits = [edit for own in pool.map(edits_of, find_subjects(options)) for edit in own]
        for result in pool.map(partial(compared, options.tool), edits):
            print(f"{result.edit.name:50} {result.seconds:5.1f} s  {result.words[:200]}", flush=True)
            results.append(result)
    verdicts = Counter(each.verdict for each in results)
    print(dict(verdicts), f"median {statistics.median(each.seconds for each in results):.1f} s")
    if not options.mutants:
        return int(bool(verdicts["differs"] or verdicts["error"]))
    missed = [
        each.edit.name for each in results if each.verdict in ("undecided", "error") and each.edit.name not in known
    ]
    wrong = [each.edit.name for each in results if each.verdict == "differs" and each.edit.name in known]
    print(f"{verdicts['differs']} of {verdicts['differs'] + len(missed)} differ that are not known to be equivalent")
    print(*(f"missed: {name}" for name in missed), *(f"listed as equivalent: {name}" for name in wrong), sep="\n")
    return int(bool(wrong or verdicts["error"]))


if __name__ == "__main__":
    sys.exit(main())
