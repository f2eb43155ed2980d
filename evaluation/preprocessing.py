"""Imputation, one-hot coding and standardisation, fitted on a split's training rows alone.

`make_preprocessor` defines it, as a plain scikit-learn transformer. Fitting one of those takes as
long as a hundred SVM fits on a small set, so dense tables go through the same steps in NumPy.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from svmtune.evaluation.folds import Fold, take_rows

BUILT_IN_STEPS = ("standard", "no-scale")
# Beyond this many cells, one-hot columns stay sparse.
MAX_DENSE_ONE_HOT = 20_000_000
LARGEST_VALUE = 1e150
GAMMA_SCALE_ROWS = 160


def as_table(X: Any) -> Any:
    """X as a CSR matrix, a DataFrame or a numeric array."""
    if sparse.issparse(X):
        return sparse.csr_matrix(X, dtype=float)
    if not isinstance(X, pd.DataFrame):
        array = np.asarray(X)
        if array.ndim != 2:
            raise ValueError(f"X needs rows and columns, but its shape is {array.shape}.")
        if array.dtype.kind in "biuf":
            return array
        X = pd.DataFrame(np.asarray(X, dtype=object))
    return X.infer_objects()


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


def make_preprocessor(X: Any, preprocess: Any = "standard") -> Any:
    """The unfitted transformer for this data: the user's own, or the built-in steps.

    Numbers get the median where they are missing. Text is coded one-hot, with "missing" as a
    level of its own; a level that training did not see is all zeros.
    """
    if preprocess is None:
        return FunctionTransformer()
    if not _is_built_in(preprocess):
        return _seeded_clone(preprocess)
    X = as_table(X)
    steps = [SimpleImputer(strategy="median", keep_empty_features=True)]
    if preprocess == "standard":
        steps.append(StandardScaler(with_mean=not sparse.issparse(X)))
    is_text = text_columns(X)
    if not is_text.any():
        return make_pipeline(*steps)
    return ColumnTransformer(
        [
            ("numbers", make_pipeline(*steps), np.flatnonzero(~is_text).tolist()),
            ("text", OneHotEncoder(handle_unknown="ignore"), np.flatnonzero(is_text).tolist()),
        ],
        sparse_threshold=0.05,
    )


def _is_built_in(preprocess: Any) -> bool:
    if hasattr(preprocess, "fit") and hasattr(preprocess, "transform"):
        return False
    if preprocess not in BUILT_IN_STEPS:
        raise ValueError(
            "preprocess is 'standard', 'no-scale', None or a scikit-learn transformer, "
            f"not {preprocess!r}."
        )
    return True


def _seeded_clone(transformer: Any) -> Any:
    """A step without a seed would draw from NumPy's global generator, and differ on each run."""
    copy = clone(transformer)
    unseeded = {
        name: 0
        for name, value in copy.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    }
    return copy.set_params(**unseeded)


