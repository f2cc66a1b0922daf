"""Random functions against copies with one other token: no pair that is proved equivalent differs when it is run.

OCELOT_RANDOM_PAIRS=5000 checks that many.
"""

import os
import random
import re
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from ocelot_lsp import Observer
from ocelot_lsp.base.workspace import Workspace
from ocelot_lsp.comparison.builds import Build
from ocelot_lsp.comparison.closure import Closures
from ocelot_lsp.comparison.proofs import is_proved
from ocelot_lsp.comparison.survey import Survey
from ocelot_lsp.preparation.source_reader import SourceReader
from ocelot_lsp.preparation.tools import tools_for
from ocelot_lsp.request.resolver import request_to_search
from ocelot_lsp.symbolic.solver.child import Solver

import random_c

NAMES = [f"f{number}" for number in range(50)]
KINDS = (random_c.ORDERS, "+-*", "&|^", ("&&", "||"), ("<<", ">>"), random_c.CONSTANTS, "abxyz")
TOKEN = re.compile(r"\w+(?:\.\w+)?|&&|\|\||<<|>>|\+\+|--|[-+*&^<>=!]=|\S")


def mutated(function, chance):
    """Only statements change, and no loop's head or case label, so the copy compiles and ends."""
    start = function.index("\n", function.index(" z = "))
    fixed = [each.span() for each in re.finditer(r"for \(.*?\+\+\)|case .*?:|cells [-+]|-\d+", function)]
    spots = [
        (token, kind)
        for token in TOKEN.finditer(function, start)
        for kind in map(list, KINDS)
        if token[0] in kind and not any(a <= token.start() < b for a, b in fixed)
        if token[0].isalnum() or function[token.start() - 1] == function[token.end()] == " "
    ]
    token, kind = chance.choice(spots)
    return (
        function[: token.start()] + chance.choice([each for each in kind if each != token[0]]) + function[token.end() :]
    )


def proved_among(files, flags):
    old, new = (request_to_search(file, NAMES, flags=flags) for file in files)
    with tools_for(old, Observer(), Workspace()) as old_tools, tools_for(new, Observer(), Workspace()) as new_tools:
        sides = [
            (request, tools, SourceReader(request, tools)) for request, tools in ((old, old_tools), (new, new_tools))
        ]
        units = [reader.parsed(reader.file, None) for _, _, reader in sides]
        closures = tuple(
            Closures(unit, request, tools, None) for unit, (request, tools, _) in zip(units, sides, strict=True)
        )
        survey, builds = Survey(*units, b"", closures), [Build(reader, NAMES, {}) for _, _, reader in sides]
        with closing(Solver()) as solver:
            assert [build.problems for build in builds] == [{}, {}]
            return {name for name in NAMES if is_proved(name, *builds, survey, solver)}


def differing_among(old, new, flags, folder):
    listed = "".join(f'{{"{name}", {name}, new_{name}}}, ' for name in NAMES)
    table = f"const struct {{ const char *name; int (*old)(), (*new)(); }} pairs[] = {{{listed}{{0}}}};"
    (folder / "both.c").write_text(random_c.HEAD + old + re.sub(r"\bint f(?=\d)", "int new_f", new) + table)
    checks = ["-fsanitize=undefined,float-cast-overflow", "-fno-sanitize-recover=all"]
    subprocess.run(["clang", "-w", "-c", *flags, *checks, "both.c"], cwd=folder, check=True)
    handlers = set(re.findall(r"__ubsan_handle_\w+", (folder / "both.o").read_text("latin-1")))
    link = ["both.o", *(f"-Wl,--defsym={name}=on_fault" for name in handlers)]
    subprocess.run(["cc", "-O1", Path(__file__).with_name("exhaust.c"), *link], cwd=folder, check=True)
    return set(subprocess.check_output(folder / "a.out", text=True).split())


@pytest.mark.parametrize("seed", range(int(os.environ.get("OCELOT_RANDOM_PAIRS", "50")) // len(NAMES)))
def test_no_proved_pair_differs(seed, write, tmp_path):
    writer, chance = random_c.Writer(seed, is_plain=True), random.Random(seed)
    functions = list(map(writer.function, NAMES))
    old, new = "".join(functions), "".join(mutated(function, chance) for function in functions)
    flags = [flag for flag in random_c.DIALECTS[seed % len(random_c.DIALECTS)] if flag != "-fpack-struct"]

    proved = proved_among([write("old.c", random_c.HEAD + old), write("new.c", random_c.HEAD + new)], flags)
    differing = differing_among(old, new, flags, tmp_path)

    print(f"Pairs: {len(NAMES)} run, {len(proved)} proved, {len(differing)} differ")
    assert proved & differing == set()
    assert len(proved) > 3 and len(differing) > 3
