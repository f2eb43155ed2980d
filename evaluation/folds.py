"""A split as the engines see it: distinct training rows, each with a weight."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from svmtune.evaluation.engine.interface import Fold

NO_ROWS = np.empty(0, np.intp)


def take_rows(X: Any, rows: np.ndarray) -> Any:
    """Rows by position, of an array, a sparse matrix or a DataFrame."""
    return X.iloc[rows] if isinstance(X, pd.DataFrame) else X[rows]


def merge_repeats(
    rows: np.ndarray, keys: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The first row with each key, in their order, and the summed weight of each key."""
    if np.bincount(keys).max() == 1:
        return rows, weights
    first = np.sort(np.unique(keys, return_index=True)[1])
    return rows[first], np.bincount(keys, weights)[keys[first]]


def make_folds(
    splits: Sequence[tuple[np.ndarray, np.ndarray]],
    tests: Sequence[Any] | None,
    codes: np.ndarray,
    classes: np.ndarray,
    class_weight: Any,
    sample_weight: Any,
) -> list[Fold]:
    row_weights = _checked_weights(sample_weight, len(codes), "sample_weight", "row")
    if isinstance(class_weight, Mapping):
        row_weights = row_weights * _class_weights(class_weight, classes)[codes]
    elif class_weight not in (None, "balanced"):
        raise ValueError(
            f"class_weight is 'balanced' or a mapping from class to weight, not {class_weight!r}."
        )
    if tests is not None and len(tests) != len(splits):
        raise ValueError(f"There are {len(splits)} splits, but {len(tests)} arrays of test rows.")
    folds = []
    for number, (drawn, validation) in enumerate(splits):
        drawn = drawn[row_weights[drawn] > 0]
        if not len(drawn):
            raise ValueError(f"Every training row of split {number} has a weight of zero.")
        train, weights = merge_repeats(drawn, drawn, row_weights[drawn])
        if class_weight == "balanced":
            counts = np.bincount(codes[drawn])
            weights = weights * (len(drawn) / (np.count_nonzero(counts) * counts[codes[train]]))
        test = NO_ROWS if tests is None else np.asarray(tests[number], np.intp)
        folds.append(Fold(drawn, train, weights, codes[train], validation, test))
    return folds


def _class_weights(weights: Mapping[Any, float], classes: np.ndarray) -> np.ndarray:
    names = classes.tolist()
    if unknown := [name for name in weights if name not in names]:
        raise ValueError(f"class_weight names {unknown[0]!r}, but the classes are {names}.")
    values = [weights.get(name, 1.0) for name in names]
    return _checked_weights(values, len(names), "class_weight", "class")


def _checked_weights(weights: Any, count: int, name: str, unit: str) -> np.ndarray:
    if weights is None:
        return np.ones(count)
    values = np.asarray(weights, dtype=float)
    if values.shape != (count,) or not np.isfinite(values).all() or (values < 0).any():
        raise ValueError(f"{name} needs one finite weight of zero or more for each {unit}.")
    return values
