"""A finer measure of a classifier than the share of labels that it gets right."""

from typing import Any

import numpy as np

from svmtune.evaluation.objective import SVMObjective

_MOST_DECISIONS = 2**24
_SLOPES = 2.0 ** np.arange(-1, 5.1, 0.5)  # in units of the mean margin


def calibrated_error(objective: SVMObjective, point: Any) -> tuple[float, float] | None:
    """The Brier score of the validation margins at their best logistic slope, and that slope.

    A row's margin is its class's worst decision value. None where the metric is fine enough
    already, or where margins cannot be had.
    """
    task, splits = objective.task, objective.splits
    rows = np.concatenate([held for _, held in splits])
    if objective.metric.uses_decisions or not 0 < task.pairs * len(rows) <= _MOST_DECISIONS:
        return None
    if not all(task.can_score(train[task.weights[train] > 0]) for train, _ in splits):
        return None
    decisions, truth = objective.validation_decisions(point), task.truth[rows]
    sizes = np.bincount(task.truth)
    first, second = np.triu_indices(len(sizes), 1)
    signs = (truth[:, None] == first).astype(np.int8) - (truth[:, None] == second)
    margins = np.where(signs, signs * decisions, np.inf).min(axis=1)
    slopes = _SLOPES / (np.abs(margins).mean() or 1.0)
    wrong = (1 - np.tanh(slopes[:, None] * margins / 2)) / 2
    # A metric that is no mean over rows gives a small class as much say as a large one.
    weights = None if objective.metric.row_scores else 1 / sizes[truth]
    errors = np.average(wrong**2, axis=1, weights=weights)
    return float(errors.min()), float(slopes[errors.argmin()])
