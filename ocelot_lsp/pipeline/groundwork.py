"""The first half of a generation: it opens the test file, reads the source, and plans each function's inputs."""

from dataclasses import dataclass, replace

from ocelot_lsp.base.log import phase
from ocelot_lsp.inputs.invariants.model import ExampleModel
from ocelot_lsp.inputs.seeds import Seed
from ocelot_lsp.output.forms import Form
from ocelot_lsp.output.handwritten import Handwritten
from ocelot_lsp.output.inline import Inline
from ocelot_lsp.preparation.plans import Planned, plan_targets
from ocelot_lsp.preparation.tools import Tools
from ocelot_lsp.preparation.unit_under_test import UnitUnderTest, read_unit_under_test
from ocelot_lsp.request.request import Request
from ocelot_lsp.validation.destination import Destination, as_seen_from, form_of
from ocelot_lsp.validation.kept_options import check_allowances, staying, with_block_options_of


@dataclass(frozen=True)
class Groundwork:
    source: UnitUnderTest
    under_test: UnitUnderTest  # the source as the test file sees it
    planned: Planned
    seeds: dict[str, list[Seed]]  # from the examples


def open_destination(request: Request, tools: Tools) -> tuple[Destination, Request]:
    """Return the test file, and the request with all that the tests in that file ask for."""
    project, path = request.project, request.output.test_file
    form = form_of(project, path, old := tools.workspace.read(path))
    if project.includers and isinstance(form, Inline | Handwritten):  # these are built without the unity file
        request = replace(request, project=(project := replace(project, includers=())))
        form = form_of(project, path, old)
    request = with_block_options_of(staying(form.existing, request), request)
    if form.needs_assertions:
        request = replace(request, project=project.with_assertions())
    if isinstance(form, Handwritten):  # it may not see the functions that make objects
        request = request.with_search(sequences=False, constructors=False)
    return Destination(form, old), request


def lay_groundwork(request: Request, form: Form, tools: Tools) -> Groundwork:
    name = request.project.source.name
    with phase(name, "reading"):
        tested = [block.function for block in form.existing.blocks if block.holds_tests]
        source = read_unit_under_test(request, tools, tested, keeps_copy=form.includes_host_copy)
        under_test = as_seen_from(form, source, tools)
    check_allowances(staying(form.existing, request), under_test.unit, request)
    models: dict[str, ExampleModel] = {}
    seeds: dict[str, list[Seed]] = {}
    if request.search.examples:
        from ocelot_lsp.validation.examples import models_from_examples

        with phase(name, "running the examples"):
            models, seeds = models_from_examples(request, under_test, tools)
    with phase(name, "planning the inputs"):
        return Groundwork(source, under_test, plan_targets(request, under_test, tools.observer, models), seeds)
