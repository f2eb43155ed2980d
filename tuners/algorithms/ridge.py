"""Search a few axes with a small Gaussian process that knows the shape of an SVM's surface.

Write g for log2 gamma minus the data's own scale, and r = log2 C + min(g, 0).

- The ridge. Well below the scale the kernel is nearly linear, and only the product of C and gamma
  matters (Keerthi and Lin 2003). So distances are measured in r, and count for little along it.
- The cost. Points near r = 0, with g at most 0, are cheap and often good, so they are tried first.
  In the choice this only breaks ties: any stronger say loses accuracy on new data.
- The noise. Validation scores within a standard error or so say little about which point is
  better on new data. So among those, a point's neighbours count as much as its own score.

On axes that it does not know, this is plain Bayesian optimisation by upper confidence bounds, in
batches (Desautels, Krause and Burdick 2014).
"""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from threadpoolctl import ThreadpoolController

from svmtune.tuners.scores import UNDEFINED
from svmtune.tuners.space import Space
from svmtune.tuners.tuner import Score

FIRST_SHARE = 0.4  # of the budget, spent before any score is known
POOL = 256  # uniform candidates for each batch
NUGGET = 0.2  # the variance of a score's noise, as a share of the surface's
OPTIMISM = 2.5  # standard deviations added to a candidate's predicted score
CONTENDERS = 1.5  # how many standard errors below the best score the result may lie

# These keep the cost linear in the budget.
MOST_MODELLED = 200
MOST_SPREAD_OUT = 48

_THREAD_POOLS = ThreadpoolController()
_THREAD_POOLS_LOCK = threading.Lock()


