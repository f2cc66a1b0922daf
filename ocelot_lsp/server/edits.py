"""Changes an open buffer through the editor, and makes sure that the change arrived."""

import asyncio
import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from enum import Enum, auto
from itertools import pairwise

from lsprotocol import types

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.server.documents import Document, Documents
from ocelot_lsp.server.editor import Editor
from ocelot_lsp.server.text import Lines, common_start, newline_of, reads_the_same, split_lines

_ANSWER_SECONDS = 60  # ends a run whose editor never answers the edit
_ECHO_SECONDS = 2  # editors hold a didChange back for some tenths of a second


class EditResult(Enum):
    APPLIED = auto()
    OVERTAKEN = auto()  # the buffer changed in another way, or was closed
    ENTANGLED = auto()  # it got the edit together with another change, so the edit may be out of place
    UNCONFIRMED = auto()  # the editor said yes, and reported no change


async def rewrite(editor: Editor, documents: Documents, document: Document, text: str) -> EditResult:
    """Have the editor change a buffer to the text, and return what came of it.

    Only didChange shows that: Neovim drops an edit for an older version and answers that it applied it, and LSP4IJ
    applies it to the newer text.
    """
    if documents.at(document.path) != document:
        return EditResult.OVERTAKEN
    if reads_the_same(document.text, text):
        return EditResult.APPLIED
    name, edits = document.path.name, _edits(editor.lines(document.text), document.text, text)
    with documents.history(document) as versions:
        try:
            async with asyncio.timeout(_ANSWER_SECONDS):
                refusal = await editor.edit(document, edits)
        except TimeoutError:
            raise OcelotError(f"The editor did not answer the edit of {name}. Close that file and try again.") from None
        current = await documents.after(document, _ECHO_SECONDS)
        if current and current.text == document.text:
            if refusal:
                raise OcelotError(f"The editor refused to change {name}: {refusal}. Close that file and try again.")
            return EditResult.UNCONFIRMED
        for last_look in (False, True):
            if any(reads_the_same(version.text, text) for version in versions):
                return EditResult.APPLIED
            if current and (typed := _text_under(editor, edits, versions)):
                return await _take_back(editor, documents, current, *typed)
            if current and not (refusal or last_look):
                current = await documents.after(current, _ECHO_SECONDS)
    added = [edit.new_text for edit in edits if edit.new_text.strip() and edit.new_text not in document.text]
    return EditResult.ENTANGLED if current and any(each in current.text for each in added) else EditResult.OVERTAKEN


def _text_under(
    editor: Editor, edits: Sequence[types.TextEdit], versions: Sequence[Document]
) -> tuple[str, str] | None:
    """Return what the user had typed when the edit landed on it, and what came of that."""
    steps = ((before.text, after.text) for before, after in pairwise(versions[1:]))
    return next((step for step in steps if reads_the_same(editor.lines(step[0]).edited(edits), step[1])), None)


async def _take_back(editor: Editor, documents: Documents, current: Document, typed: str, spoiled: str) -> EditResult:
    if current.text != spoiled or await rewrite(editor, documents, current, typed) is not EditResult.APPLIED:
        raise OcelotError(
            f"{current.path.name} changed just as Ocelot edited it, and the editor put the edit in the wrong place."
            " Undo that edit, and try again."
        )
    return EditResult.OVERTAKEN


def _edits(lines: Lines, old: str, new: str) -> list[types.TextEdit]:
    """Return the edits from one text to another.

    Only the lines that differ are touched, so the user's marks, folds and line ends stay.
    """
    newline = newline_of(old)
    before, after = _ended(old.removeprefix("\ufeff"), newline), _ended(new, newline)
    if not old.strip() or re.search(r"\r(?!\n)", old):  # editors disagree on whether a lone CR ends a line
        return [lines.replacement(0, len(before), after)]
    same = common_start(before, after)  # most of a long source, on which the matcher would be slow
    before, after = before[same:], after[same:]
    return [
        lines.replacement(same + first, same + end, after[new_first:new_end])
        for kind, first, end, new_first, new_end in SequenceMatcher(None, before, after).get_opcodes()
        if kind != "equal"
    ]


def _ended(text: str, newline: str) -> list[str]:
    *whole, last = split_lines(text)
    return [line + newline for line in whole] + ([last] if last else [])
