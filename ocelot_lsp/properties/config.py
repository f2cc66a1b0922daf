"""OCELOT's `config.properties`, in Ocelot's terms."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from ocelot_lsp.base.errors import UsageError, did_you_mean
from ocelot_lsp.base.files import read_text
from ocelot_lsp.project.tuning import Tuning, Value

SUFFIX = ".properties"

_BY_GOAL = ""  # one goal at a time, with the optimiser that `suite.generator.algorithm` names
_GENERATORS = {
    "random": "random",
    "mosa": "mosa",
    "genericmosa": "mosa",
    "reducedmosa": "dynamosa",
    "dynamosa": "dynamosa",
    **dict.fromkeys(("dynamicmccabe", "mccabe", "reducedmccabe", "reducedmccabepartials"), "lips"),
    **dict.fromkeys(("alledges", "memoryedges", "harman"), _BY_GOAL),
}
_EXACT = ("random", "mosa", "genericmosa", "dynamosa", "dynamicmccabe", "alledges")  # the others get their nearest kin
_OPTIMISERS = {"geneticalgorithm": "ga", "avm": "avm", "memetic": "memetic", "memeticalgorithm": "memetic"}
_BUDGETS = {"basic": "dynamic", "legacy": "fixed"}
_MINIMISERS = {"additionalgreedy": True, "none": False}

T = TypeVar("T")


@dataclass(frozen=True)
class Config:
    path: Path
    source: Path
    function: str
    includes: tuple[Path, ...]
    libraries: tuple[str, ...]  # as flags
    link: tuple[Path, ...]
    bounds: tuple[tuple[str, str], ...]  # by position; each pair is in order
    array_size: int | None
    strategy: str | None
    search: Mapping[str, Value]
    max_evaluations: int | None
    time: float | None
    strategies: tuple[str, ...]  # of an experiment
    runs: int | None
    notes: tuple[str, ...]

    @property
    def flags(self) -> list[str]:
        return [*(f"-I{folder}" for folder in self.includes), *self.libraries]


def read_config(path: Path, *, for_experiment: bool = False) -> Config:
    """Read a properties file. Its paths start from its own folder."""
    keys = _Keys(path)
    base = path.absolute().parent / keys.text("test.basedir")
    name, function = keys.text("test.filename"), keys.text("test.function")
    if not (name and function):
        raise UsageError(f"{path} lacks {'test.function' if name else 'test.filename'}. Add that key.")
    linked = keys.items("test.link")
    files = [item for item in linked if "/" in item or item.endswith((".c", ".o", ".a", ".so"))]
    libraries = [item if item[0] == "-" else f"-l{item}" for item in linked if item not in files]
    search = _search(keys)
    optimiser = str(search.get("optimiser", "ga"))
    is_comparing = for_experiment and keys.has("experiment.generators")
    generators = keys.items("experiment.generators" if is_comparing else "suite.generator")
    strategies = tuple(dict.fromkeys(_strategy(each, optimiser, keys) for each in generators))
    return Config(
        path,
        base / name,
        function,
        includes=tuple(base / folder for folder in keys.items("test.includes")),
        libraries=(*(str(base / file) for file in files if not file.endswith(".c")), *libraries),
        link=tuple(base / file for file in files if file.endswith(".c")),
        bounds=tuple(_bounds(word, path) for word in keys.text("test.parameters.ranges").split()),
        array_size=keys.positive("test.arrays.size", int),
        strategy=",".join(strategies) or None,
        search=search,
        max_evaluations=None if for_experiment else keys.positive("evaluations.max", int),
        time=None if for_experiment else keys.positive("algorithm.time", float),
        strategies=strategies,
        runs=keys.positive("experiment.runs", int) if for_experiment else None,
        notes=keys.notes(),
    )


class _Keys:
    """Remembers which keys were asked for, so that the others can be listed."""

    def __init__(self, path: Path) -> None:
        import javaproperties

        try:
            self._values: dict[str, str] = javaproperties.loads(read_text(path))
        except ValueError as error:
            raise UsageError(f"{path} is not a Java properties file: {error}. Double each backslash.") from None
        self.path = path
        self.remarks: list[str] = []
        self._used: set[str] = set()

    def has(self, key: str) -> bool:
        return bool(self._values.get(key, "").strip())

    def text(self, key: str) -> str:
        self._used.add(key)
        return self._values.get(key, "").strip()

    def items(self, key: str) -> list[str]:
        return [item.strip() for item in self.text(key).split(",") if item.strip()]

    def positive(self, key: str, kind: Callable[[str], T]) -> T | None:
        """OCELOT takes 0 or less for no limit."""
        return number if (number := self.number(key, kind)) and float(self.text(key)) > 0 else None

    def number(self, key: str, kind: Callable[[str], T]) -> T | None:
        try:
            if not (text := self.text(key)) or math.isfinite(float(text)):
                return kind(text) if text else None
        except ValueError:
            pass
        wanted = "whole number" if kind is int else "number"
        raise UsageError(f"{self.path}: {key} is '{text}'. Make it a {wanted}.")

    def choice(self, key: str, known: Mapping[str, T], text: str | None = None) -> T | None:
        if not (text := text or self.text(key)) or text.lower() in known:
            return known.get(text.lower())
        hint = did_you_mean(text.lower(), known) or f" Ocelot knows {', '.join(known)}."
        raise UsageError(f"{self.path}: {key} is '{text}'.{hint}")

    def notes(self) -> tuple[str, ...]:
        unused = [key for key in self._values if key not in self._used]
        listed = f"These keys of {self.path.name} have no meaning here, and were not used: {', '.join(unused)}."
        remarks = tuple(dict.fromkeys(self.remarks))
        return (*remarks, listed) if unused else remarks


def _strategy(generator: str, optimiser: str, keys: _Keys) -> str:
    if generator.lower() == "cascade":
        steps = [step for step in keys.items("suite.generator.cascade") if step.lower() not in ("minimizer", "cascade")]
        return ",".join(_strategy(step, optimiser, keys) for step in steps) or "cascade"
    name = keys.choice("suite.generator", _GENERATORS, generator) or optimiser
    if generator.lower() not in _EXACT:
        keys.remarks.append(f"Ocelot has no {generator} generator. It runs the nearest that it has, {name}.")
    return name


def _search(keys: _Keys) -> dict[str, Value]:
    coverage = keys.number("suite.coverage", float)
    is_dynamic = keys.text("mutation.probability").lower() == "dynamic"
    mutation = None if is_dynamic else keys.number("mutation.probability", float)
    values = {
        "coverage": None if coverage is None else min(coverage, 1.0),  # OCELOT takes more than 1 for "never stop"
        "minimise": keys.choice("suite.minimizer", _MINIMISERS),
        "optimiser": keys.choice("suite.generator.algorithm", _OPTIMISERS),
        "budget": keys.choice("suite.generator.budgetmanager", _BUDGETS),
        "population": keys.number("population.size", int),
        "crossover": keys.number("crossover.probability", float),
        "mutation": None if mutation is None or mutation < 0 else mutation,
        "epsilon": keys.number("avm.epsilon", float),
    }
    search = {key: value for key, value in values.items() if value is not None}
    Tuning().changed(search, str(keys.path))
    return search


def _bounds(word: str, path: Path) -> tuple[str, str]:
    try:
        low, high = sorted(word.split(":"), key=float)
        if math.isfinite(float(low)) and math.isfinite(float(high)):
            return low, high
    except ValueError:
        pass
    raise UsageError(f"{path}: '{word}' in test.parameters.ranges is not a range. Write it as -100:100.")
