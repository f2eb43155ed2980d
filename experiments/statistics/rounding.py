"""Remove floating-point noise, which would otherwise break ties before ranking."""

import numpy as np
from numpy.typing import ArrayLike


def denoise(values: ArrayLike, magnitude: ArrayLike | None = None) -> np.ndarray:
    """Round to 12 decimals, and to 3 more or fewer for each factor of 1000 in magnitude.

    So accuracies all share one grid, while errors such as 1e-15 and 1e-20 stay apart.
    """
    values = np.asarray(values, float)
    size = np.abs(values if magnitude is None else np.asarray(magnitude, float))
    thousands = np.ceil(np.log10(np.clip(size, 1e-290, None)) / 3 - 1e-9)
    scale = 10.0 ** (12 - 3 * thousands)
    return np.round(values * scale) / scale + 0.0  # the sum turns -0.0 into 0.0


def difference(first: ArrayLike, second: ArrayLike) -> np.ndarray:
    """first − second, such that 0.95 − 0.94 and 0.82 − 0.81 are equal."""
    first, second = np.asarray(first, float), np.asarray(second, float)
    return denoise(first - second, np.maximum(np.abs(first), np.abs(second)))
