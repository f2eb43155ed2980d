"""Nested cross-validation: predict each row after a whole tuning that never saw it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from svmtune.evaluation.data.wording import quoted
from svmtune.evaluation.engine.interface import Predictions
from svmtune.evaluation.metrics import Metric
from svmtune.evaluation.problem import Problem
from svmtune.evaluation.resampling import derive_seed, make_splits
from svmtune.evaluation.tasks import Classification
from svmtune.experiments.model.search import Recipe, Rows, search

OUTER_FOLDS = 5
Split = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class HeldOut:
    """One prediction for each row, with classes as their places in the sorted labels."""

    truth: np.ndarray
    fold: np.ndarray
    labels: np.ndarray
    decisions: np.ndarray  # (rows, pairs of classes), positive for a pair's first class

    def score(self, metric: Metric, rows: np.ndarray) -> float:
        """Labels are pooled. Decision values are ranked within their own fold's model only."""
        parts = [rows]
        if metric.uses_decisions:
            parts = [rows[self.fold[rows] == fold] for fold in range(self.fold.max() + 1)]
            parts = [part for part in parts if self.has_every_class(part)]
        scores = [
            metric.measure(
                self.truth[part], Predictions(self.labels[None, part], self.decisions[None, part])
            )[0]
            for part in parts
        ]
        return float(np.mean(scores)) if scores else np.nan

    def has_every_class(self, rows: np.ndarray) -> bool:
        return bool(np.bincount(self.truth[rows], minlength=self.truth.max() + 1).all())


@dataclass(frozen=True)
class Nested:
    tuned: HeldOut
    default: HeldOut  # the same folds at libsvm's default setting
    folds: pd.DataFrame  # what each fold's search chose
    unconverged: int
    timed_out: bool


def outer_splits(data: Rows, folds: int | None, metric: Metric, seed: int) -> list[Split]:
    """The outer folds. Fewer than asked for only where no number was asked for."""
    unit = "row" if data.groups is None else "group"
    units = np.arange(len(data.y)) if data.groups is None else data.groups
    by_class = pd.Series(units).groupby(data.y).nunique()
    if (by_class > 1).sum() < 2:
        cure = "" if data.groups is None else " If the rows are independent, use --groups none."
        raise ValueError(
            f"Class {quoted(by_class.idxmin())} has only one {unit}, so no model can be both "
            f"trained and tested on it. Two classes need at least two {unit}s each.{cure}"
        )
    if data.units() < 3:
        raise ValueError(
            "Nested cross-validation needs at least 3 groups: one each to train, validate and "
            "test. Choose a finer column for --groups, or --groups none."
        )
    if metric.uses_decisions and by_class.min() < 2:
        raise Classification(Problem(None, data.y)).too_small(metric)
    if folds is None:
        folds = min(OUTER_FOLDS, by_class.min() if metric.uses_decisions else data.units())
    return make_splits(folds, data.y, groups=data.groups, seed=derive_seed(seed, "outer"))


def cross_validate(
    recipe: Recipe,
    data: Rows,
    splits: list[Split],
    metric: Metric,
    on_progress: Callable[[int, int], Any],
) -> Nested:
    """Tune on each split's training rows. `on_progress` gets the fold and its evaluations."""
    classes, truth = np.unique(data.y, return_inverse=True)
    wants_decisions = len(classes) == 2 or metric.uses_decisions
    pairs = len(classes) * (len(classes) - 1) // 2 if wants_decisions else 0
    fold_of_row = np.zeros_like(truth)
    for fold, (_, test) in enumerate(splits):
        fold_of_row[test] = fold
    tuned, default = (
        HeldOut(truth, fold_of_row, np.empty_like(truth), np.zeros((len(truth), pairs)))
        for _ in range(2)
    )
    chosen, unconverged, timed_out = [], 0, False
    for fold, (train, test) in enumerate(splits):
        inner = replace(recipe, seed=derive_seed(recipe.seed, "inner", fold))
        objective, result = search(
            inner.for_classes(data.y[train]),
            data.take(train),
            lambda spent, fold=fold: on_progress(fold, spent),  # type: ignore[misc]
        )
        unconverged += objective.unconverged
        timed_out |= result.timed_out
        objective = replace(recipe, resampling=[(train, test)], metric="accuracy").objective(data)
        for held_out, point in ((tuned, result.best_point), (default, objective.default)):
            held_out.labels[test] = np.searchsorted(classes, objective.predict(point)[0])
            if wants_decisions:
                (values,) = objective.decision_function(point)
                held_out.decisions[test] = -values[:, None] if values.ndim == 1 else values
        unconverged += objective.unconverged
        chosen.append(
            {
                "fold": fold + 1,
                "rows": len(test),
                **objective.kernel.parameters(result.best_point),
                "validation": result.best_score,
                "test": tuned.score(metric, test),
            }
        )
        del objective  # two engines at once would double the memory
    return Nested(tuned, default, pd.DataFrame(chosen), unconverged, timed_out)
