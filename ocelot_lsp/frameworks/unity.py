"""Unity, which a project builds from its sources, often through Ceedling."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path

from ocelot_lsp.base.errors import OcelotError, UsageError
from ocelot_lsp.base.templates import Templates
from ocelot_lsp.frameworks.ceedling import test_folder_of
from ocelot_lsp.frameworks.functions import start_of_definition_at
from ocelot_lsp.frameworks.one_process import OneProcessFramework, OneProcessSyntax
from ocelot_lsp.frameworks.syntax import Head, Macro, Registration
from ocelot_lsp.frontend.c_text import masked
from ocelot_lsp.frontend.snippets import line_end, line_start
from ocelot_lsp.frontend.tokens import Token
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.testcase.statements import Assert, AssertKind, Fail

_NAMES = {
    AssertKind.SIGNED: "EQUAL_INT",
    AssertKind.UNSIGNED: "EQUAL_UINT",
    AssertKind.TRUE: "TRUE",
    AssertKind.FALSE: "FALSE",
    AssertKind.NULL: "NULL",
    AssertKind.NOT_NULL: "NOT_NULL",
    AssertKind.POINTER: "EQUAL_PTR",
    AssertKind.STRING: "EQUAL_STRING",
    AssertKind.BYTES: "EQUAL_MEMORY",
}
_REALS = {4: "FLOAT", 8: "DOUBLE"}
_SHORT_REAL = 6  # characters; Unity's own comparison has a tolerance, which would hide a change to a longer number
_BEGINNING = re.compile(r"\b(?:UNITY_BEGIN|UnityBegin)\s*\([^;]*;")
_FAILURE = re.compile(r"([^\s:][^:\n]*):(\d+):\w+:FAIL:? ?(.*)")
_SOURCE_IN_COMMAND = re.compile(r"(?<=\s)(?:'[^'\n]*/unity\.c'|\S*unity\.c)(?=\s)")
_MAX_FOLDERS = 5000  # that are searched for Unity, in case the root is a home folder


def _macros() -> Iterator[tuple[str, Macro]]:
    for kind, name in _NAMES.items():
        yield name, Macro(kind, (1, 0) if name.startswith("EQUAL") else (0,), 2 if kind is AssertKind.BYTES else None)
    yield "EQUAL", Macro(AssertKind.SIGNED, (1, 0))
    for bits in ("8", "16", "32", "64"):
        yield f"EQUAL_INT{bits}", Macro(AssertKind.SIGNED, (1, 0))
        yield from ((f"EQUAL_{name}{bits}", Macro(AssertKind.UNSIGNED, (1, 0))) for name in ("UINT", "HEX"))
    for size, name in _REALS.items():
        yield f"EQUAL_{name}", Macro(AssertKind.REAL, (1, 0), size=size)
        yield f"{name}_WITHIN", Macro(AssertKind.REAL, (2, 1), 0, size)
        yield f"{name}_IS_NAN", Macro(AssertKind.NAN, (0,), size=size)


class UnitySyntax(OneProcessSyntax):
    template = "unity.c.j2"
    first_word = "void"
    headers = ('"unity.h"',)
    marks = re.compile(r"\b(RUN_TEST|UNITY_BEGIN|UnityBegin|TEST_ASSERT\w*)\s*\(|\bvoid\s+setUp\s*\(")
    macros = {f"TEST_ASSERT_{name}": macro for name, macro in _macros()}  # noqa: RUF012

    def assertion(self, statement: Assert | Fail) -> str:
        if isinstance(statement, Fail):
            return f'TEST_FAIL_MESSAGE("{statement.message}")'
        if statement.kind in (AssertKind.REAL, AssertKind.NAN):
            return _of_real(statement)
        arguments = filter(None, (statement.expected, statement.actual, statement.bound))
        return f"TEST_ASSERT_{_NAMES[statement.kind]}({', '.join(arguments)})"

    def entry_line(self, entry: str) -> re.Pattern[str]:
        return re.compile(rf"^[ \t]*RUN_TEST\s*\(\s*{re.escape(entry)}\s*\);[ \t]*\r?\n", re.MULTILINE)

    def registration(self, text: str, stem: str) -> Registration:
        """New tests come first, before the user's own have changed any state."""
        code = masked(text)
        if not (beginning := _BEGINNING.search(code)):
            if re.search(r"\bmain\s*\(", code):
                raise ValueError("call of UNITY_BEGIN")
            return Registration(len(text), len(text), "")  # a script writes its runner
        start, indent = start_of_definition_at(text, beginning.start()), text[line_start(text, beginning.start()) :]
        if code[beginning.end() : line_end(text, beginning.end())].strip():
            return Registration(start, beginning.end(), " RUN_TEST({});")
        indent = indent[: len(indent) - len(indent.lstrip(" \t"))]
        return Registration(start, line_end(text, beginning.end()), f"{indent}RUN_TEST({{}});\n")

    def head_at(self, tokens: Sequence[Token], at: int) -> Head | None:
        words = [token.text for token in tokens[at : at + 6]]
        is_static = at > 0 and tokens[at - 1].text == "static"
        if words[:1] + words[2:] == ["void", "(", "void", ")", "{"] and words[1].startswith("test") and not is_static:
            return Head(words[1], at + 5)
        return None


