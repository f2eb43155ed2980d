"""All that `tune` and `predict` do for classes alone. `regression.py` has the same names."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from svmtune.evaluation.blend import AnySVM
from svmtune.evaluation.data import NewRows
from svmtune.evaluation.data.wording import quoted
from svmtune.evaluation.engine.interface import Predictions
from svmtune.evaluation.metrics import Metric
from svmtune.evaluation.problem import Problem, take_rows
from svmtune.evaluation.resampling import Split
from svmtune.evaluation.tasks import Classification, resolve_metric
from svmtune.experiments.model.calibration import class_margins
from svmtune.experiments.model.held_out import HeldOut
from svmtune.experiments.model.intervals import Interval
from svmtune.experiments.model.saved import Model
from svmtune.experiments.model.training import Tuned
from svmtune.experiments.procedure import Recipe

ALSO_SHOWN = ("accuracy", "balanced_accuracy")
PROBABILITY = "probability_"
RARE_SHARE = 0.2
_LEAST_GIVEAWAY = 0.97
_MOST_ERRORS_LEFT = 0.1  # of those that guessing makes


@dataclass(frozen=True, eq=False)
class Details:
    confusion: pd.DataFrame  # true classes down, predicted ones across
    per_class: pd.DataFrame
    measures: dict[str, Interval]  # auc, sensitivity and specificity of two classes; brier
    probabilities: np.ndarray | None  # (held-out rows, classes)
    conformal = None


def with_defaults(recipe: Recipe, problem: Problem, probability: bool) -> Recipe:
    """Where one of two classes is rare, accuracy would reward a model that never finds it."""
    task = Classification(problem)
    if len(task.sizes) > 2 or task.sizes.min() >= RARE_SHARE * task.sizes.sum():
        return recipe
    recipe = replace(recipe, metric=recipe.metric or "balanced_accuracy")
    counts_rows_alike = task.metric(recipe.metric).row_scores is not None
    if recipe.class_weight is None and not counts_rows_alike:
        return replace(recipe, class_weight="balanced")
    return recipe


def most_folds(task: Classification, metric: Metric) -> int:
    problem = task.problem
    unit = "row" if problem.groups is None else "group"
    units = np.arange(len(problem.y)) if problem.groups is None else problem.groups
    by_class = pd.Series(units).groupby(problem.y).nunique()
    if (by_class > 1).sum() < 2:
        cure = "" if problem.groups is None else " If the rows are independent, use --groups none."
        raise ValueError(
            f"Class {quoted(by_class.idxmin())} has only one {unit}, so no model can be both "
            f"trained and tested on it. Two classes need at least two {unit}s each.{cure}"
        )
    return max(by_class.min(), 2) if metric.uses_decisions else problem.units


def rivals(tuned: HeldOut, splits: Sequence[Split], metric: Metric) -> dict[str, HeldOut]:
    """Guessing always names the one class for which that scores best."""
    places = np.unique(tuned.truth)[: 1 if metric.uses_decisions else None]
    guesses = (tuned.predicting(np.full_like(tuned.values, place)) for place in places)
    best = max(guesses, key=lambda guess: np.nan_to_num(guess.score(metric), nan=-np.inf))
    return {"guessing": best}


def details(tuned: HeldOut, found: Sequence[Tuned], models: Sequence[AnySVM]) -> Details:
    task, truth = tuned.task, tuned.truth
    assert isinstance(task, Classification)
    counts = np.zeros((len(task.classes),) * 2, dtype=int)
    np.add.at(counts, (truth, tuned.values), 1)
    hits, actual, predicted = counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0)
    with np.errstate(invalid="ignore"):
        shares = {"precision": hits / predicted, "recall": hits / actual}
        per_class = {"rows": actual, **shares, "f1": 2 * hits / (actual + predicted)}
    measures, probabilities = {}, _probabilities(tuned, found, models)
    if len(task.classes) == 2:
        measures = {
            "auc": tuned.interval(task.metric("roc_auc")),
            "sensitivity": _recall(tuned, task.positive_place),
            "specificity": _recall(tuned, 1 - task.positive_place),
        }
    if probabilities is not None:
        jackknife, errors = tuned.jackknife(), _squared_errors(probabilities, truth)
        scores = jackknife.scores(lambda at: -errors[at].mean())
        value, low, high = jackknife.interval(scores, (-np.inf, 0.0))
        measures["brier"] = Interval(-value, -high, -low)
    return Details(
        pd.DataFrame(counts, index=task.classes, columns=task.classes),
        pd.DataFrame({"class": task.classes, **per_class}),
        measures,
        probabilities,
    )


def giveaway(targets: np.ndarray, guesses: np.ndarray) -> str | None:
    """What one column's `guesses` of the target columns achieve, if that is too good to be true."""
    accuracy = np.mean(guesses.argmax(axis=1) == targets.argmax(axis=1))
    needed = max(_LEAST_GIVEAWAY, 1 - _MOST_ERRORS_LEFT * (1 - targets.mean(axis=0).max()))
    return f"predicts {accuracy:.1%} of held-out rows" if accuracy >= needed else None


