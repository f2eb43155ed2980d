"""The sentences and summary entries of classes. `regression.py` has the same names."""

import math
from collections.abc import Iterator
from typing import Any

from svmtune.evaluation.data.wording import counted, names_of, quoted
from svmtune.experiments.model.classification import RARE_SHARE
from svmtune.experiments.model.workflow import Tuning
from svmtune.experiments.reporting.tune.scores import interval_text

MEASURES = {
    "auc": "AUC",
    "sensitivity": "sensitivity",
    "specificity": "specificity",
    "brier": "Brier score",
}
RIVALS_EXPLAINED = (
    "The default setting is scikit-learn's SVC(), with the same preprocessing and weights. "
    "Guessing always names the one class for which that scores best."
)
_IMBALANCE = 3  # the largest class over the smallest
_FEW_ROWS = 5


def lines(tuning: Tuning) -> Iterator[str]:
    model, measures = tuning.model, tuning.details.measures
    if model.positive is not None:
        yield f"With {quoted(model.positive)} as the positive class:"
    elif measures:
        yield "Of the probabilities:"
    for name, interval in measures.items():
        if not math.isnan(interval.value):
            yield f"  {MEASURES[name]:<18} {interval_text(interval)}"
    if model.calibration:
        yield labelling(tuning)


def labelling(tuning: Tuning) -> str:
    """How a label follows from the probabilities."""
    calibration = tuning.model.calibration
    assert calibration is not None
    if calibration.weights.min() == calibration.weights.max():
        return "The label is the likeliest class."
    if (cut := threshold(tuning)) is None:
        return "The label is the class whose probability, times its weight, is highest."
    return f"The label is {quoted(tuning.model.positive)} where its probability is above {cut:.3g}."


def threshold(tuning: Tuning) -> float | None:
    model = tuning.model
    if model.calibration is None or model.positive is None:
        return None
    return model.calibration.threshold(model.svm.classes.tolist().index(model.positive))


def notes(tuning: Tuning) -> Iterator[str]:
    counts, asked, recipe = tuning.dataset.class_counts, tuning.asked, tuning.recipe
    small, large = min(counts, key=counts.__getitem__), max(counts, key=counts.__getitem__)
    decided = [
        *["scored by balanced accuracy"] * (recipe.metric != asked.metric),
        *["fitted with balanced class weights"]
        * (recipe.class_weight == "balanced" != asked.class_weight),
    ]
    if decided:
        yield (
            f"Class {quoted(small)} has {counts[small] / tuning.dataset.rows:.1%} of the rows, "
            f"under {RARE_SHARE:.0%}. So that it is found, the model was {' and '.join(decided)}. "
            "For the fewest errors overall, use --metric accuracy."
        )
    elif counts[large] >= _IMBALANCE * counts[small] and tuning.assessment.metric.row_scores:
        yield (
            f"The classes are imbalanced: {quoted(large)} has {counted(counts[large], 'row')} and "
            f"{quoted(small)} has {counts[small]:,}. If small ones matter as much, use "
            "--metric balanced_accuracy --class-weight balanced."
        )
    if rare := [label for label, rows in counts.items() if rows < _FEW_ROWS]:
        yield f"There are fewer than {_FEW_ROWS} rows of {names_of(rare)}."
    scores = tuning.details.per_class
    if never := scores["class"][scores["precision"].isna()].tolist():
        yield f"No held-out row was predicted to be {names_of(never)}."


def summary(tuning: Tuning) -> dict[str, Any]:
    return {
        "positive": tuning.model.positive,
        "threshold": threshold(tuning),
        "per_class": tuning.details.per_class.to_dict("records"),
        "confusion": tuning.details.confusion.to_numpy().tolist(),
    }
