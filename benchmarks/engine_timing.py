"""Data sets, clocks and tables for `engine.py`."""

import time
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from svmtune.evaluation import SVMObjective
from svmtune.evaluation.data import load_dataset
from svmtune.evaluation.resampling import make_splits
from svmtune.experiments.spaces import make_space
from svmtune.tuners import make_tuner, run_search

# SVR can take minutes at large C. Cutting it short makes our ratios too low, never too high.
SVR_ITERATIONS = 300_000


@dataclass
class Case:
    name: str
    task: str
    X: np.ndarray
    y: np.ndarray

    @classmethod
    def load(cls, folder: Path | None, name: str, task: str) -> "Case":
        """NAME@N is N of the set's rows, and NxM is generated."""
        base, _, rows = name.partition("@")
        if base.replace("x", "").isdigit():
            count, columns = map(int, base.split("x"))
            y = np.arange(count) % 5 % 2
            shift = 0.5 * y[:, None] * (np.arange(columns) < columns / 10)
            return cls(
                name, task, np.random.default_rng(0).normal(size=(count, columns)) + shift, y
            )
        part = "regression" if task == "regression" else "uci121"
        data = load_dataset(
            folder / part / f"{base}.csv.gz" if folder else base, task=task, time="none"
        )
        X, y = pd.get_dummies(data.X).to_numpy(float), np.asarray(data.y)
        kept = np.random.default_rng(0).permutation(len(y))[: int(rows)] if rows else slice(None)
        return cls(name, task, X[kept], y[kept])

    def describe(self) -> dict[str, Any]:
        classes = "" if self.task == "regression" else f", {len(set(self.y))} classes"
        return {"Set": self.name, "Size": f"{len(self.y)} × {self.X.shape[1]}{classes}"}

    def splits(self, name: str) -> list[Any]:
        return make_splits(name, self.y, strata=self.y * 0 if self.task == "regression" else None)

    def few_splits(self) -> list[Any]:
        """A ratio needs no more of the ten. One alone would be dealt into streams."""
        return self.splits("kf10")[: 10 if len(self.y) <= 400 else 2]

    def objective(self, splits: Any, **options: Any) -> SVMObjective:
        return SVMObjective(self.X, self.y, splits, task=self.task, **options)

    def reference(self, point: np.ndarray, split: Any, **options: Any) -> tuple[float, np.ndarray]:
        """scikit-learn's time and predictions. It gets rows that are scaled and masked already."""
        train, validation = split
        axes = 3 if self.task == "regression" else 2
        X = self.X[:, point[axes:] >= 0.5] if len(point) > axes else self.X
        X, y = np.ascontiguousarray(StandardScaler().fit(X[train]).transform(X)), self.y[train]
        options |= dict(zip(("C", "gamma", "epsilon"), 2 ** point[:axes], strict=False))
        rows, held_out = X[train], X[validation]
        if self.task != "regression":
            return cpu_time(lambda: SVC(random_state=0, **options).fit(rows, y).predict(held_out))
        model, standard = SVR(**{"max_iter": SVR_ITERATIONS} | options), (y - y.mean()) / y.std()
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            seconds, values = cpu_time(lambda: model.fit(rows, standard).predict(held_out))
        return seconds, values * y.std() + y.mean()


def cpu_time(work: Callable[[], Any]) -> tuple[float, Any]:
    began = time.process_time()
    result = work()
    return time.process_time() - began, result


def time_ours(
    case: Case, splits: Any, batches: Iterable[Any], **options: Any
) -> tuple[float, SVMObjective]:
    def work() -> SVMObjective:
        objective = case.objective(splits, **options)
        for points in batches:
            objective(points)
        return objective

    return cpu_time(work)


def time_search(
    case: Case, splits: Any, tuner: str
) -> tuple[float, SVMObjective, list[np.ndarray]]:
    """The time inside the objective during a real search, and the batches of points."""
    setting_up, objective = time_ours(case, splits, [])
    seconds, batches = [setting_up], []

    def record(points: np.ndarray) -> np.ndarray:
        spent, scores = cpu_time(lambda: objective(points))
        seconds.append(spent)
        batches.append(points)
        return scores

    space = make_space("rbf", task=case.task)
    run_search(make_tuner(tuner), record, space, 2500, np.random.default_rng(0))
    return sum(seconds), objective, batches


def spread_sample(points: np.ndarray, size: int) -> np.ndarray:
    """Every so many points along a path that snakes through bands of gamma."""
    band = np.argsort(np.argsort(points[:, 1], kind="stable")) * round(size**0.5) // len(points)
    order = np.lexsort((points[:, 0] * (-1) ** band, band))
    size = min(size, len(points))
    return points[order[((np.arange(size) + 0.5) * len(points) / size).astype(int)]]


def time_reference(
    case: Case, objective: SVMObjective, points: np.ndarray, size: int
) -> tuple[float, np.ndarray]:
    """scikit-learn's time for all points and splits, and whether each sampled label is ours."""
    points, seconds, agreements = np.unique(points, axis=0), [], [np.empty(0, bool)]
    for number, point in enumerate(spread_sample(points, size)):
        split = number % len(objective.splits)
        spent, labels = case.reference(point, objective.splits[split])
        seconds.append(spent)
        if case.task != "regression":
            agreements.append(labels == objective.predict(point)[split])
    return np.mean(seconds) * len(points) * len(objective.splits), np.concatenate(agreements)


def print_row(row: dict[str, Any], with_header: bool = False) -> None:
    """Floats are ratios, and NaN is one that was not measured."""
    if with_header:
        print("", "| " + " | ".join(row) + " |", "| --- |" + " --: |" * (len(row) - 1), sep="\n")
    cells = [
        f"{cell:.{1 if cell < 20 else 0}f}×" if isinstance(cell, float) else str(cell)
        for cell in ("" if pd.isna(cell) else cell for cell in row.values())
    ]
    print("| " + " | ".join(cells) + " |", flush=True)


def print_table(groups: dict[str, list[Case]], measure: Callable[[Case], dict[str, Any]]) -> None:
    is_first = True
    for title, cases in groups.items():
        rows: list[dict[str, Any]] = []
        for case in cases:
            rows.append(case.describe() | measure(case))
            print_row(rows[-1], with_header=is_first)
            is_first = False
        means = np.exp(np.log(pd.DataFrame(rows).select_dtypes(float)).mean()).to_dict()
        if means and len(rows) > 1:
            print_row(dict.fromkeys(rows[0], "") | {"Set": f"**geometric mean, {title}**"} | means)
