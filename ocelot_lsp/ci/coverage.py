"""What gcov counted in the project's own files, summed over all suites, and as LCOV.

gcovr would not do: it fails on some of these builds with llvm-cov, runs gcov in folders that it guesses, and cannot
leave out the end of a file, where inline tests stand.
"""

import os
import re
import shutil
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.files import decode, encode, read
from ocelot_lsp.base.process import run
from ocelot_lsp.ci.repository import repository_root
from ocelot_lsp.ci.suites import Suite
from ocelot_lsp.output.inline_guards import guarded
from ocelot_lsp.output.report import percent_of
from ocelot_lsp.project.toolchain import Compiler

_ROW = re.compile(
    r"^(?: *-: *0:Source:(?P<source>.*)"
    r"|function (?P<function>\S+) called (?P<calls>\d+) "
    r"| *(?P<count>\d+|#+|=+)\*?: *(?P<line>\d+):"
    r"|branch +(?P<branch>\d+) (?:taken (?P<taken>\d+)|never))",
    re.MULTILINE,
)
_COMPILER_NAME = re.compile(r"\b(gcc|cc|clang)(?=(-[\d.]+)?$)")


@dataclass
class Counts:
    lines: Counter[int] = field(default_factory=Counter)
    branches: Counter[tuple[int, int]] = field(default_factory=Counter)  # by line and number
    functions: Counter[tuple[int, str]] = field(default_factory=Counter)  # by line and name


def gcov_for(compiler: Compiler) -> list[str]:
    """Return the command that reads this compiler's counts. That of another version cannot read them."""
    is_clang = b"clang" in run([*compiler.command, "--version"]).output
    major = run([*compiler.command, "-dumpversion"]).output.decode().partition(".")[0].strip()
    name, package = ("llvm-cov", "llvm") if is_clang else ("gcov", "gcc")
    # A compiler such as x86_64-linux-gnu-gcc-15 has a partner with the same prefix and suffix.
    paths = (Path(compiler.command[0]), Path(compiler.command[0]).resolve())
    partners = [path.with_name(own) for path in paths if (own := _COMPILER_NAME.sub(name, path.name)) != path.name]
    beside = [path.with_name(each) for path in paths for each in (f"{name}-{major}", name)]
    candidates = (*reversed(partners), *beside, f"{name}-{major}", name)
    if found := next(filter(None, (shutil.which(str(each)) for each in candidates)), None):
        return [found, "gcov"] if is_clang else [found]
    raise OcelotError(f"Coverage with {compiler.name} needs {name}. Install it (on Debian: apt install {package}).")


class Coverage:
    def __init__(self) -> None:
        self.files: dict[Path, Counts] = defaultdict(Counts)
        self._roots: dict[Path, Path] = {}
        self._tested: set[Path] = set()

    def collect(self, gcov: Sequence[str], folder: Path, suites: Sequence[Suite]) -> None:
        """Add the counts of the objects in `folder`. The tests' own lines do not count."""
        roots, ends = {suite.project.root for suite in suites}, {suite.path: _end_of_code(suite) for suite in suites}
        self._tested = {source for suite in suites for source in suite.sources}

        def last_line(file: Path) -> int:
            if root := next((root for root in sorted(roots) if file.is_relative_to(root)), None):
                self._roots[file] = repository_root(root)
            return ends.get(file, 1 << 30) if root and not file.is_relative_to(folder.resolve()) else 0

        self.read(gcov, folder, last_line)

    def read(self, gcov: Sequence[str], folder: Path, last_line: Callable[[Path], int]) -> None:
        """Add the counts of the objects in `folder`. `last_line` says how much of each file counts."""
        for notes in sorted(folder.glob("*.gcno")):
            if (result := run([*gcov, "-b", "-c", "-t", notes.name], cwd=folder)).status:
                raise OcelotError(f"gcov failed: {result.complaint}. It has to be of the compiler's version.")
            self._add(decode(result.output), folder, last_line)

    def _add(self, listing: str, folder: Path, last_line: Callable[[Path], int]) -> None:
        file, last, line, function = Path(), 0, 0, None
        seen: set[int] = set()
        for row in _ROW.finditer(listing):
            if row["source"]:
                last, seen = last_line(file := (folder / row["source"]).resolve()), set()
            elif row["function"]:
                function = row
            elif row["line"]:
                if (line := int(row["line"])) <= last:
                    counts = self.files[file]
                    counts.lines[line] += int(row["count"]) if row["count"].isdigit() and line not in seen else 0
                    if function:
                        counts.functions[line, function["function"]] += int(function["calls"])
                seen.add(line)
                function = None
            elif line <= last:
                self.files[file].branches[line, int(row["branch"])] += int(row["taken"] or 0)

    @property
    def measured(self) -> set[Path]:
        """The sources that have suites, and in which gcov found code."""
        return self._tested & self.files.keys()

    @property
    def percent(self) -> float | None:
        """The share of the measured sources' branches that were taken, or None if they have no branches."""
        taken = [count for file in self.measured for count in self.files[file].branches.values()]
        return percent_of(sum(map(bool, taken)), len(taken))

    def to_lcov(self) -> bytes:
        """Return the counts in LCOV's format, with paths that start from the repository's root."""
        rows = []
        for file, counts in sorted(self.files.items()):
            if "\n" in (name := os.path.relpath(file, self._roots[file])):
                continue
            functions, branches, lines = sorted(counts.functions.items()), sorted(counts.branches.items()), counts.lines
            rows += ["TN:", f"SF:{name}", *(f"FN:{line},{function}" for (line, function), _ in functions)]
            rows += (f"FNDA:{calls},{function}" for (_, function), calls in functions)
            rows += [f"FNF:{len(functions)}", f"FNH:{len(+counts.functions)}"]
            rows += (f"BRDA:{line},0,{at},{taken if counts.lines[line] else '-'}" for (line, at), taken in branches)
            rows += [f"BRF:{len(branches)}", f"BRH:{len(+counts.branches)}"]
            rows += [
                *(f"DA:{line},{count}" for line, count in sorted(lines.items())),
                f"LF:{len(lines)}",
                f"LH:{len(+counts.lines)}",
            ]
            rows.append("end_of_record")
        return encode("".join(f"{row}\n" for row in rows))


def _end_of_code(suite: Suite) -> int:
    """Return the last line of its file that is not of the tests."""
    tests = guarded(text := decode(read(suite.path)))
    return text.count("\n", 0, tests.start) if tests else 0
