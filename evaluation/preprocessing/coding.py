"""Part a table into numbers and levels. Nothing is learnt here."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

LARGEST_VALUE = 1e150


class Coded(NamedTuple):
    numbers: Any  # dense or CSR, with NaN where missing
    codes: np.ndarray  # (rows, text columns): places among `levels`, or −1 for an unknown one
    levels: list[np.ndarray]  # sorted as scikit-learn sorts them, with "missing" last
    is_text: np.ndarray  # by the table's columns

    def codes_of(self, rows: np.ndarray, seen_in: np.ndarray) -> np.ndarray:
        """The codes of `rows` among the levels that occur in the rows `seen_in`."""
        codes = self.codes[rows]
        for column, seen, levels in zip(codes.T, self.codes[seen_in].T, self.levels, strict=True):
            occurs = np.bincount(seen, minlength=len(levels)) > 0
            column[:] = np.where(occurs, np.cumsum(occurs) - 1, -1)[column]
        return codes


def as_table(X: Any, for_transformer: bool = False) -> Any:
    """X as a CSR matrix, a DataFrame or an array. A user's transformer may take a bare column."""
    if sparse.issparse(X):
        return sparse.csr_matrix(X, dtype=float)
    if isinstance(X, pd.DataFrame):
        return _with_numbers_typed(X)
    array = np.asarray(X)
    if array.ndim == 1 and for_transformer:
        return X if isinstance(X, pd.Series) else np.asarray(X, dtype=object)
    if array.ndim != 2:
        raise ValueError(f"X needs rows and columns, but its shape is {array.shape}.")
    if array.dtype.kind in "biuf":
        return array
    return _with_numbers_typed(pd.DataFrame(np.asarray(X, dtype=object), dtype=object))


def _with_numbers_typed(X: pd.DataFrame) -> pd.DataFrame:
    """Words stay as they are: as pandas' strings, a gap of None would turn into NaN."""
    typed = X.infer_objects()
    for place in np.flatnonzero(X.dtypes.to_numpy() == np.dtype(object)):
        if typed.dtypes.iloc[place].kind == "O":
            typed.isetitem(place, X.iloc[:, place])
    return typed


def text_columns(X: Any) -> np.ndarray:
    """A mask of the columns that are coded one-hot."""
    if not isinstance(X, pd.DataFrame):
        return np.zeros(X.shape[1], bool)
    kinds = np.array([dtype.kind for dtype in X.dtypes.tolist()])
    if (unusable := np.isin(kinds, list("mMc"))).any():
        raise ValueError(
            f"The column {X.columns[unusable][0]!r} holds dates, times or complex numbers. "
            "Turn it into numbers, or drop it."
        )
    return ~np.isin(kinds, list("biuf"))


def code_table(X: Any, is_text: Any = None, levels: list[np.ndarray] | None = None) -> Coded:
    """Code X by its own text columns and levels, or by those of earlier rows."""
    is_text = text_columns(X) if is_text is None else is_text
    if X.shape[1] != len(is_text):
        raise ValueError(f"X has {X.shape[1]} columns, but the model takes {len(is_text)}.")
    if is_text.any() and not isinstance(X, pd.DataFrame):
        X = pd.DataFrame(X)
    columns = [X.iloc[:, place].to_numpy(dtype=object) for place in np.flatnonzero(is_text)]
    levels = list(map(_sorted_levels, columns)) if levels is None else levels
    codes = np.empty((X.shape[0], len(columns)), np.intp)
    for place, (cells, known) in enumerate(zip(columns, levels, strict=True)):
        codes[:, place] = _places(cells, known)
    return Coded(_numbers(X, is_text), codes, levels, is_text)


def checked_numbers(matrix: Any) -> Any:
    cells = matrix.data if sparse.issparse(matrix) else matrix
    if (cells > LARGEST_VALUE).any() or (cells < -LARGEST_VALUE).any():
        raise ValueError(
            f"X holds an infinite value, or one beyond {LARGEST_VALUE:g}. "
            "Correct it, or make it a missing value."
        )
    return matrix


def has_gaps(matrix: Any) -> bool:
    return bool(np.isnan(matrix.data if sparse.issparse(matrix) else matrix).any())


def _numbers(X: Any, is_text: np.ndarray) -> Any:
    if isinstance(X, pd.DataFrame):
        X = (X.iloc[:, ~is_text] if is_text.any() else X).to_numpy(float, na_value=np.nan)
    return checked_numbers(X if sparse.issparse(X) else np.ascontiguousarray(X, dtype=float))


def _sorted_levels(cells: np.ndarray) -> np.ndarray:
    missing = pd.isna(cells)
    known = sorted(pd.unique(cells[~missing]), key=lambda level: (isinstance(level, str), level))
    if missing.any():
        known.append(None if cells[missing][0] is None else np.nan)
    return np.array(known, dtype=object)


def _places(cells: np.ndarray, levels: np.ndarray) -> np.ndarray:
    places = pd.Index(levels, dtype=object).get_indexer(pd.Index(cells, dtype=object))
    places[pd.isna(cells)] = len(levels) - 1 if len(levels) and pd.isna(levels[-1]) else -1
    return places
