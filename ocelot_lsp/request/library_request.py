"""What a generation for a library's API was asked to do."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ocelot_lsp.base.errors import OcelotError, UsageError
from ocelot_lsp.base.files import check_writable, read
from ocelot_lsp.base.process import cores
from ocelot_lsp.base.workspace import Workspace
from ocelot_lsp.output.placement import folders_of_tests
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.project.project import Project, open_project
from ocelot_lsp.request.options import LibraryOptions, StrPath, many
from ocelot_lsp.request.resolver import check_limits, existing_source, existing_tests

_MAX_SAMPLES = 500
_MAX_SAMPLE_BYTES = 16 << 10  # of each; a test holds only a short piece anyway


@dataclass(frozen=True, kw_only=True)
class LibraryRequest:
    project: Project  # its source is the first header
    headers: tuple[Path, ...]
    sources: tuple[Path, ...]
    folder: Path  # of the tests
    functions: tuple[str, ...] = ()  # empty for all
    samples: tuple[bytes, ...] = ()
    existing: tuple[Path, ...] = ()
    template: Path | None = None
    framework: str | None = None  # that the caller has named
    seed: int = 0
    seconds: float | None = None
    jobs: int = 1
    reuse: bool = True
    accept: bool = False
    replace: bool = False

    def with_framework(self, name: str) -> "LibraryRequest":
        return replace(self, project=self.project.with_framework(name, None))


def library_request(
    headers: Sequence[StrPath], sources: Sequence[Path], options: LibraryOptions, database: Path | None = None
) -> LibraryRequest:
    check_limits(options.get("time"), None)
    paths = tuple(dict.fromkeys(existing_source(header, Workspace()) for header in headers))
    if not paths:
        raise UsageError("No header was given. Name the library's public headers.")
    for path in paths:
        if path.suffix == ".c":
            raise UsageError(f"{path} is a source, and an API is tested through its headers. Name those.")
    flags = Flags.parse(many(options.get("flags")), Path.cwd())
    project = open_project(paths[0], flags, trusted=True, named=database)
    project = project.with_framework(options.get("framework"), options.get("framework_path"))
    settings, seed, folder = project.settings, options.get("seed"), folders_of_tests(project)[0]
    check_writable(folder / "test_api.c")
    template = options.get("template") or (settings.template and project.root / settings.template)
    return LibraryRequest(
        project=project,
        headers=paths,
        sources=tuple(dict.fromkeys(existing_source(source, Workspace()) for source in sources)),
        folder=folder,
        functions=many(options.get("functions")),
        samples=_samples(many(options.get("samples")) or [project.root / each for each in settings.samples]),
        existing=existing_tests(many(options.get("existing")) or [project.root / each for each in settings.existing]),
        template=Path(template).absolute() if template else None,
        framework=options.get("framework"),
        seed=(settings.seed or 0) if seed is None else seed,
        seconds=options.get("time"),
        jobs=options.get("jobs") or cores(),
        reuse=options.get("reuse", True),
        accept=options.get("accept", False),
        replace=options.get("replace", False),
    )


def _samples(places: Sequence[StrPath]) -> tuple[bytes, ...]:
    files: list[Path] = []
    for place in map(Path, places):
        if not place.is_dir():
            files.append(place)
        elif found := sorted(file for file in place.rglob("*") if file.is_file() and file.name[0] != "."):
            files += found
        else:
            raise OcelotError(f"{place} holds no sample. Put files of real input there, or leave it out.")
    contents = (read(file)[:_MAX_SAMPLE_BYTES] for file in files[:_MAX_SAMPLES])
    return tuple(dict.fromkeys(filter(None, contents)))
