"""Find rows that were copied, so that no copy is tested on a model trained on its twin."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from svmtune.evaluation.data import Dataset
from svmtune.evaluation.resampling import Split

_CHANCE_FACTOR = 2  # correlated columns repeat somewhat more often than independent ones
_FEWEST_GROUPS = 10


@dataclass(frozen=True, eq=False)
class Duplicates:
    groups: np.ndarray | None  # what stays in one fold: the data's groups, and copies with them
    pattern: np.ndarray  # numbers the distinct rows of features
    conflicts: int = 0  # patterns that occur with more than one target
    are_copies: bool = False

    @property
    def repeats(self) -> int:
        """Rows whose features equal an earlier row's."""
        return len(self.pattern) - 1 - int(self.pattern.max())

    def without_twins(self, splits: list[Split]) -> list[Split]:
        """Where groups or time part copies, one whose twin is in training is not tested."""
        if not self.are_copies:
            return splits
        new = [test[~np.isin(self.pattern[test], self.pattern[train])] for train, test in splits]
        kept = [(split[0], test) for split, test in zip(splits, new, strict=True) if len(test)]
        if not kept:
            raise ValueError(
                "Every held-out row is a copy of a training row. Use --drop-duplicates, or "
                "--groups none if they are separate cases."
            )
        return kept


def find_duplicates(dataset: Dataset, independent: bool) -> Duplicates:
    """Count the repeated rows, and judge whether they are copies or coincidences.

    With a few coarse columns independent cases coincide, and new data will repeat the training
    rows too. Holding such rows together would understate the score as badly as splitting true
    copies overstates it. Repeats are coincidences if chance explains their number, or if most
    of them disagree on the target, which copies do not.
    """
    pattern = pd.factorize(np.array(dataset.row_digests(), dtype=object))[0]
    sizes, groups = np.bincount(pattern), dataset.groups
    if dataset.replicates and not independent and dataset.replicates in dataset.ids:
        replicates = pd.factorize(dataset.ids[dataset.replicates], use_na_sentinel=False)[0]
        groups = _joined(groups, replicates)
    if len(sizes) == len(pattern):
        return Duplicates(groups, pattern)
    targets = pd.factorize(dataset.y)[0]
    conflicts = _conflicts(pattern, targets)
    if dataset.task == "regression":  # as classes, its values would each hold one set of copies
        targets = np.digitize(dataset.y, np.quantile(dataset.y, [0.25, 0.5, 0.75]), right=True)
    counts = np.unique(np.column_stack([pattern, targets]), axis=0, return_counts=True)[1]
    are_copies = (
        not independent
        and len(sizes) >= _FEWEST_GROUPS
        and _conflicts(pattern, targets) <= (sizes > 1).sum() / 2
        and _pairs(sizes) > _CHANCE_FACTOR * _expected_pairs(dataset.X, 0 * targets)
        and _pairs(counts) > _CHANCE_FACTOR * _expected_pairs(dataset.X, targets)
    )
    if are_copies and dataset.time is None:
        groups = _joined(groups, pattern)
    return Duplicates(groups, pattern, conflicts, bool(are_copies))


def _conflicts(pattern: np.ndarray, targets: np.ndarray) -> int:
    return int((pd.Series(targets).groupby(pattern).nunique() > 1).sum())


def _joined(groups: np.ndarray | None, pattern: np.ndarray) -> np.ndarray | None:
    """Groups that also keep the rows of each pattern together, unless too few would be left."""
    own = np.arange(len(pattern)) if groups is None else pd.factorize(groups)[0]
    count = own.max() + 1
    nodes = count + pattern.max() + 1
    links = sparse.coo_matrix((np.ones(len(own)), (own, count + pattern)), shape=(nodes, nodes))
    left, component = connected_components(links, directed=False)
    return component[own] if min(count, _FEWEST_GROUPS) <= left < count else groups


def _expected_pairs(X: Any, targets: np.ndarray) -> float:
    """The pairs of equal rows with equal targets, were the columns independent given those."""
    sizes = np.bincount(targets).astype(float)
    expected = all_pairs = sizes * (sizes - 1) / 2
    X = X.tocsc() if sparse.issparse(X) else X
    for place in range(X.shape[1]):
        if expected.sum() < 1e-3:
            return 0.0
        if sparse.issparse(X) and X.indptr[place] == X.indptr[place + 1]:
            continue
        column = X[:, [place]].toarray()[:, 0] if sparse.issparse(X) else X.iloc[:, place]
        keys = (pd.factorize(column)[0] + 1) * len(sizes) + targets
        cells, counts = np.unique(keys, return_counts=True)
        equal = np.bincount(cells % len(sizes), counts * (counts - 1) / 2, len(sizes))
        expected = expected * equal / np.maximum(all_pairs, 1)
    return float(expected.sum())


def _pairs(counts: np.ndarray) -> float:
    return float(counts @ (counts - 1.0) / 2)
