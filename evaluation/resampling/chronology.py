"""Splits that follow time. Rows of one moment, like rows of one group, stay together."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from svmtune.evaluation.resampling.names import UnsuitableProcedure
from svmtune.evaluation.resampling.sampling import Rows, Sampler, Split

ENOUGH_ROWS = 100  # for a first forward split to train on, and to tune on
_CROWDED = 0.9


class Timeline:
    """Cuts one data set into stretches of time. Without times, its rows are in time order."""

    def __init__(self, sampler: Sampler, time: ArrayLike | None) -> None:
        times = np.arange(sampler.rows) if time is None else np.asarray(time)
        if times.shape != (sampler.rows,) or pd.isna(times).any():
            raise ValueError(f"time must have one value for each of the {sampler.rows} rows")
        self.sampler = sampler
        self.moment = np.unique(times, return_inverse=True)[1]
        self.moments = int(self.moment.max()) + 1
        self.place = self.moment  # of the row's group, where there are groups
        if sampler.grouped:
            units = sampler.unit_of_row
            self.place = _ranks(np.bincount(units, self.moment) / np.bincount(units))[units]

    def blocks(self, k: int) -> Rows:
        """The block of each row. With fewer moments than blocks, the rows' order parts them.

        A class that lies mostly in one block could not be learnt for it, so it is cut on its own.
        """
        place = self.place if self.sampler.grouped or self.moments >= k else _ranks(self.moment)
        blocks = _cut(place, k)
        for label in range(len(self.sampler.class_sizes) * self.sampler.has_classes):
            rows = self.sampler.labels == label
            places = np.unique(place[rows])
            if np.bincount(blocks[rows]).max() > _CROWDED * rows.sum() and len(places) >= k:
                together = np.isin(place, places)
                blocks[together] = _cut(place[together], k)
        return blocks

    def blocked(self, k: int, gap: int) -> Iterator[Split]:
        block_of_row = self.blocks(k)
        first = np.maximum(self.moment - gap, 0)
        last = np.minimum(self.moment + gap + 1, self.moments)
        for block in range(k):
            held = block_of_row == block
            held_before = np.bincount(self.moment[held] + 1, minlength=self.moments + 1).cumsum()
            is_near = (held_before[last] > held_before[first]) & (gap > 0)
            yield np.flatnonzero(~held & ~is_near), np.flatnonzero(held)

    def forward(self, k: int, gap: int) -> Iterator[Split]:
        """With groups, a block's groups are validated from its start on, and others train."""
        first = self._first_validated(k, gap)
        stretch_of_row, block_of_row = (
            _cut(self.moment, k + 1, first),
            _cut(self.place, k + 1, first),
        )
        for block in range(1, k + 1):
            held = block_of_row == block
            start = min(self.moment[stretch_of_row == block].min(), self.moment[held].max())
            yield (
                np.flatnonzero(~held & (self.moment < start - gap)),
                np.flatnonzero(held & (self.moment >= start)),
            )

    def _first_validated(self, k: int, gap: int) -> float:
        """The rows before the first validation: a block or enough to learn from, and the gap."""
        rows = self.sampler.rows
        skipped = gap * rows / self.moments
        trained = max(
            (rows - skipped) / (k + 1), min(max(ENOUGH_ROWS, 4 * skipped), (rows - skipped) / 2)
        )
        labels = self.sampler.labels[np.argsort(self.moment, kind="stable")]
        if len(others := np.flatnonzero(labels != labels[0])):  # a second class must have come
            trained = max(trained, others[min(len(others) // 4, 10)] + 1)
        return trained + skipped


def _ranks(values: np.ndarray) -> Rows:
    return np.argsort(np.argsort(values, kind="stable"))


def _cut(places: Rows, k: int, first: float | None = None) -> Rows:
    """`k` runs of places, none empty: one of `first` rows, and others as equal as ties allow."""
    _, place_of_row, sizes = np.unique(places, return_inverse=True, return_counts=True)
    if len(sizes) < k:
        raise UnsuitableProcedure(
            f"{k} stretches of time need as many different times, and groups if there are any, "
            f"but there are {len(sizes)}: use fewer folds"
        )
    wanted = np.linspace(first or len(places) / k, len(places), k)[:-1]
    starts, cuts = np.searchsorted(np.cumsum(sizes) - sizes / 2, wanted), np.arange(1, k)
    starts = np.maximum.accumulate(np.clip(starts - cuts, 0, len(sizes) - k)) + cuts
    return np.searchsorted(starts, place_of_row, side="right")
