"""A stored study as DataFrames."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from svmtune.experiments.results.cuts import NoTestScores, cut_run
from svmtune.experiments.results.description import METHOD_COLUMNS, described
from svmtune.experiments.results.records import unpack_floats
from svmtune.experiments.results.searches import StoredSearch, open_searches, stack
from svmtune.experiments.results.store import SUMMARY_COLUMNS, read_store
from svmtune.experiments.spaces import plain_values

CELL_COLUMNS = ["dataset", "method", "repeat", "fold"]
RESULT_COLUMNS = ["validation", "test", "evaluations", "seconds", "status"]
COUNT_COLUMNS = [
    *("correct", "wrong", "unconverged", "clipped", "best_evaluation", "best_batch", "generation")
]
RUN_COLUMNS = [*CELL_COLUMNS, *RESULT_COLUMNS, *METHOD_COLUMNS, *COUNT_COLUMNS, "error"]


@dataclass(frozen=True, eq=False, repr=False)
class StudyResults:
    """The runs of a study, and what describes them.

    definition: the settings, `command`, `versions`, and `planned`, the number of runs in all.
    datasets: dataset, rows, features, classes, the target's `spread`, and how folds were made.
    methods: method, tuner, budget, resampling, kernel, options, and the space's axes, low, high.
    check: the same methods under nested CV, for a single-CV study that ran its check.

    Scores have the user's sign: see `definition["higher_is_better"]`. A higher fitness is better.
    """

    folder: Path
    definition: dict[str, Any]
    datasets: pd.DataFrame
    methods: pd.DataFrame
    _stored: pd.DataFrame
    check: "StudyResults | None" = None
    _temporary: Any = None  # keeps a temporary folder alive

    def __repr__(self) -> str:
        return (
            f"<StudyResults: {len(self._stored)} runs, {len(self.datasets)} data sets, "
            f"methods {', '.join(self.methods['method'])}>"
        )

    @cached_property
    def runs(self) -> pd.DataFrame:
        """One row for each search, with the chosen point in plain values."""
        searches = self._searches
        points = [
            pd.DataFrame(plain_values(axes, [*map(unpack_floats, runs["point"])]), runs.index)
            for axes, runs in searches.groupby("axes", sort=False)
        ]
        values = pd.concat([pd.DataFrame(columns=["C", "gamma"], dtype=float), *points])
        rest = self._stored[RUN_COLUMNS[len(CELL_COLUMNS) :]]
        rest = rest.astype({name: int for name in COUNT_COLUMNS if rest[name].notna().all()})
        parts = [self._stored[CELL_COLUMNS], values, rest]
        if self.definition["features"]:
            chosen = [search.chosen_columns() for search in self._open(searches)]
            parts.append(pd.DataFrame(chosen, searches.index, ["fitness", "selected", "columns"]))
        details = self._stored["details"].dropna()
        parts.append(pd.DataFrame(map(json.loads, details), details.index))
        return self._shown(pd.concat(parts, axis=1))

    @property
    def failed(self) -> pd.DataFrame:
        """The runs that failed, those of the check included."""
        runs = pd.concat([part._stored for part in (self, self.check) if part])
        return runs.loc[runs["status"] == "failed", [*CELL_COLUMNS, "error"]]

    @cached_property
    def progress(self) -> pd.DataFrame:
        """The best-so-far points of every run. `evaluation` counts from 1."""
        tables = [search.progress() for search in self._open(self._searches)]
        return self._stack(self._searches, tables, ["seconds"])

    def history(
        self, dataset: str | None = None, method: str | None = None, repeat: int | None = None
    ) -> pd.DataFrame:
        """Every point of the chosen runs, in search coordinates. `test` is NaN where not stored."""
        runs = self._select(dataset=dataset, method=method, repeat=repeat)
        axes = dict.fromkeys(axis for axes in runs["axes"].unique() for axis in axes)
        return self._stack(runs, [search.history() for search in self._open(runs)], [*axes])

    def masks(self, dataset: str, method: str, *, history: bool = False) -> pd.DataFrame:
        """Each run's chosen mask or weights, by column name; or those of every point it tried."""
        runs = self._feature_runs(dataset, method)
        rows = [
            each.subsets.columns[slice(each.run.evaluations) if history else [each.best]]
            for each in self._open(runs)
        ]
        names = self.datasets.set_index("dataset")["column_names"][dataset]
        values = np.concatenate(rows) if rows else np.empty((0, len(names)), dtype=bool)
        return pd.DataFrame(values if values.dtype == bool else values.astype(float), None, names)

    def front(self, dataset: str, method: str) -> pd.DataFrame:
        """Each run's best validation score at each number of columns that it tried."""
        runs = self._feature_runs(dataset, method)
        tables = [search.front() for search in self._open(runs)]
        return self._shown(stack(runs[["repeat", "fold"]], tables, ["selected", "validation"]))

    def at_budget(self, evaluations: int) -> "StudyResults":
        """The same runs, cut after their first `evaluations` points.

        A cut is not a search that was given that budget: a population, for one, would be smaller.
        """
        if evaluations < 1:
            raise ValueError(f"A budget is at least 1 evaluation, not {evaluations}.")
        cuts, checkpoints = {}, self.definition["checkpoints"]
        for search in self._open(self._searches[self._searches["evaluations"] > evaluations]):
            leaders = search.leaders[search.leaders[:, 0] <= evaluations]
            cuts[search.run.Index] = cut_run(search.run, leaders, evaluations, checkpoints)
        stored = self._stored.copy()
        for column, values in pd.DataFrame.from_dict(cuts, orient="index").items():
            stored.loc[values.index, column] = values.astype(stored[column].dtype)
        stored["budget"] = stored["budget"].clip(upper=evaluations)
        check = None
        with suppress(NoTestScores):
            check = self.check and self.check.at_budget(evaluations)
        definition = self.definition | {"at_budget": evaluations}
        return replace(self, definition=definition, _stored=stored, check=check)

    def renamed(self, names: Mapping[str, str]) -> "StudyResults":
        """The same runs under display names. A tuner's name is replaced in all of its methods."""
        methods, known = self.methods, [*self.methods["method"], *self.methods["family"]]
        if unknown := [name for name in names if name not in known]:
            raise ValueError(
                f"The study has no method {unknown[0]!r}. Its methods: {', '.join(methods.method)}."
            )
        new = {
            name: names.get(name) or name.replace(family, names.get(family, family), 1)
            for name, family in zip(methods["method"], methods["family"], strict=True)
        }
        if len(set(new.values())) < len(new):
            raise ValueError("Two methods would have one name. Give each its own.")
        families = methods["family"].map(lambda family: names.get(family, family))
        return replace(self, methods=methods.assign(family=families))._only(new)

    def by_kernel(self) -> dict[str, "StudyResults"]:
        """One study for each kernel, where several kernels each have several methods."""
        svms = self.methods[self.methods["tuner"] != "last-value"]
        kernels = svms.groupby("kernel", sort=False)["method"].agg(list)
        if len(kernels) <= 1 or kernels.map(len).min() == 1:
            return {}
        short = {
            name: name.removeprefix(f"{kernel} ")
            for kernel in kernels.index
            for name in kernels[kernel]
        }
        shared = {"baseline": short.get(self.definition["baseline"])}
        return {
            kernel: self._only({name: short[name] for name in names}, kernel=kernel, **shared)
            for kernel, names in kernels.items()
        }

    def _only(self, names: Mapping[str, str], **changes: Any) -> "StudyResults":
        """The methods that are keys of `names`, called by its values."""

        def only(frame: pd.DataFrame) -> pd.DataFrame:
            frame = frame[frame["method"].isin(names)].reset_index(drop=True)
            return frame.assign(method=frame["method"].map(names))

        definition = self.definition | {
            "baseline": names.get(self.definition.get("baseline", "")),
            "planned": self.definition["planned"] * len(names) // len(self.methods),
        }
        return replace(
            self,
            definition=definition | changes,
            methods=only(self.methods),
            _stored=only(self._stored),
            check=self.check and self.check._only(names, **changes),
        )

    @cached_property
    def _searches(self) -> pd.DataFrame:
        """The runs that chose a point."""
        return self._stored[self._stored["point"].notna()]

    def _select(self, **wanted: Any) -> pd.DataFrame:
        runs = self._searches
        for column, value in wanted.items():
            runs = runs if value is None else runs[runs[column] == value]
        return runs

    def _feature_runs(self, dataset: str, method: str) -> pd.DataFrame:
        if not self.definition["features"]:
            raise ValueError("This study searched no columns. Run one with --features.")
        return self._select(dataset=dataset, method=method)

    def _open(self, runs: pd.DataFrame) -> Iterator[StoredSearch]:
        return open_searches(self.folder, runs, self.definition["features"])

    def _stack(self, runs: pd.DataFrame, tables: list[Any], own: list[str]) -> pd.DataFrame:
        names = ["evaluation", *own, "validation", "test"]
        names += ["fitness", "selected"] if self.definition["features"] else []
        return self._shown(stack(runs[CELL_COLUMNS], tables, names).astype({"evaluation": int}))

    def _shown(self, frame: pd.DataFrame) -> pd.DataFrame:
        if not self.definition["higher_is_better"]:
            for name in frame.columns.intersection(["validation", "test"]):
                frame[name] = 0.0 - frame[name]  # a plain minus would leave −0
        return frame


def load_study(folder: str | os.PathLike[str]) -> StudyResults:
    """The study in `folder`, as far as it has run. It needs neither the data nor the plug-ins."""
    folder = Path(folder).expanduser()
    with read_store(folder) as store:
        study = store.entry("study")
        stored = pd.DataFrame(store.summaries(), columns=list(SUMMARY_COLUMNS))
    if study is None:
        raise ValueError(f"The study in {folder} has not started yet.")
    stored = stored.astype(
        {"dataset": str, "key": str, "details": object}
        | dict.fromkeys(["validation", "test", "seconds", *COUNT_COLUMNS], float)
        | dict.fromkeys(["repeat", "fold", "evaluations", "unconverged", "clipped"], int)
    )
    stored["stored"] = stored["evaluations"]  # the history's length, which a cut leaves alone
    check = study.get("check") and StudyResults(
        folder.resolve(), *described(study["check"], stored)
    )
    return StudyResults(folder.resolve(), *described(study, stored), check)
