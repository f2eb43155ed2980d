"""Methods that a study lists among its tuners, though they differ in more than the search."""

from typing import Any, NamedTuple

import numpy as np

from svmtune.evaluation.engine.interface import Predictions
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


def last_value_score(task: Task, metric: Any, folds: list[np.ndarray]) -> float:
    """The mean score of forecasting each of these rows by its series' last known value."""
    assert task.problem.offset is not None
    values = task.problem.offset[np.concatenate(folds)][None]
    predictions = Predictions(values, np.empty((*values.shape, 0)))
    return float(task.scorer(task.metric(metric), folds)(predictions).mean())
