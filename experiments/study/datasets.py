"""Read the data sets of a study."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from svmtune.evaluation.data import BUILT_IN, Dataset, find_sources, load_dataset
from svmtune.evaluation.problem import Problem
from svmtune.experiments.study.settings import Settings


@dataclass(frozen=True)
class Entry:
    """A data set as a study holds it."""

    name: str
    problem: Problem
    task: str
    horizon: int | None
    fingerprint: str
    column_names: list[str]
    row: dict[str, Any]  # in `StudyResults.datasets`

    @property
    def rows(self) -> int:
        return len(self.problem.y)

    @property
    def bytes(self) -> int:
        X = self.problem.X
        return 12 * X.nnz if sparse.issparse(X) else 8 * X.size


def load_entries(settings: Settings, say: Callable[[str], None]) -> list[Entry]:
    """Every data set, each described to `say` as it is read."""
    given = [_located(source, settings.directory("data")) for source in _sources(settings.data)]
    if isinstance(settings.data, Mapping):
        named = list(zip(map(str, settings.data), given, strict=True))
    else:
        task = settings.reading.get("task")
        named = [("", source) for source in find_sources(given, say=say, task=task)]
    entries: dict[str, Entry] = {}
    for name, source in named:
        dataset = load_dataset(source, name=name or None, **settings.reading)
        first = next(iter(entries.values()), dataset)
        if dataset.task != first.task:
            raise ValueError(
                f"A study has one task, but {first.name} is {first.task} and {dataset.name} is "
                f"{dataset.task}. Run a study for each; or, if one is misread, give --task."
            )
        if settings.binarise and not dataset.classes:
            raise ValueError(f"--binarise needs classes, and {dataset.name} has a numeric target.")
        dataset = dataset.binarised() if settings.binarise else dataset
        if dataset.name in entries:
            raise ValueError(
                f"Two data sets are called {dataset.name!r}. Name them, as in "
                "data={'first': (X1, y1), 'second': (X2, y2)}."
            )
        say(". ".join(dataset.describe().split("\n", 2)).replace("\n", " "))
        entries[dataset.name] = _entry(dataset, settings)
    return list(entries.values())


def portable_sources(settings: Settings, directory: Path) -> Any:
    """The data as a study file names it, with relative paths starting from `directory`."""

    def portable(source: Any) -> Any:
        located = _located(source, settings.directory("data"))
        if not isinstance(source, str | os.PathLike):
            return _InMemory()
        if not isinstance(located, Path) or Path(source).expanduser().is_absolute():
            return os.fspath(source)
        path = os.path.relpath(located.resolve(), directory)
        return f"./{path}" if path in BUILT_IN else path

    sources = [portable(source) for source in _sources(settings.data)]
    sources = sources or find_sources(task=settings.reading.get("task"))  # the list may grow
    if isinstance(settings.data, Mapping):
        return dict(zip(settings.data, sources, strict=True))
    return sources


class _InMemory:
    def __repr__(self) -> str:
        return "<data in memory>"


def _sources(data: Any) -> list[Any]:
    if data is None:
        return []
    if isinstance(data, Mapping | list) and not data:
        raise ValueError("The list of data is empty. Leave it out to use the built-in sets.")
    if isinstance(data, Mapping):
        return list(data.values())
    is_several = isinstance(data, tuple) and isinstance(data[0], str | os.PathLike | Dataset)
    return list(data) if is_several or isinstance(data, list) else [data]


def _located(source: Any, directory: Path) -> Any:
    """A path for what names a file or a folder; anything else as it is."""
    if not isinstance(source, str | os.PathLike) or str(source).startswith("openml:"):
        return source
    path = directory / Path(source).expanduser()
    return source if source in BUILT_IN and not path.is_file() else path


def _entry(dataset: Dataset, settings: Settings) -> Entry:
    X = dataset.X
    # An array is cut and sent much faster. A user's transformer may want the columns' names.
    is_numeric = isinstance(X, pd.DataFrame) and all(dtype.kind == "f" for dtype in X.dtypes)
    if is_numeric and not hasattr(settings.preprocess, "fit"):
        X = X.to_numpy().copy(order="C")
    problem = Problem(X, dataset.y, dataset.groups, dataset.time, dataset.weights, dataset.offset)
    names = [str(name) for name in getattr(dataset.X, "columns", range(1, dataset.features + 1))]
    row = {"dataset": dataset.name, "rows": dataset.rows, "features": dataset.features}
    if dataset.classes:
        row["classes"] = dataset.classes
    else:
        row |= {"classes": np.nan, "spread": float(dataset.y.std())}
    if dataset.time is not None:
        row |= {"ordered": True, "time": dataset.time_column or "rows"}
    fingerprint = dataset.fingerprint()
    return Entry(dataset.name, problem, dataset.task, dataset.horizon, fingerprint, names, row)