def predict(model: Model, rows: NewRows, level: float) -> tuple[dict[str, Any], dict[str, float]]:
    """The columns of `predict`, and the scores of the labelled rows."""
    assert model.classes is not None
    classes, decisions = model.classes.tolist(), model.svm.decisions(rows.X)
    labels = model.svm.predict(rows.X)
    elected, probabilities = np.searchsorted(model.classes, labels), None
    shown = elected if model.positive is None else classes.index(model.positive)
    margins = class_margins(decisions)[np.arange(len(labels)), shown]
    columns = {"prediction": labels, "decision": margins}
    if model.calibration:
        probabilities = model.calibration.probabilities(decisions)
        columns |= {f"{PROBABILITY}{c}": p for c, p in zip(classes, probabilities.T, strict=True)}
    if rows.y is None:
        return columns, {}

    # A label that the model does not know counts as an error.
    labelled = pd.notna(rows.y)
    unknown = [label for label in dict.fromkeys(rows.y[labelled]) if label not in classes]
    places = {label: place for place, label in enumerate(classes + unknown)}
    truth = np.array([places[label] for label in rows.y[labelled]])
    predictions = Predictions(elected[None, labelled], decisions[None, labelled])
    metrics = [resolve_metric(name, range(len(places))) for name in ALSO_SHOWN]
    if not unknown and len(set(truth)) == len(classes):
        names = [model.metric, *["roc_auc"] * (len(classes) == 2)]
        metrics += [resolve_metric(name, classes, model.positive) for name in names]
    scores = {each.name: float(each.shown(each.measure(truth, predictions)[0])) for each in metrics}
    if model.positive is not None:
        for name, place in (("sensitivity", shown), ("specificity", 1 - shown)):
            if (truth == place).any():
                scores[name] = float(np.mean(elected[labelled][truth == place] == place))
    if probabilities is not None and not unknown:
        scores["brier"] = float(_squared_errors(probabilities[labelled], truth).mean())
    return columns, scores


def _recall(tuned: HeldOut, place: int) -> Interval:
    if not len(at := np.flatnonzero(tuned.truth == place)):
        return Interval(np.nan, np.nan, np.nan)
    jackknife, is_hit = tuned.jackknife(at), tuned.values[at] == place
    return jackknife.interval(jackknife.scores(lambda kept: is_hit[kept].mean()), (0, 1), len(at))


def _probabilities(
    tuned: HeldOut, found: Sequence[Tuned], models: Sequence[AnySVM]
) -> np.ndarray | None:
    assert tuned.task.classes is not None
    shares = np.zeros((len(tuned.rows), len(tuned.task.classes)))
    for number, (fold, svm) in enumerate(zip(found, models, strict=True)):
        if fold.calibration is None:
            return None
        at = np.flatnonzero(tuned.fold == number)
        decisions = svm.decisions(take_rows(tuned.task.problem.X, tuned.rows[at]))
        known = np.searchsorted(tuned.task.classes, svm.classes)
        shares[np.ix_(at, known)] = fold.calibration.probabilities(decisions)
    return shares


def _squared_errors(probabilities: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Each row's Brier score, which for two classes is that of one, as in scikit-learn."""
    errors = ((probabilities - np.eye(probabilities.shape[1])[truth]) ** 2).sum(axis=1)
    return errors / 2 if probabilities.shape[1] == 2 else errors
