"""The top of a test file: the source, the framework, and only those stubs and helpers that the tests use."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from ocelot_lsp.base.templates import Templates
from ocelot_lsp.firmware import host_copy
from ocelot_lsp.frameworks.framework import Framework
from ocelot_lsp.frameworks.syntax import Syntax
from ocelot_lsp.frontend.ctype import Kind
from ocelot_lsp.frontend.origin import READ_REGISTER, WRITE_REGISTER
from ocelot_lsp.frontend.tokens import squeezed, tokenize
from ocelot_lsp.frontend.tree import Is
from ocelot_lsp.frontend.unit import Unit
from ocelot_lsp.inputs import libc
from ocelot_lsp.inputs.stub_set import StubSet
from ocelot_lsp.inputs.stubs import FAILING_ALLOCATION, Way
from ocelot_lsp.output.call_log_helpers import CALL_LOG, PIECES, REGISTER_TABLE, pieces_for
from ocelot_lsp.output.clashes import HEADERS, PREFIX, Renaming
from ocelot_lsp.output.hidden_headers import HiddenHeaders
from ocelot_lsp.output.state import changeable_variables, is_constant
from ocelot_lsp.testcase import literals
from ocelot_lsp.testcase.statements import Assert, AssertKind

KEEPS_MEMORY = "leaves_memory"
HELPERS = (
    "heap_copy",
    "freed_later",
    "stream_of",
    "contents_of",
    "keep_open",
    "feed_stdin",
    "start_capture",
    KEEPS_MEMORY,
)
KEEP_ASSERTIONS = "#undef NDEBUG /* these tests are for a build with assertions */"
_END_OF_CHOICE = f"#endif /* {host_copy.MACRO} */"
_IN_UNITY_FILE = "#if 0 /* the source is compiled as a part of the file below */"
_UNFUSED = "#pragma STDC FP_CONTRACT OFF"
_HELPER_NEEDS = {"feed_stdin": "stream_of", "start_capture": "contents_of"}
IN_OWN_PROCESS = frozenset({"RUN_IN_OWN_PROCESS", "EXPECT_EXIT", "EXPECT_SIGNAL"})


@dataclass(frozen=True)
class Part:
    """One piece of the prelude. An edited prelude is given only the parts whose `key` it lacks."""

    key: str
    text: str
    before_source: bool = False

    def is_in(self, text: str) -> bool:
        """Say whether a prelude has this part already, however a formatter has laid it out."""
        if self.key.startswith("#undef"):
            return bool(re.search(rf"#\s*undef\s+{re.escape(self.key.split()[1])}\b", text))
        return squeezed(self.key) in squeezed(text)


@dataclass(frozen=True)
class Prelude:
    heading: list[str]
    include: str
    parts: list[Part]
    resets_state: bool = False  # it has a function that puts variables back before each test


@dataclass(frozen=True)
class PreludeWriter:
    unit: Unit
    stub_set: StubSet
    renaming: Renaming
    templates: Templates
    reach: Sequence[str]
    include: str
    heading: list[str]
    mentions_ndebug: bool  # the source does
    framework: Framework
    has_set_up: bool  # the function that runs before each test is Ocelot's, and not the user's
    unity_include: str  # the line that includes the source's unity file, if it has one
    hidden_headers: HiddenHeaders

    def prelude(self, rest: str, warnings: Sequence[str]) -> Prelude:
        """`rest` is all the other text of the file. `warnings` are those that the user's flags would make errors."""
        used = set(tokenize(rest))
        hooked = {name for name in libc.ALLOCATORS if f"stub_{name}" in used}
        redirected = set(self.stub_set.allocators) if hooked or FAILING_ALLOCATION in used else set()
        redirected |= {name for name, stub in self.stub_set.stubs.items() if stub.way is Way.REDIRECTED}
        spies = [spy for spy in self.stub_set.spies.values() if used & {spy.function, "record_calls"}]
        redirected.update(spy.name for spy in spies)
        allocators = sorted(hooked | redirected & self.stub_set.allocators)

        undeclared = [each.prototype for each in self.stub_set.routines if each.prototype and each.name in used]
        after = [Part(line, f"{line}\n" if at else f"\n{line}\n") for at, line in enumerate(undeclared)]
        if allocators:
            after.append(self._part("allocation", "allocations_made"))
        after += (
            self._part("allocator", f"++allocations_made == failing_allocation ? NULL : {name}(", name=name)
            for name in allocators
        )
        plain = [stub for stub in self.stub_set.stubs.values() if not stub.is_hook]
        stubs = [self._part("stub", stub.state or stub.head, stub=stub) for stub in plain]
        if len(plain) < len(self.stub_set.stubs):
            used.update((READ_REGISTER, WRITE_REGISTER))
        stubs += (self._part("stub", f"return {spy.name}(", stub=spy) for spy in spies)
        after += (log := self._call_log(used.union(*(tokenize(part.text) for part in stubs))))
        after += (Part(part.key, self.renaming.apply(part.text)) for part in stubs)
        after += (self._part("unexpected", f"unexpected_{symbol}", name=symbol) for symbol in self.stub_set.unexpected)
        after += (self._part("inline", f"__typeof__({name})", name=name) for name in self._inline_only())
        used |= {needed for helper, needed in _HELPER_NEEDS.items() if helper in used}
        if used & {"keep_open", *_HELPER_NEEDS}:
            after.append(self._part("fileno", "(fileno)"))
        after += (
            self._part(name, f"{name};" if name == KEEPS_MEMORY else f"{name}(") for name in HELPERS if name in used
        )

        syntax, variables = self.framework.syntax, []
        if not syntax.isolates_tests:
            variables = self._variables_to_reset(used, has_allocators=bool(allocators))
            variables += (name for name in (CALL_LOG, REGISTER_TABLE) if any(name in part.text for part in log))
            separating = list(
                parts_for_one_process(self.framework, self.templates, variables, used, has_set_up=self.has_set_up)
            )
            after += separating
            used.update(word for part in separating for word in re.findall(r"\w+", part.text))  # in macros too

        used.update(token for part in after for token in tokenize(part.text))
        used.update(word for part in log for word in re.findall(r"\w+", part.text))
        headers = {header for header, names in HEADERS.items() if any(map(names.fullmatch, used))}
        if used & IN_OWN_PROCESS:
            headers.update(syntax.own_process_headers)
        standard = [f"<{header}>" for header in sorted(headers.difference(syntax.included_headers))]
        around = self._around_source(sorted(redirected), warnings)
        if self.include and not self.unit.preprocessed.by_clang and self._may_be_fused:
            text = f"#ifdef __clang__ /* round each product, as gcc did for these tests */\n{_UNFUSED}\n#endif\n"
            around.insert(0, Part(_UNFUSED, text, before_source=True))
        if self._needs_assertions(used):
            around.insert(0, Part("#undef NDEBUG", KEEP_ASSERTIONS + "\n", before_source=True))
        lines = self.hidden_headers.include_lines((*syntax.headers, *standard))
        includes = [Part(line, line + "\n") for line in lines if all(line != part.key for part in around)]
        return Prelude(self.heading, self.include, [*around, *includes, *after], resets_state=bool(variables))

    def _call_log(self, used: set[str]) -> list[Part]:
        pieces = pieces_for(used, self.framework.syntax, self.templates)
        return [Part(key, f"\n{text}\n") for key, text in pieces]

    def _variables_to_reset(self, used: set[str], *, has_allocators: bool) -> list[str]:
        mentioned = used | {old for old, new in self.renaming.names.items() if new in used}
        variables = changeable_variables(self.unit, self.reach, mentioned)
        for stub in (stub for stub in self.stub_set.stubs.values() if not stub.is_hook):
            if stub.state or (stub.way is Way.VARIABLE and not (stub.table or is_constant(stub.signature.type))):
                variables.append(stub.state or stub.name)
        if has_allocators:
            variables += "allocations_made", FAILING_ALLOCATION
        return [self.renaming.apply(name) for name in variables]

    def _needs_assertions(self, used: set[str]) -> bool:
        """Say whether NDEBUG would change what the tests see: an abort, a stub's calls, or the code itself."""
        if not self.include or "NDEBUG" in self.unit.preprocessed.live_macros:
            return False
        is_observed = "SIGABRT" in used or bool(self.stub_set.stubs)
        return self.mentions_ndebug or (is_observed and "__assert_fail" in self.unit.externals)

    @cached_property
    def _may_be_fused(self) -> bool:
        """clang fuses a * b + c when it folds constants, and gcc does not. That can turn a comparison."""
        nodes = (node for tree in self.unit.trees(self.reach) for node in tree.walk())
        sums = (node for node in nodes if node.type.kind is Kind.FLOAT and node.name in ("+", "-", "+=", "-="))
        return any(part.bare.kind is Is.BINARY and part.bare.name == "*" for node in sums for part in node.children)

    def _inline_only(self) -> list[str]:
        definitions = self.unit.definitions
        return [
            self.renaming.apply(name) for name in self.reach if name in definitions and definitions[name].inline_only
        ]

    def _shadowing(self) -> list[str]:
        """Return the source's own versions of library functions. A header may have given one another symbol already."""
        names = (name for name in sorted(self.unit.exported) if libc.defines(name) and name not in self.renaming.names)
        text = self.unit.preprocessed.text
        return [name for name in names if not re.search(rb"\b%b\s*\([^;{]*__asm__" % name.encode(), text)]

    def _part(self, kind: str, key: str, **values: object) -> Part:
        text = helper_text(kind, self.framework.syntax, self.templates, **values).strip("\n")
        return Part(key, f"\n{text}\n")

    def _around_source(self, redirected: list[str], warnings: Sequence[str]) -> list[Part]:
        """Stubs replace the source's calls by macro, after the headers that declare the real functions."""
        preprocessed, externals = self.unit.preprocessed, self.unit.externals
        if "main" in self.renaming.names:
            warnings = sorted({*warnings, "-Wreturn-type"})  # only the real main may end without a return
        before = [f'#pragma GCC diagnostic ignored "{warning}"' for warning in warnings]
        before += (
            f"#pragma redefine_extname {name} {PREFIX}{name} /* {self.framework.title} keeps the library's */"
            for name in self._shadowing()
        )
        before += (f"#define {old} {new}" for old, new in self.renaming.names.items())
        if declared := [externals[name].offset for name in redirected if externals[name].system]:
            before += (f"#define {name} {value}".rstrip() for name, value in preprocessed.feature_macros)
            headers = (preprocessed.mark_at(offset).header for offset in sorted(declared))
            before += self.hidden_headers.include_lines(filter(None, headers))
        for name in redirected:
            if externals[name].system:
                stub = self.stub_set.stubs.get(name) or self.stub_set.spies.get(name)
                before.append(f"{stub.head};" if stub else self._part("allocator_head", "", name=name).text.strip())
            if name in preprocessed.macros:
                before.append(f"#undef {name}")
            before.append(
                f"#define {name} stub_{name}"
                if name in self.renaming.fields
                else f"#define {name}(...) stub_{name}(__VA_ARGS__)"
            )
        borrowed = self.stub_set.borrowed
        before += (stub.macro for stub in borrowed)
        undefined = [
            *redirected,
            *(stub.name for stub in borrowed),
            *self.renaming.names,
            *sorted(self.renaming.undefined),
        ]
        parts = [Part(line, line + "\n", before_source=True) for line in dict.fromkeys(before)]
        if self.unity_include:  # the line that names the source stays, since it says whose tests these are
            parts.append(Part(self.unity_include, f"#else\n{self.unity_include}\n#endif\n"))
        if self.unit.preprocessed.origin:
            opening = f"#ifdef {host_copy.MACRO}"
            choice = (
                f"{opening} /* on the chip, the source itself is built */\n#include <{host_copy.FILE_NAME}>\n#else\n"
            )
            parts += Part(opening, choice, before_source=True), Part(_END_OF_CHOICE, _END_OF_CHOICE + "\n")
        if self.unity_include:
            parts.append(Part(_IN_UNITY_FILE, _IN_UNITY_FILE + "\n", before_source=True))
        parts += (Part(f"#undef {name}\n", f"#undef {name}\n") for name in undefined)
        return [*parts, Part("", "\n")]


