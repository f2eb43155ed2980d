"""The default tuner. A Gaussian process serves a few axes, and an evolution strategy the rest."""

import math

import numpy as np

from svmtune.tuners.algorithms.ridge import follow_ridge
from svmtune.tuners.space import Space
from svmtune.tuners.tuner import Score, Tuner

SVM_AXES = ("log2_C", "log2_gamma", "log2_epsilon", "degree")
MOST_MODELLED_AXES = 10
KERNEL_SHARE = 0.15  # of the budget, for the SVM's own axes before the others, and again after
STEP = 0.3  # the standard deviation of an offspring, as a share of an axis


class Auto(Tuner):
    """Follows the ridge of C and gamma in a few batches, and picks a smoothed best."""

    def search(
        self, score: Score, space: Space, budget: int, rng: np.random.Generator
    ) -> np.ndarray | None:
        is_own = np.isin(space.names, SVM_AXES)
        if space.dimensions <= MOST_MODELLED_AXES and not _has_columns(space):
            return follow_ridge(score, space, budget, rng)
        # A search of the columns starts from all of them, tuned, so it never ends below that.
        point = np.clip(space.default, space.low, space.high)
        share = min(int(KERNEL_SHARE * budget), 50) if is_own.any() else 0
        point = _tune_part(score, space, point, is_own, share, rng)
        point = _evolve(score, space, point, ~is_own, budget - 2 * share, rng)
        _tune_part(score, space, point, is_own, share, rng)
        return None


def _has_columns(space: Space) -> bool:
    return "column_1" in space.names


def _tune_part(
    score: Score,
    space: Space,
    point: np.ndarray,
    axes: np.ndarray,
    budget: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """`point`, with these axes tuned while the others stay."""

    def whole(parts: np.ndarray) -> np.ndarray:
        points = np.tile(point, (len(parts), 1))
        points[:, axes] = parts
        return points

    if not budget:
        return point
    names, low, high = np.array(space.names)[axes].tolist(), space.low[axes], space.high[axes]
    part = Space(names, low, high, integer=space.integer[axes], hints=space.hints)
    chosen = follow_ridge(lambda parts: score(whole(np.asarray(parts))), part, budget, rng)
    return whole(chosen[None])[0]


def _evolve(
    score: Score,
    space: Space,
    start: np.ndarray,
    axes: np.ndarray,
    budget: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """The best point of an evolution strategy on these axes, whose centre climbs by ranks."""
    size = max(round(math.sqrt(budget)), 2)
    centre, best, best_score = np.full(np.count_nonzero(axes), 0.5), start, -math.inf
    for spent in range(0, budget, size):
        count = min(size, budget - spent)
        steps = rng.standard_normal((count, len(centre)))
        unit = np.tile(space.to_unit(start), (count, 1))
        unit[:, axes] = np.clip(centre + STEP * steps, 0, 1)
        if _has_columns(space) and "log2_gamma" in space.names:
            # Fewer columns bring rows closer together, and gamma makes up for that.
            gamma = space.names.index("log2_gamma")
            shrinkage = np.maximum((unit[:, axes] ** 2).mean(axis=1), 1 / len(centre))
            unit[:, gamma] -= np.log2(shrinkage) / (space.high[gamma] - space.low[gamma] or 1)
        points = np.clip(space.from_unit(unit), space.low, space.high)
        scores = score(points)
        if scores.max() > best_score:
            best, best_score = points[scores.argmax()], scores.max()
        ranks = np.sign(scores[:, None] - scores).mean(axis=1)
        centre = np.clip(centre + 2 * STEP * ranks @ steps / count, 0, 1)
    return best
