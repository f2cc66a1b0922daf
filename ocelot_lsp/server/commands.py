"""The commands. Each takes one object, and fails with one message for the user, which is the error of its answer."""

import logging
from collections.abc import Awaitable, Callable, Mapping
from typing import NamedTuple

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams, JsonRpcRequestCancelled

from ocelot_lsp.base.errors import Cancelled, OcelotError
from ocelot_lsp.server.arguments import BadArgument, Fields
from ocelot_lsp.server.generation import generate_tests
from ocelot_lsp.server.session import Session
from ocelot_lsp.server.uris import real

LIST_FUNCTIONS, GENERATE, CANCEL = "ocelot.listFunctions", "ocelot.generate", "ocelot.cancel"

_Token = types.ProgressToken | None


async def _list_functions(session: Session, fields: Fields, _token: _Token) -> object:
    listing = await session.listings.of(fields.path("uri"))
    return [
        {
            "name": function.name,
            "signature": function.signature,
            "parameters": [{"name": parameter.name, "type": parameter.type} for parameter in function.parameters],
        }
        for function in listing.functions
    ]


async def _generate(session: Session, fields: Fields, token: _Token) -> object:
    if fields.switch("inline"):
        raise BadArgument(f"{GENERATE}: this version cannot insert tests inline. Leave 'inline' out for a test file.")
    return await generate_tests(
        session,
        fields.path("uri"),
        fields.text("function"),
        ranges=fields.texts("ranges", example={"x": "-5..100"}),
        skeleton=fields.switch("skeleton"),
        token=token,
    )


async def _cancel(session: Session, fields: Fields, _token: _Token) -> None:
    target = real(fields.path("uri")), fields.text("function")
    for run in session.runs:
        if (run.file, run.function) == target:
            run.cancel()


class _Command(NamedTuple):
    run: Callable[[Session, Fields, _Token], Awaitable[object]]
    fields: tuple[str, ...]


COMMANDS: Mapping[str, _Command] = {
    LIST_FUNCTIONS: _Command(_list_functions, ("uri",)),
    GENERATE: _Command(_generate, ("uri", "function", "ranges", "skeleton", "inline")),
    CANCEL: _Command(_cancel, ("uri", "function")),
}


async def execute_command(session: Session, params: types.ExecuteCommandParams) -> object:
    command, arguments = COMMANDS.get(params.command), params.arguments or ()
    if not command:
        raise JsonRpcInvalidParams(f"Unknown command '{params.command}'. There are: {', '.join(COMMANDS)}.")
    try:
        fields = Fields(params.command, arguments[0] if len(arguments) == 1 else None, command.fields)
        return await command.run(session, fields, params.work_done_token)
    except BadArgument as error:
        raise JsonRpcInvalidParams(str(error)) from None
    except Cancelled as error:
        if not session.runs.stopping:
            session.editor.tell(str(error))  # editors keep this kind of error to themselves
        raise JsonRpcRequestCancelled(str(error)) from None
    except OcelotError as error:
        raise JsonRpcException(str(error), types.LSPErrorCodes.RequestFailed) from None
    except Exception as error:
        logging.getLogger(__name__).exception("%s failed", params.command)
        raise JsonRpcException(f"Ocelot failed: {error!r}. Please report this, with the server's log.") from None