def parts_for_one_process(
    framework: Framework, templates: Templates, variables: Sequence[str], used: set[str], *, has_set_up: bool
) -> Iterator[Part]:
    """Yield what keeps tests apart in a framework that runs them all in one process."""

    def rendered(part: str) -> str:
        fields = {"variables": variables, "used": used, "is_built_by_tool": bool(framework.folder_of_tests)}
        return templates.render(framework.syntax.template, part=part, **fields).strip("\n")

    if helpers := rendered("helpers"):
        yield Part(re.findall(r"#define \w+", helpers)[0], f"\n{helpers}\n")
    if used & IN_OWN_PROCESS:
        yield Part("#define RUN_IN_OWN_PROCESS", f"\n{rendered('own_process')}\n")
    if has_set_up and (reset := rendered("reset")):
        yield Part("", f"\n{reset}\n")  # with no key, an edited prelude keeps the function that it has


def helper_text(kind: str, syntax: Syntax, templates: Templates, **values: object) -> str:
    def assert_not_null(pointer: str) -> str:
        return syntax.assertion(Assert(AssertKind.NOT_NULL, pointer))

    return templates.render("helpers.c.j2", kind=kind, assert_not_null=assert_not_null, **values)


def all_helper_text(syntax: Syntax, templates: Templates) -> str:
    pieces = (text for _, text in pieces_for(PIECES, syntax, templates))
    return "".join([*(helper_text(kind, syntax, templates) for kind in HELPERS), *pieces])


def heading_for(title: str, build_line: str, from_root: bool) -> list[str]:
    lines = [
        f"{title}, written by Ocelot. They record what the code does today, right or wrong.",
        "Edit freely: generating again keeps every block that you changed, and all text outside the markers.",
        "",
        "Build from the project's root:" if from_root else "Build:",
    ]
    return [literals.comment(line) for line in (*lines, *(f"    {part}" for part in build_line.split("\n")))]
