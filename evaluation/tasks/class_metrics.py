"""The metrics of classes that score a whole batch of points at once."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from svmtune.evaluation.engine.interface import Predictions
from svmtune.evaluation.metrics import Metric

# (hits of each point and class, rows of each class, predictions of each point and class) -> scores
Formula = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
_SHARE = (0.0, 1.0)


def _balanced_accuracy(hits: np.ndarray, actual: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    return (hits[:, actual > 0] / actual[actual > 0]).mean(axis=1)


def _f1(hits: np.ndarray, actual: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    occurs = actual + predicted > 0
    return (2 * hits / np.maximum(actual + predicted, 1)).sum(axis=1) / occurs.sum(axis=1)


def _mcc(hits: np.ndarray, actual: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    rows = actual.sum()
    covariance = hits.sum(axis=1) * rows - predicted @ actual
    variances = (rows**2 - (predicted**2).sum(axis=1)) * (rows**2 - actual @ actual)
    # Predicting one class always is no better than chance, and scores 0 as in scikit-learn.
    return covariance / np.sqrt(np.maximum(variances, 1))


@dataclass(frozen=True)
class _FromCounts:
    formula: Formula
    classes: int
    averaged: slice

    def __call__(self, truth: np.ndarray, predictions: Predictions, X: Any) -> np.ndarray:
        labels = predictions.values
        cells = (labels + self.classes * np.arange(len(labels))[:, None]).ravel()
        hits, predicted = (
            np.bincount(cells, weights, len(labels) * self.classes).reshape(-1, self.classes)
            for weights in ((labels == truth).ravel(), None)
        )
        counts = hits, np.bincount(truth, minlength=self.classes), predicted
        with np.errstate(invalid="ignore"):
            return self.formula(*(count[..., self.averaged].astype(float) for count in counts))


def _roc_auc(classes: int, truth: np.ndarray, predictions: Predictions, X: Any) -> np.ndarray:
    """The area under the ROC curve; for many classes, its mean over pairs (Hand and Till, 2001)."""
    from scipy.stats import rankdata

    areas = []
    for pair, (first, second) in enumerate(itertools.combinations(range(classes), 2)):
        rows = np.flatnonzero((truth == first) | (truth == second))
        is_first = truth[rows] == first
        count = is_first.sum()
        ranks = rankdata(predictions.decisions[:, rows, pair], axis=1)[:, is_first].sum(axis=1)
        areas.append((ranks - count * (count + 1) / 2) / (count * (len(rows) - count)))
    return np.mean(areas, axis=0)


def _of_all_classes(
    formula: Formula, bounds: tuple[float, float], name: str, classes: int, positive: int
) -> Metric:
    return Metric(name, _FromCounts(formula, classes, slice(None)), bounds=bounds)


def _of_the_positive(formula: Formula, name: str, classes: int, positive: int) -> Metric:
    averaged = slice(positive, positive + 1) if classes == 2 else slice(None)
    return Metric(name, _FromCounts(formula, classes, averaged), bounds=_SHARE)


# Each makes its metric from (the name, the number of classes, the positive one's place).
CLASS_METRICS: dict[str, Callable[[str, int, int], Metric]] = {
    "accuracy": lambda name, *_: Metric.mean_of(name, np.equal, bounds=_SHARE),
    "balanced_accuracy": partial(_of_all_classes, _balanced_accuracy, _SHARE),
    "f1": partial(_of_the_positive, _f1),
    "mcc": partial(_of_all_classes, _mcc, (-1.0, 1.0)),
    "roc_auc": lambda name, classes, _: Metric(
        name, partial(_roc_auc, classes), bounds=_SHARE, uses_decisions=True
    ),
}
