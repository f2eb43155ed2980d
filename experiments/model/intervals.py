"""Intervals for scores of held-out rows, from a jackknife over blocks of independent units."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

LEVEL = 0.95
_BLOCKS = 50
_BLOCKS_IN_TIME = 10  # long ones, since errors that are near in time are alike
# The folds' models share training rows, so their errors are correlated, which resampling the
# predictions cannot see (Bengio and Grandvalet, 2004). docs/tune.md has the coverage this gives.
_WIDENING = 1.25


class Interval(NamedTuple):
    value: float
    low: float
    high: float


class Jackknife:
    """Leaves out each block in turn. `units` are rows, groups or, `in_time`, moments."""

    def __init__(self, units: np.ndarray, fold: np.ndarray, in_time: bool = False) -> None:
        unit = pd.factorize(units)[0]
        self._units, self._rows = int(unit.max()) + 1, len(unit)
        # Fold by fold, so that leaving a block out changes the score of few folds.
        order = units if in_time else fold + np.random.default_rng(0).random(self._rows)
        firsts = np.unique(unit, return_index=True)[1]
        ranks = order[firsts].argsort(kind="stable").argsort()
        self._blocks = min(self._units, _BLOCKS_IN_TIME if in_time else _BLOCKS)
        self._block = (ranks * self._blocks // self._units)[unit]
        self._quantile = float(stdtrit(max(self._blocks - 1, 1), (1 + LEVEL) / 2))

    def scores(self, statistic: Callable[[np.ndarray], float]) -> np.ndarray:
        """The statistic of all rows, then without each block. It is given the rows' places."""
        leavings = range(-1, self._blocks if self._blocks > 1 else 0)
        return np.array([statistic(np.flatnonzero(self._block != block)) for block in leavings])

    def interval(
        self,
        scores: np.ndarray,
        bounds: tuple[float, float] = (-math.inf, math.inf),
        evidence: float = math.inf,
    ) -> Interval:
        """From the result of `scores`, or a difference of two.

        `evidence` is the most rows that a bounded score can be worth. It keeps a perfect score,
        which no block changes, from getting an interval of no width.
        """
        value, error, (floor, best) = float(scores[0]), self._error(scores[1:]), bounds
        if math.isfinite(best - floor):
            share = min(max((value - floor) / (best - floor), 0), 1)
            ends = floor + (best - floor) * self._wilson(share, error / (best - floor), evidence)
        elif value < best < math.inf:
            # What is left to the best score is a mean of errors, whose spread is skewed.
            stretch = np.exp(min(self._quantile * error / (best - value), 100))
            ends = best - (best - value) * np.array([stretch, 1 / stretch])
        else:
            ends = value + self._quantile * np.array([-error, error])
        return Interval(value, float(np.minimum(ends[0], value)), float(np.maximum(ends[1], value)))

    def _error(self, left_out: np.ndarray) -> float:
        known = left_out[np.isfinite(left_out)]
        return _WIDENING * math.sqrt(known.var() * (len(known) - 1)) if len(known) > 1 else math.nan

    def _wilson(self, share: float, error: float, evidence: float) -> np.ndarray:
        """Wilson's interval, at the sample size that the error implies."""
        size = min(evidence * self._units / self._rows, self._units)
        if error > 1e-9 and 0 < share < 1:
            size = min(evidence, share * (1 - share) / error**2)
        pull = self._quantile**2 / size
        reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4)
        return np.clip((share + pull / 2 + np.array([-reach, reach])) / (1 + pull), 0, 1)
