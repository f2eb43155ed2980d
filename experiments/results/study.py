"""A stored study as DataFrames."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from svmtune.experiments.results.records import LEADER_COLUMNS, unpack_floats, unpack_history
from svmtune.experiments.results.store import SUMMARY_COLUMNS, read_store
from svmtune.experiments.spaces import plain_name, plain_values

CELL_COLUMNS = ["dataset", "method", "repeat", "fold"]
RESULT_COLUMNS = ["validation", "test", "evaluations", "seconds", "status"]
METHOD_COLUMNS = ["tuner", "budget", "resampling", "kernel"]
COUNT_COLUMNS = ["correct", "wrong", "unconverged", "clipped", "best_evaluation", "best_batch"]
RUN_COLUMNS = [*CELL_COLUMNS, *RESULT_COLUMNS, *METHOD_COLUMNS, *COUNT_COLUMNS, "error"]


@dataclass(frozen=True, eq=False, repr=False)
class StudyResults:
    """The runs of a study, and what describes them.

    definition: the settings, `command`, `versions`, and `planned`, the number of runs in all.
    datasets: dataset, rows, features, classes.
    methods: method, tuner, budget, resampling, kernel, options, and the space's axes, low, high.
    """

    folder: Path
    definition: dict[str, Any]
    datasets: pd.DataFrame
    methods: pd.DataFrame
    _stored: pd.DataFrame
    _temporary: Any = field(default=None)  # keeps a temporary folder alive

    def __repr__(self) -> str:
        return (
            f"<StudyResults: {len(self._stored)} runs, {len(self.datasets)} data sets, "
            f"methods {', '.join(self.methods['method'])}>"
        )

    @cached_property
    def runs(self) -> pd.DataFrame:
        """One row for each search, with the chosen point in plain values."""
        names = ["C", "gamma", *(plain_name(axis) for axes in self._axes.values() for axis in axes)]
        values = {name: np.full(len(self._stored), np.nan) for name in names}
        for method, runs in self._searches.groupby("method"):
            points = np.array([unpack_floats(point) for point in runs["point"]])
            for name, column in plain_values(self._axes[method], points).items():
                values[name][runs.index] = column
        rest = self._stored[RUN_COLUMNS[len(CELL_COLUMNS) :]]
        rest = rest.astype({name: int for name in COUNT_COLUMNS if rest[name].notna().all()})
        return pd.concat([self._stored[CELL_COLUMNS], pd.DataFrame(values), rest], axis=1)

    @cached_property
    def progress(self) -> pd.DataFrame:
        """The best-so-far points of every run. `evaluation` counts from 1."""
        tables = [leaders[:, : len(LEADER_COLUMNS)] for _, leaders in self._leaders(self._searches)]
        values = np.concatenate([np.empty((0, len(LEADER_COLUMNS))), *tables])
        frame = _label(self._searches, tables, pd.DataFrame(values, columns=list(LEADER_COLUMNS)))
        return frame.drop(columns="batch").astype({"evaluation": int})

    def history(
        self, dataset: str | None = None, method: str | None = None, repeat: int | None = None
    ) -> pd.DataFrame:
        """Every point of the chosen runs, in search coordinates. `test` is NaN where not stored."""
        runs = self._searches
        for column, wanted in (("dataset", dataset), ("method", method), ("repeat", repeat)):
            if wanted is not None:
                runs = runs[runs[column] == wanted]
        axes = [axis for name in runs["method"].unique() for axis in self._axes[name]]
        columns = pd.Index(["evaluation", *dict.fromkeys(axes), "validation", "test"])
        places = {
            name: columns.get_indexer([*self._axes[name], "validation", "test"])
            for name in runs["method"].unique()
        }
        tables = []
        with read_store(self.folder) as store:
            for run, leaders in self._leaders(runs):
                dimensions = len(self._axes[run.method])
                history = unpack_history(store.packed("history", run.id), run.stored, dimensions)
                exact = leaders[:, 0].astype(int) - 1
                history[exact, :dimensions] = leaders[:, len(LEADER_COLUMNS) :]
                history[exact, -1] = leaders[:, LEADER_COLUMNS.index("test")]
                history[int(run.best_evaluation) - 1, [*range(dimensions), -1]] = [
                    *unpack_floats(run.point),
                    run.test,
                ]
                table = np.full((run.evaluations, len(columns)), np.nan)
                table[:, 0] = np.arange(1, run.evaluations + 1)
                table[:, places[run.method]] = history[: run.evaluations]
                tables.append(table)
        values = np.concatenate([np.empty((0, len(columns))), *tables])
        return _label(runs, tables, pd.DataFrame(values, columns=columns)).astype(
            {"evaluation": int}
        )

    def at_budget(self, evaluations: int) -> "StudyResults":
        """The same runs, cut after their first `evaluations` points.

        A cut is not a search that was given that budget: a population, for one, would be smaller.
        """
        if evaluations < 1:
            raise ValueError(f"A budget is at least 1 evaluation, not {evaluations}.")
        cuts = {}
        longer = self._searches[self._searches["evaluations"] > evaluations]
        for run, leaders in self._leaders(longer, evaluations):
            cuts[run.Index] = self._cut(run, leaders, evaluations)
        stored = self._stored.copy()
        for column, values in pd.DataFrame.from_dict(cuts, orient="index").items():
            stored.loc[values.index, column] = values.astype(stored[column].dtype)
        stored["budget"] = stored["budget"].clip(upper=evaluations)
        return replace(
            self, definition=self.definition | {"at_budget": evaluations}, _stored=stored
        )

    def by_kernel(self) -> dict[str, "StudyResults"]:
        """One study for each kernel, where several kernels each have several methods."""
        kernels = self.methods["kernel"].unique()
        if not 1 < len(kernels) < len(self.methods):
            return {}
        names = {
            row.method: row.method.removeprefix(f"{row.kernel} ")
            for row in self.methods.itertuples()
        }

        def only(frame: pd.DataFrame, kernel: str) -> pd.DataFrame:
            frame = frame[frame["kernel"] == kernel].reset_index(drop=True)
            return frame.assign(method=frame["method"].map(names))

        shared = self.definition | {
            "baseline": names.get(self.definition["baseline"]),
            "planned": self.definition["planned"] // len(kernels),
        }
        return {
            kernel: replace(
                self,
                definition=shared | {"kernel": kernel},
                methods=only(self.methods, kernel),
                _stored=only(self._stored, kernel),
            )
            for kernel in kernels
        }

    @cached_property
    def _axes(self) -> dict[str, list[str]]:
        return dict(zip(self.methods["method"], self.methods["axes"], strict=True))

    @cached_property
    def _searches(self) -> pd.DataFrame:
        """The runs that chose a point."""
        return self._stored[self._stored["point"].notna()]

    def _leaders(
        self, runs: pd.DataFrame, evaluations: int | None = None
    ) -> Iterator[tuple[Any, np.ndarray]]:
        with read_store(self.folder) as store:
            for run in runs.itertuples():
                width = len(LEADER_COLUMNS) + len(self._axes[run.method])
                leaders = unpack_floats(store.packed("leaders", run.id)).reshape(-1, width)
                yield run, leaders[leaders[:, 0] <= (evaluations or run.evaluations)]

    def _cut(self, run: Any, leaders: np.ndarray, evaluations: int) -> dict[str, Any]:
        """The columns of a run that change when it ends after `evaluations` points."""
        cut = dict.fromkeys(["point", "best_evaluation", "best_batch", "correct", "wrong"])
        cut |= dict.fromkeys(["validation", "test", "seconds"], np.nan)
        cut["evaluations"] = evaluations
        if not len(leaders):
            return cut
        number, batch, seconds, validation, test = leaders[-1, : len(LEADER_COLUMNS)]
        checkpoints = self.definition["checkpoints"]
        if checkpoints and evaluations not in checkpoints and np.isnan(test):
            stored = ", ".join(str(n) for n in checkpoints if n < run.stored)
            raise ValueError(
                f"A nested study has no test scores after {evaluations} evaluations. "
                f"It has them after {stored or 'the whole budget only'}."
            )
        if number == run.best_evaluation:
            cut |= {"correct": run.correct, "wrong": run.wrong}
        return cut | {
            "point": leaders[-1, len(LEADER_COLUMNS) :].tobytes(),
            "best_evaluation": int(number),
            "best_batch": int(batch),
            "validation": validation,
            "test": test,
            "seconds": np.interp(evaluations, [number, run.evaluations], [seconds, run.seconds]),
        }


def load_study(folder: str | os.PathLike[str]) -> StudyResults:
    """The study in `folder`, as far as it has run. It needs neither the data nor the plug-ins."""
    folder = Path(folder)
    with read_store(folder) as store:
        study = store.entry("study")
        stored = pd.DataFrame(store.summaries(), columns=list(SUMMARY_COLUMNS))
    if study is None:
        raise ValueError(f"The study in {folder} has not started yet.")
    datasets, methods = pd.DataFrame(study["datasets"]), pd.DataFrame(study["methods"])
    stored = (
        stored[stored["repeat"] < study["definition"]["repeats"]]
        .astype({"dataset": str, "key": str})
        .merge(datasets[["dataset"]].reset_index(names="dataset_order"))
        .merge(methods[["key", "method", *METHOD_COLUMNS]].reset_index(names="method_order"))
        .sort_values(["dataset_order", "method_order", "repeat", "fold"], ignore_index=True)
        .astype(dict.fromkeys(["validation", "test", "seconds", *COUNT_COLUMNS], float))
        .astype(dict.fromkeys(["repeat", "fold", "evaluations", "unconverged", "clipped"], int))
    )
    stored["stored"] = stored["evaluations"]  # the history's length, which a cut leaves alone
    return StudyResults(
        folder.resolve(), study["definition"], datasets, methods.drop(columns="key"), stored
    )


def _label(runs: pd.DataFrame, tables: list[np.ndarray], values: pd.DataFrame) -> pd.DataFrame:
    """Put each run's names in front of the rows of its table."""
    rows = np.repeat(np.arange(len(runs)), np.array([len(table) for table in tables], dtype=int))
    return pd.concat([runs[CELL_COLUMNS].iloc[rows].reset_index(drop=True), values], axis=1)
