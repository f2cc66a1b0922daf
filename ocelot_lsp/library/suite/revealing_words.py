"""Finds a word that makes an input's work visible, as `return` or `print` does in a script, and adds it to inputs.

The search only asks that a branch is reached, so its inputs often compute a value and throw it away.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from ocelot_lsp.library.execution.executor import Executor
from ocelot_lsp.library.model.api import RESULT, Role
from ocelot_lsp.library.program import NO_LIMIT, Program, Source, arguments_of
from ocelot_lsp.library.suite.inspections import Inspectors
from ocelot_lsp.library.suite.rewriting import Wanted
from ocelot_lsp.library.suite.scenario import Sketch

_SAMPLES = 10  # programs on which each word is tried
_LEAST_SUCCESSES = 2
_MAX_WORDS = 600
_MAX_PLACES = 4  # in one input
_ASSIGNMENT = re.compile(rb"\b([A-Za-z_]\w*) ?=(?!=)")
_START_OF_STATEMENT = re.compile(rb"(?<=[\s;)}\]'\"])(?=[A-Za-z_])")


class RevealingWord:
    def __init__(self, executor: Executor, inspectors: Inspectors, words: Collection[bytes]) -> None:
        """`words` are those of the library's sources."""
        self._executor = executor
        self._inspectors = inspectors
        self._words = sorted(word for word in words if re.fullmatch(rb"[A-Za-z]{2,8}", word))[:_MAX_WORDS]
        self._word: bytes | None = None  # empty once it is known that there is none

    def added_to(self, wanted: Sequence[Wanted]) -> list[Program]:
        programs = [program for program, _ in wanted]
        texts = [
            at for at, program in enumerate(programs) if self._word != b"" and self._text_slot(program) is not None
        ]
        silent = [at for at, shows in zip(texts, self._show([programs[at] for at in texts]), strict=True) if not shows]
        if self._word is None and len(silent) >= _LEAST_SUCCESSES:
            self._word = self._best_word([wanted[at] for at in silent[:: len(silent) // _SAMPLES + 1]])
        if self._word:
            trials = [(at, each) for at in silent for each in self._with_word(programs[at], self._word, _MAX_PLACES)]
            are_better = self._are_better([(wanted[at], each) for at, each in trials])
            for (at, program), is_better in reversed(list(zip(trials, are_better, strict=True))):
                if is_better:
                    programs[at] = program
        return programs

    def _best_word(self, samples: Sequence[Wanted]) -> bytes:
        trials = [
            (word, (sample, program))
            for word in self._words
            for sample in samples
            for program in self._with_word(sample[0], word, 1)
        ]
        are_better = self._are_better([trial for _, trial in trials])
        counts = Counter(word for (word, _), is_better in zip(trials, are_better, strict=True) if is_better)
        return next((word for word, count in counts.most_common(1) if count >= _LEAST_SUCCESSES), b"")

    def _text_slot(self, program: Program) -> int | None:
        """Return where the last call takes its first input of plain text."""
        inputs = list(arguments_of(self._executor.api, program[-1:], Role.INPUT))
        texts = [
            value.slot
            for value, _, argument in inputs
            if argument.source == Source.LITERAL and not argument.run_size
            if re.fullmatch(rb"[ -~\s]{2,}", argument.data)
        ]
        return texts[0] if texts and program[-1].allowed == NO_LIMIT else None

    def _with_word(self, program: Program, word: bytes, most: int) -> list[Program]:
        """Return the program with the word at the start of its text, and before each of its last statements.

        The word may also take the place of an assignment, or follow the text with a name that has been assigned.
        """
        step, slot = program[-1], self._text_slot(program)
        assert slot is not None
        text, programs = step.arguments[slot].data, []
        places = [0, *reversed([found.start() for found in _START_OF_STATEMENT.finditer(text)])]
        texts = [text[:at] + word + b" " + text[at:] for at in places[:most]]
        for found in list(_ASSIGNMENT.finditer(text))[: -min(most, 3) : -1]:
            texts += text[: found.start()] + word + b" " + text[found.end() :], b" ".join([text, word, found[1]])
        for changed in texts:
            argument = step.arguments[slot]._replace(data=changed)
            if argument.size <= self._executor.api.operations[step.operation].parameters[slot].limits[1]:
                arguments = (*step.arguments[:slot], argument, *step.arguments[slot + 1 :])
                programs.append((*program[:-1], step._replace(arguments=arguments)))
        return programs

    def _are_better(self, trials: Sequence[tuple[Wanted, Program]]) -> list[bool]:
        """Say of each changed program whether it still has its goals and its result, and now shows something."""
        originals = list(dict.fromkeys(original for (original, _), _ in trials))
        before = dict(zip(originals, self._executor.observe(originals), strict=True))
        runs = self._executor.observe([program for _, program in trials])
        alike = [
            program
            for ((original, goals), program), run in zip(trials, runs, strict=True)
            if len(run.steps) == len(before[original].steps) == len(program) and not goals & ~run.steps[-1].goals
            if run.steps[-1].sights.get(RESULT) == before[original].steps[-1].sights.get(RESULT)
        ]
        better = {program for program, shows in zip(alike, self._show(alike), strict=True) if shows}
        return [program in better for _, program in trials]

    def _show(self, programs: Sequence[Program]) -> list[bool]:
        sketches = self._inspectors.added_to([Sketch(program, len(program) - 1) for program in programs])
        return [bool(sketch.shown) for sketch in sketches]
