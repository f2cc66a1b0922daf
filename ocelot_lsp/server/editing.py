"""Changes an open buffer through the editor, and makes sure that the change arrived."""

import asyncio
import re
from difflib import SequenceMatcher
from enum import Enum, auto

from lsprotocol import types

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.server.documents import Document, Documents
from ocelot_lsp.server.editor import Editor
from ocelot_lsp.server.text import Lines, newline_of, reads_the_same, split_lines

_ANSWER_SECONDS = 60  # ends a run whose editor never answers the edit
_ECHO_SECONDS = 2  # editors hold a didChange back for some tenths of a second


class Outcome(Enum):
    APPLIED = auto()
    OVERTAKEN = auto()  # the buffer changed in another way, or was closed
    UNCONFIRMED = auto()  # the editor said yes, and reported no change


async def rewrite(editor: Editor, documents: Documents, document: Document, text: str) -> Outcome:
    """Only didChange shows what happened: Neovim drops an edit for an older version, and answers that it applied it."""
    if documents.at(document.path) != document:
        return Outcome.OVERTAKEN
    if reads_the_same(document.text, text):
        return Outcome.APPLIED
    name = document.path.name
    try:
        async with asyncio.timeout(_ANSWER_SECONDS):
            refusal = await editor.edit(document, _edits(editor.lines(document.text), document.text, text))
    except TimeoutError:
        raise OcelotError(f"The editor did not answer the edit of {name}. Close that file and try again.") from None
    current = await documents.after(document, _ECHO_SECONDS)
    if not current or current.text != document.text:
        return Outcome.APPLIED if current and reads_the_same(current.text, text) else Outcome.OVERTAKEN
    if refusal:
        raise OcelotError(f"The editor refused to change {name}: {refusal}. Close that file and try again.")
    return Outcome.UNCONFIRMED


def _edits(lines: Lines, old: str, new: str) -> list[types.TextEdit]:
    """Only the lines that differ are touched, so the user's marks, folds and line ends stay."""
    newline = newline_of(old)
    before, after = _ended(old.removeprefix("\ufeff"), newline), _ended(new, newline)
    if not old.strip() or re.search(r"\r(?!\n)", old):  # editors disagree on whether a lone CR ends a line
        return [lines.replacement(0, len(before), after)]
    return [
        lines.replacement(first, end, after[new_first:new_end])
        for kind, first, end, new_first, new_end in SequenceMatcher(None, before, after).get_opcodes()
        if kind != "equal"
    ]


def _ended(text: str, newline: str) -> list[str]:
    *whole, last = split_lines(text)
    return [line + newline for line in whole] + ([last] if last else [])
