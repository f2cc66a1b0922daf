"""The tests that stay in the file share its prelude with the new ones, so a run has to keep what they rely on."""

import os
from collections.abc import Sequence
from dataclasses import replace

from ocelot_lsp.base.errors import UsageError
from ocelot_lsp.frontend.unit import Unit
from ocelot_lsp.output.block_options import BlockOptions, block_options_of
from ocelot_lsp.output.markers import MarkedBlock, TestFile
from ocelot_lsp.preparation.unit_under_test import UnitUnderTest
from ocelot_lsp.request.request import Request
from ocelot_lsp.sandbox.system_calls import system_calls_of


def staying(file: TestFile, request: Request) -> list[MarkedBlock]:
    """Return the blocks of tests that the run is not asked to replace."""

    def is_replaced(block: MarkedBlock) -> bool:
        is_asked = not request.selection.functions or block.function in request.selection.functions
        return request.output.replace and is_asked and not (block.edited or request.output.skeleton)

    return [block for block in file.blocks if block.holds_tests and not is_replaced(block)]


def with_block_options_of(blocks: Sequence[MarkedBlock], request: Request) -> Request:
    recorded = [block_options_of(block) for block in blocks]
    linked = ((request.output.test_file.resolve().parent / name).resolve() for each in recorded for name in each.link)
    environment = replace(
        request.environment,
        standing_stubs=(*request.environment.standing_stubs, *(name for each in recorded for name in each.stub)),
        link=tuple(dict.fromkeys([*request.environment.link, *(file for file in linked if file.is_file())])),
    )
    return replace(request, environment=environment)


def block_options_for(
    function: str, under_test: UnitUnderTest, request: Request, *, has_other_files: bool
) -> BlockOptions:
    """Another file may make any of the allowed calls, and `ocelot run` has to let those through."""
    unit = under_test.unit
    reach = unit.reach([function])
    used = set(unit.externals_of(reach))
    replaced = {stub.replaces for name, stub in under_test.stub_set.stubs.items() if name in used}
    linked = (
        dict.fromkeys([*request.environment.link, *under_test.linkage.contributors])
        if used or unit.weak & {*reach}
        else ()
    )
    calls_others = has_other_files and not all(unit.externals[name].system for name in used)
    allowed = (
        name for name in set(request.environment.allow) if name in used or (calls_others and system_calls_of([name]))
    )
    folder = request.output.test_file.resolve().parent
    return BlockOptions(
        stub=tuple(sorted((used | replaced) & under_test.asked_stubs)),
        link=tuple(os.path.relpath(file, folder) for file in linked),
        allow=tuple(sorted(allowed)),
    )


def check_allowances(blocks: Sequence[MarkedBlock], unit: Unit, request: Request) -> None:
    """Raise an error if `--allow` contradicts the existing tests.

    One macro stubs a call for the whole file, and tests that were written against the stub must never lose it.
    """
    for block in blocks:
        used = set(unit.externals_of(unit.reach([block.function])))
        then, now = set(block_options_of(block).allow), used.intersection(request.environment.allow)
        for name in sorted(now - then):
            raise UsageError(
                f"Allowing '{name}' would let the existing tests of {block.function} in {request.output.test_file.name}"
                " call it. Write them afresh with --replace, or write to another file."
            )
        for name in sorted(then - {*request.environment.allow}):
            raise UsageError(
                f"The tests of {block.function} in {request.output.test_file.name} need the real '{name}'."
                " Allow it again, write them afresh with --replace, or write to another file."
            )
