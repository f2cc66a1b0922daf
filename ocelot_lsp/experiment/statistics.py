"""Whether one strategy's runs differ from another's, and by how much."""

from collections.abc import Sequence
from typing import NamedTuple

from scipy.stats import mannwhitneyu

SIGNIFICANCE = 0.05
_MAGNITUDES = ((0.71, "large"), (0.64, "medium"), (0.56, "small"), (0.5, "negligible"))  # Vargha and Delaney, 2000


class Comparison(NamedTuple):
    p: float  # of the two-sided Wilcoxon rank-sum test, corrected for ties
    a12: float  # the chance that a run of the first is better than one of the second, with a tie as a half

    @property
    def magnitude(self) -> str:
        return next(name for least, name in _MAGNITUDES if round(max(self.a12, 1 - self.a12), 9) >= least)


def compare(first: Sequence[float], second: Sequence[float]) -> Comparison:
    if len({*first, *second}) == 1:
        return Comparison(1.0, 0.5)
    test = mannwhitneyu(first, second)
    return Comparison(float(test.pvalue), float(test.statistic) / (len(first) * len(second)))
