"""`tune`: estimate honestly what tuning achieves on a data set, then tune and fit on all rows."""

import os
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from svmtune.evaluation import resolve_metric
from svmtune.evaluation.data import Dataset, load_dataset
from svmtune.experiments.model import cautions
from svmtune.experiments.model.assessment import assess
from svmtune.experiments.model.duplicates import find_duplicates, join_groups
from svmtune.experiments.model.giveaways import find_giveaways
from svmtune.experiments.model.ids import beside_ids
from svmtune.experiments.model.model import Model
from svmtune.experiments.model.nested import HeldOut, cross_validate, outer_splits
from svmtune.experiments.model.options import (
    find_positive,
    make_preprocess,
    quiet_selection,
    read_class_weight,
)
from svmtune.experiments.model.result import TuneResult, check_folder
from svmtune.experiments.model.search import (
    Recipe,
    Rows,
    calibrate,
    default_budget,
    default_resampling,
    refit,
    search,
)
from svmtune.experiments.spaces import SpaceLike, space_text
from svmtune.tuners import make_tuner, tuner_identity


def tune(
    data: Any,
    target: str | int | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    tuner: Any = "auto",
    budget: int | None = None,
    space: SpaceLike = None,
    kernel: str = "rbf",
    metric: str = "accuracy",
    resampling: str | None = None,
    folds: int | None = None,
    positive: Any = None,
    class_weight: str | Mapping[Any, float] | None = None,
    select: int | None = None,
    scale: bool = True,
    probability: bool = False,
    time_limit: float | None = None,
    seed: int = 0,
    jobs: int = 1,
    memory: str | int | None = None,
    verbose: bool = False,
    **reading: Any,
) -> TuneResult:
    """Tune an SVM on `data`, and estimate its score on new data by nested cross-validation.

    `data`, `target` and `reading` (`groups`, `drop`, `sheet` ...) are as for `load_dataset`; the
    rest are the flags of `svmtune tune`. With `out`, the result is saved in that folder.
    `verbose` says what was read, and shows progress on stderr.
    """
    if out is not None:
        check_folder(out)
    if not isinstance(metric, str):
        raise ValueError("A saved model names its metric, so give a name. TunedSVC takes scorers.")
    tuner_name = tuner if isinstance(tuner, str) else tuner_identity(make_tuner(tuner))
    budget = default_budget(tuner) if budget is None else budget
    dataset = load_dataset(data, target, **reading)
    if verbose:
        print(dataset.describe(), flush=True)
    classes = np.unique(dataset.y)
    positive = find_positive(dataset, positive)
    measure = resolve_metric(metric, classes, positive)

    duplicates = find_duplicates(dataset)
    independent = isinstance(reading.get("groups"), str) and reading["groups"].lower() == "none"
    joined = None
    if duplicates.are_copies and not independent:
        joined = join_groups(dataset.groups, duplicates.pattern)
    rows = Rows(dataset.X, dataset.y, dataset.groups if joined is None else joined)
    splits = outer_splits(rows, folds, measure, seed)

    searches = len(splits) + 1
    fewest_units = min(rows.units(train) for train, _ in splits)
    recipe = Recipe(
        tuner=tuner,
        budget=budget,
        space=space,
        kernel=kernel,
        resampling=resampling or default_resampling(len(rows.y), fewest_units),
        metric=measure.name,
        positive=positive,
        class_weight=read_class_weight(dataset, class_weight),
        preprocess=make_preprocess(dataset, scale, select),
        time_limit=None if time_limit is None else time_limit / searches,
        jobs=jobs,
        memory=memory,
        seed=seed,
    )
    with _Progress(searches, budget, verbose) as progress, quiet_selection():
        nested = cross_validate(recipe, rows, splits, measure, progress.reach)
        objective, found = search(recipe, rows, lambda spent: progress.reach(len(splits), spent))
        slope = calibrate(recipe, rows, found.best_point, objective) if probability else None
        points = [objective.kernel.parameters(point) for point in found.points]
        unconverged = nested.unconverged + objective.unconverged
        del objective  # the refit needs the memory
        progress.reach(searches, 0)
        pipeline = refit(recipe, rows, found.best_point)

    place = 0 if positive is None else classes.tolist().index(positive)
    assessment = assess(nested, measure, classes, place, rows.groups, seed)
    result = TuneResult(
        dataset=dataset,
        model=Model(pipeline, dataset.layout, measure.name, positive, slope),
        best_params=points[found.best],
        assessment=assessment,
        search=found,
        history=pd.DataFrame(points).assign(validation=found.scores),
        folds=nested.folds,
        held_out=_held_out_table(dataset, nested.tuned, classes),
        settings={
            "tuner": tuner_name,
            "budget": int(budget),
            "kernel": kernel,
            "space": space_text(found.space),
            "resampling": str(recipe.resampling),
            "folds": len(splits),
            "class_weight": recipe.class_weight,
            "select": select and int(select),
            "scale": scale,
            "time_limit": time_limit,
            "seed": int(seed),
        },
        cautions=(
            *cautions.about_giveaways(find_giveaways(dataset, splits, rows.units())),
            *cautions.about_scores(assessment),
            *cautions.about_classes(dataset, recipe),
            *cautions.about_repeats(dataset, duplicates, held_together=joined is not None),
            *cautions.about_search(found, unconverged, nested.timed_out or found.timed_out),
        ),
    )
    if out is not None:
        result.save(out)
    return result


def _held_out_table(dataset: Dataset, held_out: HeldOut, classes: np.ndarray) -> pd.DataFrame:
    columns = {
        "fold": held_out.fold + 1,
        "actual": dataset.y,
        "prediction": classes[held_out.labels],
    }
    return beside_ids(dataset.ids, columns)


class _Progress(tqdm):
    """One bar for all searches. In a log it is redrawn seldom."""

    monitor_interval = 0  # no watcher thread that outlives the bar

    def __init__(self, searches: int, budget: int, shown: bool) -> None:
        self._searches, self._budget = searches, budget
        super().__init__(
            desc="Tuning",
            postfix="starting (the first use compiles)",
            total=searches * budget,
            disable=not shown,
            mininterval=0.1 if sys.stderr.isatty() else 10,
            miniters=1,
            bar_format="{l_bar}{bar:20}| {n}/{total} evaluations, {elapsed}{postfix}",
        )

    def reach(self, search: int, evaluations: int) -> None:
        stages = {self._searches - 1: "all rows", self._searches: "final fit"}
        stage = stages.get(search, f"outer fold {search + 1}")
        self.update(search * self._budget + evaluations - self.n)
        self.set_postfix_str(stage, refresh=search == self._searches)
