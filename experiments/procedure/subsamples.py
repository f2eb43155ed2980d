"""Smaller splits, on which the default search of a large table narrows down its choice."""

import math

import numpy as np

from svmtune.experiments.procedure.recipe import Split

FIRST_ROWS, GROWTH, MOST_ROWS = 1500, 4, 24_000  # training rows of a split


def growing_splits(
    splits: list[Split], strata: np.ndarray, evidence: float, seed: int
) -> list[list[Split]]:
    """Ever larger samples of each split, or the splits alone if they are small.

    A row stays on its own side, so groups and time are kept apart as they were. `evidence` is
    what all rows are worth to the metric: where a rare class makes that few, samples are larger.
    """
    rows = max(len(train) for train, _ in splits)
    size = round(FIRST_ROWS * min(math.sqrt(len(strata) / evidence), GROWTH))
    if rows <= 2 * size:
        return [splits]
    sizes = [size, GROWTH * size]
    while GROWTH * sizes[-1] <= min(MOST_ROWS, rows / 2):
        sizes.append(GROWTH * sizes[-1])
    order = np.random.default_rng(seed).random(len(strata))
    return [
        [
            (
                _sample(train, strata, order, size),
                _sample(held, strata, order, max(size, 2 * sizes[0])),
            )
            for train, held in splits
        ]
        for size in sizes
    ]


def _sample(rows: np.ndarray, strata: np.ndarray, order: np.ndarray, size: int) -> np.ndarray:
    """About `size` of the rows, with each stratum's share, and at least one of each."""
    if len(rows) <= size:
        return rows
    rows = rows[np.lexsort((order[rows], strata[rows]))]
    counts = np.bincount(strata[rows])
    ranks = np.arange(len(rows)) - np.repeat(np.cumsum(counts) - counts, counts)
    return np.sort(rows[ranks < np.repeat(counts, counts) * size / len(rows)])
