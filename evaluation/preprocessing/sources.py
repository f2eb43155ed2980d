"""Where a fold's numeric rows come from: the built-in steps, a transformer, or a kernel matrix."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from svmtune.evaluation.engine.interface import Fold
from svmtune.evaluation.kernels import Kernel, KernelFunction, dense
from svmtune.evaluation.preprocessing.coding import checked_numbers, code_table, has_gaps
from svmtune.evaluation.preprocessing.preparation import Preparation, learn_scaling
from svmtune.evaluation.preprocessing.steps import Steps, explained_shares, read_steps
from svmtune.evaluation.problem import KernelMatrix, spread_out, take_rows
from svmtune.evaluation.tasks import Task

# What folds have learnt is kept up to about this many numbers, and learnt again beyond.
KEPT_NUMBERS = 2**25
TELLING_COLUMNS = 64


class RowSource(ABC):
    """The engines' `FoldRows`, which also gives a fitted model its way of preparing new rows."""

    def __init__(self, task: Task) -> None:
        self.task, self.X = task, task.problem.X

    @abstractmethod
    def prepare(self, fold: Fold, picks: np.ndarray | None = None) -> Any:
        """The fold's training, validation and test rows, or those at the places `picks`."""

    @abstractmethod
    def preparation(self, fold: Fold) -> Any:
        """What the fold learnt: an object whose `transform` prepares new rows."""

    def sample(self, fold: Fold, count: int) -> Any:
        """Up to `count` prepared rows from all over the data."""
        return self.prepare(fold, spread_out(len(fold.train), count))

    def row_kinds(self) -> np.ndarray:
        return np.arange(self.X.shape[0])

    def width(self, fold: Fold) -> int:
        matrix = self.sample(fold, 64)
        return 3 * matrix.nnz // matrix.shape[0] + 1 if sparse.issparse(matrix) else matrix.shape[1]

    def origins(self, fold: Fold) -> np.ndarray:
        raise ValueError("Columns can be searched only with the built-in kernels and steps.")


def make_source(task: Task, kernel: Kernel, preprocess: Any, ranks_columns: bool) -> RowSource:
    if kernel.is_precomputed:
        return _Precomputed(task)
    steps = read_steps(preprocess)
    if steps is not None and not kernel.takes_scaled_columns:
        steps = replace(steps, scaling="none")
    source = _Own(task, preprocess) if steps is None else _BuiltIn(task, steps, ranks_columns)
    function = kernel.own_function
    return source if function is None else _ThroughFunction(source, function)


class _BuiltIn(RowSource):
    def __init__(self, task: Task, steps: Steps, ranks_columns: bool) -> None:
        super().__init__(task)
        self._steps, self._ranks_columns = steps, ranks_columns
        self._table = code_table(self.X)
        self._has_gaps = has_gaps(self._table.numbers)
        if not steps.fills_gaps and self._table.levels:
            raise ValueError("With preprocess=None, X must be numbers, but it has text columns.")
        if not steps.fills_gaps and self._has_gaps:
            raise ValueError("With preprocess=None, X can have no missing values.")
        self._learnt: dict[int, tuple[Fold, Preparation]] = {}

    def prepare(self, fold: Fold, picks: np.ndarray | None = None) -> Any:
        return self._apply(self._of_fold(fold), fold.drawn, _rows_of(fold, picks))

    def preparation(self, fold: Fold) -> Preparation:
        return self._learn(fold.drawn, self._steps.fills_gaps)

    def sample(self, fold: Fold, count: int) -> Any:
        if self._steps.select or self._steps.weigh:  # these use labels
            return super().sample(fold, count)
        everything = np.arange(self.X.shape[0])
        picks = spread_out(len(everything), count)
        return self._apply(self._learn(everything, self._has_gaps), everything, picks)

    def row_kinds(self) -> np.ndarray:
        numbers, codes = self._table.numbers, self._table.codes
        if sparse.issparse(numbers):
            return super().row_kinds()
        # A few columns mostly tell a wide table's rows apart.
        kinds = _kinds_of(numbers[:, :TELLING_COLUMNS], codes)
        is_settled = numbers.shape[1] <= TELLING_COLUMNS or kinds.max() + 1 == len(kinds)
        return kinds if is_settled else _kinds_of(numbers, codes)

    def width(self, fold: Fold) -> int:
        numbers, learnt = self._table.numbers, self._of_fold(fold)
        if not learnt.is_sparse:
            return len(learnt.origins)
        cells = numbers.nnz if sparse.issparse(numbers) else numbers.size
        return 3 * (cells + self._table.codes.size) // numbers.shape[0] + 1

    def origins(self, fold: Fold) -> np.ndarray:
        """The user's column of each prepared one or, for a filter, that column's rank by F."""
        learnt = self._of_fold(fold)
        if not self._ranks_columns:
            return learnt.origins
        best = np.full(self.X.shape[1], -np.inf)
        np.maximum.at(best, learnt.origins, self._explained(learnt, fold.drawn))
        return np.argsort(np.argsort(-best, kind="stable"))[learnt.origins]

    def _of_fold(self, fold: Fold) -> Preparation:
        if id(fold) in self._learnt:
            return self._learnt[id(fold)][1]
        learnt = self._learn(fold.drawn, self._has_gaps)
        numbers = 4 * self.X.shape[1] + (0 if learnt.quantiles is None else learnt.quantiles.size)
        if numbers * len(self._learnt) < KEPT_NUMBERS:
            self._learnt[id(fold)] = fold, learnt  # with the fold, so that its id stays its own
        return learnt

    def _learn(self, drawn: np.ndarray, fills_gaps: bool) -> Preparation:
        steps = self._steps
        learnt = learn_scaling(self._table, drawn, steps.scaling, fills_gaps)
        if steps.select:
            shares = self._explained(learnt, drawn)
            kept = np.zeros(len(shares))
            kept[np.argsort(shares, kind="stable")[-steps.select :]] = 1
            learnt = learnt.times(kept)
        if steps.weigh:
            rows, targets = self._apply(learnt, drawn, drawn), self.task.target_columns(drawn)
            learnt = learnt.times(steps.weigh(rows, targets, self.task.weights[drawn]))
        return learnt

    def _explained(self, learnt: Preparation, drawn: np.ndarray) -> np.ndarray:
        return explained_shares(self._apply(learnt, drawn, drawn), self.task.target_columns(drawn))

    def _apply(self, learnt: Preparation, drawn: np.ndarray, rows: np.ndarray) -> Any:
        return learnt.apply(self._table.numbers[rows], self._table.codes_of(rows, drawn))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_learnt": {}}


