"""Smaller splits, on which the default search of a large table narrows down its choice."""

import math

import numpy as np

from svmtune.evaluation.metrics import Metric
from svmtune.evaluation.resampling import Split
from svmtune.evaluation.tasks import Task

FIRST_ROWS, GROWTH, MOST_ROWS = 1500, 4, 24_000  # training rows of a split
FIRST_STRATA = 25  # the work also grows with the square of the classes


def growing_splits(
    splits: list[Split], task: Task, metric: Metric, seed: int, searches_columns: bool = False
) -> list[list[Split]]:
    """Ever larger samples of each split, or the splits alone if they are small.

    A row stays on its own side, so groups and time are kept apart as they were.
    """
    strata, rng = task.strata, np.random.default_rng(seed)
    rows, order = max(len(train) for train, _ in splits), rng.random(len(strata))
    # Where a rare class leaves the metric little to go on, samples are larger.
    share = min(math.sqrt(len(strata) / task.evidence(metric)), GROWTH)
    # Further axes take many more evaluations, so those start on fewer rows.
    size = round(FIRST_ROWS * share / (2 if task.axes or searches_columns else 1))
    first = splits
    if strata.max() >= 2 * FIRST_STRATA and not metric.uses_decisions:
        is_kept = np.isin(strata, rng.choice(strata.max() + 1, FIRST_STRATA, replace=False))
        fewer = [(train[is_kept[train]], held[is_kept[held]]) for train, held in splits]
        if all(task.weights[train].any() and len(held) for train, held in fewer):
            first = fewer
    if rows <= 2 * size and first is splits:
        return [splits]
    sizes = [size, GROWTH * size]
    while GROWTH * sizes[-1] <= min(MOST_ROWS, rows / 2):
        sizes.append(GROWTH * sizes[-1])
    return [
        [
            (_sample(train, strata, order, each), _sample(held, strata, order, max(each, 2 * size)))
            for train, held in (first if each == size else splits)
        ]
        for each in sizes
    ]


def describe_samples(samples: list[list[Split]], strata: np.ndarray) -> str:
    trains = [max((train for train, _ in splits), key=len) for splits in samples]
    sizes = [f"{len(train):,}" for train in trains]
    if strata.max() >= 2 * FIRST_STRATA:
        sizes[0] += f" (from {len(np.unique(strata[trains[0]]))} classes)"
    return (
        f"The search narrowed down its choice on samples of {' and then '.join(sizes)} training "
        "rows. The model is fitted on all rows. Name a budget to search on all of them."
    )


def _sample(rows: np.ndarray, strata: np.ndarray, order: np.ndarray, size: int) -> np.ndarray:
    """About `size` of the rows, with each stratum's share, and at least one of each."""
    if len(rows) <= size:
        return rows
    rows = rows[np.lexsort((order[rows], strata[rows]))]
    counts = np.bincount(strata[rows])
    ranks = np.arange(len(rows)) - np.repeat(np.cumsum(counts) - counts, counts)
    return np.sort(rows[ranks < np.repeat(counts, counts) * size / len(rows)])
