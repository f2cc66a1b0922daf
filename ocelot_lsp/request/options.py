"""The options of a generation, as a caller gives them. Each is declared here once, and each may be left out.

The Python API takes them as keywords. The command line and the server fill them from their own syntax.
"""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypedDict

StrPath = str | os.PathLike[str]


class SelectionOptions(TypedDict, total=False):
    """Which inputs are allowed, and which goals need a test."""

    ranges: Sequence[str]
    assume: Sequence[str]
    remembered: bool
    criteria: Sequence[str]
    returns: Sequence[str]
    line: int | None
    existing: Sequence[StrPath]


class SearchOptions(TypedDict, total=False):
    """How to search, and for how long."""

    strategy: str | None
    search: Mapping[str, bool | float | str] | None
    seed: int | None
    time: float | None
    max_evaluations: int | None
    thorough: bool
    examples: Sequence[StrPath]
    reuse: bool


class EnvironmentOptions(TypedDict, total=False):
    """What the source is built with, and what becomes of the calls that leave it."""

    flags: Sequence[str]
    link: Sequence[StrPath]
    stub: Sequence[str]
    isolate: bool
    allow: Sequence[str]


class OutputOptions(TypedDict, total=False):
    """Where the tests go, what they look like, and what becomes of those that are there."""

    output: StrPath | None
    inline: bool
    framework: str | None
    framework_path: StrPath | None
    template: StrPath | None
    skeleton: bool
    accept: bool
    replace: bool


class PublicOptions(SelectionOptions, SearchOptions, EnvironmentOptions, OutputOptions):
    """The keywords of `ocelot_lsp.generate`."""


class Options(PublicOptions, total=False):
    """The public options, and those that only Ocelot's own callers give."""

    functions: Sequence[str]
    default_framework: str | None  # the editor's setting, which gives way to the framework of a test file
    accepted: Sequence[str] | None  # the only tests that `accept` is for
    database: Path | None  # in place of the project's own


class ComparisonOptions(TypedDict, total=False):
    """The keywords of `ocelot_lsp.compare`, beside those that name the old version."""

    ranges: Sequence[str]
    assume: Sequence[str]
    remembered: bool
    existing: Sequence[StrPath]
    seed: int | None
    time: float | None
    thorough: bool
    flags: Sequence[str]
    link: Sequence[StrPath]
    stub: Sequence[str]
    allow: Sequence[str]
    output: StrPath | None
    framework: str | None
    framework_path: StrPath | None


class LibraryOptions(TypedDict, total=False):
    """The keywords of `ocelot_lsp.generate_for_api`."""

    functions: Sequence[str]
    samples: Sequence[StrPath]
    existing: Sequence[StrPath]
    flags: Sequence[str]
    seed: int | None
    time: float | None
    jobs: int | None
    reuse: bool
    framework: str | None
    framework_path: StrPath | None
    template: StrPath | None
    accept: bool
    replace: bool


def many(values: StrPath | Sequence[StrPath] | None) -> tuple[str, ...]:
    """Return the values of an option that takes several. One string stands for a list of one."""
    if isinstance(values, str | os.PathLike):
        return (str(values),)
    return tuple(map(str, values or ()))