class Preprocessor:
    """Gives each fold its numeric rows: training, then validation, then test."""

    def __init__(self, X: Any, y: np.ndarray, preprocess: Any) -> None:
        self._X, self._y, self._preprocess = X, y, preprocess
        self._is_own = preprocess is not None and not _is_built_in(preprocess)
        self._first: tuple[Fold, Any] | None = None
        self._numbers: np.ndarray | None = None
        if self._is_own:
            return
        if sparse.issparse(X):
            self._check(X.data)
            return
        is_text = text_columns(X)
        if preprocess is None and is_text.any():
            raise ValueError("With preprocess=None, X must be numbers, but it has text columns.")
        if isinstance(X, pd.DataFrame):
            numbers = (X.iloc[:, ~is_text] if is_text.any() else X).to_numpy(float, na_value=np.nan)
        else:
            numbers = X
        numbers = np.ascontiguousarray(numbers, dtype=float)
        self._gaps = np.flatnonzero(self._check(numbers).any(axis=0))
        levels = [
            pd.factorize(X.iloc[:, column], use_na_sentinel=False)[0]
            for column in np.flatnonzero(is_text)
        ]
        offsets = np.cumsum([0] + [codes.max() + 1 for codes in levels])
        if offsets[-1] * len(numbers) <= MAX_DENSE_ONE_HOT:
            self._numbers, self._one_hot = numbers, np.zeros((len(numbers), offsets[-1]), bool)
            for codes, offset in zip(levels, offsets, strict=False):
                self._one_hot[np.arange(len(codes)), offset + codes] = True

    def _check(self, values: np.ndarray) -> np.ndarray:
        """Refuse what no step can mend, and return the mask of missing values."""
        if (np.abs(values) > LARGEST_VALUE).any():
            raise ValueError(
                f"X holds an infinite value, or one beyond {LARGEST_VALUE:g}. "
                "Correct it, or make it a missing value."
            )
        missing = np.isnan(values)
        if self._preprocess is None and missing.any():
            raise ValueError("With preprocess=None, X can have no missing values.")
        return missing

    def row_kinds(self) -> np.ndarray:
        """One number per row, the same for rows that are sure to be alike after preprocessing."""
        if self._numbers is None:
            return np.arange(self._X.shape[0])
        raw = np.hstack([self._numbers.view(np.uint8), self._one_hot.view(np.uint8)])
        return np.unique(raw.view(f"V{raw.shape[1]}").ravel(), return_inverse=True)[1]

    def width(self, fold: Fold) -> int:
        """About how many numbers a prepared row holds."""
        if self._numbers is not None:
            return self._numbers.shape[1] + self._one_hot.shape[1]
        matrix = self._prepare_first(fold)
        return 3 * matrix.nnz // matrix.shape[0] + 1 if sparse.issparse(matrix) else matrix.shape[1]

    def prepare(self, fold: Fold, picks: np.ndarray | None = None) -> Any:
        """The fold's rows, or those at the places `picks` among them."""
        rows = np.concatenate([fold.train, fold.validation, fold.test])
        if self._numbers is not None:
            return self._prepare_dense(fold.drawn, rows if picks is None else rows[picks])
        if self._first is not None and self._first[0] is fold:
            matrix = self._first[1]
        else:
            matrix = self._transform(fold, rows)
        return matrix if picks is None else matrix[picks]

    def _prepare_first(self, fold: Fold) -> Any:
        if self._first is None:
            self._first = fold, self.prepare(fold)
        return self._first[1]

    def _prepare_dense(self, drawn: np.ndarray, rows: np.ndarray) -> np.ndarray:
        assert self._numbers is not None
        training, numbers = self._numbers[drawn], self._numbers[rows]
        if len(self._gaps):
            gappy = training[:, self._gaps]
            known = np.count_nonzero(gappy == gappy, axis=0)
            middle = np.take_along_axis(
                np.sort(gappy, 0), np.stack([(known - 1) // 2, known // 2]), 0
            )
            medians = np.nan_to_num(middle.mean(axis=0))
            for table in (training, numbers):
                cells = table[:, self._gaps]
                table[:, self._gaps] = np.where(cells == cells, cells, medians)
        if self._preprocess == "standard":
            mean = training.sum(axis=0) / len(drawn)
            training -= mean
            spread = np.sqrt(np.einsum("ij,ij->j", training, training) / len(drawn))
            # As in StandardScaler, a spread that is only rounding error marks a constant column.
            spread[spread <= len(drawn) * np.finfo(float).eps * np.abs(mean)] = 1.0
            numbers -= mean
            numbers /= spread
        if not self._one_hot.shape[1]:
            return numbers
        return np.hstack([numbers, self._one_hot[rows][:, self._one_hot[drawn].any(axis=0)]])

    def _transform(self, fold: Fold, rows: np.ndarray) -> Any:
        transformer = make_preprocessor(self._X, self._preprocess)
        # As in a Pipeline: some transformers, such as TargetEncoder, cross-fit in fit_transform.
        training = transformer.fit_transform(take_rows(self._X, fold.drawn), self._y[fold.drawn])
        held_out = transformer.transform(take_rows(self._X, rows[len(fold.train) :]))
        if sparse.issparse(training):
            matrix = sparse.vstack([training, held_out], format="csr", dtype=float)
        else:
            matrix = np.vstack([np.asarray(training, float), np.asarray(held_out, float)])
        if not (np.abs(matrix.data if sparse.issparse(matrix) else matrix) < LARGEST_VALUE).all():
            raise ValueError("The transformer left missing or infinite values. Add an imputer.")
        if len(fold.drawn) == len(fold.train):
            return matrix
        first_draws = np.sort(np.unique(fold.drawn, return_index=True)[1])
        return matrix[np.concatenate([first_draws, np.arange(len(fold.drawn), matrix.shape[0])])]

    def log2_gamma_scale(self, fold: Fold) -> float:
        """The gamma at which the kernel of two typical rows is 1 / e."""
        everything = np.arange(self._X.shape[0])
        count = len(everything) if self._numbers is not None else len(fold.train)
        picks = np.linspace(0, count - 1, min(count, GAMMA_SCALE_ROWS)).astype(int)
        if self._numbers is not None:
            sample = self._prepare_dense(everything, picks)
        else:
            sample = self._prepare_first(fold)[picks]
        if sparse.issparse(sample):
            products = (sample @ sample.T).toarray()
        else:
            sample = sample - sample.mean(axis=0)
            products = sample @ sample.T
        norms = products.diagonal()
        distances = norms[:, None] + norms - 2 * products
        distances = distances[distances > 1e-9 * np.median(norms)]
        # Rounded, so that the order of BLAS's sums cannot change a search.
        return round(-float(np.log2(np.median(distances))), 3) if len(distances) else 0.0
