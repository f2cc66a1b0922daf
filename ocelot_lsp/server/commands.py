"""The commands. Each takes one object, and fails with one message for the user, which is the error of its answer."""

import logging
from collections.abc import Awaitable, Callable, Mapping
from typing import NamedTuple, cast

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams, JsonRpcRequestCancelled

from ocelot_lsp.base.errors import Cancelled, OcelotError
from ocelot_lsp.output.comparison_report import Side
from ocelot_lsp.server.arguments import BadArgument, Fields
from ocelot_lsp.server.comparison import compare_with_head
from ocelot_lsp.server.faults import annotate
from ocelot_lsp.server.forms import Given
from ocelot_lsp.server.generation import GenerateRequest, generate_tests
from ocelot_lsp.server.library import generate_for_header
from ocelot_lsp.server.notices import Notice
from ocelot_lsp.server.ranges import describe_inputs, edit_ranges, pick_function
from ocelot_lsp.server.renames import carry_ranges
from ocelot_lsp.server.review import review_failures
from ocelot_lsp.server.session import Session
from ocelot_lsp.server.symbols import range_of
from ocelot_lsp.server.test_commands import list_coverage, list_tests, run_chosen_tests
from ocelot_lsp.server.uris import real

GENERATE, CANCEL, RUN_TESTS = "ocelot.generate", "ocelot.cancel", "ocelot.runTests"
PICK_FUNCTION, EDIT_RANGES = "ocelot.pickFunction", "ocelot.editRanges"
ANNOTATE, GENERATE_FOR_API = "ocelot.annotate", "ocelot.generateForApi"
COMPARE, REVIEW_FAILURES = "ocelot.compare", "ocelot.reviewFailures"
CHOOSE, CARRY_RANGES = "ocelot.choose", "ocelot.carryRanges"

_Token = types.ProgressToken | None


async def _list_functions(session: Session, fields: Fields, _token: _Token) -> object:
    listing = await session.listings.of(fields.path("uri"))
    lines = session.editor.lines(listing.text)
    return [
        {
            "name": function.name,
            "signature": function.signature,
            "parameters": [{"name": parameter.name, "type": parameter.type} for parameter in function.parameters],
            "range": range_of(function, lines),
        }
        for function in listing.functions
    ]


async def _pick_function(session: Session, fields: Fields, _token: _Token) -> object:
    return await pick_function(session, fields.path("uri"))


async def _edit_ranges(session: Session, fields: Fields, _token: _Token) -> object:
    return await edit_ranges(session, fields.path("uri"), fields.text("function"))


async def _describe_inputs(session: Session, fields: Fields, _token: _Token) -> object:
    return await describe_inputs(session, fields.path("uri"), fields.text("function"), _given(fields))


async def _generate(session: Session, fields: Fields, token: _Token) -> object:
    return await generate_tests(session, _generation(fields), token)


async def _review_failures(session: Session, fields: Fields, token: _Token) -> object:
    return await review_failures(session, _generation(fields), token)


async def _compare(session: Session, fields: Fields, token: _Token) -> object:
    source, function, write = fields.path("uri"), fields.optional_text("function"), fields.optional_text("write")
    if write not in (None, "old", "new"):
        raise BadArgument(f'{COMPARE}: \'write\' is "{write}". Make it "old" or "new".')
    return await compare_with_head(session, source, function, cast(Side | None, write), token)


def _generation(fields: Fields) -> GenerateRequest:
    line, remember = fields.whole("line", least=0), fields.switch("remember")
    return GenerateRequest(
        fields.path("uri"),
        fields.text("function") if remember or line is not None else fields.optional_text("function"),
        _given(fields),
        remember=remember,
        skeleton=fields.switch("skeleton"),
        inline=fields.switch("inline"),
        line=None if line is None else line + 1,
        test_file=fields.optional_path("testUri"),
        accept=fields.switch("accept"),
        replace=fields.switch("replace"),
        framework=fields.optional_text("framework"),
    )


async def _generate_for_api(session: Session, fields: Fields, token: _Token) -> object:
    header, function = fields.path("uri"), fields.optional_text("function")
    return await generate_for_header(session, header, function, token, accept=fields.switch("accept"))


def _given(fields: Fields) -> Given:
    return Given.of(fields.texts("ranges", example={"x": "-5..100"}), fields.text_list("assume"))


async def _list_tests(session: Session, fields: Fields, _token: _Token) -> object:
    return await list_tests(session, fields.path("uri"))


