"""The page's sections on classes: their scores, the ROC curve and the probabilities."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.metrics import roc_curve

from svmtune.evaluation.data.wording import quoted
from svmtune.experiments.model.intervals import Interval
from svmtune.experiments.model.workflow import Tuning
from svmtune.experiments.reporting.page import Block, Chart, PageTable, Section
from svmtune.experiments.reporting.style import COLOURS, COLUMN, GREY, short_labels
from svmtune.experiments.reporting.tune.classification import MEASURES, labelling, threshold
from svmtune.experiments.reporting.tune.figures import interval_table
from svmtune.experiments.reporting.tune.scores import interval_text

_MOST_NUMBERED_CLASSES = 15
_MOST_NAMED_CLASSES = 40
_THRESHOLDS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
_BINS, _LEAST_IN_A_BIN = 10, 15


def sections(tuning: Tuning) -> list[Section]:
    return [
        Section("Classes", _classes(tuning)),
        Section("ROC curve", _roc(tuning) if tuning.model.positive is not None else []),
        Section("Probabilities", _probabilities(tuning) if tuning.model.calibration else []),
    ]


def mean_roc(tuning: Tuning) -> np.ndarray:
    """The folds' curves, averaged vertically: their models' decision values do not compare."""
    tuned, place = tuning.tuned, _positive_place(tuning)
    rates, curves, says = np.linspace(0, 1, 501), [], []
    is_positive, values = tuned.truth == place, tuned.decisions[:, 0] * (-1 if place else 1)
    for at in (tuned.fold == fold for fold in np.unique(tuned.fold)):
        if say := tuned.say(at):
            says.append(say)
            curves.append(np.interp(rates, *roc_curve(is_positive[at], values[at])[:2]))
    return np.array([[0, *rates], [0, *np.average(curves, 0, says)]])


def thresholds(is_positive: np.ndarray, shares: np.ndarray, own: float) -> pd.DataFrame:
    cuts = np.unique([*_THRESHOLDS, own])
    flagged = pd.DataFrame(shares[:, None] > cuts)
    return pd.DataFrame(
        {
            "threshold": cuts,
            "sensitivity": flagged[is_positive].mean(),
            "specificity": 1 - flagged[~is_positive].mean(),
            "precision": flagged[is_positive].sum() / flagged.sum(),
            "accuracy": flagged.eq(is_positive, axis=0).mean(),
            "share flagged": flagged.mean(),
        }
    )


def _positive_place(tuning: Tuning) -> int:
    return tuning.details.confusion.index.tolist().index(tuning.model.positive)


def _classes(tuning: Tuning) -> list[Block]:
    confusion = tuning.details.confusion
    counts = confusion.rename(columns=lambda label: f"predicted {label}")
    side = min(6.5, 2.2 + 0.14 * len(confusion))
    return [
        PageTable("per_class", "Scores by class, on held-out rows.", tuning.details.per_class),
        Chart(
            "confusion",
            "Confusion matrix of the held-out rows, shaded by the share of each true class.",
            partial(_draw_confusion, confusion),
            (max(COLUMN, side + 0.4), side),
        ),
        PageTable(
            "confusion",
            "The confusion matrix as a table.",
            counts.rename_axis("true class").reset_index(),
            folded=True,
        ),
    ]


def _roc(tuning: Tuning) -> list[Block]:
    measures = tuning.details.measures
    table = PageTable(
        "two_classes",
        f"Held-out rows, with {quoted(tuning.model.positive)} as the positive class "
        "(--positive names the other).",
        interval_table({MEASURES[name]: value for name, value in measures.items()}, "value"),
    )
    if np.isnan(measures["auc"].value):
        return [table, "No fold holds both classes, so there is no ROC curve and no AUC."]
    caption = (
        "ROC curve, as the mean of the outer folds' curves. The point is the model's own "
        "threshold, with the intervals of its sensitivity and specificity."
    )
    draw = partial(_draw_roc, mean_roc(tuning), measures)
    return [table, Chart("roc", caption, draw, (COLUMN, 3.0))]


def _probabilities(tuning: Tuning) -> list[Block]:
    shares, truth, own = tuning.details.probabilities, tuning.tuned.truth, threshold(tuning)
    places = shares.argmax(axis=1) if own is None else _positive_place(tuning)
    what = "the likeliest class" if own is None else quoted(tuning.model.positive)
    given, came_true = shares[np.arange(len(truth)), places], truth == places
    constant = 1 - np.sum((np.bincount(truth) / len(truth)) ** 2)
    blocks: list[Block] = [
        f"On held-out rows the Brier score is {interval_text(tuning.details.measures['brier'])}, "
        f"where lower is better. The classes' shares alone would score "
        f"{constant if own is None else constant / 2:.3f}. {labelling(tuning)}",
        Chart(
            "calibration",
            f"The probability given to {what}, against how often it came true, in equal bins of "
            "held-out rows. Bars are two standard errors long each way.",
            partial(_draw_calibration, given, came_true),
            (COLUMN, 3.0),
        ),
    ]
    if own is not None:
        table = thresholds(came_true, given, own)
        caption = f"Predicting {what} above each probability. The model's own threshold is bold."
        bold = np.tile(table[["threshold"]] == own, table.shape[1])
        blocks.append(PageTable("thresholds", caption, table, {"threshold": ".3g"}, bold))
    return blocks


def _draw_confusion(confusion: pd.DataFrame, figure: Figure) -> None:
    counts = confusion.to_numpy()
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes = figure.subplots()
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, interpolation="none")
    axes.set(xlabel="predicted class", ylabel="true class", xticks=[], yticks=[])
    if len(counts) <= _MOST_NAMED_CLASSES:
        names = short_labels(list(confusion.index), 16)
        crowded = len(names) * max(map(len, names)) > 32
        axes.set_xticks(range(len(names)), names, rotation=90 if crowded else 0)
        axes.set_yticks(range(len(names)), names)
    if len(counts) <= _MOST_NUMBERED_CLASSES:
        for (row, column), count in np.ndenumerate(counts):
            colour = "white" if shares[row, column] > 0.55 else "black"
            if count or len(counts) <= 5:
                axes.text(column, row, str(count), ha="center", va="center", color=colour)


def _draw_roc(curve: np.ndarray, measures: dict[str, Interval], figure: Figure) -> None:
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], ":", color=GREY, label="guessing")
    axes.plot(*curve, color=COLOURS[0], label=f"AUC {measures['auc'].value:.3f}")
    sensitivity, specificity = measures["sensitivity"], measures["specificity"]
    axes.errorbar(
        1 - specificity.value,
        sensitivity.value,
        xerr=[[specificity.high - specificity.value], [specificity.value - specificity.low]],
        yerr=[[sensitivity.value - sensitivity.low], [sensitivity.high - sensitivity.value]],
        fmt="o",
        color=COLOURS[1],
        label="the model's threshold",
    )
    axes.set(xlabel="1 − specificity", ylabel="sensitivity", aspect="equal")
    axes.legend(loc="lower right")


def _draw_calibration(given: np.ndarray, came_true: np.ndarray, figure: Figure) -> None:
    bins = np.array_split(np.argsort(given), np.clip(len(given) // _LEAST_IN_A_BIN, 2, _BINS))
    means, shares, sizes = np.array(
        [(given[at].mean(), came_true[at].mean(), len(at)) for at in bins]
    ).T
    reach = 2 * np.sqrt(shares * (1 - shares) / sizes)
    axes, top = figure.subplots(), min(1.1 * max(means.max(), (shares + reach).max()), 1.02)
    axes.plot([0, top], [0, top], ":", color=GREY)
    axes.errorbar(means, shares, reach, fmt="o-", elinewidth=0.7)
    ends = (-top / 50, top)
    axes.set(xlabel="probability given", ylabel="share that came true", xlim=ends, ylim=ends)
    axes.set_aspect("equal")
