"""Probabilities of classes from one-against-one decision values.

Each pair of classes gets a sigmoid (Platt 1999), and the pairs are coupled as by Price et al.
(1994). A sigmoid's intercept goes into the SVM's own, so the vote always names the class whose
probability, times its weight, is highest.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, softmax

_LEAST_SLOPE = 1e-3  # for decision values of unit spread


@dataclass(frozen=True, eq=False)
class Calibration:
    slopes: np.ndarray  # for each pair
    weights: np.ndarray  # what a miss of each class costs
    coupled: bool = True  # models of format 1 heed only each class's strongest rival

    def probabilities(self, decisions: np.ndarray) -> np.ndarray:
        costs = np.log(self.weights)
        first, second = np.triu_indices(len(costs), 1)
        odds = self.slopes * decisions - costs[first] + costs[second]
        logs = -_over_rivals(np.logaddexp, odds, 0.0) if self.coupled else class_margins(odds)
        return softmax(with_winners(logs + costs, decisions) - costs, axis=1)

    def threshold(self, place: int) -> float:
        """The probability above which this one of two classes is predicted."""
        return float(self.weights[1 - place] / self.weights.sum())


def calibrate(
    decisions: np.ndarray, truth: np.ndarray, fitted_weights: np.ndarray, weights: np.ndarray
) -> tuple[float, Calibration, np.ndarray]:
    """The least log loss, the calibration that has it, and what to add to each pair's decisions.

    `decisions` are of held-out rows, and NaN for a pair that a row's model did not know. The SVMs
    weighed the classes by `fitted_weights`, and the labels are to weigh them by `weights`.
    """
    from scipy.optimize import minimize

    first, second = np.triu_indices(len(weights), 1)
    is_first = truth[:, None] == first
    rows, pairs = np.nonzero((is_first | (truth[:, None] == second)) & ~np.isnan(decisions))
    counts = np.maximum(np.bincount(pairs, minlength=len(first)), 1)
    spreads = np.sqrt(np.bincount(pairs, decisions[rows, pairs] ** 2, len(first)) / counts)
    spreads[spreads == 0] = 1.0
    values = decisions[rows, pairs] / spreads[pairs]
    # Platt's smoothed targets keep a slope finite when every held-out row is right.
    doubts = 1 / (np.bincount(truth)[truth[rows]] + 2)
    targets = np.where(is_first[rows, pairs], 1 - doubts, doubts)
    # An intercept is drawn towards the one that undoes the weights of the fit.
    expected = np.log(fitted_weights[second] / fitted_weights[first])

    def loss(guess: np.ndarray) -> tuple[float, np.ndarray]:
        slopes, intercepts = guess.reshape(2, -1)
        odds, drift = slopes[pairs] * values + intercepts[pairs], intercepts - expected
        errors = expit(odds) - targets
        losses, by_slope, by_intercept = (
            np.bincount(pairs, terms, len(first))
            for terms in (np.logaddexp(0, odds) - targets * odds, errors * values, errors)
        )
        gradient = np.array([by_slope, by_intercept + drift]) / counts
        return float(np.sum((losses + drift**2 / 2) / counts)), gradient.ravel()

    bounds = [(_LEAST_SLOPE, None)] * len(first) + [(None, None)] * len(first)
    start = np.append(np.ones(len(first)), expected)
    best = minimize(loss, start, jac=True, bounds=bounds).x
    slopes, intercepts = best.reshape(2, -1)
    odds = slopes[pairs] * values + intercepts[pairs]
    least = float(np.sum(np.logaddexp(0, odds) - targets * odds))
    slopes = slopes / spreads
    shifts = (intercepts + np.log(weights[first] / weights[second])) / slopes
    return least, Calibration(slopes, weights), shifts


def class_margins(decisions: np.ndarray) -> np.ndarray:
    """Each class's decision value against its strongest rival."""
    return -_over_rivals(np.maximum, decisions, -np.inf)


def vote(decisions: np.ndarray) -> np.ndarray:
    """The class that libsvm elects: of those that lose the fewest contests, the first."""
    return _over_rivals(np.add, np.where(decisions > 0, 1.0, -1.0), 0.0).argmin(axis=1)


def with_winners(values: np.ndarray, decisions: np.ndarray) -> np.ndarray:
    """Where a close vote elects a class whose value is not the highest, it is raised to that."""
    values[np.arange(len(values)), vote(decisions)] = values.max(axis=1) + 1e-9
    return values


def _over_rivals(combine: np.ufunc, decisions: np.ndarray, start: float) -> np.ndarray:
    """For each class, its rivals' decision values against it, combined."""
    classes = round((1 + np.sqrt(1 + 8 * decisions.shape[1])) / 2)
    combined = np.full((len(decisions), classes), start)
    ends = np.cumsum(np.arange(classes - 1, 1, -1))
    for first, values in enumerate(np.split(decisions, ends, axis=1)):
        combined[:, first] = combine(combined[:, first], combine.reduce(-values, axis=1))
        combined[:, first + 1 :] = combine(combined[:, first + 1 :], values)
    return combined
