"""`tune`: estimate honestly what tuning achieves on a data set, then tune and fit on all rows."""

import math
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from svmtune.evaluation.blend import AnySVM
from svmtune.evaluation.data import Dataset
from svmtune.evaluation.metrics import Metric
from svmtune.evaluation.problem import Problem
from svmtune.evaluation.resampling import Split, default_procedure, derive_seed
from svmtune.evaluation.tasks import Task
from svmtune.experiments.model import classification, regression
from svmtune.experiments.model.assessment import Assessment, assess
from svmtune.experiments.model.duplicates import Duplicates, find_duplicates
from svmtune.experiments.model.giveaways import find_giveaways
from svmtune.experiments.model.held_out import HeldOut, predictions_of
from svmtune.experiments.model.importances import measure_importances
from svmtune.experiments.model.probabilities import search_for_probabilities
from svmtune.experiments.model.saved import Model
from svmtune.experiments.model.training import Tuned, fit_until, part_of, search_until
from svmtune.experiments.procedure import Recipe, outer_fold
from svmtune.experiments.procedure.recipe import in_forecast

OUTER_FOLDS = 5
# On so many rows fewer folds estimate as well, in half the time.
MANY_ROWS, FEWER_FOLDS = 100_000, 3
BY_TASK: dict[str, Any] = {"classification": classification, "regression": regression}
_LAST_TUNING = 1.6  # what it costs beside a fold's, having more rows
_IMPORTANCES = 0.4

# (what is being done, the tunings that are finished, their number, evaluations of this one)
Progress = Callable[[str, int, int, int], object]


@dataclass(frozen=True, eq=False, repr=False)
class Tuning:
    dataset: Dataset
    asked: Recipe  # as the user gave it
    recipe: Recipe  # with what the data decided
    procedure: str  # of the outer folds
    last: Tuned  # the search on all rows
    model: Model
    tuned: HeldOut
    assessment: Assessment
    details: Any  # the task's own
    folds: pd.DataFrame  # what each outer fold's search chose, and how that scored
    importances: pd.DataFrame
    giveaways: dict[str, str]
    duplicates: Duplicates
    unconverged: int
    timed_out: bool

    @property
    def history(self) -> pd.DataFrame:
        """The last search's points as plain values, with their validation scores."""
        points = pd.DataFrame(self.last.history).dropna(axis=1, how="all")
        return points.assign(validation=self.last.metric.shown(self.last.scores))

    @property
    def selected(self) -> list[str] | None:
        """The columns that the model uses, if it was asked to choose some."""
        if not (self.recipe.features or self.recipe.preprocess.select):
            return None
        names = _column_names(self.dataset)
        return [names[place] for place in np.flatnonzero(self.model.svm.used_columns)]


def run_tuning(
    dataset: Dataset,
    asked: Recipe,
    folds: int | str | None = None,
    probability: bool = False,
    independent: bool = False,
    deadline: float = math.inf,
    progress: Progress = lambda *_: None,
) -> Tuning:
    """`independent` takes equal rows for separate cases. `deadline` is by `time.monotonic()`."""
    own, duplicates = BY_TASK[dataset.task], find_duplicates(dataset, independent)
    problem = Problem(
        dataset.X, dataset.y, duplicates.groups, dataset.time, dataset.weights, dataset.offset
    )
    recipe = replace(asked, task=dataset.task, horizon=dataset.horizon)
    problem = recipe.readable(problem)
    recipe = own.with_defaults(recipe, problem, probability).settled(problem)
    task = recipe.task_of(problem)
    metric = task.metric(recipe.metric)
    procedure, splits = _outer_splits(recipe, task, metric, folds)
    splits = duplicates.without_twins(splits)
    searcher, count = search_for_probabilities if probability else search_until, len(splits)
    nested_ends = part_of(deadline, count / (count + _LAST_TUNING + _IMPORTANCES))
    found, models, tuned, default = _cross_validate(
        recipe, task, splits, searcher, nested_ends, progress
    )

    ends = part_of(deadline, _LAST_TUNING / (_LAST_TUNING + _IMPORTANCES))
    report = partial(progress, "all rows", count, count + 1)
    last = searcher(recipe, problem, ends, on_progress=report)
    progress("the final fit", count + 1, count + 1, 0)
    svm = last.finished(fit_until(last.choice, problem, ends))
    is_late = time.monotonic() >= ends

    progress("scores and importances", count + 1, count + 1, 0)
    rivals, names = (
        {"default": default, **own.rivals(tuned, splits, metric)},
        _column_names(dataset),
    )
    details, searches = own.details(tuned, found, models), [*found, last]
    extras = {"calibration": last.calibration, "conformal": details.conformal}
    is_forecast = dataset.offset is not None  # whose lags are meant to tell much
    return Tuning(
        dataset=dataset,
        asked=asked,
        recipe=recipe,
        procedure=procedure,
        last=last,
        model=Model(svm, dataset.layout, task.name, metric.name, task.positive, **extras),
        tuned=tuned,
        assessment=assess(tuned, rivals, metric, _defined(task, own.ALSO_SHOWN)),
        details=details,
        folds=_folds_table(dataset, found, tuned, metric),
        importances=measure_importances(task, metric, splits, models, names, deadline),
        giveaways={} if is_forecast else find_giveaways(task, splits, names, own.giveaway),
        duplicates=duplicates,
        unconverged=sum(each.unconverged for each in searches)
        + sum(not each.converged for each in (*models, svm)),
        timed_out=any(each.result.timed_out for each in searches) or is_late,
    )


