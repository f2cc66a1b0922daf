"""Random functions: the engines' model takes the compiled code's path, and no proof of theirs is refuted.

OCELOT_RANDOM_FILES=250 checks 10,000 functions.
"""

import os
import re
import subprocess
from collections import Counter
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import pytest

from ocelot_lsp import Observer
from ocelot_lsp.base.templates import Templates
from ocelot_lsp.harness.driver import probes_header
from ocelot_lsp.harness.instrument import instrument
from ocelot_lsp.harness.runtime_build import RUNTIME
from ocelot_lsp.pipeline.search_build import search_build_for
from ocelot_lsp.request.resolver import request_to_search
from ocelot_lsp.symbolic.engines.analyses import Analyses
from ocelot_lsp.symbolic.engines.cooperation import Cooperative
from ocelot_lsp.symbolic.logic.arithmetic import signed
from ocelot_lsp.symbolic.program import End
from ocelot_lsp.symbolic.trace import Trace

import random_c

NAMES = [f"f{number}" for number in range(40)]
ENGINES = ("values", "symbolic", "predicates")


def exhausted(unit, folder, flags):
    """Each function's first goal, all goals that are reached, and some runs. clang folds no fault away, as gcc may."""
    probed = instrument(unit, NAMES)
    listing = f"int (*const functions[])() = {{{', '.join(NAMES)}}};"
    counts = f"const int function_count = {len(NAMES)}, goal_count = {probed.goal_count};"
    (folder / "probed.c").write_bytes(probes_header(probed, Templates()) + probed.text + (listing + counts).encode())
    checks = ["-fsanitize=undefined,float-cast-overflow", "-fno-sanitize-recover=all"]
    subprocess.run(["clang", "-w", "-c", *flags, *checks, "probed.c"], cwd=folder, check=True)
    handlers = set(re.findall(r"__ubsan_handle_\w+", (folder / "probed.o").read_text("latin-1")))
    link = ["probed.o", *(f"-Wl,--defsym={name}=on_fault" for name in handlers)]
    subprocess.run(["cc", "-O1", f"-I{RUNTIME}", Path(__file__).with_name("exhaust.c"), *link], cwd=folder, check=True)
    *runs, reached = (line.split()[1:] for line in subprocess.check_output(folder / "a.out").strip().splitlines())
    return probed.first_goal, set(map(int, reached)), [list(map(int, run)) for run in runs]


def traced(analyses, values):
    """The model's result and path, which is empty after a fault. None if it had to guess."""
    slots = analyses.slots()
    given = analyses.start.changed({at: values[s.path] for at, s in enumerate(slots.layout.slots) if s.path in values})
    trace = Trace(slots.program, partial(slots.bits, given))
    if trace.end is not End.CLEAN:
        return [] if trace.is_certain else None
    result = trace.value(term := trace.registers[slots.program.result])
    return [signed(result, 32), *trace.goals] if trace.is_certain and term not in trace.guessed else None


@pytest.mark.parametrize("seed", range(int(os.environ.get("OCELOT_RANDOM_FILES", "2"))))
def test_random_functions(seed, write, tmp_path):
    source, counts = write("random.c", random_c.source(seed, NAMES)), Counter()
    engines = [Cooperative(name) for name in ENGINES]
    flags = random_c.DIALECTS[seed % len(random_c.DIALECTS)]
    request = request_to_search(source, NAMES, flags=flags, search={"reasoning": 100})
    with search_build_for(request, Observer()) as search_build, ExitStack() as kept:
        for engine in engines:
            kept.enter_context(engine.using_solver())
        first_goal, reached, runs = exhausted(search_build.plans["f0"].scope.unit, tmp_path, flags)
        for number, name in enumerate(NAMES):
            with search_build.search(name, seed=seed, evaluations=1000) as context:
                analyses, first = Analyses(context, None), first_goal[name]
                for _, a, b, p, q, *outcome in (run for run in runs if run[0] == number):
                    own = [goal - first for goal in outcome[1:] if goal - first < len(analyses.function.goals)]
                    modelled = traced(analyses, {"a": a, "b": b, "p[0]": p, "q[0]": q})
                    assert modelled in (None, outcome[:1] + own), (name, a, b, p, q)
                    counts["runs"] += modelled is not None

                engine = engines[number % len(engines)]
                engine(context)
                assert not context.archive.notes
                assert [goal for goal in context.archive.proofs if first + goal in reached] == [], name
                counts[ENGINES[engines.index(engine)]] += len(context.archive.proofs)
    print("Compared and proved:", dict(counts))
    assert counts["runs"] > 4 * len(NAMES) and all(counts[engine] for engine in ENGINES)


@pytest.mark.parametrize(("constant", "ends_cleanly"), [("2147483647.5", True), ("1e30f", False), ("0.0 / 0.0", False)])
def test_a_constant_that_does_not_fit_its_cast_is_a_fault(constant, ends_cleanly, write):
    source = write("cast.c", f"int f(int a) {{ return a ? (int)({constant}) : 0; }}\n")
    with (
        search_build_for(request_to_search(source, ["f"]), Observer()) as search_build,
        search_build.search("f", seed=0, evaluations=9) as context,
    ):
        assert bool(traced(Analyses(context, None), {"a": 1})) == ends_cleanly
