"""One margin for each class from one-against-one decision values, and probabilities from those."""

import copy
from collections.abc import Iterable
from itertools import combinations
from typing import Any

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn.pipeline import Pipeline

_LOG_SLOPE_RANGE = (-7.0, 14.0)


def pair_decisions(pipeline: Pipeline, X: Any) -> np.ndarray:
    """The fitted pipeline's decision values, one column for each pair of classes."""
    svc = copy.copy(pipeline[-1])
    svc.decision_function_shape = "ovo"
    return svc.decision_function(pipeline[:-1].transform(X))


def class_margins(decisions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each class's decision value against its strongest rival, and the class that libsvm elects.

    A class with a positive margin beats every other, and so wins the vote.
    """
    # For two classes SVC flips libsvm's sign, so that positive means the second class.
    pairs = -decisions[:, None] if decisions.ndim == 1 else decisions
    classes = round((1 + np.sqrt(1 + 8 * pairs.shape[1])) / 2)
    margins = np.full((len(pairs), classes), np.inf)
    votes = np.zeros(margins.shape, dtype=int)
    for values, (first, second) in zip(pairs.T, combinations(range(classes), 2), strict=True):
        margins[:, first] = np.minimum(margins[:, first], values)
        margins[:, second] = np.minimum(margins[:, second], -values)
        votes[:, first] += values > 0
        votes[:, second] += values <= 0
    return margins, votes.argmax(axis=1)


def probabilities(decisions: np.ndarray, slope: float) -> np.ndarray:
    """A softmax of the margins, highest for the predicted class.

    For two classes this is Platt's sigmoid without its intercept, the term that lets
    `SVC.predict_proba` contradict `SVC.predict`.
    """
    return softmax(slope * _ranked_margins(decisions), axis=1)


def fit_slope(folds: Iterable[tuple[np.ndarray, np.ndarray, np.ndarray]]) -> float:
    """The slope of least log loss, from each fold's (decisions, true class's column, weights)."""
    held_out = [(_ranked_margins(values), truth, weights) for values, truth, weights in folds]
    # Platt's smoothed targets keep the slope finite when every held-out row is right.
    doubt = 2 / (2 + sum(len(truth) for _, truth, _ in held_out))

    def loss(log_slope: float) -> float:
        total = 0.0
        for margins, truth, weights in held_out:
            logs = log_softmax(np.exp(log_slope) * margins, axis=1)
            of_truth = logs[np.arange(len(truth)), truth]
            total -= weights @ ((1 - doubt) * of_truth + doubt * logs.mean(axis=1))
        return total

    if not held_out:
        raise ValueError(
            "No fold trains on two classes, so probabilities cannot be calibrated. Turn them off."
        )
    return float(np.exp(minimize_scalar(loss, bounds=_LOG_SLOPE_RANGE, method="bounded").x))


def _ranked_margins(decisions: np.ndarray) -> np.ndarray:
    margins, elected = class_margins(decisions)
    # When no class beats all others, the vote may elect one whose margin is not the largest.
    margins[np.arange(len(margins)), elected] = margins.max(axis=1) + 1e-9
    return margins
