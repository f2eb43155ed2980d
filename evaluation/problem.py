"""The rows that an SVM learns from, with what is known of each."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd


@dataclass(frozen=True, eq=False)
class Problem:
    X: Any
    y: np.ndarray
    groups: np.ndarray | None = None
    time: np.ndarray | None = None  # a number that orders the rows
    weights: np.ndarray | None = None  # of the rows in a fit
    offset: np.ndarray | None = None  # a known part of y, such as a series' last value

    def take(self, rows: np.ndarray) -> "Problem":
        parts = {field.name: getattr(self, field.name) for field in fields(self)}
        taken = {name: take_rows(part, rows) for name, part in parts.items() if part is not None}
        return replace(self, **taken)

    @property
    def units(self) -> int:
        """How many parts the rows can be split into."""
        return len(self.y if self.groups is None else pd.unique(self.groups.ravel()))


@dataclass(frozen=True, eq=False)
class KernelMatrix:
    """Some rows of a precomputed kernel, which still know which of its columns are theirs."""

    matrix: np.ndarray
    rows: np.ndarray

    @classmethod
    def of(cls, X: Any) -> "KernelMatrix":
        if isinstance(X, cls):
            return X
        matrix = X.toarray() if hasattr(X, "toarray") else np.asarray(X)
        if matrix.dtype.kind == "f" and not np.isfinite(matrix).all():
            raise ValueError("A precomputed kernel is finite, but this matrix holds NaN or inf.")
        if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
            raise ValueError(
                "A precomputed kernel is a square matrix, with a column for each row, "
                f"but its shape is {matrix.shape}."
            )
        matrix = matrix.astype(float, copy=False)
        if not _is_symmetric(matrix):
            raise ValueError(
                "A precomputed kernel is symmetric, with its columns in the order of its rows. "
                "This matrix is not."
            )
        return cls(matrix, np.arange(len(matrix)))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), self.matrix.shape[1]

    def __getitem__(self, rows: Any) -> "KernelMatrix":
        return KernelMatrix(self.matrix, self.rows[rows])

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        return self.matrix[self.rows]


def take_rows(X: Any, rows: np.ndarray) -> Any:
    """Rows by position, of an array, a sparse matrix or a DataFrame."""
    return X.iloc[rows] if isinstance(X, pd.DataFrame | pd.Series) else X[rows]


def spread_out(rows: int, count: int) -> np.ndarray:
    """Up to `count` evenly spaced places among `rows`."""
    return np.linspace(0, rows - 1, min(rows, count)).astype(int)


def _is_symmetric(matrix: np.ndarray) -> bool:
    # Loosely, since a matrix from a file has been rounded.
    return bool(np.abs(matrix - matrix.T).max() <= 1e-3 * np.abs(matrix).max())
