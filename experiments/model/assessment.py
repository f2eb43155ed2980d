"""What the held-out predictions say: the estimate, its baselines, and the scores by class."""

import re
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from sklearn.metrics import roc_curve

from svmtune.evaluation.metrics import Metric
from svmtune.evaluation.tasks import resolve_metric
from svmtune.experiments.model.intervals import GroupBootstrap, Interval
from svmtune.experiments.model.nested import HeldOut, Nested

# The metrics that end at 1. They begin at 0, but for mcc.
_BOUNDED = re.compile("accuracy|precision|recall|f1|jaccard|roc_auc|mcc")


@dataclass(frozen=True)
class TwoClasses:
    sensitivity: Interval
    specificity: Interval
    auc: Interval | None  # None where no fold holds both classes
    roc: pd.DataFrame | None


@dataclass(frozen=True)
class Assessment:
    estimate: Interval
    default: float
    guessing: float
    gain_over_default: Interval
    gain_over_guessing: Interval
    confusion: pd.DataFrame  # true classes down, predicted ones across
    per_class: pd.DataFrame
    two_classes: TwoClasses | None


def assess(
    nested: Nested,
    metric: Metric,
    classes: np.ndarray,
    positive: int,
    groups: np.ndarray | None,
    seed: int,
) -> Assessment:
    """`positive` is a place in `classes`, and matters only where there are two."""
    tuned, rows = nested.tuned, np.arange(len(nested.tuned.truth))
    bootstrap = GroupBootstrap(rows, groups, seed)
    guess = _best_guess(tuned, metric, rows)

    def gain_over(rival: HeldOut) -> Interval:
        return bootstrap.symmetric(lambda at: tuned.score(metric, at) - rival.score(metric, at))

    counts = np.zeros((len(classes), len(classes)), dtype=int)
    np.add.at(counts, (tuned.truth, tuned.labels), 1)
    return Assessment(
        estimate=_interval(tuned, metric, bootstrap),
        default=nested.default.score(metric, rows),
        guessing=guess.score(metric, rows),
        gain_over_default=gain_over(nested.default),
        gain_over_guessing=gain_over(guess),
        confusion=pd.DataFrame(counts, index=classes, columns=classes),
        per_class=_per_class(counts, classes),
        two_classes=_two_classes(tuned, positive, groups, seed) if len(classes) == 2 else None,
    )


def _interval(held_out: HeldOut, metric: Metric, bootstrap: GroupBootstrap) -> Interval:
    statistic = partial(held_out.score, metric)
    if not _BOUNDED.search(metric.name):
        return bootstrap.symmetric(statistic)
    sizes = np.bincount(held_out.truth)
    # A score that gives every class a say is only as sure as its small classes allow.
    evidence = sizes.sum() if metric.name == "accuracy" else len(sizes) ** 2 / (1 / sizes).sum()
    return bootstrap.bounded(statistic, evidence, -1.0 if metric.name == "mcc" else 0.0)


def _best_guess(held_out: HeldOut, metric: Metric, rows: np.ndarray) -> HeldOut:
    """Always naming one class: the one for which that scores best."""
    blind = replace(held_out, decisions=np.zeros_like(held_out.decisions))
    labels = range(held_out.truth.max() + 1)
    guesses = (replace(blind, labels=np.full_like(blind.labels, label)) for label in labels)
    return max(guesses, key=lambda guess: np.nan_to_num(guess.score(metric, rows), nan=-np.inf))


def _per_class(counts: np.ndarray, classes: np.ndarray) -> pd.DataFrame:
    hits, actual, predicted = counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0)
    return pd.DataFrame(
        {
            "class": classes,
            "rows": actual,
            "precision": np.where(predicted > 0, hits / np.maximum(predicted, 1), np.nan),
            "recall": hits / actual,
            "f1": 2 * hits / (actual + predicted),
        }
    )


def _two_classes(
    held_out: HeldOut, positive: int, groups: np.ndarray | None, seed: int
) -> TwoClasses:
    def recall(label: int) -> Interval:
        rows, is_hit = np.flatnonzero(held_out.truth == label), held_out.labels == label
        bootstrap = GroupBootstrap(rows, groups, seed)
        return bootstrap.bounded(lambda at: float(is_hit[at].mean()), len(rows))

    auc, roc = None, _mean_roc(held_out, positive)
    if roc is not None:
        bootstrap = GroupBootstrap(np.arange(len(held_out.truth)), groups, seed)
        auc = _interval(held_out, resolve_metric("roc_auc", [0, 1]), bootstrap)
    return TwoClasses(recall(positive), recall(1 - positive), auc, roc)


def _mean_roc(held_out: HeldOut, positive: int) -> pd.DataFrame | None:
    """The folds' curves, averaged vertically: their models' decision values do not compare."""
    rates, curves = np.linspace(0, 1, 501), []
    values = held_out.decisions[:, 0] * (-1 if positive else 1)
    for fold in np.unique(held_out.fold):
        rows = np.flatnonzero(held_out.fold == fold)
        if held_out.has_every_class(rows):
            false_rates, true_rates, _ = roc_curve(held_out.truth[rows] == positive, values[rows])
            curves.append(np.interp(rates, false_rates, true_rates))
    if not curves:
        return None
    return pd.DataFrame(
        {"false_positive_rate": [0, *rates], "true_positive_rate": [0, *np.mean(curves, axis=0)]}
    )
