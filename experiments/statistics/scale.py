"""What a difference between two scores amounts to, whatever their direction and units."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

DEFAULT_TIE = 0.005
PAPER_THRESHOLD = 0.0031
RELATIVE_MARGIN = 0.01  # both the tie and the threshold, where differences are relative


def denoise(values: ArrayLike, magnitude: ArrayLike | None = None) -> np.ndarray:
    """Round to 12 decimals, and to 3 more or fewer for each factor of 1000 in magnitude.

    Floating-point noise would break ties. This way accuracies all share one grid, while errors
    such as 1e-15 and 1e-20 stay apart.
    """
    values = np.asarray(values, float)
    size = np.abs(values if magnitude is None else np.asarray(magnitude, float))
    thousands = np.ceil(np.log10(np.clip(size, 1e-290, None)) / 3 - 1e-9)
    scale = 10.0 ** (12 - 3 * thousands)
    return np.round(values * scale) / scale + 0.0  # the sum turns -0.0 into 0.0


@dataclass(frozen=True)
class Scale:
    """`tie` is the largest lead that is no win; `threshold`, the largest that does not matter."""

    higher_is_better: bool = True
    relative: bool = False
    tie: float = DEFAULT_TIE
    threshold: float = PAPER_THRESHOLD
    threshold_source: Literal["user", "kf5bis", "paper", "relative"] = "paper"

    @property
    def sign(self) -> int:
        return 1 if self.higher_is_better else -1

    def lead(self, first: ArrayLike, second: ArrayLike) -> np.ndarray:
        """How far the first is ahead, such that 0.95 − 0.94 and 0.82 − 0.81 are equal."""
        first, second = np.asarray(first, float), np.asarray(second, float)
        lead = denoise(self.sign * (first - second), np.maximum(np.abs(first), np.abs(second)))
        return denoise(lead / self.unit(first, second), 1) if self.relative else lead

    def unit(self, first: ArrayLike, second: ArrayLike) -> np.ndarray:
        """A relative lead is a share of the two scores' mean size, so it treats them alike."""
        size = (np.abs(first) + np.abs(second)) / 2
        return np.where(self.relative & (size > 0), size, 1)

    def gains(self, scores: pd.DataFrame, baseline: str) -> pd.DataFrame:
        """The lead over the baseline of each other column that has one."""
        others = scores.drop(columns=baseline)
        gains = pd.DataFrame(self.lead(others, scores[[baseline]]), others.index, others.columns)
        return gains.dropna(axis="columns", how="all")


def choose_scale(
    scores: pd.DataFrame,
    baseline: str | None,
    higher_is_better: bool,
    relative: bool | None,
    tie: float | None,
    threshold: float | None,
) -> Scale:
    """Shares and percentages are compared as they are. Other scores have units, which may differ.

    A margin that the user gives is in the scores' own units, unless `relative` says otherwise.
    """
    for name, value in (("tie margin", tie), ("threshold", threshold)):
        if value is not None and not 0 <= value < math.inf:
            raise ValueError(f"The {name} is {value}. Give a number that is 0 or more.")
    least, most = scores.min().min(), scores.max().max()
    percent = higher_is_better and least >= 0 and 1 < most <= 100
    if relative is None:
        relative = not (percent or 0.02 < most <= 1) and tie is None and threshold is None
    if relative:
        scale = Scale(higher_is_better, True, RELATIVE_MARGIN, RELATIVE_MARGIN, "relative")
    else:
        whole = 100 if percent else 1
        scale = Scale(higher_is_better, False, DEFAULT_TIE * whole, PAPER_THRESHOLD * whole)
    if tie is not None:
        scale = replace(scale, tie=tie)
    if threshold is not None:
        return replace(scale, threshold=threshold, threshold_source="user")
    # kf5bis differs from kf5 by the luck of its folds alone, so its loss is one to ignore.
    reference = "kf5" if "kf5" in scores else baseline
    if reference in scores and "kf5bis" in (gains := scale.gains(scores, str(reference))):
        luck = abs(float(gains["kf5bis"].mean()))
        return replace(scale, threshold=luck, threshold_source="kf5bis")
    return scale
