"""From OCELOT's `config.properties` to `ocelot.toml` and a ranges file."""

import json
from collections.abc import Sequence
from pathlib import Path

from ocelot_lsp.base.errors import UsageError
from ocelot_lsp.base.files import check_writable, encode, read
from ocelot_lsp.inputs.ranges import key_of, sides_of
from ocelot_lsp.inputs.ranges_file import RangesFile
from ocelot_lsp.project import settings
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.project.project import find_root
from ocelot_lsp.project.sources import ranges_file_of
from ocelot_lsp.properties.config import Config
from ocelot_lsp.properties.positional import Named


def converted(config: Config, named: Named, flags: Sequence[str]) -> dict[Path, bytes]:
    """Return the files to write. None of them would replace anything of the user's."""
    source = config.source.resolve()
    folder = config.path.resolve().parent
    root = folder if source.is_relative_to(folder) else find_root(source)
    written = {root / settings.FILE_NAME: _settings_text(config, root, flags)}
    for path, text in written.items():
        if path.exists() and read(path) != text:
            raise UsageError(f"{path} exists, and was left alone. Move it away, convert, and merge the two.")
    if named.ranges:
        written[ranges_file_of(source)] = _ranges_text(ranges_file_of(source), config.function, named)
    for path in written:
        check_writable(path)
    return written


def _settings_text(config: Config, root: Path, more: Sequence[str]) -> bytes:
    def near(path: str | Path) -> str:
        resolved = Path(path).resolve()
        return str(resolved.relative_to(root) if resolved.is_relative_to(root) else path)

    values = {
        "version": settings.VERSION,
        "flags": Flags.parse([*config.flags, *more], Path.cwd()).words(near),
        "link": [near(file) for file in config.link],
        "strategy": config.strategy,
        "max_evaluations": config.max_evaluations,
        "time": config.time,
    }
    lines = [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in values.items() if value]
    if config.search:
        lines += ["", "[search]"]
    lines += (f"{key} = {json.dumps(value)}" for key, value in config.search.items())
    return encode("\n".join(lines) + "\n")


def _ranges_text(path: Path, function: str, named: Named) -> bytes:
    file = RangesFile.parse(path, read(path) if path.exists() else None)
    ranges = dict(map(sides_of, named.ranges))
    wanted = {key_of(left): right for left, right in ranges.items()}
    for entry in file.ranges(function):
        if wanted.get(key_of(entry.path), entry.value) != entry.value:
            raise UsageError(
                f"{file.place(entry.line)} has another range for {entry.path}. Remove it, and convert again."
            )
    kept = [entry.value for entry in file.preconditions(function)]
    return file.with_headings({function: named.signature}).with_values(function, ranges, kept).data
