"""Efron's (1987) bias-corrected and accelerated interval of a mean, by the rule of R's boot."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from svmtune.experiments.statistics.scale import denoise

REPLICATES = 5000
CONFIDENCE = 0.95


@dataclass(frozen=True)
class Interval:
    """A mean and its limits: NaN for a single value, and the mean itself for constant ones."""

    mean: float
    low: float
    high: float
    constant: bool = False


def bca_interval(values: ArrayLike, seed: int = 0) -> Interval:
    """The 95% interval, which does not depend on the order of the values.

    SciPy's `bootstrap` counts half of the replicates that equal the mean as below it. That
    moves the limits far from R's when most values are zero, as differences between tuners are.
    """
    values = np.sort(np.asarray(values, float))
    n, mean = len(values), float(values.mean())
    if n == 1:
        return Interval(mean, np.nan, np.nan)
    if values[0] == values[-1]:
        return Interval(float(values[0]), float(values[0]), float(values[0]), constant=True)

    means = values[np.random.default_rng(seed).integers(n, size=(REPLICATES, n))].mean(axis=1)
    below = np.mean(denoise(means - mean, np.abs(values).max()) < 0)
    bias = ndtri(np.clip(below, 1 / REPLICATES, 1 - 1 / REPLICATES))
    influence = (values - mean) / np.ptp(values)
    acceleration = np.sum(influence**3) / (6 * np.sum(influence**2) ** 1.5)
    z = bias + ndtri([(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    low, high = np.quantile(means, ndtr(bias + z / (1 - acceleration * z)))
    return Interval(mean, float(low), float(high))
