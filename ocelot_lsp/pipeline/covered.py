"""The goals that need no new test, since one that stays in the file covers them, or one of the project's own."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.files import encode, read
from ocelot_lsp.harness.driver import probes_header
from ocelot_lsp.harness.follow import Follower, Marks
from ocelot_lsp.harness.instrument import instrument
from ocelot_lsp.harness.outcome import GoalSet
from ocelot_lsp.output.markers import Block
from ocelot_lsp.output.recipe import Recipe
from ocelot_lsp.output.trial import Trial
from ocelot_lsp.output.verdicts import CHECK_ENVIRONMENT
from ocelot_lsp.pipeline.delivery import Delivery
from ocelot_lsp.pipeline.programs import UserProgram
from ocelot_lsp.pipeline.request import Request
from ocelot_lsp.pipeline.subject import Subject
from ocelot_lsp.pipeline.tools import Tools
from ocelot_lsp.project.sources import has_main


@dataclass(frozen=True)
class Covered:
    goals: dict[str, GoalSet] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def add(self, function: str, goals: GoalSet) -> None:
        self.goals[function] = self.goals.get(function, 0) | goals


def by_staying_tests(
    blocks: Sequence[Block], delivery: Delivery, trial: Trial, recipe: Recipe, tools: Tools
) -> Covered:
    covered = Covered()
    if not blocks:
        return covered
    names = {block.function: delivery.renaming.apply(block.function) for block in blocks}
    follower = Follower(
        trial.copy(delivery.without_new_tests(), as_one_unit=True),
        list(names.values()),
        project=recipe.project,
        flags=recipe.extra + trial.flags,
        linker=tools.linker,
        others=recipe.others,
        templates=tools.templates,
        observer=tools.observer,
    )
    for block in blocks:
        environment = CHECK_ENVIRONMENT | {"CK_RUN_CASE": block.name}
        covered.add(block.function, follower.covered(names[block.function], environment))
    if edited := [
        name for name in names if covered.goals[name] and any(b.edited for b in blocks if b.function == name)
    ]:
        covered.notes.append(f"Your edited tests of {', '.join(edited)} were kept, and only what they miss was added.")
    return covered


def by_existing_tests(
    targets: Collection[str], request: Request, subject: Subject, delivery: Delivery, tools: Tools
) -> Covered:
    """Each file with a `main` is a program, and the other files are part of every one."""
    covered, files = Covered(), [_without_own_tests(file, request, delivery, tools) for file in request.existing]
    programs = [file for file in files if has_main(read(file))]
    if files and not programs:
        raise OcelotError("None of the existing tests has a main. Also name the file that runs them.")
    for main in programs:
        program = UserProgram([main, *(file for file in files if file not in programs)], request, subject.unit, tools)
        if not program.uses_source():
            continue
        tools.observer.progress(f"Running {main.name}", 0.2)
        unit = program.unit(list(targets))
        probed = instrument(unit, list(targets))
        program.build(probes_header(probed, tools.templates) + probed.text, "follow.c")
        marks = Marks(program.folder, unit, probed)
        if program.run(marks.environment).status:
            covered.notes.append(f"{main.name} fails. What it ran counts as covered all the same.")
        for name in targets:
            covered.add(name, marks.covered(name))
    if count := sum(map(bool, covered.goals.values())):
        covered.notes.append(f"Your existing tests reach {count} of the functions, and only what they miss was added.")
    return covered


def _without_own_tests(file: Path, request: Request, delivery: Delivery, tools: Tools) -> Path:
    """The file that takes the new tests may be one of them, and its old blocks are about to go."""
    if file != request.test_file.resolve():
        return file
    (copy := tools.scratch / "existing" / file.name).parent.mkdir()
    copy.write_bytes(encode(delivery.without_new_tests().text))
    return copy
