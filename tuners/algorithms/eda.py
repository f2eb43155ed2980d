"""An estimation of distribution algorithm with a Gaussian copula.

It follows GCEDA in the R package copulaedas (Gonzalez-Fernandez and Soto 2014), which Mantovani
et al. (2015) used. That package's normal margins ignore the bounds; here they are clipped, and
truncated-normal margins are the default.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from svmtune.tuners.algorithms.population import PopulationTuner
from svmtune.tuners.space import Space
from svmtune.tuners.tuner import Score, require_between

_MARGINS = ("truncnorm", "normal", "empirical")
_SMALLEST_SPREAD = 1e-12
# Beyond this, the correlations take longer than the SVMs do, and a few dozen points cannot tell
# them from noise. The axes are then drawn independently.
_MOST_CORRELATED_AXES = 300


@dataclass(frozen=True)
class EDA(PopulationTuner):
    """Estimation of distribution: a Gaussian copula fitted to the best of each generation."""

    margins: str = "truncnorm"
    selection: float = 0.3  # the share of a generation that the next is learnt from

    def __post_init__(self) -> None:
        super().__post_init__()
        require_between("selection", self.selection, 0, 1)
        if self.margins not in _MARGINS:
            raise ValueError(f"margins must be one of {', '.join(_MARGINS)}, not {self.margins!r}.")

    def search(self, score: Score, space: Space, budget: int, rng: np.random.Generator) -> None:
        size, generations = self.plan(budget)
        kept = max(2, math.ceil(round(self.selection * size, 9)))
        members = rng.random((size, space.dimensions))
        for _ in range(generations):
            best_first = np.argsort(-score(space.from_unit(members)), kind="stable")
            members = self._sample_like(members[best_first[:kept]], size, rng)

    def _sample_like(self, selected: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
        mean = selected.mean(axis=0)
        spread = np.maximum(selected.std(axis=0, ddof=1), _SMALLEST_SPREAD)
        normal = rng.standard_normal((size, len(mean)))
        if len(mean) <= _MOST_CORRELATED_AXES:
            if self.margins == "normal":
                normal = normal @ _root(_cosines(selected - mean))
            else:
                normal = normal @ _root(np.sin(np.pi / 2 * _kendall_tau(selected)))
        if self.margins == "normal":
            return np.clip(mean + spread * normal, 0, 1)
        uniform = ndtr(normal)
        if self.margins == "empirical":
            pairs = zip(selected.T, uniform.T, strict=True)
            return np.column_stack([np.quantile(values, levels) for values, levels in pairs])
        below, within = ndtr(-mean / spread), ndtr((1 - mean) / spread)
        return np.clip(mean + spread * ndtri(below + uniform * (within - below)), 0, 1)


def _cosines(columns: np.ndarray) -> np.ndarray:
    """The cosine between each pair of columns; 0 where one is all zeros, as a constant axis is."""
    lengths = np.linalg.norm(columns, axis=0)
    directions = columns / np.where(lengths > 0, lengths, 1)
    cosines = directions.T @ directions
    np.fill_diagonal(cosines, 1)
    return cosines


def _kendall_tau(points: np.ndarray) -> np.ndarray:
    """Tau-b for all pairs of axes at once: the cosine between the signs of their differences."""
    return _cosines(np.sign(points[:, None] - points).reshape(-1, points.shape[1]))


def _root(correlation: np.ndarray) -> np.ndarray:
    """The matrix that gives independent normals this correlation."""
    # A matrix made from Kendall's tau can have negative eigenvalues. Drop them, and rescale.
    values, vectors = np.linalg.eigh(correlation)
    root = (vectors * np.sqrt(np.maximum(values, 0))) @ vectors.T
    return root / np.linalg.norm(root, axis=0)
