"""Which columns matter: what a held-out score loses when a column's values are shuffled."""

import math
import time
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from svmtune.evaluation.blend import AnySVM
from svmtune.evaluation.engine.interface import Predictions
from svmtune.evaluation.metrics import Metric
from svmtune.evaluation.preprocessing import explained_shares, text_columns
from svmtune.evaluation.problem import KernelMatrix, take_rows
from svmtune.evaluation.resampling import Split
from svmtune.evaluation.tasks import Task
from svmtune.experiments.model.held_out import HeldOut, predictions_of

_WORK = 3e9  # products of two numbers, in all; about half a second
_ROWS = (200, 10_000)  # predicted for each column
_COLUMNS = (10, 100)
_MOST_SHUFFLES, _ENOUGH_ROWS = 5, 1000  # a small table's rows are shuffled several times
_PARTS = 5  # of the folds, over which the spread is taken


def measure_importances(
    task: Task,
    metric: Metric,
    splits: Sequence[Split],
    models: Sequence[AnySVM],
    names: Sequence[Any],
    deadline: float = math.inf,
) -> pd.DataFrame:
    """`importance` and `spread` by column name, highest first; empty if time runs out.

    Of a wide table, each model is tried on the columns that are strongest in its training rows.
    """
    X, table = task.problem.X, pd.DataFrame(columns=["importance", "spread"], dtype=float)
    if isinstance(X, KernelMatrix) or X.ndim < 2:
        return table
    size, limit = _affordable(task)
    rng = np.random.default_rng(0)
    tested = sum(len(test) for _, test in splits)
    share = min(size / tested, max(_ENOUGH_ROWS / tested, 1), _MOST_SHUFFLES)
    tests = [_sample(test, task.strata, share, rng) for _, test in splits]
    donors = np.split(rng.permutation(np.concatenate(tests)), np.cumsum(list(map(len, tests)))[:-1])
    if models[0].used_columns is not None and not text_columns(X).any():
        X = X.to_numpy(float, na_value=np.nan) if isinstance(X, pd.DataFrame) else X  # quicker
    plain, shuffled = [], []
    for (train, _), test, donor, model in zip(splits, tests, donors, models, strict=True):
        if time.monotonic() > deadline:
            return table
        rows, others = take_rows(X, test), take_rows(X, donor)
        tried = strongest_columns(task, train, limit, model.used_columns).tolist()
        copies = _stacked([rows, *(_with_column(rows, others, column) for column in tried)])
        places = np.tile(test, 1 + len(tried))
        found = predictions_of(model, task, places, metric.uses_decisions, copies)
        same, *changed = map(Predictions, *(np.split(part, 1 + len(tried), 1) for part in found))
        plain.append(same)
        shuffled.append(dict(zip(tried, changed, strict=True)))

    def scores(predictions: list[Any]) -> np.ndarray:
        held_out = HeldOut.of(task, tests, predictions)
        parts = (np.flatnonzero(held_out.fold % _PARTS == part) for part in range(_PARTS))
        by_part = [held_out.score(metric, at) for at in parts if len(at)]
        return np.array([held_out.score(metric), *by_part])

    columns = range(len(names)) if len(names) <= limit else sorted(set().union(*shuffled))
    before, folds = scores(plain), list(zip(shuffled, plain, strict=True))
    losses = pd.DataFrame(
        [before - scores([fold.get(column, same) for fold, same in folds]) for column in columns],
        index=[names[column] for column in columns],
    )
    table = pd.DataFrame({"importance": losses[0], "spread": losses.iloc[:, 1:].std(axis=1)})
    return table.sort_values("importance", ascending=False, kind="stable")


def strongest_columns(
    task: Task, rows: np.ndarray, most: int, factors: np.ndarray | None = None
) -> np.ndarray:
    """The columns with a factor or, of too many, the text and the numbers that explain most."""
    X = task.problem.X
    factors = np.ones(X.shape[1]) if factors is None else factors
    if np.count_nonzero(factors) <= most:
        return np.flatnonzero(factors)
    X, is_text = take_rows(X, rows), text_columns(X)
    if not sparse.issparse(X):
        X = pd.DataFrame(X).iloc[:, ~is_text].to_numpy(float, na_value=np.nan)
        X = np.where(np.isnan(X), np.nan_to_num(X).mean(axis=0), X)
    strengths = np.ones(len(factors))
    strengths[~is_text] = explained_shares(X, task.target_columns(rows)).clip(0) + 1 / len(rows)
    return np.sort(np.argsort(-strengths * factors**2, kind="stable")[:most])


def _affordable(task: Task) -> tuple[int, int]:
    """How many rows to predict for each column, and for how many columns."""
    X = task.problem.X
    rows, columns = X.shape
    width = 3 * X.nnz / rows if sparse.issparse(X) else columns
    # A kernel value costs about 20 products besides, and 10 for each class;
    # any row may be a support vector.
    affordable = max(_WORK / (rows * (width + 20 + 10 * task.strata.max())), rows)
    size = np.clip(affordable / min(columns, _COLUMNS[1]), *_ROWS)
    return int(size), int(np.clip(affordable / size, *_COLUMNS))


def _sample(rows: np.ndarray, strata: np.ndarray, share: float, rng: Any) -> np.ndarray:
    """This share of each stratum, and at least one row of it."""
    parts = (rng.permutation(rows[strata[rows] == each]) for each in np.unique(strata[rows]))
    return np.concatenate([np.resize(part, math.ceil(share * len(part))) for part in parts])


def _with_column(rows: Any, others: Any, column: int) -> Any:
    if sparse.issparse(rows):
        only = sparse.csr_matrix(([1.0], ([column], [column])), (rows.shape[1],) * 2)
        return rows - rows @ only + others @ only
    if isinstance(rows, pd.DataFrame):
        mixed = rows.copy(deep=False)
        mixed.isetitem(column, others.iloc[:, column].array)
        return mixed
    mixed = rows.copy()
    mixed[:, column] = others[:, column]
    return mixed


def _stacked(tables: list[Any]) -> Any:
    if sparse.issparse(tables[0]):
        return sparse.vstack(tables, format="csr")
    return pd.concat(tables) if isinstance(tables[0], pd.DataFrame) else np.vstack(tables)
