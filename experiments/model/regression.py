"""All that `tune` and `predict` do for numbers alone. `classification.py` has the same names."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from svmtune.evaluation.blend import AnySVM
from svmtune.evaluation.data import NewRows
from svmtune.evaluation.engine.interface import Predictions
from svmtune.evaluation.kernels import dense
from svmtune.evaluation.metrics import Metric
from svmtune.evaluation.preprocessing import as_table
from svmtune.evaluation.preprocessing.coding import code_table
from svmtune.evaluation.preprocessing.preparation import learn_scaling
from svmtune.evaluation.problem import Problem, take_rows
from svmtune.evaluation.resampling import Split
from svmtune.evaluation.tasks import Regression
from svmtune.experiments.model.conformal import Conformal
from svmtune.experiments.model.held_out import HeldOut
from svmtune.experiments.model.intervals import LEVEL, Interval
from svmtune.experiments.model.saved import Model
from svmtune.experiments.model.training import Tuned
from svmtune.experiments.procedure import Recipe
from svmtune.experiments.procedure.recipe import in_forecast

ALSO_SHOWN = ("r2", "rmse", "mae")
_PENALTIES = np.logspace(-4, 5, 19)
_MOST_TO_DECOMPOSE = 2000  # rows or columns, whichever are fewer
_LEAST_GIVEAWAY = 0.99
_PARTS = 10


@dataclass(frozen=True, eq=False)
class Details:
    conformal: Conformal
    coverage: float  # of intervals that were made without a row's own fold
    width: float  # their median
    measures: dict[str, Interval]


def with_defaults(recipe: Recipe, problem: Problem, probability: bool) -> Recipe:
    if probability:
        raise ValueError(
            "--probability needs classes, and the target is a number. Leave it out: `predict` "
            "gives every row an interval."
        )
    if not recipe.horizon:
        return recipe
    # R² would credit a forecast with knowing the level of a series.
    resampling = in_forecast(recipe.resampling, "forward")
    return replace(recipe, metric=recipe.metric or "rmse", resampling=resampling)


def most_folds(task: Regression, metric: Metric) -> int:
    return task.problem.units


def rivals(tuned: HeldOut, splits: Sequence[Split], metric: Metric) -> dict[str, HeldOut]:
    """The training rows' mean or, in a forecast, the last value; and ridge regression."""
    from sklearn.linear_model import Ridge, RidgeCV

    problem, y = tuned.task.problem, tuned.task.truth
    offset = np.zeros(len(y)) if problem.offset is None else problem.offset
    rows, weights = as_table(problem.X), tuned.task.weights
    table = code_table(rows)
    means, lines = [], []
    for train, test in splits:
        means.append(np.full(len(test), np.average(y[train], weights=weights[train])))
        scaling = learn_scaling(table, train, "standard", fills_gaps=True)
        X, new = (scaling.transform(take_rows(rows, at)) for at in (train, test))
        ridge = RidgeCV(_PENALTIES) if min(X.shape) <= _MOST_TO_DECOMPOSE else Ridge()
        if np.prod(X.shape) <= _MOST_TO_DECOMPOSE**2:
            X, new = dense(X), dense(new)
        with warnings.catch_warnings(action="ignore"):  # of columns that repeat each other
            ridge.fit(X, (y - offset)[train], weights[train])
        lines.append(ridge.predict(new) + offset[test])
    plainest = (
        {"mean": np.concatenate(means)}
        if problem.offset is None
        else {"last_value": offset[tuned.rows]}
    )
    found = plainest | {"linear": np.concatenate(lines)}
    return {name: tuned.predicting(values) for name, values in found.items()}


def details(tuned: HeldOut, found: Sequence[Tuned], models: Sequence[AnySVM]) -> Details:
    predicted, actual, parts = tuned.values, tuned.truth, tuned.fold % _PARTS
    if not parts.any():  # one split: its first half of rows stands against its second
        parts = 2 * np.arange(len(parts)) // len(parts)
    lower, upper = np.full(len(actual), -np.inf), np.full(len(actual), np.inf)
    for own in (parts == part for part in np.unique(parts) if parts.any()):
        others = Conformal.of(predicted[~own], actual[~own])
        lower[own], upper[own] = others.ends(predicted[own], LEVEL)
    coverage = float(np.mean((lower <= actual) & (actual <= upper)))
    return Details(Conformal.of(predicted, actual), coverage, float(np.median(upper - lower)), {})


def giveaway(targets: np.ndarray, guesses: np.ndarray) -> str | None:
    """What one column's `guesses` of the target achieve, if that is too good to be true."""
    share = 1 - np.mean((guesses - targets) ** 2) / (targets.var() or np.nan)
    return f"explains {share:.1%} of the held-out variance" if share >= _LEAST_GIVEAWAY else None


def predict(model: Model, rows: NewRows, level: float) -> tuple[dict[str, Any], dict[str, float]]:
    """The columns of `predict`, and the scores of the rows whose target is known."""
    assert model.conformal is not None
    predicted = model.values(rows)
    lower, upper = model.conformal.ends(predicted, level)
    columns = {"prediction": predicted, "lower": lower, "upper": upper}
    if rows.y is None:
        return columns, {}
    known, scores = pd.notna(rows.y), {}
    columns["actual"] = np.where(known, rows.y, np.nan).astype(float)
    task = Regression(Problem(None, rows.y[known]))
    predictions = Predictions(predicted[None, known], np.empty((1, known.sum(), 0)))
    for name in (model.metric, *ALSO_SHOWN):
        with suppress(ValueError):  # R² of equal values, and MAPE of zeros, have no meaning
            metric = task.metric(name)
            scores[name] = float(metric.shown(metric.measure(task.truth, predictions)[0]))
    scores["coverage"] = float(np.mean((lower[known] <= task.truth) & (task.truth <= upper[known])))
    return columns, scores
