"""Turn settings into the runs to do. Every error of input is raised here, before any work."""

import pickle
import platform
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from importlib import metadata
from itertools import product
from typing import Any

import numpy as np

from svmtune.evaluation.problem import Problem
from svmtune.evaluation.resampling import UnsuitableProcedure
from svmtune.evaluation.tasks import Classification
from svmtune.experiments.results.records import Cell
from svmtune.experiments.study import plugins
from svmtune.experiments.study.datasets import Entry, load_entries
from svmtune.experiments.study.methods import PlannedMethod, choose_baseline, plan_methods
from svmtune.experiments.study.protocols import CHECKPOINTS, Job
from svmtune.experiments.study.settings import Settings
from svmtune.tuners import tuner_fingerprint

_LIBRARIES = ("svmtune", "numpy", "scipy", "pandas", "scikit-learn", "numba", "deap", "pyswarms")
_EXTRAS = ("optuna", "cmaes")


@dataclass(frozen=True)
class PlannedData:
    entry: Entry
    folds: int  # runs in each repeat
    skipped: str | None  # why no method can run on it
    training_share: float = 1.0  # of an outer fold


@dataclass(frozen=True)
class Plan:
    settings: Settings
    methods: list[PlannedMethod]
    datasets: dict[str, PlannedData]
    job: Job
    baseline: str | None
    metric: str
    objective_code: str

    def cells(self) -> Iterator[Cell]:
        """Small data sets first, so that a mistake shows early and results come soon."""
        for name, data in sorted(self.datasets.items(), key=lambda item: item[1].entry.rows):
            runs = product(range(self.settings.repeats), range(data.folds), self.methods)
            yield from (Cell(name, each.key, repeat, fold) for repeat, fold, each in runs)

    def data(self, dataset: str) -> bytes:
        return pickle.dumps(self.datasets[dataset].entry.problem)

    @cached_property
    def packed_job(self) -> bytes:
        return plugins.pack(self.job, "A setting of this study")

    def describe(self, command: str) -> dict[str, Any]:
        """What the store keeps, so that results can be read without data or plug-ins."""
        settings, kernels = self.settings, self.settings.kernel
        plain = ("protocol", "repeats", "seed", "engine", "time_limit", "binarise", "preset")
        texts = ("preprocess", "class_weight", "positive", "objective")
        definition = {
            key: getattr(settings, key) for key in (*plain, "tie", "threshold", "rank_by")
        }
        definition |= {key: _text(getattr(settings, key)) for key in texts}
        definition |= {
            "folds": None if settings.nested else settings.folds,
            "outer": _text(self.job.outer),
            "checkpoints": CHECKPOINTS if settings.nested else None,
            "metric": self.metric,
            "kernel": ", ".join(kernels),
            "baseline": self.baseline,
            "drop_duplicates": bool(settings.reading.get("drop_duplicates")),
            "planned": sum(1 for _ in self.cells()),
            "command": command,
            "versions": library_versions(),
        }
        return {
            "definition": definition,
            "datasets": [data.entry.row() for data in self.datasets.values()],
            "methods": [each.row for each in self.methods],
        }


def make_plan(settings: Settings, patience: float, say: Callable[[str], None]) -> Plan:
    if not patience > 0:
        raise ValueError(f"patience must be a number of seconds above 0, not {patience!r}.")
    _check_preprocess(settings.preprocess)
    methods = plan_methods(settings)
    baseline = choose_baseline(settings, methods)
    objective = None
    if settings.objective is not None:
        objective = plugins.load_objective(settings.objective, settings.directory("objective"))
    entries = load_entries(settings, say)
    scoring = ("engine", "metric", "positive", "class_weight", "preprocess")
    job = Job(
        methods={each.key: each.method for each in methods},
        seed=settings.seed,
        folds=settings.folds,
        outer=settings.outer if settings.nested else None,
        scoring={key: getattr(settings, key) for key in scoring},
        objective=None if objective is None else plugins.pack(objective, "The objective"),
        time_limit=settings.time_limit,
        patience=patience,
    )
    metrics = [_check_scoring(entry, job) for entry in entries]
    datasets = {entry.name: _plan_data(entry, job, settings) for entry in entries}
    if all(data.skipped for data in datasets.values()):
        name, data = next(iter(datasets.items()))
        raise ValueError(f"The study can run on none of its data sets. {name}: {data.skipped}")
    for name, data in datasets.items():
        if data.skipped:
            say(f"{name} is skipped: {data.skipped}.")
    metric = metrics[0] if objective is None or settings.metric != "accuracy" else "score"
    return Plan(settings, methods, datasets, job, baseline, metric, tuner_fingerprint(objective))


def library_versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for name in (*_LIBRARIES, *_EXTRAS):
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


def _text(value: Any) -> str | None:
    return None if value is None else plugins.describe(value)


def _check_preprocess(preprocess: Any) -> None:
    if preprocess not in ("standard", "no-scale", None) and not hasattr(preprocess, "fit"):
        raise ValueError(
            f"preprocess is standard, no-scale, none or a transformer, not {preprocess!r}."
        )


def _check_scoring(entry: Entry, job: Job) -> str:
    """The metric's name, once it and the class weights are known to suit this data set."""
    scoring = job.scoring_for(entry.problem)
    try:
        problem = Problem(entry.problem.X, entry.problem.y)
        task = Classification(problem, scoring["positive"], scoring["class_weight"])
        return task.metric(scoring["metric"]).name
    except ValueError as error:
        raise ValueError(f"{entry.name}: {error}") from None


def _plan_data(entry: Entry, job: Job, settings: Settings) -> PlannedData:
    rarest = np.unique(entry.problem.y, return_counts=True)[1].min()
    if entry.rows < settings.min_rows:
        reason = f"it has {entry.rows} rows, and the study asks for {settings.min_rows} (min_rows)"
        return PlannedData(entry, 1, reason)
    if rarest < settings.min_class_rows:
        reason = f"a class has {rarest} rows, and the study asks for {settings.min_class_rows}"
        return PlannedData(entry, 1, f"{reason} (min_class_rows)")
    try:
        splits = job.outer_splits(entry.problem, repeat=0)
    except UnsuitableProcedure as unsuitable:
        return PlannedData(entry, 1, str(unsuitable))
    if not settings.nested:
        return PlannedData(entry, 1, None)
    if any(np.bincount(np.concatenate(split)).max() > 1 for split in splits):
        raise ValueError(
            f"The outer procedure {_text(job.outer)} uses a row twice in one split, so a row "
            "would be scored by a model that was trained on it. Use one such as kf2 or 5xkf2."
        )
    return PlannedData(entry, len(splits), None, len(splits[0][0]) / entry.rows)
