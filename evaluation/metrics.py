"""Score many points' predictions at once, fold by fold."""

import itertools
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.stats import rankdata
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import get_scorer, get_scorer_names

from svmtune.evaluation.engine.interface import Predictions
from svmtune.evaluation.resampling import UnsuitableProcedure

Measure = Callable[[np.ndarray, Predictions], np.ndarray]

_ALIASES = {"auc": "roc_auc", "matthews_corrcoef": "mcc"}


@dataclass(frozen=True)
class Metric:
    name: str
    measure: Measure  # (true classes of one fold, its predictions) -> a score for each point
    uses_decisions: bool = False


def resolve_metric(
    metric: Any, classes: Sequence[Any] | np.ndarray, positive: Any = None
) -> Metric:
    """A metric by name, or a scikit-learn scorer. The positive class is by default the last."""
    names = np.asarray(classes).tolist()
    if positive is not None and (positive not in names or len(names) != 2):
        raise ValueError(
            f"The positive class, {positive!r}, must be one of two, but the classes are {names}."
        )
    place = len(names) - 1 if positive is None else names.index(positive)
    if callable(metric):
        return _from_scorer(getattr(metric, "__name__", repr(metric)), metric, np.asarray(classes))
    name = str(metric).strip().lower().replace("-", "_").replace(" ", "_")
    name = _ALIASES.get(name, name)
    if name == "roc_auc":
        return Metric(name, _RocAuc(len(names)), uses_decisions=True)
    if name in _FROM_COUNTS:
        averaged = slice(place, place + 1) if name == "f1" and len(names) == 2 else slice(None)
        return Metric(name, _FromCounts(_FROM_COUNTS[name], len(names), averaged))
    if name not in get_scorer_names():
        raise ValueError(
            f"Unknown metric {metric!r}. Choose from accuracy, balanced_accuracy, f1, mcc, roc_auc "
            "or the names of scikit-learn's scorers."
        )
    # scikit-learn's named scorers take the class 1 as positive.
    return _from_scorer(name, get_scorer(name), np.roll(np.arange(len(names)), place == 0))


class Scorer:
    """Scores the predictions of fixed rows fold by fold, or pooled if folds are too small."""

    def __init__(self, metric: Metric, truths: Sequence[np.ndarray], classes: int) -> None:
        self._metric, self._truth = metric, np.concatenate(truths).astype(np.int32)
        self._sizes = np.array([len(truth) for truth in truths])
        self._starts = np.cumsum(self._sizes) - self._sizes
        self._is_pooled = metric.name != "accuracy" and any(
            len(np.unique(truth)) < classes for truth in truths
        )
        if self._is_pooled and metric.uses_decisions:
            raise too_small_to_rank(metric)

    def __call__(self, predictions: Predictions) -> np.ndarray:
        """A (points, folds) array. A pooled score stands for every fold."""
        if self._metric.name == "accuracy":
            is_right = predictions.values == self._truth
            return np.add.reduceat(is_right, self._starts, axis=1, dtype=np.int32) / self._sizes
        if self._is_pooled:
            pooled = self._metric.measure(self._truth, predictions)
            return np.repeat(pooled[:, None], len(self._sizes), axis=1)
        folds = [
            slice(*ends) for ends in zip(self._starts, self._starts + self._sizes, strict=True)
        ]
        return np.column_stack(
            [
                self._metric.measure(
                    self._truth[rows], Predictions(*(part[:, rows] for part in predictions))
                )
                for rows in folds
            ]
        )


def too_small_to_rank(metric: Metric) -> UnsuitableProcedure:
    # Each fold has a model of its own, so pooled decision values would not be comparable.
    return UnsuitableProcedure(
        f"{metric.name} ranks the rows within each fold, but some folds lack a class. Use fewer "
        "and larger folds, such as kf2, kf3 or 5xkf2, or a metric of labels, such as "
        "balanced_accuracy."
    )