def beside_ids(ids: pd.DataFrame, columns: Mapping[str, Any]) -> pd.DataFrame:
    """The ids, then `columns`. An id column with one of those names gets the prefix input_."""
    renamed = ids.rename(columns={name: f"input_{name}" for name in columns})
    return pd.concat([renamed.reset_index(drop=True), pd.DataFrame(columns)], axis=1)


def _cross_validate(
    recipe: Recipe,
    task: Task,
    splits: list[Split],
    searcher: Any,
    deadline: float,
    progress: Progress,
) -> tuple[list[Tuned], list[AnySVM], HeldOut, HeldOut]:
    """Each outer fold's search and model, their predictions, and those of the default setting."""
    ranks, count = task.pairs == 1 or task.metric(recipe.metric).uses_decisions, len(splits)
    found, models, tuned, untuned = [], [], [], []
    for number, split in enumerate(splits):
        ends = part_of(deadline, 1 / (count - number))
        seed, until = derive_seed(recipe.seed, "inner", number), part_of(ends, 0.9)
        report = partial(progress, f"outer fold {number + 1} of {count}", number, count + 1)
        report(0)
        fold: Any = outer_fold(
            recipe, task.problem, split, seed, searcher, deadline=until, on_progress=report
        )
        found.append(fold.found)
        models.append(fold.found.finished(fit_until(fold.found.choice, fold.training, until)))
        default = fit_until(fold.found.default, fold.training, ends)
        tuned.append(predictions_of(models[-1], task, split[1], ranks))
        untuned.append(predictions_of(default, task, split[1], ranks))
    tests = [test for _, test in splits]
    return found, models, HeldOut.of(task, tests, tuned), HeldOut.of(task, tests, untuned)


def _column_names(dataset: Dataset) -> list[str]:
    return list(getattr(dataset.X, "columns", dataset.layout["features"]))


def _outer_splits(
    recipe: Recipe, task: Task, metric: Metric, folds: int | str | None
) -> tuple[str, list[Split]]:
    """Fewer folds than usual only where no number was asked for."""
    problem, most = task.problem, BY_TASK[task.name].most_folds(task, metric)
    if problem.units < 3:
        cure = "" if problem.groups is None else " Choose a finer --groups, or --groups none."
        raise ValueError(
            f"Nested cross-validation needs at least 3 {'groups' if cure else 'rows'}: one each "
            f"to train, validate and test.{cure}"
        )
    usual = OUTER_FOLDS if len(problem.y) <= MANY_ROWS else FEWER_FOLDS
    name = str(min(usual, most) if folds is None else folds)
    name = str(in_forecast(name, "kf|forward|blocked")) if recipe.horizon else name
    if name.isdecimal():
        known = problem.groups, problem.time, recipe.horizon
        name = default_procedure(int(name), task.strata, *known, outer=True)
    splits = recipe.splits(problem, name, derive_seed(recipe.seed, "outer"))
    recipe.require_past(problem, splits, name)
    if any(np.isin(test, rows).any() for rows, test in splits):
        raise ValueError(f"--folds {name} tests on training rows. Use another, such as kf5.")
    if metric.uses_decisions and not (
        all(task.can_score(rows) for rows, _ in splits)
        and any(task.can_score(test) for _, test in splits)
    ):
        raise task.too_small(metric)
    return name, splits


def _defined(task: Task, names: tuple[str, ...]) -> list[Metric]:
    metrics = []
    for name in names:
        with suppress(ValueError):
            metrics.append(task.metric(name))
    return metrics


def _folds_table(
    dataset: Dataset, found: list[Tuned], tuned: HeldOut, metric: Metric
) -> pd.DataFrame:
    places = [np.flatnonzero(tuned.fold == number) for number in range(len(found))]
    table = pd.DataFrame([each.params for each in found]).dropna(axis=1, how="all")
    table.insert(0, "fold", range(1, len(found) + 1))
    table.insert(1, "rows", list(map(len, places)))
    if dataset.groups is not None:
        groups = [pd.unique(dataset.groups[tuned.rows[at]]) for at in places]
        if max(map(len, groups)) == 1:
            table.insert(1, "group", np.concatenate(groups))
    if any(each.metric.name != metric.name for each in found):
        table["searched by"] = [each.metric.name for each in found]
    return table.assign(
        validation=[each.validation for each in found],
        test=[metric.shown(tuned.score(metric, at)) for at in places],
    )
