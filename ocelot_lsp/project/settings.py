"""`ocelot.toml`: the settings that a project keeps at its root."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ocelot_lsp.base.errors import UsageError, did_you_mean
from ocelot_lsp.base.files import read, readable
from ocelot_lsp.project.tuning import Tuning

FILE_NAME = "ocelot.toml"
VERSION = 1

_TEXT, _LIST, _WHOLE, _SECONDS = "a string", "a list of strings", "a whole number", "a number above 0"
_COUNT, _TABLE = "a whole number above 0", "a table"
_KEYS = {
    "version": _WHOLE,
    "compiler": _TEXT,
    "flags": _LIST,
    "compile_commands": _TEXT,
    "tests": _TEXT,
    "framework": _TEXT,
    "framework_path": _TEXT,
    "template": _TEXT,
    "seed": _WHOLE,
    "time": _SECONDS,
    "max_evaluations": _COUNT,
    "criteria": _LIST,
    "strategy": _TEXT,
    "search": _TABLE,
    "examples": _LIST,
    "existing": _LIST,
    "include": _LIST,
    "exclude": _LIST,
    "link": _LIST,
    "stub": _LIST,
    "allow": _LIST,
}


@dataclass(frozen=True)
class Settings:
    """Paths are relative to the project's root."""

    compiler: str | None = None
    flags: tuple[str, ...] = ()
    compile_commands: str | None = None
    tests: str = "tests"
    framework: str | None = None
    framework_path: str | None = None
    template: str | None = None
    seed: int | None = None
    time: float | None = None
    max_evaluations: int | None = None
    criteria: tuple[str, ...] = ()
    strategy: str | None = None
    search: Tuning = field(default_factory=Tuning)
    examples: tuple[str, ...] = ()
    existing: tuple[str, ...] = ()
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    link: tuple[str, ...] = ()
    stub: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()


def load_settings(root: Path) -> Settings:
    path = root / FILE_NAME
    if not path.exists():
        return Settings()
    try:
        table = tomllib.loads(readable(read(path)))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not valid TOML: {error}. Fix that line.") from None
    version = table.get("version", VERSION)
    if _fits(version, _WHOLE) and version != VERSION:
        raise UsageError(f"{path} has version {version}, and this Ocelot reads version {VERSION}. Upgrade Ocelot.")
    for key, value in table.items():
        if key not in _KEYS:
            hint = did_you_mean(key, _KEYS) or f" The keys are {', '.join(_KEYS)}."
            raise UsageError(f"{path}: unknown key '{key}'.{hint}")
        if not _fits(value, _KEYS[key]):
            raise UsageError(f"{path}: '{key}' is {value!r}. Make it {_KEYS[key]}.")
    values: dict[str, Any] = {key: tuple(value) if _KEYS[key] == _LIST else value for key, value in table.items()}
    values.pop("version", None)
    values["search"] = Tuning().changed(table.get("search", {}), str(path))
    return Settings(**values)


def _fits(value: Any, kind: str) -> bool:
    if kind == _LIST:
        return isinstance(value, list) and all(isinstance(item, str) for item in value)
    if kind == _SECONDS:
        return type(value) in (int, float) and value > 0
    if kind == _COUNT:
        return type(value) is int and value > 0
    return type(value) is {_WHOLE: int, _TABLE: dict}.get(kind, str)
