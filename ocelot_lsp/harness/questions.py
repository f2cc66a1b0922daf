"""Calls of a printer or a getter that a worker makes after the target's (see runtime/common/inspection.c)."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from ocelot_lsp.frontend.ctype import Kind
from ocelot_lsp.harness.channel import Channel
from ocelot_lsp.inputs.producers import Routine


@dataclass(frozen=True)
class Question:
    routine: Routine
    region: int  # of the object; 0 stands for the target's result

    @property
    def is_for_text(self) -> bool:
        return self.routine.result.kind is Kind.POINTER


@contextmanager
def asking(channel: Channel, questions: Sequence[Question]) -> Iterator[None]:
    """Have each run within this block end with the questions, as far as the workers have room for them."""
    view, numbers = channel.view, channel.program.driver.routines
    questions = questions[: len(view.questions)]
    for raw, question in zip(view.questions, questions, strict=False):
        raw.routine, raw.region, raw.is_text = numbers[question.routine.name], question.region, question.is_for_text
    view.question_count = len(questions)
    try:
        yield
    finally:
        view.question_count = 0


def answers_in(channel: Channel, questions: Sequence[Question]) -> dict[Question, int | bytes]:
    """Read the last run's answers. NULL is none, and nor is a text that is too long for a test."""
    answers: dict[Question, int | bytes] = {}
    for raw, question in zip(channel.view.questions, questions, strict=False):
        if not question.is_for_text:
            answers[question] = raw.number if question.routine.result.signed else raw.number % (1 << 64)
        elif 0 <= raw.number < len(raw.text):
            answers[question] = channel.ffi.buffer(raw.text)[: raw.number]
    return answers
