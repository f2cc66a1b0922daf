"""One test's lines: set up, call, check, release. The template puts them together."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ocelot_lsp.frontend.ctype import Kind
from ocelot_lsp.harness.outcome import ExitKind, GoalSet, members
from ocelot_lsp.inputs.scope import RESULT, FunctionScope
from ocelot_lsp.output import literals
from ocelot_lsp.output.arrange import Arrangement
from ocelot_lsp.output.assertions import assertions
from ocelot_lsp.output.initialisers import WIDTH
from ocelot_lsp.output.invariant_assertions import claim_lines
from ocelot_lsp.output.sequences import SequenceWriter
from ocelot_lsp.output.speller import Speller
from ocelot_lsp.output.titles import comment_lines, titles
from ocelot_lsp.suite.cases import Case, Expect, Observation

_MAX_UNSTABLE_NAMED = 4
SKELETON_REMARK = "/* TODO: assert what the call should return and change. */"


@dataclass(frozen=True)
class MeasuredTest:
    """What the report needs to know of a test, be it new or one that the file had."""

    name: str
    hits: GoalSet
    trail: int | None  # this and `kills` are None unless the search ran this very test
    kills: int | None


@dataclass(frozen=True)
class Test(MeasuredTest):
    """What a template is given for one test. A line may hold newlines."""

    comment: list[str]
    declarations: list[str]
    statements: list[str]  # the rest of the set-up
    body: list[str]  # the calls and the assertions
    cleanup: list[str]
    exit_status: int | None
    signal: str | None
    title: str


def write_tests(
    cases: Sequence[Case], scope: FunctionScope, speller: Speller, *, callee: str, skeleton: bool, taken: set[str]
) -> list[Test]:
    """In the order of the branches that they are there for, and then of the mutants."""
    cases = sorted(cases, key=_place)
    tests = []
    for case, name in zip(cases, titles(cases, scope.function, speller, taken), strict=True):
        shown = replace(case, checks=(), unstable=()) if skeleton else case
        if case.calls:
            sequence = SequenceWriter(case, scope, speller)
            parts = sequence.declarations, sequence.statements, sequence.lines, sequence.cleanup
        else:
            arrangement = Arrangement(shown, scope, speller)
            body = _Body(shown, scope, speller, arrangement, callee, skeleton=skeleton)
            parts = arrangement.declarations, arrangement.statements, body.lines, body.cleanup
        declarations, statements, lines, cleanup = (
            [_wrapped(speller.renaming.apply(line)) for line in part] for part in parts
        )
        ending = case.outcome.ending
        tests.append(
            Test(
                name,
                comment=comment_lines(case, scope.function, speller),
                declarations=declarations,
                statements=statements,
                body=lines,
                cleanup=cleanup,
                exit_status=case.outcome.status if ending is ExitKind.EXITED else None,
                signal="SIGABRT" if ending is ExitKind.ABORTED else None,
                hits=case.outcome.hits,
                trail=case.outcome.trail,
                kills=case.kills,
                title=case.title,
            )
        )
    return tests


def _place(case: Case) -> tuple[int, int]:
    return case.catches[0].node.start if case.catches else 0, max(members(case.purpose), default=0)


class _Body:
    def __init__(
        self,
        case: Case,
        scope: FunctionScope,
        speller: Speller,
        arrangement: Arrangement,
        callee: str,
        *,
        skeleton: bool,
    ) -> None:
        self._case = case
        self._scope = scope
        self._speller = speller
        self._arrangement = arrangement
        self._skeleton = skeleton
        self.lines: list[str] = []
        self.cleanup: list[str] = []
        calls = [f"{callee}({', '.join(arrangement.arguments(call))})" for call in range(case.objects[0].count)]
        if case.claims:
            self._claiming(calls)
            return
        if case.outcome.ending is ExitKind.RETURNED:
            self._returning(calls)
            return
        for call in calls:
            self._discard(call)
        if case.outcome.ending is ExitKind.EXITED and case.outcome.status == 0:  # as a test that returns exits too
            self.lines.append(f'ck_abort_msg("{scope.function.name} returned");')

    def _claiming(self, calls: list[str]) -> None:
        arrangement, names = self._arrangement, [name for name, _ in self._scope.parameters]
        result = arrangement.fresh_name("result") if self._scope.function.signature.result.size else ""
        for call in calls[:-1]:
            self._discard(call)
        passed = dict(zip(names, arrangement.arguments(len(calls) - 1), strict=False))
        before, after = claim_lines(self._case.claims, passed, result, arrangement.fresh_name)
        self.lines += *before, f"{self._declared(result)} = {calls[-1]};" if result else f"{calls[-1]};", *after

    def _returning(self, calls: list[str]) -> None:
        case, arrangement = self._case, self._arrangement
        printed = [check for check in case.checks if check.expect is Expect.PRINTED]
        error = next((check for check in case.checks if check.expect is Expect.ERRNO), None)
        self.lines += (f"start_capture({check.where.steps[0]});" for check in printed)
        waiting: list[Observation] = []
        for number, call in enumerate(calls):
            is_last = number == len(calls) - 1
            if (error and is_last) or self._scope.reads_errno:
                self.lines.append("errno = 0;")
            # An assertion may change errno, and must not fail while its message would be captured.
            waiting += self._call(number, call, inline=not printed and not (error and is_last), is_last=is_last)
        if error and printed:
            self.lines.append(f"int {(saved := arrangement.fresh_name('error'))} = errno;")
        texts = [
            arrangement.fresh_name("output" if check.where.steps[0] == "stdout" else "errors") for check in printed
        ]
        self.lines += (
            f"const char *{text} = end_capture({check.where.steps[0]});"
            for check, text in zip(printed, texts, strict=True)
        )
        if error:
            self._assert(error, saved if printed else "errno")
        for check in (*waiting, *(check for check in case.checks if check.where.region)):
            self._assert(check, arrangement.expression(check.where))
        for check, text in zip(printed, texts, strict=True):
            self._assert(check, text)
        self._remarks()
        for where, ctype in case.owned:
            cast = "(void *)" if ctype.inner.const else ""
            own = where.steps[1:] == (RESULT,) and not any(each.region.producer for each in case.objects.values())
            release = (own and self._scope.releaser_of(ctype.inner)) or ("fclose" if ctype.inner.is_stream else "free")
            self.cleanup.append(f"{release}({cast}{arrangement.expression(where)});")
        self.cleanup += arrangement.releases()

    def _call(self, number: int, call: str, *, inline: bool, is_last: bool) -> list[Observation]:
        """Returns the checks of its result that are still to be written."""
        result = self._scope.function.signature.result
        checks = [
            check
            for check in self._case.checks
            if check.where.region == 0 and check.where.steps[:2] == (number, RESULT)
        ]
        needed_later = any(where.region == 0 and where.steps[0] == number for where, _ in self._case.owned) or any(
            check.expect is Expect.SAME for check in self._case.checks
        )
        self._arrangement.results[number] = "the result"
        if inline and [len(check.where.steps) for check in checks] == [2] and not needed_later:
            lines = self._assertions(checks[0], call)
            if len(lines) == 1 and len(lines[0]) <= WIDTH:  # or it would mention the call twice, or be hard to read
                self.lines += lines
                return []
        if not result.size or not (checks or needed_later or (self._skeleton and is_last)):
            self._discard(call)
            return []
        name = self._arrangement.results[number] = self._arrangement.fresh_name("result")
        self.lines.append(f"{self._declared(name)} = {call};")
        if self._skeleton and not needed_later:
            self.lines.append(f"(void){name};")
        return checks

    def _declared(self, name: str) -> str:
        result = self._scope.function.signature.result
        return result.qualified(const=False).declare(name) if result.nameable else f"__auto_type {name}"

    def _discard(self, call: str) -> None:
        function = self._scope.function
        if function.signature.result.size and self._scope.unit.definitions[function.name].needs_result_used:
            name = self._arrangement.fresh_name("ignored")
            self.lines += f"{self._declared(f'volatile {name}')} = {call};", f"(void){name};"
        else:
            self.lines.append(f"{call};")

    def _assert(self, check: Observation, actual: str) -> None:
        self.lines += self._assertions(check, actual)

    def _assertions(self, check: Observation, actual: str) -> list[str]:
        return assertions(check, actual, self._arrangement, self._speller)

    def _remarks(self) -> None:
        case = self._case
        if self._skeleton:
            self.lines.append(SKELETON_REMARK)
        elif case.unstable:
            outermost = [
                w
                for w in case.unstable
                if not any(o != w and o == type(w)(w.region, w.steps[: len(o.steps)]) for o in case.unstable)
            ]
            names = list(dict.fromkeys(map(self._arrangement.expression, outermost)))
            listed = ", ".join(names[:_MAX_UNSTABLE_NAMED]) + " and more" * (len(names) > _MAX_UNSTABLE_NAMED)
            self.lines.append(f"/* Not asserted, as it can differ between runs: {literals.comment(listed)}. */")
        elif not case.checks and self._scope.function.signature.result.kind is Kind.OTHER:
            self.lines.append("/* Not asserted: Ocelot cannot read a result of this type. */")
        elif not (case.checks or case.title):
            self.lines.append("/* Nothing that a test can see changes; this passes if the call returns. */")


def _wrapped(line: str) -> str:
    """Break a long call between its arguments."""
    if len(line) <= WIDTH or "\n" in line or line.startswith("/*"):
        return line
    indent = line.index("(") + 1 if "(" in line[: WIDTH // 2] else 8
    rows, row = [], ""
    for piece in _pieces(line):
        if row and len(row) + len(piece) > WIDTH:
            rows.append(row.rstrip())
            row = " " * indent
        row += piece
    return "\n".join([*rows, row])


def _pieces(line: str) -> list[str]:
    return re.findall(r"""(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[^,])+,? ?""", line)
