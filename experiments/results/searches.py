"""The searches of a stored study, unpacked one at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from svmtune.experiments.results.records import (
    LEADER_COLUMNS,
    Subsets,
    unpack_floats,
    unpack_history,
    unpack_subsets,
)
from svmtune.experiments.results.store import Store, read_store

Columns = dict[str, Any]


@dataclass
class StoredSearch:
    """One run's arrays, up to its `evaluations`. Scores are as stored: higher is better."""

    store: Store
    run: Any  # its row
    features: str | None

    @cached_property
    def leaders(self) -> np.ndarray:
        width = len(LEADER_COLUMNS) + len(self.run.axes)
        leaders = unpack_floats(self.store.packed("leaders", self.run.id)).reshape(-1, width)
        return leaders[leaders[:, 0] <= self.run.evaluations]

    @cached_property
    def subsets(self) -> Subsets:
        packed, width = self.store.packed("subsets", self.run.id), len(self.run.column_names)
        return unpack_subsets(packed, self.run.stored, width, self.features or "")

    @property
    def best(self) -> int:
        return int(self.run.best_evaluation) - 1

    def progress(self) -> Columns:
        columns = dict(zip(LEADER_COLUMNS, self.leaders.T, strict=False))
        del columns["batch"]
        return columns | self._sizes(columns["evaluation"].astype(int) - 1)

    def history(self) -> Columns:
        run, leaders, dimensions = self.run, self.leaders, len(self.run.axes)
        history = unpack_history(self.store.packed("history", run.id), run.stored, dimensions)
        exact = leaders[:, 0].astype(int) - 1
        history[exact, :dimensions] = leaders[:, len(LEADER_COLUMNS) :]
        history[exact, -1] = leaders[:, LEADER_COLUMNS.index("test")]
        history[self.best, [*range(dimensions), -1]] = [*unpack_floats(run.point), run.test]
        at = np.arange(run.evaluations)
        columns = dict(zip([*run.axes, "validation", "test"], history[at].T, strict=True))
        return {"evaluation": at + 1, **columns, **self._sizes(at)}

    def chosen_columns(self) -> Columns:
        chosen = np.array(self.run.column_names)[self.subsets.columns[self.best] > 0]
        fitness = self.subsets.fitness[self.best]
        return {"fitness": fitness, "selected": len(chosen), "columns": ";".join(chosen)}

    def front(self) -> Columns:
        """The best validation score at each number of columns."""
        history = self.history()
        best = pd.Series(history["validation"]).groupby(history["selected"]).max().dropna()
        return {"selected": best.index.to_numpy(), "validation": best.to_numpy()}

    def _sizes(self, at: np.ndarray) -> Columns:
        if not self.features:
            return {}
        fitness, columns = self.subsets
        return {"fitness": fitness[at], "selected": np.count_nonzero(columns[at], axis=1)}


def open_searches(folder: Path, runs: pd.DataFrame, features: str | None) -> Iterator[StoredSearch]:
    with read_store(folder) as store:
        for run in runs.itertuples():
            yield StoredSearch(store, run, features)


def stack(labels: pd.DataFrame, tables: list[Columns], names: list[str]) -> pd.DataFrame:
    """The tables one below the other, each behind its row of `labels`. What one lacks is NaN."""
    sizes = np.array([len(table["validation"]) for table in tables], dtype=int)
    frame = labels.iloc[np.repeat(np.arange(len(labels)), sizes)].reset_index(drop=True)
    values = {
        name: np.concatenate(
            [
                table[name] if name in table else np.full(size, np.nan)
                for table, size in zip(tables, sizes, strict=True)
            ]
            or [[]]
        )
        for name in names
    }
    return pd.concat([frame, pd.DataFrame(values)], axis=1)
