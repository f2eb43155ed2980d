"""Take large offsets out of the linear kernel's features, whose products would drown the rest.

The coefficients sum to zero, so moving the origin changes nothing but the intercepts.
"""

from typing import Any

import numpy as np
from scipy import sparse

from svmtune.evaluation.engine.geometry.state import typical_row
from svmtune.evaluation.engine.interface import Base, Formula, Solution, Transform

# A feature has an offset if its median is this many times its usual distance from the median.
LARGE = 4.0


def find_offsets(formula: Formula, training: Any) -> np.ndarray | None:
    """Each feature's offset, mostly 0; None if there are none."""
    if formula[:2] != (Base.DOT_PRODUCT, Transform.IDENTITY) or not training.shape[0]:
        return None
    sample, offsets = training[:: training.shape[0] // 32 + 1], np.zeros(training.shape[1])
    features: Any = slice(None)
    if sparse.issparse(sample):
        features = np.flatnonzero(2 * sample.getnnz(axis=0) > sample.shape[0])
        sample = sample[:, features].toarray()
    median = typical_row(sample)
    offsets[features] = median * (np.abs(median) > LARGE * typical_row(np.abs(sample - median)))
    return offsets if offsets.any() else None


def without_offsets(table: Any, offsets: np.ndarray | None) -> Any:
    if offsets is None:
        return table
    if sparse.issparse(table):
        return table - sparse.csr_matrix(np.ones((table.shape[0], 1))) @ sparse.csr_matrix(offsets)
    return table - offsets


def slope_along(solution: Solution, vectors: Any, offsets: np.ndarray) -> np.ndarray:
    """For each intercept, how much the decision value rises from the origin to `offsets`."""
    features = np.flatnonzero(offsets)
    vectors = vectors[:, features].toarray() if sparse.issparse(vectors) else vectors[:, features]
    vectors = vectors - typical_row(vectors) if len(vectors) else vectors
    if not len(solution.classes):
        return solution.coefficients @ vectors @ offsets[features]
    bounds = np.cumsum(solution.class_sizes)[:-1]
    by_class = zip(
        np.split(solution.coefficients, bounds, 1), np.split(vectors, bounds), strict=True
    )
    normals = np.stack([coefficients @ own for coefficients, own in by_class])
    first, second = np.triu_indices(len(solution.classes), 1)
    return (normals[first, second - 1] + normals[second, first]) @ offsets[features]
