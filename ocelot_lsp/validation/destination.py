"""Which form of file a run writes to, and what tests in that form can see and do."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.files import decode, encode
from ocelot_lsp.base.workspace import Workspace
from ocelot_lsp.compilation.build_commands import BuildCommands
from ocelot_lsp.frameworks.registry import framework_for
from ocelot_lsp.frontend.preprocess import preprocess, stand_in
from ocelot_lsp.frontend.tokens import identifiers
from ocelot_lsp.inputs.plan import Plan
from ocelot_lsp.inputs.stubs import Way
from ocelot_lsp.output.forms import Form, WithoutMain
from ocelot_lsp.output.handwritten import Handwritten, is_handwritten
from ocelot_lsp.output.inline import Inline
from ocelot_lsp.output.markers import TestFile, parse_test_file
from ocelot_lsp.output.placement import include_line
from ocelot_lsp.output.validator import Validator
from ocelot_lsp.preparation.tools import Tools
from ocelot_lsp.preparation.unit_under_test import UnitUnderTest
from ocelot_lsp.project.project import Project


@dataclass(frozen=True)
class Destination:
    form: Form
    old: bytes | None  # what the file held


def build_commands_for(form: Form, under_test: UnitUnderTest) -> BuildCommands:
    if under_test.host_copy and isinstance(form, Inline | Handwritten):
        raise OcelotError(
            f"{form.project.source.name} has registers, assembly or types that only a copy can give this machine,"
            f" and the tests in {form.path.name} cannot use one. Write to a test file of Ocelot's."
        )
    commands = form.build_commands(under_test.linkage.files)
    return commands.with_host_copy(under_test.host_copy.text) if under_test.host_copy else commands


def validator_for(form: Form, build_commands: BuildCommands, source: Path, tools: Tools) -> Validator:
    return Validator(
        form,
        build_commands,
        others=tools.linker.others,
        source=source,
        templates=tools.templates,
        confinement=tools.confinement,
        observer=tools.observer,
    )


def form_of(project: Project, path: Path, data: bytes | None) -> Form:
    """`data` is what the file at `path` holds now."""
    source, text = project.source, decode(data or b"")
    if path.resolve() == source:
        return Inline(project, data or b"")
    framework = framework_for(project, text)
    if is_handwritten(text):
        return Handwritten(framework, path, text)
    existing, include = parse_test_file(data, path), include_line(source, path)
    if existing.pieces and include not in text:
        raise OcelotError(f"{path} holds the tests of another source than {source.name}. Write to another file.")
    lacks_main = WithoutMain.entry_point in text if existing.pieces else framework.folder_of_tests
    return (WithoutMain if lacks_main else Form)(framework, path, existing, include)


def as_seen_from(form: Form, under_test: UnitUnderTest, tools: Tools) -> UnitUnderTest:
    """Return the source as the test file sees it.

    In a hand-written file no macro may change the source, and unless it includes the source it sees only headers.
    """
    if not isinstance(form, Handwritten):
        return under_test
    unit, hidden = under_test.unit, set()
    if not form.include:
        own = TestFile(tuple(piece for piece in form.existing.pieces if isinstance(piece, str)))
        (folder := tools.scratch / "handwritten").mkdir()
        copy, flags = (
            stand_in(form.path, encode(own.text), folder),
            form.project.flags + form.flags + form.framework.flags,
        )
        seen = preprocess(form.project.compiler, flags, form.path, copy, tools.observer)
        theirs = {name: seen.macros[name] for name in seen.live_macros}
        hidden = {name for name, body in unit.preprocessed.macros.items() if theirs.get(name) != body}
        hidden |= unit.names - identifiers(decode(b"\n".join(_code_lines(seen.text))))
        hidden |= unit.variables.keys() - unit.exported
    stub_set = replace(under_test.stub_set, allocators=frozenset(), spies={}, hidden=frozenset(hidden))
    return replace(under_test, stub_set=stub_set)


def beyond_reach(form: Form, plans: Mapping[str, Plan]) -> dict[str, str]:
    """Return the reason for each function that cannot be tested from this file."""
    problems = {}
    source, file = form.project.source.name, form.path.name
    for name, plan in plans.items() if isinstance(form, Handwritten) else ():
        unit, stubs = plan.scope.unit, plan.scope.stubs
        stubbed = next((stubs[external] for external in plan.scope.externals if external in stubs), None)
        if not form.include and name not in unit.exported:
            problems[name] = f"it is static, and {file} does not include {source}. Include it, or use a test file."
        elif stubbed:
            way = f"--allow {stubbed.name}" if stubbed.way is Way.REDIRECTED else "--link the file that defines it"
            problems[name] = (
                f"it needs a stub for {stubbed.name}, which would also change your own tests in {file}."
                f" Use a test file of Ocelot's, or {way}."
            )
    return problems


def _code_lines(preprocessed: bytes) -> list[bytes]:
    """Line markers name files, which may be called as a function is."""
    return [line for line in preprocessed.split(b"\n") if not line.startswith(b"#")]


class Moved(Exception):
    """The head of the inline tests would move the source's code, and with it each goal and each `__LINE__`."""

    def __init__(self, old: bytes, draft: bytes, lines: int) -> None:
        self.old = old
        self.draft = draft  # the source with that head
        self.lines = lines


def stop_if_moved(form: Form, file: TestFile) -> None:
    if isinstance(form, Inline):
        draft, lines = form.moved_by(file)
        if lines:
            raise Moved(encode(form.existing.text), encode(draft), lines)


class Drafted(Workspace):
    """Shows the source with its new head, which reaches the real one only together with the tests."""

    def __init__(self, workspace: Workspace, source: Path, moved: Moved) -> None:
        self._workspace = workspace
        self._source = source
        self._moved = moved

    def read(self, path: Path) -> bytes | None:
        data = self._workspace.read(path)
        return self._moved.draft if (path, data) == (self._source, self._moved.old) else data

    def write(self, path: Path, old: bytes | None, new: bytes) -> bool:
        is_draft = (path, old) == (self._source, self._moved.draft)
        return self._workspace.write(path, self._moved.old if is_draft else old, new)