async def _run_tests(session: Session, fields: Fields, token: _Token) -> object:
    source, function = fields.path("uri"), fields.optional_text("function")
    names, with_coverage = fields.text_list("tests"), fields.switch("coverage")
    return await run_chosen_tests(session, source, function, names, token, with_coverage=with_coverage)


async def _coverage(session: Session, fields: Fields, _token: _Token) -> object:
    return await list_coverage(session, fields.path("uri"))


async def _annotate(session: Session, fields: Fields, _token: _Token) -> None:
    texts = {word: fields.optional_text(word) for word in ("dismiss", "reject", "assume")}
    ranges = Given.of(fields.texts("ranges", example={"x": "-5..100"}), None).ranges or {}
    await annotate(session, fields.path("uri"), fields.text("function"), ranges, texts)


async def _carry_ranges(session: Session, fields: Fields, _token: _Token) -> None:
    source, function = fields.path("uri"), fields.text("function")
    await carry_ranges(session, source, function, fields.text("old"), fields.optional_text("parameter"))


async def _cancel(session: Session, fields: Fields, _token: _Token) -> None:
    file, function = real(fields.path("uri")), fields.optional_text("function")
    for run in session.runs:
        if run.file == file and function in (None, run.function):
            run.cancel()


async def _choose(session: Session, fields: Fields, token: _Token) -> object:
    """Ask which of the actions that found no place in the editor's menu to carry out, and do that."""
    actions = {}
    for each in fields.objects("actions", ("title", "command", "argument")):
        actions[each.text("title")] = types.ExecuteCommandParams(each.text("command"), [each.raw("argument")], token)
    choice = await session.editor.ask("Choose an action.", list(actions))
    return await execute_command(session, actions[choice]) if choice in actions else None


class _Command(NamedTuple):
    run: Callable[[Session, Fields, _Token], Awaitable[object]]
    fields: tuple[str, ...]


COMMANDS: Mapping[str, _Command] = {
    "ocelot.listFunctions": _Command(_list_functions, ("uri",)),
    PICK_FUNCTION: _Command(_pick_function, ("uri",)),
    EDIT_RANGES: _Command(_edit_ranges, ("uri", "function")),
    "ocelot.describeInputs": _Command(_describe_inputs, ("uri", "function", "ranges", "assume")),
    GENERATE: _Command(
        _generate,
        (
            "uri",
            "function",
            "ranges",
            "assume",
            "remember",
            "skeleton",
            "inline",
            "framework",
            "line",
            "testUri",
            "accept",
            "replace",
        ),
    ),
    GENERATE_FOR_API: _Command(_generate_for_api, ("uri", "function", "accept")),
    COMPARE: _Command(_compare, ("uri", "function", "write")),
    REVIEW_FAILURES: _Command(_review_failures, ("uri", "function", "inline", "testUri")),
    "ocelot.listTests": _Command(_list_tests, ("uri",)),
    RUN_TESTS: _Command(_run_tests, ("uri", "function", "tests", "coverage")),
    "ocelot.coverage": _Command(_coverage, ("uri",)),
    ANNOTATE: _Command(_annotate, ("uri", "function", "dismiss", "reject", "assume", "ranges")),
    CARRY_RANGES: _Command(_carry_ranges, ("uri", "function", "old", "parameter")),
    CANCEL: _Command(_cancel, ("uri", "function")),
    CHOOSE: _Command(_choose, ("uri", "actions")),
}


async def execute_command(session: Session, params: types.ExecuteCommandParams) -> object:
    command, arguments = COMMANDS.get(params.command), params.arguments or ()
    if not command:
        raise JsonRpcInvalidParams(f"Unknown command '{params.command}'. There are: {', '.join(COMMANDS)}.")
    try:
        fields = Fields(params.command, arguments[0] if len(arguments) == 1 else None, command.fields)
        session.documents.spell_like(fields.text("uri"))
        return await command.run(session, fields, params.work_done_token)
    except JsonRpcException:
        raise
    except BadArgument as error:
        raise JsonRpcInvalidParams(str(error)) from None
    except Cancelled as error:
        if not session.runs.stopping:
            session.editor.tell(Notice.of(str(error)))  # editors keep this kind of error to themselves
        raise JsonRpcRequestCancelled(str(error)) from None
    except OcelotError as error:
        session.editor.tell_failure(str(error))
        raise JsonRpcException(str(error), types.LSPErrorCodes.RequestFailed) from None
    except Exception as error:
        logging.getLogger(__name__).exception("%s failed", params.command)
        session.editor.tell_failure(message := f"Ocelot failed: {error!r}. Please report this, with the server's log.")
        raise JsonRpcException(message) from None
