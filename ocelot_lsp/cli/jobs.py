"""From the paths and function names of a command line to one job for each source."""

from collections.abc import Sequence
from pathlib import Path

from ocelot_lsp import api
from ocelot_lsp.base.errors import OcelotError, UsageError, did_you_mean
from ocelot_lsp.base.files import decode, read
from ocelot_lsp.output.inline import without_inline_tests


def jobs_for(paths: Sequence[Path], names: Sequence[str], flags: Sequence[str]) -> dict[Path, list[str]]:
    found = {path: sources_in(path) if path.is_dir() else [path] for path in paths}
    if empty := next((path for path in paths if not found[path]), None):
        raise OcelotError(f"{empty} holds no C source. Check the path.")
    sources = list(dict.fromkeys(source for own in found.values() for source in own))
    if len(sources) == 1 or not names:
        return {source: list(names) for source in sources}
    defined = {source: {function.name for function in api.list_functions(source, flags=flags)} for source in sources}
    everything = {name for functions in defined.values() for name in functions}
    if unknown := next((name for name in names if name not in everything), None):
        hint = did_you_mean(unknown, everything) or " `ocelot list FILE` shows a file's functions."
        raise UsageError(f"None of these files defines a function '{unknown}'.{hint}")
    return {source: own for source in sources if (own := [name for name in names if name in defined[source]])}


def sources_in(folder: Path) -> list[Path]:
    """Apart from hidden folders, build folders and tests."""
    files = (file for file in sorted(folder.rglob("*.c")) if file.is_file())
    visible = (
        file
        for file in files
        if not any(part[0] == "." or part == "CMakeFiles" for part in file.relative_to(folder).parts)
    )
    return [file for file in visible if "<check.h>" not in without_inline_tests(decode(read(file)))]
