"""Stratified draws of whole units. A unit is a group, or one row where there are no groups."""

from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.model_selection import StratifiedKFold

from svmtune.evaluation.resampling.names import UnsuitableProcedure

Rows = NDArray[np.intp]
Split = tuple[Rows, Rows]


class Sampler:
    """Draws folds, hold-outs and bootstrap samples from one data set's labels and groups."""

    def __init__(self, y: ArrayLike, strata: ArrayLike | None, groups: ArrayLike | None) -> None:
        self.labels = _codes(y if strata is None else strata, "labels")
        self.has_classes = strata is None or self.labels.any()
        self.rows = len(self.labels)
        self.grouped = groups is not None
        self.unit_of_row = np.arange(self.rows) if groups is None else _codes(groups, "groups")
        if len(self.unit_of_row) != self.rows:
            raise ValueError(
                f"there are {self.rows} labels but {len(self.unit_of_row)} groups: "
                "give one group for each row"
            )
        self.units = int(self.unit_of_row.max()) + 1
        self.class_sizes = np.bincount(self.labels)

    def require(self, units: int, procedure: str) -> None:
        if self.units < units:
            noun = "groups" if self.grouped else "rows"
            raise UnsuitableProcedure(
                f"{procedure} needs at least {units} {noun}, and there are {self.units}: "
                "use fewer folds or more data"
            )

    def folds(self, k: int, seed: int) -> Rows:
        """The fold of each row."""
        rng = np.random.default_rng(seed)
        if self.grouped:
            return self._group_folds(k, rng)[self.unit_of_row]
        fold_of_row = np.empty(self.rows, dtype=np.intp)
        order = rng.permutation(self.rows)
        is_rare = self.class_sizes[self.labels[order]] < k
        common, rare = order[~is_rare], order[is_rare]
        if len(common):
            for fold, (_, held) in enumerate(StratifiedKFold(k).split(common, self.labels[common])):
                fold_of_row[common[held]] = fold
        # StratifiedKFold warns of, or refuses, classes rarer than k. It fills the folds in turn,
        # so dealing these rows from where it stopped keeps the sizes within one of each other.
        rare = rare[np.argsort(self.labels[rare], kind="stable")]
        fold_of_row[rare] = np.arange(len(common), self.rows) % k
        return fold_of_row

    def _group_folds(self, k: int, rng: np.random.Generator) -> Rows:
        """Put each group, large ones first, where its classes are scarcest.

        This is the criterion of StratifiedGroupKFold, which is too slow for thousands of groups
        and gives the same folds for every seed when the groups all differ.
        """
        counts = np.zeros((self.units, len(self.class_sizes)))
        np.add.at(counts, (self.unit_of_row, self.labels), 1)
        sizes = counts.sum(axis=1)
        shares = counts / self.class_sizes
        filled, fold_sizes = np.zeros((k, counts.shape[1])), np.zeros(k)
        fold_of_unit = np.empty(self.units, dtype=np.intp)
        for unit in np.argsort(-sizes * rng.uniform(0.5, 1.0, self.units)):
            # Rounded, so that ties go to the smallest fold whatever the order of the sums.
            fold = np.lexsort((fold_sizes, (filled @ shares[unit]).round(14)))[0]
            fold_of_unit[unit] = fold
            filled[fold] += shares[unit]
            fold_sizes[fold] += sizes[unit]
        return fold_of_unit

    def holdout(self, train_percent: int, validation_percent: int, seed: int) -> Split:
        """Like StratifiedShuffleSplit, but each side gets every class that has a unit to spare."""
        rng = np.random.default_rng(seed)
        sizes = np.array([len(stratum) for stratum in self._strata])
        train = _apportion(sizes * train_percent / 100, np.maximum(sizes - 1, 1), rng)
        validation = sizes - train
        if train_percent + validation_percent < 100:
            validation = _apportion(sizes * validation_percent / 100, validation, rng)
        side = np.zeros(self.units, dtype=np.int8)
        for stratum, first, second in zip(self._strata, train, validation, strict=True):
            shuffled = rng.permutation(stratum)
            side[shuffled[:first]] = 1
            side[shuffled[first : first + second]] = 2
        side = side[self.unit_of_row]
        return np.flatnonzero(side == 1), np.flatnonzero(side == 2)

    def bootstrap(self, seed: int) -> Split:
        """Draw each class with replacement. A row appears in `train` as often as it was drawn."""
        rng = np.random.default_rng(seed)
        can_leave_out = len(self._strata) < self.units
        while True:
            drawn = np.concatenate([rng.choice(stratum, len(stratum)) for stratum in self._strata])
            times = np.bincount(drawn, minlength=self.units)[self.unit_of_row]
            if not (times.all() and can_leave_out):
                return np.repeat(np.arange(self.rows), times), np.flatnonzero(times == 0)

    @cached_property
    def _strata(self) -> list[Rows]:
        """Units by class. A mixed group counts for its rarest class, the one easiest to lose."""
        rarity = np.argsort(np.argsort(self.class_sizes, kind="stable"))
        stratum_of_unit = np.full(self.units, len(rarity))
        np.minimum.at(stratum_of_unit, self.unit_of_row, rarity[self.labels])
        return [np.flatnonzero(stratum_of_unit == key) for key in np.unique(stratum_of_unit)]


def _codes(values: ArrayLike, what: str) -> Rows:
    """Number the values by first appearance, so that their spelling cannot move a split."""
    array = np.asarray(values)
    if array.ndim != 1 or len(array) == 0:
        raise ValueError(f"the {what} must be one value for each row, not of shape {array.shape}")
    codes = pd.factorize(array)[0]
    if codes.min() < 0:
        raise ValueError(
            f"the {what} have missing values, first at index {codes.argmin()}: "
            "fill them in or drop those rows"
        )
    return codes


def _apportion(quotas: NDArray[np.float64], caps: Rows, rng: np.random.Generator) -> Rows:
    """Whole numbers near the quotas and their sum, each between 1 and its cap."""
    total = min(round(quotas.sum()), caps.sum())
    counts = np.minimum(np.maximum(quotas.astype(np.intp), 1), caps)
    quotas = quotas + rng.uniform(0, 1e-6, len(quotas))  # no class always wins a tie
    while counts.sum() < total:
        counts[np.where(counts < caps, quotas - counts, -np.inf).argmax()] += 1
    while counts.sum() > total and counts.max() > 1:
        counts[np.where(counts > 1, counts / quotas, -np.inf).argmax()] -= 1
    return counts
