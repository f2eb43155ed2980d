"""The built-in steps once they are learnt: plain arrays, and the one code that applies them.

Fitting scikit-learn's transformers takes as long as a hundred SVM fits on a small set, and their
saved form changes between versions. `transformers.py` makes their equals on demand.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from svmtune.evaluation.kernels import dense
from svmtune.evaluation.preprocessing.coding import Coded, as_table, code_table, has_gaps

# Beyond this many cells, one-hot columns stay sparse.
MAX_DENSE_ONE_HOT = 20_000_000
QUANTILES = 128


@dataclass(frozen=True, eq=False)
class Preparation:
    """Prepared columns are the numeric ones, then a column for each level of each text column."""

    is_text: np.ndarray
    levels: list[np.ndarray]
    is_sparse: bool  # of the prepared rows
    takes_sparse: bool = False
    medians: np.ndarray | None = None  # None where missing values are refused
    quantiles: np.ndarray | None = None  # (evenly spaced ranks, numeric columns)
    centre: np.ndarray | None = None
    spread: np.ndarray | None = None
    factors: np.ndarray | None = None  # by prepared column; one of 0 is left out
    differences: bool = False  # whether a numeric column loses the one before it, before scaling

    @property
    def all_origins(self) -> np.ndarray:
        """The user's column of each prepared one, before any is left out."""
        texts = np.repeat(np.flatnonzero(self.is_text), list(map(len, self.levels)))
        return np.concatenate([np.flatnonzero(~self.is_text), texts]).astype(np.intp)

    @property
    def origins(self) -> np.ndarray:
        return self.all_origins if self.factors is None else self.all_origins[self.factors > 0]

    def times(self, factors: np.ndarray) -> "Preparation":
        """With the columns that are left multiplied by these factors."""
        combined = np.ones(len(factors)) if self.factors is None else self.factors.copy()
        combined[combined > 0] *= factors
        return replace(self, factors=combined)

    def transform(self, X: Any) -> Any:
        coded = code_table(as_table(X), self.is_text, self.levels)
        if self.medians is None and has_gaps(coded.numbers):
            raise ValueError("With preprocess=None, X can have no missing values.")
        return self.apply(coded.numbers.copy(), coded.codes)

    def apply(self, numbers: Any, codes: np.ndarray) -> Any:
        """The prepared rows. `numbers` may be overwritten."""
        numbers = self._scaled(numbers)
        if self.levels:
            numbers = self._beside_levels(numbers, codes)
        return numbers if self.factors is None else scale_columns(numbers, self.factors)

    def _scaled(self, numbers: Any) -> Any:
        stays_sparse = self.is_sparse and not self.levels
        numbers = sparse.csr_matrix(numbers) if stays_sparse else dense(numbers)
        if self.medians is not None and has_gaps(numbers):
            _fill(numbers, self.medians)
        if self.differences:
            numbers = np.diff(numbers, prepend=0)
        if self.quantiles is not None:
            _rank(numbers, self.quantiles)
        if self.centre is not None:
            numbers -= self.centre
        if self.spread is not None and stays_sparse:
            numbers.data /= self.spread[numbers.indices]
        elif self.spread is not None:
            numbers /= self.spread
        return numbers

    def _beside_levels(self, numbers: np.ndarray, codes: np.ndarray) -> Any:
        starts = np.cumsum([0, *map(len, self.levels)])
        rows, columns = np.nonzero(codes >= 0)
        cells, shape = (rows, starts[columns] + codes[rows, columns]), (len(codes), starts[-1])
        if self.is_sparse:
            one_hot = sparse.csr_matrix((np.ones(len(rows)), cells), shape)
            return sparse.hstack([sparse.csr_matrix(numbers), one_hot], format="csr")
        one_hot = np.zeros(shape)
        one_hot[cells] = 1
        return np.hstack([numbers, one_hot])


