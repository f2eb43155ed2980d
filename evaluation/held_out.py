"""The validation rows, or the test rows, of some folds, and how their predictions are scored."""

from collections.abc import Sequence

import numpy as np

from svmtune.evaluation.engine.interface import Fold, Predictions
from svmtune.evaluation.metrics import Metric
from svmtune.evaluation.tasks import Task


class HeldOutRows:
    def __init__(self, task: Task, folds: Sequence[Fold], test: bool, metric: Metric) -> None:
        self._rows = [fold.test if test else fold.validation for fold in folds]
        self._restore = task.restorer(folds, self._rows)
        self._scorer = task.scorer(metric, self._rows, [fold.train for fold in folds])

    def score(self, predictions: Predictions) -> np.ndarray:
        """An engine's predictions, scored as a (points, folds) array."""
        return self._scorer(self._restore(predictions))

    def by_fold(self, predictions: Predictions) -> list[Predictions]:
        """One point's predictions, fold by fold, in the form of the task's `truth`."""
        cuts = np.cumsum([len(rows) for rows in self._rows])[:-1]
        parts = (np.split(part[0].copy(), cuts) for part in self._restore(predictions))
        return [Predictions(*part) for part in zip(*parts, strict=True)]
