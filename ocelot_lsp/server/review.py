"""Asks about each test that a change has made fail, with its old value and its new one."""

from dataclasses import replace
from typing import cast

from lsprotocol import types

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.output.report import counted
from ocelot_lsp.server.generation import GenerateRequest, generate_tests
from ocelot_lsp.server.notices import Notice
from ocelot_lsp.server.session import Session

_ACCEPT, _KEEP = "Accept the new value", "Keep the test"


async def review_failures(
    session: Session, request: GenerateRequest, token: types.ProgressToken | None
) -> dict[str, object]:
    """Return the answer to `ocelot.reviewFailures`. Closing a question keeps that test and the rest."""
    answer = await generate_tests(session, request, token, is_quiet=True)
    failures, accepted = cast(list[dict[str, str]], answer["failures"]), []
    asked_about = session.documents.current(request.source).text
    for number, failure in enumerate(failures, 1):
        question = f"{failure['name']} ({number} of {len(failures)}): {failure['message'].removesuffix('.')}."
        if not (choice := await session.editor.ask(question, (_ACCEPT, _KEEP))):
            break
        accepted += [failure["name"]] if choice == _ACCEPT else []
    if session.documents.current(request.source).text != asked_about:
        raise OcelotError(f"{request.source.name} changed meanwhile, so nothing was accepted. Review the tests again.")
    if accepted:
        answer = await generate_tests(session, replace(request, accept=True, accepted=accepted), None, is_quiet=True)
    kept = len(failures) - len(accepted)
    notice = Notice.of(f"{counted(len(accepted), 'test')} accepted, and {kept} kept.")
    if kept:
        notice.warnings.append(f"{counted(kept, 'test')} will fail until the code is fixed.")
    session.editor.tell(notice)
    return {"accepted": accepted, "failures": answer["failures"]}