def svc_decisions(decisions: np.ndarray, classes: int) -> np.ndarray:
    """One point's decision values as `SVC(decision_function_shape="ovo")` gives them."""
    return -decisions[:, 0] if classes == 2 else decisions[:, : classes * (classes - 1) // 2].copy()


def _accuracy(hits: np.ndarray, actual: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    return hits.sum(axis=1) / actual.sum()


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


_FROM_COUNTS = {
    "accuracy": _accuracy,
    "balanced_accuracy": _balanced_accuracy,
    "f1": _f1,
    "mcc": _mcc,
}


@dataclass(frozen=True)
class _FromCounts:
    formula: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
    classes: int
    averaged: slice

    def __call__(self, truth: np.ndarray, predictions: Predictions) -> np.ndarray:
        labels = predictions.values
        cells = (labels + self.classes * np.arange(len(labels))[:, None]).ravel()
        hits, predicted = (
            np.bincount(cells, weights, len(labels) * self.classes).reshape(-1, self.classes)
            for weights in ((labels == truth).ravel(), None)
        )
        counts = hits, np.bincount(truth, minlength=self.classes), predicted
        with np.errstate(invalid="ignore"):
            return self.formula(*(count[..., self.averaged].astype(float) for count in counts))


@dataclass(frozen=True)
class _RocAuc:
    """The area under the ROC curve; for many classes, its mean over pairs (Hand and Till, 2001)."""

    classes: int

    def __call__(self, truth: np.ndarray, predictions: Predictions) -> np.ndarray:
        areas = []
        for pair, (first, second) in enumerate(itertools.combinations(range(self.classes), 2)):
            rows = np.flatnonzero((truth == first) | (truth == second))
            is_first = truth[rows] == first
            count = is_first.sum()
            ranks = rankdata(predictions.decisions[:, rows, pair], axis=1)[:, is_first].sum(axis=1)
            areas.append((ranks - count * (count + 1) / 2) / (count * (len(rows) - count)))
        return np.mean(areas, axis=0)


class _Replay(ClassifierMixin, BaseEstimator):
    """Stands in for a fitted `SVC` before a scorer. Its rows only number the predictions."""

    def __init__(self, names: np.ndarray, labels: np.ndarray, decisions: np.ndarray) -> None:
        self.names, self.labels, self.decisions = names, labels, decisions
        self.classes_ = np.sort(names)

    def predict(self, rows: np.ndarray) -> np.ndarray:
        return self.names[self.labels[rows[:, 0]]]

    def decision_function(self, rows: np.ndarray) -> np.ndarray:
        decisions, classes = self.decisions[rows[:, 0]], len(self.names)
        if classes == 2:
            return svc_decisions(decisions, 2) * (1 if self.names[0] == self.classes_[0] else -1)
        first, second = (np.eye(classes)[ends] for ends in np.triu_indices(classes, 1))
        votes = (decisions >= 0) @ first + (decisions < 0) @ second
        confidence = decisions @ (first - second)
        return votes + confidence / (3 * (np.abs(confidence) + 1))


@dataclass(frozen=True)
class _FromScorer:
    scorer: Any
    names: np.ndarray

    def __call__(self, truth: np.ndarray, predictions: Predictions) -> np.ndarray:
        # A scorer costs more than a fit, and many points predict alike.
        known: dict[bytes, float] = {}
        scores, rows = [], np.arange(len(truth))[:, None]
        with warnings.catch_warnings(action="ignore"):
            for labels, decisions in zip(*predictions, strict=True):
                key = labels.tobytes() + decisions.tobytes()
                if key not in known:
                    model = _Replay(self.names, labels, decisions)
                    known[key] = self.scorer(model, rows, self.names[truth])
                scores.append(known[key])
        return np.where(np.isfinite(scores), scores, np.nan)


class _Probe(_Replay):
    was_asked_to_rank = False

    def decision_function(self, rows: np.ndarray) -> np.ndarray:
        self.was_asked_to_rank = True
        return super().decision_function(rows)


def _from_scorer(name: str, scorer: Any, names: np.ndarray) -> Metric:
    """Try the scorer once, to learn whether it ranks, and to fail before any work."""
    truth = np.tile(np.arange(len(names)), 2)
    probe = _Probe(names, truth, np.ones((len(truth), len(names) * (len(names) - 1) // 2)))
    try:
        with warnings.catch_warnings(action="ignore"):
            scorer(probe, np.arange(len(truth))[:, None], names[truth])
    except (AttributeError, ValueError, TypeError) as error:
        raise ValueError(
            f"The metric {name} cannot score an SVM on these {len(names)} classes, which gives "
            f"labels and decision values but no probabilities: {error}"
        ) from error
    return Metric(name, _FromScorer(scorer, names), probe.was_asked_to_rank)
