"""Which columns searches chose, how steadily, and at what price in score."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from svmtune.experiments.statistics.runs import SPLIT


def stability(masks: ArrayLike) -> float:
    """Of runs × columns, after Nogueira, Sechidis and Brown (2018), definition 4.

    1 if every run chooses the same columns, and about 0 if each draws its own at random. It is
    not defined for one run, or where all columns are chosen, or none.
    """
    masks = np.asarray(masks, float)
    if len(masks) < 2 or not 0 < (share := masks.mean()) < 1:
        return np.nan
    return float(1 - masks.var(axis=0, ddof=1).mean() / (share * (1 - share)))


def mean_front(fronts: pd.DataFrame, sign: int) -> pd.Series:
    """By size, the mean over runs of the best validation score with at most that many columns.

    It starts at the least size that every run has reached, and ends where it stops improving.
    """
    fronts = fronts[fronts["selected"] > 0]
    if fronts.empty:
        return pd.Series(dtype=float)
    scores = sign * fronts.pivot(index="selected", columns=SPLIT, values="validation")
    front = scores.cummax().ffill().dropna().mean(axis="columns")
    return sign * front[front.diff() != 0]
