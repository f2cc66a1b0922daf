"""Starts one comparison of a source with its old version."""

from dataclasses import replace

from ocelot_lsp.base.observer import Observer
from ocelot_lsp.base.workspace import Workspace
from ocelot_lsp.comparison.baseline import Baseline
from ocelot_lsp.output.comparison_report import Comparison, FunctionComparison, Side
from ocelot_lsp.preparation.source_reader import SourceReader
from ocelot_lsp.preparation.tools import tools_for
from ocelot_lsp.request.request import Request


def run_comparison(
    request: Request, baseline: Baseline, write: Side | None, observer: Observer, workspace: Workspace
) -> Comparison:
    """With `write`, each difference becomes a test that expects that version's result."""
    project, destination = request.project, None
    request = replace(request, selection=replace(request.selection, criteria=("boundaries",)))
    request = request.with_search(helpers=True, checks_faults=False)
    if write:
        from ocelot_lsp.validation.destination import Destination, form_of
        from ocelot_lsp.validation.kept_options import with_block_options_of

        held = workspace.read(request.output.test_file)
        destination = Destination(form_of(project, request.output.test_file, held), held)
        request = with_block_options_of(
            [each for each in destination.form.existing.blocks if each.holds_tests], request
        )
    comparison = Comparison(project.source, project.root, baseline.name, (), project.notes)
    with tools_for(request, observer, workspace) as tools:
        tools.observer.progress(f"Reading {project.source.name}", 0.0)
        if not (old_request := baseline.request_for(request)):
            from ocelot_lsp.preparation.unit_under_test import targets_in

            names = targets_in(request, (reader := SourceReader(request, tools)).parsed(reader.file, ()))
            return replace(
                comparison, functions=tuple(FunctionComparison(name, "undecided", "it is new") for name in names)
            )
        with tools_for(old_request, tools.observer, Workspace()) as old_tools:
            keeps_copy = bool(destination and destination.form.includes_host_copy)
            old_reader = SourceReader(old_request, old_tools, compares=True)
            reader = SourceReader(request, tools, keeps_copy=keeps_copy, compares=True)
            reading = [tools.pool.submit(each.parsed, each.file, None) for each in (old_reader, reader)]
            from ocelot_lsp.pipeline.comparison_session import Session  # loading it takes as long as that

            return Session(old_reader, reader, baseline, destination).run(reading, comparison, write)
