"""The files that tasks need, packed for a worker that shares no file system with us."""

import pickle
import zlib
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.files import decode, read
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.base.process import cores
from ocelot_lsp.base.workspace import Workspace
from ocelot_lsp.batch.cluster.machine import Needs, portable
from ocelot_lsp.caching.report_cache import files_of
from ocelot_lsp.frameworks.framework import Framework
from ocelot_lsp.frameworks.registry import framework_for
from ocelot_lsp.output.markers import split_blocks
from ocelot_lsp.project.dependencies import libraries_of, read_by_compiler
from ocelot_lsp.project.flags import Flags, is_c_file
from ocelot_lsp.project.project import is_of_the_machine
from ocelot_lsp.project.toolchain import Compiler
from ocelot_lsp.request.library_request import LibraryRequest
from ocelot_lsp.request.request import Request
from ocelot_lsp.validation.kept_options import with_block_options_of


@dataclass(frozen=True)
class Bundle:
    packed: bytes
    needs: Needs

    def files(self) -> Mapping[Path, bytes]:
        files: dict[Path, bytes] = pickle.loads(zlib.decompress(self.packed))
        return files


def bundle_for(requests: Sequence[Request | LibraryRequest], observer: Observer) -> Bundle:
    """Pack each C file that may be compiled, with the headers that it reads."""
    roots = {request.project.root for request in requests}
    for_files = [request for request in requests if isinstance(request, Request)]
    frameworks = list(map(_framework_of, for_files))
    compiled = {each for pair in zip(for_files, frameworks, strict=True) for each in _compiled(*pair)}
    compiled |= {each for request in requests if isinstance(request, LibraryRequest) for each in _of_library(request)}
    for project in {(each.project.database, each.project.compiler): each.project for each in requests}.values():
        files = (command.file for command in project.database.commands) if project.database else ()
        compiled |= {(project.compiler, project.flags_for(file), file) for file in files}
    with ThreadPoolExecutor(cores()) as pool:
        snapshots = list(pool.map(lambda each: read_by_compiler(*each, observer=observer), compiled))
    paths = {file for _, _, file in compiled} | {file for each in snapshots if each for file in each.present}
    for (_, _, file), snapshot in zip(compiled, snapshots, strict=True):
        if not snapshot:  # a header is missing, and the worker's complaint should be about the same one
            paths.update(file.parent.glob("*.h"))
    paths |= {file for request in requests for file in _read_as_they_are(request)}
    present = sorted(path for path in paths if path.is_file())
    installed = {path for path in present if all(is_of_the_machine(path, root) for root in roots)}
    flags = [*(request.project.flags for request in requests), *(framework.flags for framework in frameworks)]
    needs = Needs(
        tuple({portable(request.project.compiler) for request in requests}),
        tuple({flag[1] for each in flags for flag in each.items if flag[0] == "-l"}),
        tuple({each.package: each.title for each in frameworks if each.package}.items()),
        tuple(sorted(map(str, installed))),
    )
    return Bundle(zlib.compress(pickle.dumps({path: read(path) for path in present if path not in installed})), needs)


def _framework_of(request: Request) -> Framework:
    return framework_for(request.project, decode(Workspace().read(request.output.test_file) or b""))


def _compiled(request: Request, framework: Framework) -> Iterator[tuple[Compiler, Flags, Path]]:
    project, text = request.project, decode(Workspace().read(request.output.test_file) or b"")
    with suppress(OcelotError):  # the task will say what is wrong with the markers
        request = with_block_options_of(split_blocks(text, request.output.test_file).blocks, request)
    yield project.compiler, project.flags, project.source
    for file in (*request.environment.link, *(Path(flag[0]) for flag in project.flags.items if is_c_file(flag))):
        yield project.compiler, project.flags_for(file), file
    for flag in filter(is_c_file, framework.flags.items):
        yield project.compiler, project.flags + framework.flags.compiling, Path(flag[0])
    near = Flags(tuple(("-iquote", str(folder)) for folder in (project.source.parent, request.output.test_file.parent)))
    programs = [*request.search.examples, *request.selection.existing]
    if text:
        programs.append(request.output.test_file)
    for file in programs:
        yield project.compiler, project.flags_for(file) + project.flags + near + framework.flags.compiling, file


def _of_library(request: LibraryRequest) -> Iterator[tuple[Compiler, Flags, Path]]:
    project = request.project
    yield from ((project.compiler, project.flags, header) for header in request.headers)
    yield from ((project.compiler, project.flags_for(source), source) for source in request.sources)


def _read_as_they_are(request: Request | LibraryRequest) -> Iterator[Path]:
    project, template = request.project, request.output.template if isinstance(request, Request) else request.template
    yield from libraries_of(project.flags)
    yield from filter(None, (template, project.database.path if project.database else None))
    if isinstance(request, Request):
        yield from files_of(request, Workspace())
        if request.output.test_file == project.source:
            yield from (project.root / project.settings.tests).glob("test_*.c")
