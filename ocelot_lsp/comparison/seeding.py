"""The arguments that the existing tests pass, from which the search for a difference starts."""

from collections.abc import Collection

from ocelot_lsp.base.errors import Cancelled, OcelotError
from ocelot_lsp.base.files import read
from ocelot_lsp.base.log import log
from ocelot_lsp.comparison.builds import Build
from ocelot_lsp.harness.driver import probes_header
from ocelot_lsp.harness.instrument import instrument
from ocelot_lsp.harness.probed_program import Marks
from ocelot_lsp.inputs.seeds import Seed, joined_seeds
from ocelot_lsp.project.sources import has_main
from ocelot_lsp.validation.user_program import UserProgram


def seeds_from_tests(build: Build, functions: Collection[str]) -> dict[str, list[Seed]]:
    """Run the source's suite and the user's own tests. One that no longer builds gives nothing."""
    request, tools, found = build.request, build.tools, []
    files = [file for file in (request.output.test_file, *request.selection.existing) if file.is_file()]
    programs = [file for file in files if has_main(read(file)) and file != request.project.source]
    parts = [file for file in request.selection.existing if file not in programs]
    for main in (file for file in programs if any(name.encode() in read(file) for name in functions) or parts):
        try:
            own = [main] if main == request.output.test_file else [main, *parts]
            program = UserProgram(own, request, build.under_test.unit, tools, follows_tests=True)
            if program.uses_source():
                unit = program.unit(list(functions))
                present = [name for name in functions if name in unit.functions]
                probed = instrument(unit, present, at_entry=program.recording_of_seeds(unit, present))
                program.build(probes_header(probed, tools.templates) + probed.text, "marks.c")
                program.run(Marks(program.folder, unit, probed).environment)
                found.append(program.seeds())
        except Cancelled:
            raise
        except OcelotError as error:
            log.info("%s gives no inputs to start from: %s", main.name, error)
    return joined_seeds(*found)