def learn_scaling(table: Coded, drawn: np.ndarray, scaling: str, fills_gaps: bool) -> Preparation:
    """The levels, medians and scaling of the rows `drawn`."""
    numbers, codes = table.numbers[drawn], table.codes[drawn]
    takes_sparse = sparse.issparse(numbers)
    if scaling in ("ranks", "differences"):
        numbers = dense(numbers)
    many_levels = sum(map(len, table.levels)) * len(table.codes) > MAX_DENSE_ONE_HOT
    learnt: dict[str, Any] = {}
    if fills_gaps:
        learnt["medians"] = _medians(numbers)
        _fill(numbers, learnt["medians"])
    if scaling == "differences":
        numbers, learnt["differences"] = np.diff(numbers, prepend=0), True
    if scaling == "ranks":
        numbers.sort(axis=0)  # only each column's moments are still wanted, and this ranks faster
        learnt["quantiles"] = _quantiles(numbers)
        _rank(numbers, learnt["quantiles"])
    if scaling != "none":
        centre, learnt["spread"] = _moments(numbers)
        learnt["centre"] = None if sparse.issparse(numbers) else centre
    levels = [known[np.unique(column)] for known, column in zip(table.levels, codes.T, strict=True)]
    is_sparse = sparse.issparse(numbers) or many_levels
    return Preparation(table.is_text, levels, is_sparse, takes_sparse, **learnt)


def scale_columns(matrix: Any, factors: np.ndarray) -> Any:
    """Each column times its factor, without those whose factor is 0."""
    kept = np.flatnonzero(factors)
    if sparse.issparse(matrix):
        return sparse.csr_matrix(matrix[:, kept] @ sparse.diags(factors[kept]))
    return np.ascontiguousarray(matrix[:, kept] * factors[kept])


def _medians(numbers: Any) -> np.ndarray:
    """Of the known values. A column that has none gets 0."""
    medians = np.zeros(numbers.shape[1])
    columns: Any = slice(None)
    if sparse.issparse(numbers):  # a column that is mostly zeros has a median of 0
        columns = np.flatnonzero(2 * numbers.getnnz(axis=0) >= numbers.shape[0] // 2)
        columns = np.union1d(columns, numbers.indices[np.isnan(numbers.data)])
    ordered = np.sort(dense(numbers[:, columns]), axis=0)
    known = np.count_nonzero(ordered == ordered, axis=0)
    middle = np.take_along_axis(ordered, np.stack([(known - 1) // 2, known // 2]), 0)
    medians[columns] = np.nan_to_num(middle.mean(axis=0))
    return medians


def _fill(numbers: Any, medians: np.ndarray) -> None:
    if sparse.issparse(numbers):
        np.copyto(numbers.data, medians[numbers.indices], where=np.isnan(numbers.data))
    else:
        np.copyto(numbers, medians, where=np.isnan(numbers))


def _quantiles(ordered: np.ndarray) -> np.ndarray:
    places = np.linspace(0, len(ordered) - 1, min(QUANTILES, max(len(ordered), 2)))
    below, above = ordered[places.astype(int)], ordered[np.ceil(places).astype(int)]
    return below + (above - below) * (places % 1)[:, None]


def _rank(numbers: np.ndarray, quantiles: np.ndarray) -> None:
    """Put each value's rank, from 0 to 1, in its place, as `QuantileTransformer` does."""
    ranks, columns = np.linspace(0, 1, len(quantiles)), numbers.T.copy()
    is_lowest, is_highest = numbers == quantiles[0], numbers == quantiles[-1]
    inner = quantiles[1:-1]
    has_ties = ((inner == quantiles[2:]) & (quantiles[0] < inner) & (inner < quantiles[-1])).any(0)
    for column, knots, is_tied in zip(columns, quantiles.T.copy(), has_ties, strict=True):
        found = np.interp(column, knots, ranks)
        if is_tied:  # from both ends, so that equal values get the middle of their ranks
            found = (found + 1 - np.interp(-column, -knots[::-1], ranks)) / 2
        column[:] = found
    numbers[:] = columns.T
    numbers[is_highest], numbers[is_lowest] = 1, 0


def _moments(numbers: Any) -> tuple[np.ndarray, np.ndarray]:
    rows, columns = numbers.shape
    mean = np.asarray(numbers.sum(axis=0)).ravel() / rows
    if sparse.issparse(numbers):
        squares = np.bincount(numbers.indices, (numbers.data - mean[numbers.indices]) ** 2, columns)
        squares += (rows - numbers.getnnz(axis=0)) * mean**2
    else:
        numbers -= mean
        squares = np.einsum("ij,ij->j", numbers, numbers)
    spread = np.sqrt(squares / rows)
    # As in StandardScaler, a spread that is only rounding error marks a constant column.
    spread[spread <= rows * np.finfo(float).eps * np.abs(mean)] = 1.0
    return mean, spread
