"""Intervals for scores of held-out predictions, with groups as the independent units."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

LEVEL = 0.95
_REPLICATES = 300
# The folds' models share training rows, so their errors are correlated, which resampling the
# predictions cannot see (Bengio and Grandvalet, 2004). docs/tune.md has the coverage this gives.
_WIDENING = 1.25

Statistic = Callable[[np.ndarray], float]  # row indices, with repeats -> a score


class Interval(NamedTuple):
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.3f} ({LEVEL:.0%} interval {self.low:.3f} to {self.high:.3f})"


class GroupBootstrap:
    """Resamples whole groups of the given rows, or single rows where there are no groups."""

    def __init__(self, rows: np.ndarray, groups: np.ndarray | None, seed: int) -> None:
        self._rows, self._seed = rows, seed
        self._unit_of_row = pd.factorize(rows if groups is None else groups[rows])[0]
        self._units = int(self._unit_of_row.max()) + 1
        self._quantile = float(stdtrit(max(self._units - 1, 1), (1 + LEVEL) / 2))

    def symmetric(self, statistic: Statistic) -> Interval:
        """Student's interval, for a difference or a score of unknown range."""
        value = statistic(self._rows)
        reach = self._quantile * self._error(statistic)
        return Interval(value, value - reach, value + reach)

    def bounded(self, statistic: Statistic, evidence: float, floor: float = 0.0) -> Interval:
        """Wilson's interval for a score between `floor` and 1, at its effective sample size.

        `evidence` is the most rows that the score can be worth. It keeps a perfect score, whose
        bootstrap shows no spread, from getting an interval of no width.
        """
        value = statistic(self._rows)
        share, error = (value - floor) / (1 - floor), self._error(statistic) / (1 - floor)
        size = evidence * self._units / len(self._rows)
        if error > 1e-9 and 0 < share < 1:
            size = min(evidence, share * (1 - share) / error**2)
        pull = self._quantile**2 / size
        reach = np.sqrt(pull * max(share * (1 - share), 0) + pull**2 / 4)
        ends = np.clip((share + pull / 2 + np.array([-reach, reach])) / (1 + pull), 0, 1)
        low, high = (floor + (1 - floor) * ends).tolist()
        return Interval(value, min(low, value), max(high, value))

    def _error(self, statistic: Statistic) -> float:
        rng, units = np.random.default_rng(self._seed), self._units
        scores = np.empty(_REPLICATES)
        for replicate in range(_REPLICATES):
            times = np.bincount(rng.integers(units, size=units), minlength=units)
            scores[replicate] = statistic(np.repeat(self._rows, times[self._unit_of_row]))
        spread = scores[np.isfinite(scores)].var()
        return _WIDENING * float(np.sqrt(spread * units / max(units - 1, 1)))
