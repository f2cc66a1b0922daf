"""Writes a test's objects as text where the library can parse what it prints.

`parse("[1, 2]")` is easier to read than the calls that happened to build that array.
"""

from collections.abc import Sequence

from ocelot_lsp.library.execution.executor import Executor
from ocelot_lsp.library.model.api import RESULT, Role
from ocelot_lsp.library.program import Argument, Program, Step, Value, joined, objects_in
from ocelot_lsp.library.suite.inspections import Inspectors
from ocelot_lsp.library.suite.rewriting import Wanted, with_sound_attempts

_LONGEST = 160  # bytes
_SAMPLES = 30
_LEAST_SHARE = 0.6  # of the printed objects that a parser has to restore
_NONSENSE = b'}("<'


class ParsedObjects:
    def __init__(self, executor: Executor, inspectors: Inspectors, corpus: Sequence[Program]) -> None:
        self._executor = executor
        self._api = executor.api
        self._inspectors = inspectors
        self._parsers = {
            kind: parser for kind in self._api.types if (parser := self._parser_of(kind, corpus)) is not None
        }

    def _printed(self, wanted: Sequence[tuple[Program, Value]]) -> list[bytes | None]:
        programs = [(*program, *self._inspectors.printing(program, value)) for program, value in wanted]
        texts: list[bytes | None] = []
        for (program, _), run in zip(wanted, self._executor.observe(programs), strict=True):
            sight = run.steps[-1].sights.get(RESULT) if len(run.steps) > len(program) else None
            texts.append(sight.data if sight and 0 < sight.size <= _LONGEST else None)
        return texts

    def _parser_of(self, kind: str, corpus: Sequence[Program]) -> int | None:
        """Return the function that makes an object from one string, and whose objects print as that string."""
        candidates = [
            at
            for at, each in enumerate(self._api.operations)
            if each.result.object_type == kind and each.declaration and each.is_searched
            if [(one.role, one.is_string) for one in each.parameters] == [(Role.INPUT, True)]
        ]
        objects = [(each, value) for each in corpus for value, own in objects_in(self._api, each) if own == kind]
        samples = objects[:: len(objects) // _SAMPLES + 1] if candidates else []
        texts = list(dict.fromkeys(filter(None, self._printed(samples))))
        parsers = []
        for index in candidates:
            *again, echo = self._printed(
                [((Step(index, (Argument(data=text),)),), Value(0, RESULT)) for text in (*texts, _NONSENSE)]
            )
            restored = sum(one == other for one, other in zip(texts, again, strict=True))
            if restored > max(_LEAST_SHARE * len(texts), 2):  # one that only keeps its text as it is comes last
                parsers.append((echo == _NONSENSE, -restored, index))
        return min(parsers)[2] if parsers else None

    def rewritten(self, wanted: Sequence[Wanted]) -> list[Program]:
        """Return each program with parsed objects, if its last call then still reaches these goals."""
        programs = [program for program, _ in wanted]
        objects = [(at, value) for at, program in enumerate(programs) for value in self._built_objects(program)]
        texts = dict(zip(objects, self._printed([(programs[at][:-1], value) for at, value in objects]), strict=True))
        attempts = {
            at: self._with_texts(programs[at], own)
            for at in dict.fromkeys(at for at, _ in objects)
            if all((own := {value: texts[at, value] or b"" for value in self._built_objects(programs[at])}).values())
        }
        return with_sound_attempts(self._executor, programs, attempts, [goals for _, goals in wanted])

    def is_pieced(self, program: Program) -> bool:
        """Say whether it works on objects before the last call, although their type can be parsed."""
        return any(step.values_used for step in program[:-1]) and bool(self._built_objects(program))

    def is_tangled(self, program: Program) -> bool:
        """Say whether that takes several calls.

        If text does not do as well, such a test rests on parts that its objects share, which callers seldom intend.
        """
        return self.is_pieced(program) and sum(bool(step.values_used) for step in program[:-1]) > 1

    def _built_objects(self, program: Program) -> list[Value]:
        """Return the last call's objects if all can be parsed, unless each comes from one call with no arguments."""
        kinds, values = dict(objects_in(self._api, program)), list(dict.fromkeys(program[-1].values_used))
        own = [
            step for step in program[:-1] if step.values_used or self._api.operations[step.operation].result.object_type
        ]
        is_plain = all(not step.arguments or step.operation in self._parsers.values() for step in own)
        return values if not is_plain and all(kinds.get(value) in self._parsers for value in values) else []

    def _with_texts(self, program: Program, texts: dict[Value, bytes]) -> Program:
        """Keep the calls that only set the library up, and parse the objects after them."""
        kinds = dict(objects_in(self._api, program))
        start = tuple(
            step
            for step in program[:-1]
            if not step.values_used and not self._api.operations[step.operation].result.object_type
        )
        parsed = joined(
            start, tuple(Step(self._parsers[kinds[value]], (Argument(data=text),)) for value, text in texts.items())
        )
        places = {value: Value(at, RESULT) for at, value in enumerate(texts, len(start))}
        arguments = tuple(Argument.of(places[each.value]) if each.value else each for each in program[-1].arguments)
        return (*parsed, program[-1]._replace(arguments=arguments))
