"""Whether undated rows are a series in time, so that random folds would flatter a model."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

Floats = NDArray[np.float64]

_FEWEST_ROWS, _MOST_ROWS, _MOST_COLUMNS = 50, 3000, 24
_FEWEST_VALUES = 12  # fewer are levels, which an enumeration runs through in order
_FARTHER = 10  # rows
_NOISY, _SMOOTH, _VERY_SMOOTH = 0.6, 0.2, 0.04  # one minus the correlation of neighbouring rows
_FEWEST_SPELLS, _MOST_CHANGES = 3, 0.15  # of each class; of those that shuffled rows would have


def looks_like_series(X: Any, y: ArrayLike) -> bool:
    """Whether measurements hardly change from one row to the next, and sorting is not why."""
    shape = np.shape(X) if hasattr(X, "shape") else np.shape(X := np.asarray(X, dtype=object))
    # A square table is a kernel matrix, whose rows follow its columns.
    if sparse.issparse(X) or len(shape) != 2 or shape[0] < _FEWEST_ROWS or shape[0] == shape[1]:
        return False
    start = max(shape[0] - _MOST_ROWS, 0) // 2
    rows = slice(start, start + _MOST_ROWS)
    frame = X.iloc[rows] if isinstance(X, pd.DataFrame) else pd.DataFrame(np.asarray(X)[rows])
    numbers = frame.infer_objects().select_dtypes("number").to_numpy(float, na_value=np.nan)
    most, beyond = (_NOISY, 1.5) if _come_in_spells(np.ravel(y)[rows]) else (_SMOOTH, 2)
    steps = _steps(numbers, np.ravel(y)[rows], beyond)
    is_mostly_smooth = np.sum(steps < most) >= max(2, len(steps) / 3)
    return bool(is_mostly_smooth or np.sum(steps < _VERY_SMOOTH) >= (1 if len(steps) == 1 else 2))


def _come_in_spells(y: np.ndarray) -> bool:
    """Whether classes last long and come back, as neither sorted nor shuffled ones do."""
    classes = pd.factorize(y, use_na_sentinel=False)[0]
    shares, changes = np.bincount(classes) / len(y), np.count_nonzero(np.diff(classes))
    by_chance = len(y) * (1 - shares @ shares)
    return bool(_FEWEST_SPELLS * len(shares) <= changes <= _MOST_CHANGES * by_chance)


def _steps(values: Floats, y: np.ndarray, beyond: float) -> Floats:
    """For each measurement, the squared step to the next row of its class over that to any.

    Where rows are sorted by a column or by a numeric target, other columns follow it. Then the
    step is compared with `beyond` times that to a row a little farther on, which sorting brings
    as near.
    """
    classes = pd.factorize(y)[0]
    keys = values
    if y.dtype.kind in "fiu" and classes.max() > max(len(y) / 10, _FEWEST_VALUES):
        keys, classes = np.column_stack([values, y]), np.zeros_like(classes)
    order = np.argsort(classes, kind="stable")
    classes = classes[order]

    def moves(columns: Floats, lag: int) -> Floats:
        return (columns[lag:] - columns[:-lag])[classes[lag:] == classes[:-lag]]

    frame = pd.DataFrame(values[order, :: values.shape[1] // _MOST_COLUMNS or 1])
    ranks = frame.loc[:, frame.nunique() >= _FEWEST_VALUES].ffill().bfill().rank()
    ranks = ranks.to_numpy()[:, ~_run_one_way(moves(ranks.to_numpy(), 1))]
    near, farther = moves(ranks, 1) ** 2, moves(ranks, _FARTHER) ** 2
    if len(farther) < _FEWEST_ROWS / 2 or not ranks.size:
        return np.empty(0)
    spread = ranks - pd.DataFrame(ranks).groupby(classes).transform("mean").to_numpy()
    usual = 2 * (spread**2).mean(axis=0)
    opening = order[: 5_000_000 // keys.shape[1]]
    if _run_one_way(np.diff(keys[opening], axis=0)).any():
        place = pd.Series(classes).groupby(classes).cumcount().to_numpy()
        place = place - (np.bincount(classes)[classes] - 1) / 2
        is_copy = (place @ spread) ** 2 > 0.8 * (place @ place) * (spread**2).sum(axis=0)
        # A series has gone part of its way by then, and seldom all of it.
        usual = np.where(is_copy, 0, np.minimum(beyond * farther.mean(axis=0), usual))
    return near.mean(axis=0)[usual > 0] / usual[usual > 0]


def _run_one_way(moves: Floats) -> NDArray[np.bool_]:
    """The columns that are sorted, or sorted again and again as an enumeration's are."""
    rises, falls = (moves > 0).sum(axis=0), (moves < 0).sum(axis=0)
    return np.maximum(rises, falls) >= np.maximum(0.9 * (rises + falls), _FEWEST_VALUES - 1)