def _of_real(statement: Assert) -> str:
    actual, expected, name = statement.actual, statement.expected, _REALS.get(statement.size)
    if statement.kind is AssertKind.NAN:
        return f"TEST_ASSERT_{name}_IS_NAN({actual})" if name else f"TEST_ASSERT_TRUE(isnan({actual}))"
    if not name:  # Unity has nothing for a long double
        condition = (
            f"fabsl({actual} - ({expected})) < {statement.bound}" if statement.bound else f"{actual} == {expected}"
        )
        return f"TEST_ASSERT_TRUE({condition})"
    if statement.bound or (len(expected) > _SHORT_REAL and "INFINITY" not in expected):
        return f"TEST_ASSERT_{name}_WITHIN({statement.bound or 0}, {expected}, {actual})"
    return f"TEST_ASSERT_EQUAL_{name}({expected}, {actual})"


class Unity(OneProcessFramework):
    name = "unity"
    title = "Unity"
    symbol = "UnityBegin"
    syntax = UnitySyntax()
    wrapped = ("UnityDefaultTestRun", "UnityEnd")

    @cached_property
    def _folder(self) -> Path:
        """The one that holds unity.c and unity.h."""
        root, given = self.project.root, self.project.settings.framework_path
        if given:
            for folder in (root / given, root / given / "src"):
                if _holds_unity(folder):
                    return folder.resolve()
            raise UsageError(f"{(root / given).resolve()} holds no unity.c and unity.h. Name the folder that does.")
        for word in _SOURCE_IN_COMMAND.findall(self._text):
            if _holds_unity(folder := Path(root, word.strip("'")).parent):
                return folder.resolve()
        for name, folders, _ in islice(os.walk(root), _MAX_FOLDERS):
            folders[:] = sorted(each for each in folders if not each.startswith("."))
            if _holds_unity(Path(name)):
                return Path(name)
        raise OcelotError(
            "Unity was not found in the project. Copy unity.c, unity.h and unity_internals.h into it from"
            " https://github.com/ThrowTheSwitch/Unity, or name their folder with --framework-path."
        )

    @cached_property
    def flags(self) -> Flags:
        """The macro is empty, as it is in a `unity_config.h` that defines it too, so the two do not clash."""
        return Flags((("-I", str(self._folder)), ("-D", "UNITY_INCLUDE_DOUBLE="), (str(self._folder / "unity.c"),)))

    @property
    def version(self) -> str:
        header = (self._folder / "unity.h").read_text(errors="replace")
        return ".".join(re.findall(r"define UNITY_VERSION_(?:MAJOR|MINOR|BUILD)\s+(\d+)", header)) or "before 2.5"

    @property
    def folder_of_tests(self) -> Path | None:
        return test_folder_of(self.project.root)

    @staticmethod
    def is_own_file(file: Path) -> bool:
        is_in_release = any(_holds_unity(folder / "src") and (folder / "auto").is_dir() for folder in file.parents)
        return file.name == "unity.c" or is_in_release

    def library_flags(self, scratch: Path) -> Flags:
        return self.flags.compiling + Flags(((str(self._compiled(self._folder / "unity.c", scratch)),),))

    def main_for(self, tests: Sequence[str]) -> str | None:
        return Templates().render("unity.c.j2", part="runner", entries=tests)

    def failure_in(self, output: str) -> tuple[str, int, str] | None:
        found = _FAILURE.search(output)
        return (found[1], int(found[2]), found[3].strip()) if found else None


def _holds_unity(folder: Path) -> bool:
    return (folder / "unity.h").is_file() and (folder / "unity.c").is_file()
