"""Unit tests for C. The names below are the Python API; every other module is private."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ocelot_lsp.api import compare, generate, generate_for_api, list_functions
    from ocelot_lsp.base.errors import Cancelled, OcelotError, UsageError
    from ocelot_lsp.base.observer import Observer
    from ocelot_lsp.output.comparison_report import BranchCoverage, Comparison, DifferenceReport, FunctionComparison
    from ocelot_lsp.output.report import (
        ChangeReport,
        DecisionReport,
        Evaluation,
        FailureReport,
        FindingReport,
        FunctionReport,
        GoalReport,
        InvariantReport,
        Model,
        Mutation,
        PatternReport,
        Report,
        Survivor,
    )
    from ocelot_lsp.pipeline.function_list import FunctionInfo, ParameterInfo
    from ocelot_lsp.search.classic.problem import Fitness, Problem, Runs

__all__ = [
    "BranchCoverage",
    "Cancelled",
    "ChangeReport",
    "Comparison",
    "DecisionReport",
    "DifferenceReport",
    "Evaluation",
    "FailureReport",
    "FindingReport",
    "Fitness",
    "FunctionComparison",
    "FunctionInfo",
    "FunctionReport",
    "GoalReport",
    "InvariantReport",
    "Model",
    "Mutation",
    "Observer",
    "OcelotError",
    "ParameterInfo",
    "PatternReport",
    "Problem",
    "Report",
    "Runs",
    "Survivor",
    "UsageError",
    "compare",
    "generate",
    "generate_for_api",
    "list_functions",
]
_HOMES = (
    "base.errors",
    "base.observer",
    "output.report",
    "output.comparison_report",
    "api",
    "pipeline.function_list",
    "search.classic.problem",
)  # the first wins


def __getattr__(name: str) -> object:
    """Import on first use: the parser's child process imports this package too, and must start quickly."""
    from importlib import import_module

    from ocelot_lsp.base.machine import why_unsupported

    if name in __all__ and (message := why_unsupported()):
        raise ImportError(message)
    for home in _HOMES if name in __all__ else ():
        if hasattr(module := import_module(f"{__name__}.{home}"), name):
            return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
