"""The built-in steps, as a user chooses them."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse

# "auto" is "standard", unless kernel="auto" finds a better one.
SCALINGS = ("standard", "ranks", "none", "differences", "auto")
BUILT_IN_STEPS = ("standard", "ranks", "no-scale", "differences", "auto")

# (prepared training rows, their target columns, their weights) -> a factor for each column
Weigher = Callable[[Any, np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Steps:
    """Fill in numbers, code text, scale, keep the `select` best columns, and `weigh` them."""

    scaling: str = "standard"
    select: int | None = None
    weigh: Weigher | None = None
    fills_gaps: bool = True

    def __post_init__(self) -> None:
        if self.scaling not in SCALINGS:
            raise ValueError(
                f"Unknown scaling {self.scaling!r}. Choose from {', '.join(SCALINGS)}."
            )
        if self.select is not None and (not isinstance(self.select, Integral) or self.select < 1):
            raise ValueError(f"--select takes a number of columns from 1 up, not {self.select!r}.")


def read_steps(preprocess: Any) -> Steps | None:
    """The steps that `preprocess` names, or None if it is a transformer of the user's."""
    if isinstance(preprocess, Steps):
        return preprocess
    if preprocess is None:
        return Steps("none", fills_gaps=False)
    if hasattr(preprocess, "fit") and hasattr(preprocess, "transform"):
        return None
    if preprocess not in BUILT_IN_STEPS:
        raise ValueError(
            "preprocess is 'auto', 'standard', 'ranks', 'differences', 'no-scale', None or a "
            f"scikit-learn transformer, not {preprocess!r}."
        )
    return Steps("none" if preprocess == "no-scale" else preprocess)


def explained_shares(X: Any, targets: np.ndarray) -> np.ndarray:
    """The share of each column's variance that the target columns explain; −1 if it has none.

    The F statistic rises with this share, for classes and for a number alike.
    """
    directions, sizes, _ = np.linalg.svd(targets - targets.mean(axis=0), full_matrices=False)
    directions = directions[:, sizes > 1e-9 * sizes.max()]
    means = np.asarray(X.mean(axis=0)).ravel()
    if sparse.issparse(X):
        totals = np.asarray(X.power(2).sum(axis=0)).ravel() - X.shape[0] * means**2
    else:
        X = X - means
        totals = np.einsum("ij,ij->j", X, X)
    explained = ((X.T @ directions) ** 2).sum(axis=1)
    varies = totals > 1e-24 * X.shape[0] * means**2
    # Rounded, so that the order of BLAS's sums cannot break a tie between equal columns.
    return np.divide(explained, totals, out=np.full(len(means), -1.0), where=varies).round(12)
