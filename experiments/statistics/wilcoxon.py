"""Wilcoxon's signed-rank test and the corrections for many tests, as R 4.5 computes them."""

import math
import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats
from statsmodels.stats.multitest import multipletests

ALPHA = 0.05
CORRECTIONS = ("holm", "hochberg", "hommel", "bonferroni")


@dataclass(frozen=True)
class SignedRanks:
    """One two-sided test."""

    v: float  # the sum of the ranks of the positive differences
    nonzero: int
    exact: bool
    p: float  # NaN if every difference is zero

    @property
    def direction(self) -> int:
        """1 if the positive differences outweigh the negative ones, −1 if the reverse, else 0."""
        return int(np.sign(self.v - self.nonzero * (self.nonzero + 1) / 4))


def wilcoxon_test(differences: ArrayLike) -> SignedRanks:
    """Zeros are dropped. The test is exact only below 50 values, with no zero and no tie."""
    given = np.asarray(differences, float)
    kept = given[given != 0]
    if not len(kept):
        return SignedRanks(0.0, 0, False, np.nan)
    exact = len(given) < 50 and len(np.unique(np.abs(kept))) == len(given)
    v = float(stats.rankdata(np.abs(kept))[kept > 0].sum())
    with warnings.catch_warnings():
        # R's rule takes the normal approximation at any size; older SciPy releases object.
        warnings.filterwarnings("ignore", "Sample size too small")
        p = stats.wilcoxon(kept, method="exact" if exact else "approx", correction=True).pvalue
    return SignedRanks(v, len(kept), exact, float(p))


def fewest_datasets(rivals: int) -> int:
    """The smallest exact p on n data sets is 2 / 2ⁿ, and Holm multiplies it by the rivals."""
    return math.floor(math.log2(2 * rivals / ALPHA)) + 1


def adjust(p: ArrayLike, correction: str) -> np.ndarray:
    """Corrected p-values. An undefined one stays so, and does not count towards the family."""
    adjusted = np.array(p, float)
    defined = ~np.isnan(adjusted)
    if defined.any() and correction == "holm":
        adjusted[defined] = _holm(adjusted[defined])
    elif defined.any():
        method = "simes-hochberg" if correction == "hochberg" else correction
        adjusted[defined] = multipletests(adjusted[defined], method=method)[1]
    return adjusted


def _holm(p: np.ndarray) -> np.ndarray:
    # statsmodels' version runs the garbage collector on every call, and each data set needs one.
    order = np.argsort(p)
    stepped = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(stepped, 1)[np.argsort(order)]
