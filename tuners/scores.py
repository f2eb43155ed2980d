"""Scores as a tuner sees them: finite, and free of the float noise that would break ties."""

import math
from statistics import median

# What a tuner sees in place of an undefined score. It stays finite when squared or cast to float32.
UNDEFINED = -1e30
_LOWEST_REAL = UNDEFINED / 10
_DIGITS = 12


class Scale:
    """The size of one search's scores, judged by the first that are neither 0 nor undefined.

    An error in the user's units can have any size, which fixed decimals and tolerances do not fit.
    """

    def __init__(self) -> None:
        self._size: float | None = None

    def unit(self, scores: list[float]) -> float:
        """1 for scores of an ordinary size, such as accuracies; else their size."""
        if self._size is None and (sizes := [abs(s) for s in scores if 0 < abs(s) < -_LOWEST_REAL]):
            self._size = median(sizes)
        return 1.0 if self._size is None or 1e-3 <= self._size < 1e3 else self._size

    def tidy(self, scores: list[float]) -> list[float]:
        """Rounded to 12 decimals or, if their size is not ordinary, to 12 significant digits."""
        if self.unit(scores) == 1:
            return [round(s, _DIGITS) if _LOWEST_REAL < s < math.inf else _low(s) for s in scores]
        return [
            float(f"{s:.{_DIGITS}g}") if _LOWEST_REAL < s < math.inf else _low(s) for s in scores
        ]


def _low(score: float) -> float:
    return _LOWEST_REAL if math.isfinite(score) else UNDEFINED
