"""Methods that a study lists among its tuners, though they differ in more than the search."""

from typing import Any, NamedTuple

import numpy as np

from svmtune.evaluation.engine.interface import Predictions
from svmtune.evaluation.metrics import Metric
from svmtune.evaluation.tasks import Task

LAST_VALUE = "last-value"
UNTUNED = ("default", LAST_VALUE)


class Rival(NamedTuple):
    tuner: str
    needs: str  # the setting without which it has no meaning
    recipe: dict[str, Any]


RIVALS = {
    "filter": Rival("random", "features", {"features": "filter"}),
    "all-columns": Rival("random", "features", {"features": None}),
    LAST_VALUE: Rival("default", "lags", {}),
}


def constant_score(task: Task, metric: Any, folds: list[np.ndarray]) -> float | None:
    """The mean score of the best constant: the commonest class, or the mean or the median."""
    metric, truth = task.metric(metric), task.truth
    if metric.uses_decisions or metric.uses_rows or task.problem.offset is not None:
        return None
    usual = (
        [truth.mean(), np.median(truth)] if task.classes is None else [np.bincount(truth).argmax()]
    )
    scores = []
    for rows in folds:  # each alone, as a run's outer fold is scored
        values = np.repeat(np.array(usual, truth.dtype)[:, None], len(rows), axis=1)
        predictions = Predictions(values, np.empty((*values.shape, 0)))
        scores.append(task.scorer(metric, [rows])(predictions).mean(axis=1))
    best = np.mean(scores, axis=0).max()
    return float(metric.shown(best)) if np.isfinite(best) else None


def last_value_score(task: Task, metric: Metric, folds: list[np.ndarray]) -> float:
    """The mean score of forecasting each of these rows by its series' last known value."""
    assert task.problem.offset is not None
    values = task.problem.offset[np.concatenate(folds)][None]
    predictions = Predictions(values, np.empty((*values.shape, 0)))
    return float(task.scorer(metric, folds)(predictions).mean())
