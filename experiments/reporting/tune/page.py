"""The page that `tune` writes."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

import pandas as pd

from svmtune.evaluation.data.wording import counted, quoted
from svmtune.experiments.model.intervals import LEVEL, Interval
from svmtune.experiments.model.result import TuneResult
from svmtune.experiments.reporting.page import (
    Block,
    Chart,
    Lead,
    Note,
    PageTable,
    Section,
    write_page,
)
from svmtune.experiments.reporting.style import COLUMN
from svmtune.experiments.reporting.tune.figures import draw_confusion, draw_roc, draw_surface

_PARAMETERS = {"C": ".4g", "gamma": ".4g"}
_ENDS = (f"{LEVEL:.0%} low", f"{LEVEL:.0%} high")


def write_tune_report(result: TuneResult, out: Path) -> Path:
    sections = [
        Section("Result", _result(result)),
        Section("Classes", _classes(result)),
        Section("ROC curve", _roc(result)),
        Section("Search", _search(result)),
        Section("Data", result.dataset.describe().splitlines()),
    ]
    subtitle = f"Predicting {quoted(result.dataset.target)} with {result.chosen()}"
    return write_page(out, f"A tuned SVM for {result.dataset.name}", sections, subtitle)


def _result(result: TuneResult) -> list[Block]:
    scores = result.assessment
    table = _intervals(
        {
            "Tuned": scores.estimate,
            "Default setting": scores.default,
            "Guessing": scores.guessing,
            "Gain over the default setting": scores.gain_over_default,
            "Gain over guessing": scores.gain_over_guessing,
        },
        result.model.metric,
    )
    caption = (
        "Scores of held-out rows. The default setting is libsvm's: C = 1 and gamma = 1 / features. "
        "Guessing always names the one class for which that scores best."
    )
    return [
        Lead(f"{result.expectation()}."),
        f"The estimate comes from {result.method()}: every row was predicted after a search and a "
        "fit that never saw it. The saved model was then tuned and fitted on all rows. Its "
        f"validation score, {result.search.best_score:.3f}, guided that search and is no estimate.",
        *map(Note, result.cautions),
        PageTable("estimate", caption, table),
    ]


def _classes(result: TuneResult) -> list[Block]:
    confusion = result.assessment.confusion
    counts = confusion.rename(columns=lambda label: f"predicted {label}")
    side = min(6.5, 2.2 + 0.14 * len(confusion))
    return [
        PageTable("per_class", "Scores by class, on held-out rows.", result.assessment.per_class),
        Chart(
            "confusion",
            "Confusion matrix of the held-out rows, shaded by the share of each true class.",
            partial(draw_confusion, confusion),
            (max(COLUMN, side + 0.4), side),
        ),
        PageTable(
            "confusion",
            "The confusion matrix as a table.",
            counts.rename_axis("true class").reset_index(),
            folded=True,
        ),
    ]


def _roc(result: TuneResult) -> list[Block]:
    two = result.assessment.two_classes
    if two is None:
        return []
    scores = {"AUC": two.auc, "Sensitivity": two.sensitivity, "Specificity": two.specificity}
    table = PageTable(
        "two_classes",
        f"Held-out rows, with {quoted(result.model.positive)} as the positive class "
        "(--positive names the other).",
        _intervals(scores, "value"),
    )
    if two.roc is None:
        return [table, "No fold holds both classes, so there is no ROC curve and no AUC."]
    caption = (
        "ROC curve, as the mean of the outer folds' curves. The point is the model's own "
        "threshold, with the intervals of its sensitivity and specificity."
    )
    return [table, Chart("roc", caption, partial(draw_roc, two), (COLUMN, 3.0))]


def _search(result: TuneResult) -> list[Block]:
    settings = result.settings
    steps = ["filling in missing numbers", "coding text"]
    if settings["scale"]:
        steps.append("standardising")
    if settings["select"]:
        steps.append(f"selecting {counted(settings['select'], 'column')} by the F test")
    weights = f" Class weights: {settings['class_weight']}." if settings["class_weight"] else ""
    return [
        f"The tuner {settings['tuner']} spent {counted(result.search.evaluations, 'evaluation')} "
        f"under {settings['resampling']}, with seed {settings['seed']}. Preprocessing "
        f"({', '.join(steps)}) was fitted on each split's training rows alone.{weights}",
        Chart(
            "surface",
            "The search surface on all rows. Dots are the points scored, and the star is the one "
            "chosen. Any shading is the validation score of the nearest dot.",
            partial(draw_surface, result.search, result.model.metric),
            (4.6, 3.2),
        ),
        PageTable(
            "folds",
            "What each outer fold's search chose. Very different values often score alike, since "
            "a larger C makes up for a smaller gamma.",
            result.folds,
            _PARAMETERS,
        ),
        PageTable(
            "search", "Every point scored on all rows.", result.history, _PARAMETERS, folded=True
        ),
    ]


def _intervals(scores: Mapping[str, Interval | float | None], heading: str) -> pd.DataFrame:
    rows = [
        (name, *score) if isinstance(score, Interval) else (name, score, None, None)
        for name, score in scores.items()
        if score is not None
    ]
    return pd.DataFrame(rows, columns=["measure", heading, *_ENDS])
