"""Give a DataFrame's text the one form that scikit-learn's encoder takes, in fit and predict."""

from typing import Any

import numpy as np
import pandas as pd

from svmtune.evaluation.preprocessing import text_columns


def holds_text(X: Any) -> bool:
    """Whether X is an array or a nested list with words in it."""
    if not isinstance(X, np.ndarray | list):
        return False
    array = X if isinstance(X, np.ndarray) else np.array(X, dtype=object)
    return (
        array.ndim == 2
        and array.dtype.kind in "OU"
        and any(isinstance(cell, str) for cell in array.flat)
    )


class TextColumns:
    """Remembers which columns were text in training, and how each marked a missing value.

    The encoder takes None and NaN for two levels, and refuses pd.NA and columns that mix numbers
    with words. What it does take is left as it is, so the fitted pipeline reads the user's own
    frames without this class.
    """

    def __init__(self, X: pd.DataFrame) -> None:
        self._forms: dict[int, tuple[Any, bool]] = {}
        for position in np.flatnonzero(text_columns(X.infer_objects())).tolist():
            cells = X.iloc[:, position].to_numpy(dtype=object)
            missing = pd.isna(cells)
            gap = None if any(cell is None for cell in cells[missing]) else np.nan
            has_words = any(isinstance(cell, str) for cell in cells[~missing])
            self._forms[position] = gap, has_words

    def tidy(self, X: pd.DataFrame) -> pd.DataFrame:
        X = X.copy(deep=False)
        for position, (gap, has_words) in self._forms.items():
            column = X.iloc[:, position]
            if isinstance(column.dtype, pd.CategoricalDtype) and not has_words:
                continue  # as plain objects, its levels would be taken for measurements
            cells = column.to_numpy(dtype=object, copy=True)
            missing = pd.isna(cells)
            if has_words:
                cells[:] = list(map(str, cells))
            cells[missing] = gap
            X.isetitem(position, pd.Series(cells, X.index, dtype=object))
        return X
