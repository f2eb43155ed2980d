"""Prediction intervals from the errors of held-out rows (cross-conformal; Vovk 2015)."""

import math
from dataclasses import dataclass

import numpy as np

_FEWEST_FOR_A_TREND = 50
_NARROWEST = 0.25  # of the mean error


@dataclass(frozen=True, eq=False)
class Conformal:
    """Errors often grow with the prediction, so each is measured against a line fitted to them."""

    slope: float
    intercept: float
    floor: float
    errors: np.ndarray  # over the line's height, sorted

    @classmethod
    def of(cls, predicted: np.ndarray, actual: np.ndarray) -> "Conformal":
        errors = np.abs(actual - predicted)
        usual, centred = float(errors.mean()) or 1.0, predicted - predicted.mean()
        has_trend = len(errors) >= _FEWEST_FOR_A_TREND and centred.any()
        slope = float(centred @ errors / (centred @ centred)) if has_trend else 0.0
        heights = np.maximum(usual + slope * centred, _NARROWEST * usual)
        intercept = usual - slope * float(predicted.mean())
        return cls(slope, intercept, float(heights.min()), np.sort(errors / heights))

    def ends(self, predicted: np.ndarray, level: float) -> tuple[np.ndarray, np.ndarray]:
        """They are infinite where there were too few rows to promise this level."""
        if not 0 < level < 1:
            raise ValueError(f"--level is a share between 0 and 1, such as 0.9, not {level!r}.")
        rank = math.ceil(round(level * (len(self.errors) + 1), 9))
        heights = np.maximum(self.intercept + self.slope * predicted, self.floor)
        reach = heights * (self.errors[rank - 1] if rank <= len(self.errors) else np.inf)
        return predicted - reach, predicted + reach
