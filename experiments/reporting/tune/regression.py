"""The sentences and summary entries of numbers. `classification.py` has the same names."""

import math
from collections.abc import Iterator
from typing import Any

from svmtune.experiments.model.intervals import LEVEL
from svmtune.experiments.model.workflow import Tuning
from svmtune.experiments.reporting.tune.scores import amount_text

RIVALS_EXPLAINED = (
    "The default setting is scikit-learn's SVR() on the standardised target, with the same "
    "preprocessing. The linear model is ridge regression."
)


def lines(tuning: Tuning) -> Iterator[str]:
    details = tuning.details
    if math.isfinite(details.width):
        yield (
            f"The {LEVEL:.0%} prediction intervals held {details.coverage:.1%} of held-out rows, "
            f"and reach about {amount_text(details.width / 2)} to either side."
        )


def notes(tuning: Tuning) -> Iterator[str]:
    if math.isinf(tuning.details.conformal.ends(tuning.tuned.values[:1], LEVEL)[1][0]):
        yield (
            f"There are too few rows for {LEVEL:.0%} prediction intervals, which are therefore "
            "infinite. Give `predict` a lower --level."
        )


def summary(tuning: Tuning) -> dict[str, Any]:
    details = tuning.details
    measured = math.isfinite(details.width)
    return {"coverage": details.coverage if measured else None, "prediction_width": details.width}
