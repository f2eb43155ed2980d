"""The metrics of classes that score a whole batch of points at once."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from svmtune.evaluation.engine.interface import Predictions
from svmtune.evaluation.metrics import Metric

MAIN_METRICS = ["accuracy", "balanced_accuracy", "f1", "mcc", "roc_auc"]
_SHARE = (0.0, 1.0)


class Counts(NamedTuple):
    """Rows by point and class."""

    hits: np.ndarray
    actual: np.ndarray
    predicted: np.ndarray


# Each gives the numerator and the denominator of a class's score.
_RATIOS: dict[str, Callable[[Counts], tuple[np.ndarray, np.ndarray]]] = {
    "precision": lambda counts: (counts.hits, counts.predicted),
    "recall": lambda counts: (counts.hits, counts.actual),
    "f1": lambda counts: (2 * counts.hits, counts.actual + counts.predicted),
    "jaccard": lambda counts: (counts.hits, counts.actual + counts.predicted - counts.hits),
}


def class_metric(name: str, classes: int, positive: int) -> Metric | None:
    """The metric of this name as scikit-learn defines it, if it is one of those here."""
    ratio, _, average = name.partition("_")
    if name == "accuracy":
        return Metric.mean_of(name, np.equal, bounds=_SHARE)
    if name == "roc_auc":
        return Metric(name, partial(_roc_auc, classes), bounds=_SHARE, uses_decisions=True)
    if name == "average_precision" and classes == 2:
        function = partial(_average_precision, positive)
        return Metric(name, function, bounds=_SHARE, uses_decisions=True)
    if name == "mcc":
        return Metric(name, _FromCounts(_mcc, classes), bounds=(-1.0, 1.0))
    if name == "balanced_accuracy":
        formula = partial(_averaged, "recall", "present")
    elif name in _RATIOS and classes == 2:
        formula = partial(_averaged, name, positive)
    elif name == "f1" or (ratio in _RATIOS and average in ("macro", "micro", "weighted")):
        formula = partial(_averaged, ratio, average or "macro")
    else:
        return None
    return Metric(name, _FromCounts(formula, classes), bounds=_SHARE)


@dataclass(frozen=True)
class _FromCounts:
    formula: Callable[[Counts], np.ndarray]
    classes: int

    def __call__(self, truth: np.ndarray, predictions: Predictions, X: Any) -> np.ndarray:
        labels = predictions.values
        cells = (labels + self.classes * np.arange(len(labels))[:, None]).ravel()
        hits, predicted = (
            np.bincount(cells, weights, len(labels) * self.classes).reshape(-1, self.classes)
            for weights in ((labels == truth).ravel(), None)
        )
        actual = np.bincount(truth, minlength=self.classes) + np.zeros_like(hits)
        return self.formula(Counts(hits, actual, predicted.astype(float)))


def _averaged(ratio: str, over: str | int, counts: Counts) -> np.ndarray:
    """A ratio of the class at one place, or averaged over the classes. 0 / 0 counts as 0."""
    above, below = _RATIOS[ratio](counts)
    if over == "micro":
        return above.sum(axis=1) / below.sum(axis=1)
    scores = above / np.maximum(below, 1)
    if isinstance(over, int):
        return scores[:, over]
    weights = {
        "macro": counts.actual + counts.predicted > 0,
        "present": counts.actual > 0,
        "weighted": counts.actual,
    }[over]
    return (scores * weights).sum(axis=1) / weights.sum(axis=1)


def _mcc(counts: Counts) -> np.ndarray:
    hits, actual, predicted = counts
    rows = actual[0].sum()
    covariance = hits.sum(axis=1) * rows - predicted @ actual[0]
    variances = (rows**2 - (predicted**2).sum(axis=1)) * (rows**2 - actual[0] @ actual[0])
    # Predicting one class always is no better than chance, and scores 0 as in scikit-learn.
    return covariance / np.sqrt(np.maximum(variances, 1))


def _roc_auc(classes: int, truth: np.ndarray, predictions: Predictions, X: Any) -> np.ndarray:
    """The area under the ROC curve; for many classes, its mean over pairs (Hand and Till, 2001)."""
    areas = []
    for pair, (first, second) in enumerate(itertools.combinations(range(classes), 2)):
        of_first, of_second = (
            predictions.decisions[:, truth == label, pair] for label in (first, second)
        )
        # A tie counts as half, so the rows below and the rows not above are averaged.
        twice_below = [
            others.searchsorted(values, "left").sum() + others.searchsorted(values, "right").sum()
            for values, others in zip(np.sort(of_first), np.sort(of_second), strict=True)
        ]
        areas.append(np.divide(twice_below, 2 * of_first.shape[1] * of_second.shape[1] or np.nan))
    return np.mean(areas, axis=0)


def _average_precision(
    positive: int, truth: np.ndarray, predictions: Predictions, X: Any
) -> np.ndarray:
    """The mean, over positive rows, of the precision among the rows ranked at least as high."""
    ranks = predictions.decisions[:, :, 0] * (1 if positive else -1)  # lowest first
    precisions = [
        positives.searchsorted(positives, "right") / rows.searchsorted(positives, "right")
        for rows, positives in zip(
            np.sort(ranks), np.sort(ranks[:, truth == positive]), strict=True
        )
    ]
    return np.sum(precisions, axis=1) / (np.count_nonzero(truth == positive) or np.nan)
