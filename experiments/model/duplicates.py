"""Find rows that were copied, so that no copy is tested on a model trained on its twin."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from svmtune.evaluation.data import Dataset

_CHANCE_FACTOR = 2  # correlated columns repeat somewhat more often than independent ones
_FEWEST_GROUPS = 10


@dataclass(frozen=True)
class Duplicates:
    """`pattern` numbers the distinct rows of features."""

    pattern: np.ndarray
    repeats: int  # rows whose features equal an earlier row's
    conflicts: int  # patterns that occur with more than one label
    are_copies: bool


def find_duplicates(dataset: Dataset) -> Duplicates:
    """Count the repeated rows, and judge whether they are copies or coincidences.

    With a few coarse columns independent cases coincide, and new data will repeat the training
    rows too. Holding such rows together would understate the score as badly as splitting true
    copies overstates it. Repeats are coincidences if chance explains their number, or if most
    of them disagree on the label, which copies do not.
    """
    X, y = dataset.X, dataset.y
    pattern = pd.factorize(np.array(dataset.row_digests(), dtype=object))[0]
    sizes = np.bincount(pattern)
    repeats = len(pattern) - len(sizes)
    if not repeats:
        return Duplicates(pattern, 0, 0, are_copies=False)
    labels = pd.factorize(y)[0]
    cells, counts = np.unique(np.column_stack([pattern, labels]), axis=0, return_counts=True)
    conflicts = int((np.bincount(cells[:, 0]) > 1).sum())
    observed = _pairs(counts)
    expected = sum(_pairs_by_chance(X, labels == label) for label in range(labels.max() + 1))
    are_copies = observed > _CHANCE_FACTOR * expected and conflicts <= (sizes > 1).sum() / 2
    return Duplicates(pattern, repeats, conflicts, bool(are_copies))


def join_groups(groups: np.ndarray | None, pattern: np.ndarray) -> np.ndarray | None:
    """Groups that also keep equal rows together, or None if too few would be left to split."""
    own = np.arange(len(pattern)) if groups is None else pd.factorize(groups)[0]
    count = own.max() + 1
    nodes = count + pattern.max() + 1
    links = sparse.coo_matrix((np.ones(len(own)), (own, count + pattern)), shape=(nodes, nodes))
    left, component = connected_components(links, directed=False)
    return component[own] if left >= min(count, _FEWEST_GROUPS) else None


def _pairs(counts: np.ndarray) -> float:
    return float(counts @ (counts - 1.0) / 2)


def _pairs_by_chance(X: Any, in_class: np.ndarray) -> float:
    """The pairs of equal rows to expect in one class, were its columns independent."""
    size = int(in_class.sum())
    expected = all_pairs = size * (size - 1) / 2
    part = X[in_class].tocsc() if sparse.issparse(X) else X[in_class]
    for position in range(X.shape[1]):
        if expected < 1e-3:
            return 0.0
        column = (
            part[:, [position]].toarray()[:, 0] if sparse.issparse(X) else part.iloc[:, position]
        )
        expected *= _pairs(np.bincount(pd.factorize(column)[0] + 1)) / all_pairs
    return expected
