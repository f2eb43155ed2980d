"""The figures of the tuning report."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.spatial import KDTree

from svmtune.experiments.model.assessment import TwoClasses
from svmtune.experiments.reporting.style import COLOURS, GREY, short_labels
from svmtune.experiments.spaces import plain_name
from svmtune.tuners import SearchResult

_PIXELS = 300
_MOST_NUMBERED_CLASSES = 15
_MOST_NAMED_CLASSES = 40


def draw_surface(search: SearchResult, metric: str, figure: Figure) -> None:
    """Validation scores over the axes that were searched, at the chosen degree if there is one."""
    space, best = search.space, search.best_point
    shown = np.isfinite(search.scores) & (search.points == best)[:, space.integer].all(axis=1)
    points, scores = search.points[shown], search.scores[shown]
    varied = np.flatnonzero(~space.integer & (space.high > space.low)).tolist() or [0]
    titles = [f"log2 {plain_name(space.names[axis])}" for axis in varied]
    axes = figure.subplots()
    if len(varied) == 1:
        axes.plot(points[:, varied[0]], scores, "o")
        star, titles = (best[varied[0]], search.best_score), [*titles, f"validation {metric}"]
    else:
        _shade(axes, points[:, varied], scores, space.low[varied], space.high[varied])
        clipped = "min" if axes.images[0].norm.vmin > scores.min() else "neither"
        figure.colorbar(axes.images[0], label=f"validation {metric}", extend=clipped)
        star = tuple(best[varied])
    axes.plot(*star, "*", markersize=12, color=COLOURS[1], markeredgecolor="white", clip_on=False)
    axes.set(xlabel=titles[0], ylabel=titles[1])
    if space.integer.any():
        axes.set_title(f"degree {best[space.integer][0]:g}")


def _shade(
    axes: Axes, points: np.ndarray, scores: np.ndarray, low: np.ndarray, high: np.ndarray
) -> None:
    pixels = np.stack(np.meshgrid(*np.linspace(low, high, _PIXELS).T), axis=-1)
    nearest = KDTree(points / (high - low)).query(pixels / (high - low))[1]
    # Hopeless corners would otherwise take the whole colour scale.
    floor = np.quantile(scores, 0.2)
    axes.imshow(
        scores[nearest],
        extent=(low[0], high[0], low[1], high[1]),
        origin="lower",
        aspect="auto",
        interpolation="nearest",
        vmin=floor if floor < scores.max() else scores.min(),
    )
    size = 3 if len(points) <= 300 else 1
    axes.plot(*points.T, "o", markersize=size, color="white", mec="black", mew=size / 8)


def draw_confusion(confusion: pd.DataFrame, figure: Figure) -> None:
    counts = confusion.to_numpy()
    shares = counts / counts.sum(axis=1, keepdims=True)
    axes = figure.subplots()
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, interpolation="nearest")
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


def draw_roc(scores: TwoClasses, figure: Figure) -> None:
    assert scores.roc is not None and scores.auc is not None
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], ":", color=GREY, label="guessing")
    axes.plot(*scores.roc.to_numpy().T, color=COLOURS[0], label=f"AUC {scores.auc.value:.3f}")
    sensitivity, specificity = scores.sensitivity, scores.specificity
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
