"""How far apart a data set's rows usually lie, which says where useful parameters are."""

import math
from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

from svmtune.evaluation.engine.interface import Base
from svmtune.evaluation.kernels import tanimoto_kernel

_MOST_ROWS, _FEWEST_ROWS, _MOST_TERMS = 160, 24, 4e7
_MEASURES = {Base.DISTANCE: "euclidean", Base.L1_DISTANCE: "cityblock"}


def sample_size(columns: int) -> int:
    """Enough rows for a median, at a cost that stays small on wide data."""
    return max(min(_MOST_ROWS, int(math.sqrt(_MOST_TERMS / max(columns, 1)))), _FEWEST_ROWS)


def log2_usual_distance(base: Base, sample: Any) -> float:
    """The median between the distinct rows of a sample, which no outlying row can move.

    A base that is no distance counts the squared distance in its kernel's own space. For
    `Base.GIVEN`, the sample is its rows' square kernel matrix.
    """
    if sparse.issparse(sample):
        sample = sample[:, np.unique(sample.indices)].toarray()
    if base in (Base.GIVEN, Base.TANIMOTO):
        values = sample if base is Base.GIVEN else tanimoto_kernel(sample, sample)
        own = values.diagonal()
        distances = squareform(own[:, None] + own - 2 * values, checks=False)
        distances = distances[distances > 1e-9 * np.median(np.abs(own))]
    else:
        distances = pdist(sample, _MEASURES.get(base, "sqeuclidean"))
        distances = distances[distances > 0]
    # Rounded, so that the order of a sum cannot change a search.
    return round(float(np.log2(np.median(distances))), 3) if len(distances) else 0.0


def log2_scale_gamma(rows: Any) -> float:
    """What gamma="scale" is to scikit-learn: 1 / (columns × the variance of all cells)."""
    variance = rows.power(2).mean() - rows.mean() ** 2 if sparse.issparse(rows) else rows.var()
    return -math.log2(rows.shape[1] * variance) if variance > 0 else 0.0
