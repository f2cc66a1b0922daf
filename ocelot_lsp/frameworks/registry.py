"""The list of frameworks, and how to tell which of them a file uses."""

import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from ocelot_lsp.base.errors import UsageError, did_you_mean
from ocelot_lsp.base.files import decode, read
from ocelot_lsp.frameworks.check import Check
from ocelot_lsp.frameworks.cmocka import Cmocka
from ocelot_lsp.frameworks.framework import Framework
from ocelot_lsp.frameworks.googletest import GoogleTest
from ocelot_lsp.frameworks.syntax import Syntax
from ocelot_lsp.frameworks.unity import Unity
from ocelot_lsp.frontend.c_text import masked
from ocelot_lsp.project.project import Project

FRAMEWORKS: dict[str, type[Framework]] = {each.name: each for each in (Check, Cmocka, Unity, GoogleTest)}
DEFAULT: type[Framework] = Check
SYNTAXES: tuple[Syntax, ...] = tuple(each.syntax for each in FRAMEWORKS.values())
SUFFIXES = tuple(dict.fromkeys(each.suffix for each in SYNTAXES))  # of the files of tests

_OWN_HEADERS = {each.syntax.headers[-1][1:-1]: each for each in FRAMEWORKS.values()}
_INCLUDE = re.compile(rf'#[ \t]*include[ \t]*[<"](?:[^">\n]*/)?({"|".join(map(re.escape, _OWN_HEADERS))})[">]')

# A file with none of these words includes a header of the project's own that is named like a framework's.
_FRAMEWORK_WORD = re.compile(
    r"\b(ck_assert|ck_abort|fail_(if|unless|msg)|START_TEST|(srunner|tcase|suite)_[a-z]|SRunner\b|TCase\b|Suite\b"
    r"|_?cmocka_|CMUnitTest|assert_[a-z]|will_return|check_expected|mock(_\w+)?\s*\(|function_called"
    r"|TEST(_[A-Z]|\s*\()|RUN_(ALL_)?TEST|UNITY_(BEGIN|END|TEST)|Unity[A-Z]|setUp\b|EXPECT_[A-Z]|testing::)"
)


def framework_named(name: str) -> type[Framework]:
    if name not in FRAMEWORKS:
        hint = did_you_mean(name, FRAMEWORKS) or f" There are {', '.join(FRAMEWORKS)}."
        raise UsageError(f"Unknown framework '{name}'.{hint}")
    return FRAMEWORKS[name]


def framework_for(project: Project, text: str = "") -> Framework:
    """Return the framework of a file of tests with this text, or else the one that the project's settings name."""
    return (framework_of(text) or framework_named(project.settings.framework or DEFAULT.name))(project, text)


def framework_used_by(files: Iterable[Path], project: Project) -> Framework | None:
    """Return the framework that the first of these files to use one includes, or has tests of."""
    for text in (decode(read(file)) for file in files):
        included = _INCLUDE.search(text)
        if found := framework_of(text) or (_OWN_HEADERS[included[1]] if included else None):
            return found(project, text)
    return None


@lru_cache(maxsize=64)
def framework_of(text: str) -> type[Framework] | None:
    """Return the framework whose tests the text holds. Other code may have macros of the same names as Unity's."""
    included = {_OWN_HEADERS[name] for name in _INCLUDE.findall(text)}
    candidates: Iterable[type[Framework]] = (each for each in FRAMEWORKS.values() if each.syntax.marks.search(text))
    if not any(name in text for name in ("unity", "UNITY", "Unity")):
        candidates = (each for each in candidates if each is not Unity)
    found = [each for each in candidates if each.syntax.marks.search(masked(text))]
    return next((each for each in found if each in included), found[0] if found else None)


def is_test_program(data: bytes) -> bool:
    """Say whether a file uses a framework. A source that has its tests inside it, under an `#ifdef`, does not."""
    if not any(name.encode() in data for name in _OWN_HEADERS):
        return False
    text = decode(data)
    found = _INCLUDE.search(text)
    return bool(found and is_unconditional(text[: found.start()]) and _FRAMEWORK_WORD.search(masked(text)))


def is_part_of_framework(file: Path) -> bool:
    return any(each.is_own_file(file) for each in FRAMEWORKS.values())


def is_unconditional(above: str) -> bool:
    """Say whether every `#if` in the text above some place is closed."""
    return len(re.findall(r"(?m)^[ \t]*#[ \t]*if", above)) == len(re.findall(r"(?m)^[ \t]*#[ \t]*endif", above))