def follow_ridge(score: Score, space: Space, budget: int, rng: np.random.Generator) -> np.ndarray:
    """Spend the budget in a few batches, and return the chosen point."""
    points, scores = np.empty((0, space.dimensions)), np.empty(0)
    batches = min(4 + budget // 200, 20)
    for end in np.unique(np.ceil(np.linspace(FIRST_SHARE * budget, budget, batches))):
        batch = _propose(space, points, scores, int(end) - len(points), rng)
        points, scores = np.vstack([points, batch]), np.append(scores, score(batch))
    return _choose(space, points, scores)


@contextmanager
def _one_blas_thread() -> Iterator[None]:
    """BLAS's threads gain nothing on matrices this small, and then spin while the SVMs are fitted.

    The limit holds for the whole process, so concurrent searches take turns to set and restore it.
    """
    with _THREAD_POOLS_LOCK, _THREAD_POOLS.limit(limits=1, user_api="blas"):
        yield


def _ridge_axes(space: Space) -> tuple[int, int] | None:
    """Where log2 C and log2 gamma are, if they are an RBF kernel's and its scale is known."""
    names = space.names
    if {"log2_C", "log2_gamma"} <= set(names) and "log2_gamma_scale" in space.hints:
        return None if "degree" in names else (names.index("log2_C"), names.index("log2_gamma"))
    return None


def _ridge_coordinates(
    space: Space, points: np.ndarray, axes: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray]:
    """r and g. Large r is compressed: towards a hard margin, more C changes less and less."""
    g = points[:, axes[1]] - space.hints["log2_gamma_scale"]
    return 8 * np.arcsinh((points[:, axes[0]] + np.minimum(g, 0)) / 8), g


def _embed(space: Space, points: np.ndarray) -> np.ndarray:
    """Coordinates in which scores stay alike over a distance of about 1, in any direction."""
    embedded = space.to_unit(points) / (0.2 * math.sqrt(space.dimensions))
    if axes := _ridge_axes(space):
        r, g = _ridge_coordinates(space, points, axes)
        embedded[:, axes[0]] = r / 4
        # From g = -4 down, a step in gamma counts a quarter: that is the way the ridge runs.
        embedded[:, axes[1]] = (0.25 * g + 0.75 * np.logaddexp(g, -4)) / 3
    return embedded


def _penalty(space: Space, points: np.ndarray) -> np.ndarray:
    """For being far from the usual settings, or slow to fit, as a share of the scores' spread."""
    penalty = np.zeros(len(points))
    if "log2_C" in space.names:
        penalty += 0.025 * points[:, space.names.index("log2_C")]
    if axes := _ridge_axes(space):
        r, g = _ridge_coordinates(space, points, axes)
        penalty += 0.05 * (np.abs(r) + np.maximum(g, 0))
    return penalty


def _matern(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The Matérn 3/2 covariance between two sets of embedded points."""
    squared = (first**2).sum(axis=1)[:, None] + (second**2).sum(axis=1) - 2 * first @ second.T
    distance = np.sqrt(3 * np.maximum(squared, 0))
    return (1 + distance) * np.exp(-distance)


class _Surface:
    """A Gaussian process fitted to how far each score falls short of the best."""

    def __init__(self, space: Space, points: np.ndarray, scores: np.ndarray) -> None:
        kept = np.argsort(-scores, kind="stable")
        if len(kept) > MOST_MODELLED:
            half = MOST_MODELLED // 2
            kept = kept[np.r_[:half, np.linspace(half, len(kept) - 1, half).astype(int)]]
        self.points, scores = points[kept], scores[kept]  # best first
        defined = scores > UNDEFINED
        gaps = scores[0] - np.where(defined, scores, scores[defined].min(initial=scores[0]))
        error = space.hints.get("standard_error", lambda score: math.nan)(scores[0])
        self.knows_noise = error > 0
        unit = error if self.knows_noise else np.quantile(gaps[gaps > 0], 0.1) if gaps.any() else 1
        self.shortfalls = np.where(defined, gaps / unit, gaps.max() / unit + 2 * CONTENDERS)

        # The logarithm keeps the cliffs around a ridge from swamping the differences on top of it.
        self.heights = heights = -4 * np.log1p(self.shortfalls / 4)
        self.spread = max(heights.std(), 1)
        self._space, self._embedded = space, _embed(space, self.points)
        covariance = _matern(self._embedded, self._embedded) + NUGGET * np.eye(len(kept))
        self._whiten = np.linalg.inv(np.linalg.cholesky(covariance))
        self._whitened_heights = self._whiten @ (heights - heights.mean())

    def predict(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The smoothed heights, and F such that F.T @ F is the covariance now explained."""
        explained = self._whiten @ _matern(self._embedded, _embed(self._space, points))
        return self._whitened_heights @ explained, explained


@_one_blas_thread()
def _propose(
    space: Space, points: np.ndarray, scores: np.ndarray, size: int, rng: np.random.Generator
) -> np.ndarray:
    surface = _Surface(space, points, scores) if len(points) else None
    unit = rng.random((POOL + 2 * size, space.dimensions))
    if surface is not None:
        unit = np.vstack([unit, _neighbours(space.to_unit(surface.points[:5]), 64 + size, rng)])
    drawn = space.from_unit(unit)
    known = set(map(tuple, points.tolist()))
    fresh = [point for point in dict.fromkeys(map(tuple, drawn.tolist())) if point not in known]
    if len(fresh) <= size:  # a small discrete space; repeats are answered from memory
        return np.array([*fresh, *drawn[: size - len(fresh)]])

    candidates = np.array(fresh)
    promise = -_penalty(space, candidates)
    explained = np.empty((0, len(candidates)))
    if surface is not None:
        heights, explained = surface.predict(candidates)
        promise = promise / 2 + heights / surface.spread  # the prior yields to scores
    return candidates[_pick_batch(_embed(space, candidates), promise, explained, size)]


def _neighbours(centres: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Points of the unit cube around the centres, at distances both small and large."""
    steps = rng.standard_normal((count, centres.shape[1])) * 2 ** rng.uniform(-6, -2, (count, 1))
    return np.clip(centres[np.arange(count) % len(centres)] + steps, 0, 1)


def _pick_batch(
    embedded: np.ndarray, promise: np.ndarray, explained: np.ndarray, size: int
) -> np.ndarray:
    """The candidates with the highest upper bounds.

    Each pick lowers the uncertainty around itself, which needs no score, and so spreads the batch.
    """
    known, one_by_one = len(explained), min(size, MOST_SPREAD_OUT)
    variance = 1 - (explained**2).sum(axis=0)
    factors = np.vstack([explained, np.empty((one_by_one, len(promise)))])
    promise, picks = promise.copy(), []
    for row in range(known, known + one_by_one):
        pick = np.argmax(promise + OPTIMISM * np.sqrt(variance))
        covariance = (
            _matern(embedded[pick, None], embedded)[0] - factors[:row, pick] @ factors[:row]
        )
        factors[row] = covariance / math.sqrt(variance[pick] + NUGGET)
        variance -= factors[row] ** 2
        promise[pick] = -np.inf
        picks.append(pick)
    rest = np.argsort(-(promise + OPTIMISM * np.sqrt(variance)), kind="stable")
    return np.append(picks, rest[: size - one_by_one])


@_one_blas_thread()
def _choose(space: Space, points: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Among the points that noise cannot tell from the best, the likeliest to be best."""
    surface = _Surface(space, points, scores)
    close = surface.shortfalls <= (CONTENDERS if surface.knows_noise else 0)
    contenders = surface.points[close]
    merits = surface.heights[close] + surface.predict(contenders)[0]
    return contenders[np.argmax(merits - 1e-3 * _penalty(space, contenders))]
