"""What a search leaves: its history, and the points that led it."""

import math
from dataclasses import dataclass

import numpy as np

from svmtune.tuners.space import Space

# Among equal scores the lowest value wins on these axes first, then on the others in their order.
_TIE_AXES = ("log2_C", "C", "log2_gamma", "gamma")


@dataclass(frozen=True, eq=False)
class SearchResult:
    """Every point that counted against the budget, in order, after clipping and rounding."""

    points: np.ndarray  # (n, d)
    scores: np.ndarray  # (n,), NaN where undefined
    best: int  # the result: the last leader, unless the tuner chose another point
    clipped: int  # points that were proposed outside the box
    timed_out: bool
    leaders: np.ndarray  # each point that would be the result had the search ended with it
    batch_sizes: np.ndarray  # points recorded by each call of `score`
    space: Space  # the box that was searched

    @property
    def evaluations(self) -> int:
        return len(self.scores)

    @property
    def generation_size(self) -> int | None:
        """The points in each batch, if there were several and only the last was any smaller."""
        size, full = int(self.batch_sizes[0]), self.batch_sizes[:-1]
        regular = len(full) and (full == size).all() and self.batch_sizes[-1] <= size
        return size if regular and size > 1 else None

    @property
    def best_point(self) -> np.ndarray:
        return self.points[self.best]

    @property
    def best_score(self) -> float:
        return float(self.scores[self.best])


def find_leaders(points: np.ndarray, scores: np.ndarray, names: tuple[str, ...]) -> np.ndarray:
    first = [names.index(name) for name in _TIE_AXES if name in names]
    axes = first + [axis for axis in range(len(names)) if axis not in first]
    contenders = np.flatnonzero(scores == np.fmax.accumulate(scores))
    keys = np.column_stack([-scores[contenders], points[contenders][:, axes]])
    leaders, lowest = [], [math.inf]
    for at, key in zip(contenders.tolist(), map(np.ndarray.tolist, keys), strict=True):
        if key < lowest:
            leaders.append(at)
            lowest = key
    return np.array(leaders, dtype=int)