@dataclass(frozen=True)
class OwnPreparation:
    """A user's fitted transformer."""

    transformer: Any

    def transform(self, X: Any) -> Any:
        return _as_numbers(self.transformer.transform(X))


class _Own(RowSource):
    def __init__(self, task: Task, transformer: Any) -> None:
        from sklearn import get_config

        super().__init__(task)
        self._transformer = transformer
        self._configuration = get_config()  # which the engine's threads would not inherit
        self._first: tuple[Fold, OwnPreparation, Any] | None = None

    def prepare(self, fold: Fold, picks: np.ndarray | None = None) -> Any:
        matrix = self._fit(fold)[2]
        return matrix if picks is None else matrix[picks]

    def preparation(self, fold: Fold) -> OwnPreparation:
        return self._fit(fold)[1]

    def _fit(self, fold: Fold) -> tuple[Fold, OwnPreparation, Any]:
        from sklearn import config_context

        from svmtune.evaluation.preprocessing.transformers import make_preprocessor

        if self._first is not None and self._first[0] is fold:
            return self._first
        learnt = OwnPreparation(make_preprocessor(self.X, self._transformer))
        training, y = take_rows(self.X, fold.drawn), self.task.problem.y[fold.drawn]
        held_out = np.concatenate([fold.validation, fold.test])
        with config_context(**self._configuration):
            # As in a Pipeline: some transformers, such as TargetEncoder, cross-fit here.
            matrix = _as_numbers(learnt.transformer.fit_transform(training, y))
            parts = [matrix[np.sort(np.unique(fold.drawn, return_index=True)[1])]]
            if len(held_out):
                parts.append(learnt.transform(take_rows(self.X, held_out)))
        matrix = sparse.vstack(parts, format="csr") if sparse.issparse(matrix) else np.vstack(parts)
        if self._first is None or not len(held_out):  # these two are asked for more than once
            self._first = fold, learnt, matrix
        return fold, learnt, matrix


@dataclass(frozen=True, eq=False)
class KernelColumns:
    """Of a precomputed kernel's `width` columns, those of the training rows."""

    columns: np.ndarray
    width: int

    def transform(self, X: Any) -> np.ndarray:
        matrix = np.asarray(dense(X), dtype=float)
        if matrix.ndim != 2 or matrix.shape[1] != self.width or not np.isfinite(matrix).all():
            raise ValueError(
                f"A precomputed kernel needs each new row's values against the {self.width} rows "
                f"of the training data, with no NaN or inf. X has shape {matrix.shape}."
            )
        return matrix[:, self.columns]


class _Precomputed(RowSource):
    X: KernelMatrix

    def prepare(self, fold: Fold, picks: np.ndarray | None = None) -> np.ndarray:
        return self.X.matrix[np.ix_(self.X.rows[_rows_of(fold, picks)], self.X.rows[fold.train])]

    def preparation(self, fold: Fold) -> KernelColumns:
        return KernelColumns(self.X.rows[fold.train], self.X.shape[1])


class _ThroughFunction(RowSource):
    """The values of a user's kernel, between prepared rows and the training rows."""

    def __init__(self, inner: RowSource, function: KernelFunction) -> None:
        super().__init__(inner.task)
        self.inner, self._function = inner, function

    def prepare(self, fold: Fold, picks: np.ndarray | None = None) -> np.ndarray:
        rows = self.inner.prepare(fold)
        wanted = rows if picks is None else rows[picks]
        return kernel_values(self._function, wanted, rows[: len(fold.train)])

    def preparation(self, fold: Fold) -> Any:
        return self.inner.preparation(fold)


def kernel_values(function: KernelFunction, rows: Any, others: Any) -> np.ndarray:
    values = np.asarray(dense(function(rows, others)), dtype=float)
    if values.shape != (rows.shape[0], others.shape[0]) or not np.isfinite(values).all():
        raise ValueError(
            f"A kernel function takes two matrices, here of {rows.shape[0]} and {others.shape[0]} "
            f"rows, and gives a finite value for each pair. It gave the shape {values.shape}."
        )
    return values


def _kinds_of(numbers: np.ndarray, codes: np.ndarray) -> np.ndarray:
    raw = np.hstack([numbers.view(np.uint8), codes.view(np.uint8)])
    return np.unique(raw.view(f"V{raw.shape[1]}").ravel(), return_inverse=True)[1]


def _rows_of(fold: Fold, picks: np.ndarray | None) -> np.ndarray:
    rows = np.concatenate([fold.train, fold.validation, fold.test])
    return rows if picks is None else rows[picks]


def _as_numbers(matrix: Any) -> Any:
    is_sparse = sparse.issparse(matrix)
    matrix = sparse.csr_matrix(matrix, dtype=float) if is_sparse else np.asarray(matrix, float)
    if has_gaps(matrix):
        raise ValueError("The transformer left missing values. Add an imputer.")
    return checked_numbers(matrix)
