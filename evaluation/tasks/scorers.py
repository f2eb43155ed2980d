"""scikit-learn's scorers as metrics. A scorer meets a stand-in that replays the predictions."""

import copy
import inspect
import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer, get_scorer_names

from svmtune.evaluation.engine.interface import Predictions
from svmtune.evaluation.kernels import dense
from svmtune.evaluation.metrics import Metric
from svmtune.evaluation.problem import spread_out, take_rows

_TRIAL_ROWS = 500


class _Replay(BaseEstimator):
    """Stands in for a fitted model, on the rows X whose predictions are known."""

    def __init__(self, X: Any, values: np.ndarray, decisions: np.ndarray) -> None:
        self.X, self.values, self.decisions = X, values, decisions

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def _places(self, X: Any) -> Any:
        if X is self.X:
            return slice(None)
        known = {digest: place for place, digest in enumerate(_digests(self.X))}
        try:
            return [known[digest] for digest in _digests(X)]
        except KeyError:
            raise ValueError("a scorer can ask only about the rows that it is given") from None


class _Regressor(RegressorMixin, _Replay):
    def predict(self, X: Any) -> np.ndarray:
        return self.values[self._places(X)]


class _Classifier(ClassifierMixin, _Replay):
    was_asked_to_rank = False

    def __init__(self, names: np.ndarray, X: Any, values: np.ndarray, decisions: Any) -> None:
        super().__init__(X, values, decisions)
        self.names, self.classes_ = names, np.sort(names)

    def predict(self, X: Any) -> np.ndarray:
        return self.names[self.values[self._places(X)]]

    def decision_function(self, X: Any) -> np.ndarray:
        self.was_asked_to_rank = True
        decisions = self.decisions[self._places(X)]
        if len(self.names) == 2:
            return decisions[:, 0] * (-1 if self.names[0] == self.classes_[0] else 1)
        return against_the_rest(decisions, len(self.names))


def against_the_rest(decisions: np.ndarray, classes: int) -> np.ndarray:
    """The decision values of pairs as one for each class, as `SVC` gives them by default."""
    votes, confidence = np.zeros((2, classes, len(decisions)))
    for side, sign, wins in zip(
        np.triu_indices(classes, 1), (1, -1), (decisions >= 0, decisions < 0), strict=True
    ):
        np.add.at(votes, side, wins.T)
        np.add.at(confidence, side, sign * decisions.T)
    return (votes + confidence / (3 * (np.abs(confidence) + 1))).T


@dataclass(frozen=True)
class _FromScorer:
    scorer: Any
    replay: Callable[[Any, np.ndarray, np.ndarray], _Replay]
    names: np.ndarray | None = None

    def __call__(self, truth: np.ndarray, predictions: Predictions, X: Any) -> np.ndarray:
        # A scorer costs more than a fit, and many points predict alike.
        known: dict[bytes, float] = {}
        scores = []
        for values, decisions in zip(*predictions, strict=True):
            key = values.tobytes() + decisions.tobytes()
            if key not in known:
                try:
                    known[key] = self.once(truth, values, decisions, X)[0]
                except ValueError:  # as a deviance raises for a negative prediction
                    known[key] = np.nan
            scores.append(known[key])
        return np.where(np.isfinite(scores), scores, np.nan)

    def once(self, truth: Any, values: Any, decisions: Any, X: Any) -> tuple[float, Any]:
        X = np.arange(len(truth))[:, None] if X is None else X
        model, y = self.replay(X, values, decisions), self._spelt(truth)
        with warnings.catch_warnings(action="ignore"):
            return float(self.scorer(model, X, y)), model

    def _spelt(self, truth: np.ndarray) -> np.ndarray:
        return truth if self.names is None else self.names[truth]


def named_scorer(name: str, own_names: list[str]) -> Any:
    for spelling in (name, f"neg_{name}"):
        if spelling in get_scorer_names():
            return get_scorer(spelling)
    raise ValueError(
        f"Unknown metric {name!r} for this task. Choose from {', '.join(own_names)}, or the names "
        "of scikit-learn's scorers."
    )


def with_positive(scorer: Any, positive: Any, overrule: bool) -> Any:
    """A scorer of scikit-learn's that takes this class as positive, if it takes any."""
    # Scorers offer no public way to read or change their function's arguments.
    function, options = getattr(scorer, "_score_func", None), getattr(scorer, "_kwargs", {})
    if function is None or "pos_label" not in inspect.signature(function).parameters:
        return scorer
    if options.get("pos_label", 0) is None or ("pos_label" in options and not overrule):
        return scorer
    scorer = copy.copy(scorer)
    scorer._kwargs = options | {"pos_label": positive}
    return scorer


def of_classes(name: str, scorer: Any, names: np.ndarray, truth: np.ndarray, X: Any) -> Metric:
    """Try the scorer, to learn its bounds and whether it ranks, and to fail before any work."""
    function = _FromScorer(scorer, partial(_Classifier, names), names)
    rows = np.union1d(spread_out(len(truth), _TRIAL_ROWS), np.unique(truth, return_index=True)[1])
    truth, X = truth[rows], None if X is None else take_rows(X, rows)
    first, second = np.triu_indices(len(names), 1)

    def trial(labels: np.ndarray) -> tuple[float, Any]:
        decisions = (labels[:, None] == first) - (labels[:, None] == second).astype(float)
        what = f"{len(names)} classes, from labels and decision values but no probabilities"
        return _try(function, name, what, truth, labels, decisions, X)

    (best, model), (wrong, _) = trial(truth), trial((truth + 1) % len(names))
    is_share = math.isclose(best, 1) and wrong >= -1
    bounds = (-1.0 if wrong < 0 else 0.0, 1.0) if is_share else (-math.inf, math.inf)
    return _metric(name, function, bounds, uses_decisions=model.was_asked_to_rank)


def of_numbers(name: str, scorer: Any, truth: np.ndarray, X: Any) -> Metric:
    """Try the scorer, to learn its best score and its units, and to fail before any work."""
    function, rows = _FromScorer(scorer, _Regressor), spread_out(len(truth), _TRIAL_ROWS)
    truth, X = truth[rows], None if X is None else take_rows(X, rows)
    shrunk, blank = (truth + truth.mean()) / 2, np.empty((len(truth), 0))
    best, rough, doubled = (
        _try(function, name, "these numbers", actual, predicted, blank, X)[0]
        for actual, predicted in ((truth, truth), (truth, shrunk), (2 * truth, 2 * shrunk))
    )
    power = math.log2(doubled / rough) if rough and doubled / rough > 0 else 0.0
    bounds = (-math.inf, best if best >= rough else math.inf)
    return _metric(name, function, bounds, unit_power=round(power))


def _metric(name: str, function: _FromScorer, bounds: tuple[float, float], **fields: Any) -> Metric:
    is_loss = getattr(function.scorer, "_sign", 1) < 0
    return Metric(name, function, is_loss, bounds, uses_rows=True, **fields)


def _try(function: _FromScorer, name: str, what: str, *arguments: Any) -> tuple[float, Any]:
    try:
        return function.once(*arguments)
    except (AttributeError, ValueError, TypeError) as error:
        raise ValueError(f"The metric {name} cannot score an SVM on {what}: {error}") from error


def _digests(X: Any) -> list[int]:
    table = X if isinstance(X, pd.DataFrame | pd.Series) else pd.DataFrame(dense(X))
    return pd.util.hash_pandas_object(table, index=False).tolist()
