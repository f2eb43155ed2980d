"""Splits that follow time. Rows of one moment, like rows of one group, are never parted."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from svmtune.evaluation.resampling.names import UnsuitableProcedure
from svmtune.evaluation.resampling.sampling import Rows, Sampler, Split

_CROWDED = 0.9


class Timeline:
    """Cuts one data set into stretches of time. Without times, its rows are in time order."""

    def __init__(self, sampler: Sampler, time: ArrayLike | None) -> None:
        times = np.arange(sampler.rows) if time is None else np.asarray(time)
        if times.shape != (sampler.rows,) or pd.isna(times).any():
            raise ValueError(f"time must have one value for each of the {sampler.rows} rows")
        self.sampler = sampler
        self.moment = np.unique(times, return_inverse=True)[1]
        self.place = self.moment
        if sampler.grouped:
            units = sampler.unit_of_row
            middles = np.bincount(units, self.moment) / np.bincount(units)
            self.place = np.argsort(np.argsort(middles, kind="stable"))[units]

    def blocks(self, k: int) -> Rows:
        """The block of each row. Groups stand in the order of their mean times.

        A class that lies mostly in one block could not be learnt for it, so it is cut on its own.
        """
        blocks = self._cut(self.place, k)
        for label in range(len(self.sampler.class_sizes)):
            rows = self.sampler.labels == label
            places = np.unique(self.place[rows])
            is_crowded = np.bincount(blocks[rows]).max() > _CROWDED * rows.sum()
            if self.sampler.has_classes and is_crowded and len(places) >= k:
                together = np.isin(self.place, places)
                blocks[together] = self._cut(self.place[together], k)
        return blocks

    def blocked(self, k: int, gap: int) -> Iterator[Split]:
        block_of_row = self.blocks(k)
        for block in range(k):
            held = block_of_row == block
            is_taken = np.bincount(self.moment[held], minlength=self.moment.max() + 1)
            taken_before = np.concatenate([[0], np.cumsum(is_taken)])
            first = np.maximum(self.moment - gap, 0)
            last = np.minimum(self.moment + gap + 1, len(is_taken))
            is_near = (taken_before[last] > taken_before[first]) & (gap > 0)
            yield np.flatnonzero(~held & ~is_near), np.flatnonzero(held)

    def forward(self, k: int, gap: int) -> Iterator[Split]:
        """With groups, a block's groups are validated from its start on, and others train."""
        stretch_of_row, block_of_row = self._cut(self.moment, k + 1), self._cut(self.place, k + 1)
        for block in range(1, k + 1):
            held = block_of_row == block
            start = min(self.moment[stretch_of_row == block].min(), self.moment[held].max())
            yield (
                np.flatnonzero(~held & (self.moment < start - gap)),
                np.flatnonzero(held & (self.moment >= start)),
            )

    def _cut(self, places: Rows, k: int) -> Rows:
        """`k` runs of places, as equal in rows as ties allow, and none empty."""
        _, place_of_row, sizes = np.unique(places, return_inverse=True, return_counts=True)
        if len(sizes) < k:
            noun = "groups" if self.sampler.grouped and places is self.place else "different times"
            raise UnsuitableProcedure(
                f"{k} stretches of time need {k} {noun}, and there are {len(sizes)}: "
                "use fewer folds, or --time none"
            )
        cuts = np.arange(1, k)
        starts = np.searchsorted(np.cumsum(sizes) - sizes / 2, cuts * len(places) / k)
        starts = np.maximum.accumulate(np.clip(starts - cuts, 0, len(sizes) - k)) + cuts
        return np.searchsorted(starts, place_of_row, side="right")
