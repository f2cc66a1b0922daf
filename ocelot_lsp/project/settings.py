"""`ocelot.toml`: the settings that a project keeps at its root."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ocelot_lsp.base.errors import UsageError
from ocelot_lsp.base.files import read_text
from ocelot_lsp.base.text import about_line
from ocelot_lsp.project.table_fields import checked, positive, setting, text, texts
from ocelot_lsp.project.tuning import Tuning

FILE_NAME = "ocelot.toml"
VERSION = 1
# Settings that are pasted from a web page bring no-break spaces. Only those inside a string or a comment stay.
_STRING_OR_SPACE = re.compile(r"""("{3}[\s\S]*?"{3}|'{3}[\s\S]*?'{3}|"(?:\\.|[^"\\\n])*"|'.*?'|#.*)|\xa0""")


@dataclass(frozen=True)
class Settings:
    """The keys of the file. Paths are relative to the project's root."""

    compiler: str | None = text()
    target: str | None = text()
    flags: tuple[str, ...] = texts()
    compile_commands: str | None = text()
    tests: str = text("tests")
    framework: str | None = text()
    framework_path: str | None = text()
    template: str | None = text()
    seed: int | None = setting(None, "a whole number", lambda value: type(value) is int)
    time: float | None = positive()
    max_evaluations: int | None = setting(
        None, "a whole number above 0", lambda value: type(value) is int and value > 0
    )
    criteria: tuple[str, ...] = texts()
    strategy: str | None = text()
    search: Tuning = setting(Tuning(), "a table", lambda value: type(value) is dict)
    examples: tuple[str, ...] = texts()
    existing: tuple[str, ...] = texts()
    include: tuple[str, ...] = texts()
    exclude: tuple[str, ...] = texts()
    link: tuple[str, ...] = texts()
    stub: tuple[str, ...] = texts()
    allow: tuple[str, ...] = texts()
    samples: tuple[str, ...] = texts()
    api: dict[str, Any] | None = setting(None, "a table", lambda value: type(value) is dict)  # corrections to the model


def load_settings(root: Path) -> Settings:
    path = root / FILE_NAME
    if not path.exists():
        return Settings()
    content = re.sub(r"\r\n?", "\n", read_text(path))
    try:
        table = tomllib.loads(_STRING_OR_SPACE.sub(lambda found: found[1] or " ", content))
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"at line (\d+)", str(error))
        line = about_line(content, int(place[1])) if place else ""
        raise UsageError(f"{path} is not valid TOML: {error}.{line} Fix that line.") from None
    version = table.pop("version", VERSION)
    if type(version) is not int:
        raise UsageError(f"{path}: 'version' is {version!r}. Make it a whole number.")
    if version != VERSION:
        raise UsageError(f"{path} has version {version}, and this Ocelot reads version {VERSION}. Upgrade Ocelot.")
    values = checked(table, Settings, str(path), "key")
    values["search"] = Tuning().changed(table.get("search", {}), str(path))
    return Settings(**values)
