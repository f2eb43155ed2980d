"""The figures and the table that every tuning's page has."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.spatial import KDTree

from svmtune.experiments.model.intervals import LEVEL, Interval
from svmtune.experiments.reporting.style import COLOURS, GREY, short_labels

_PIXELS = 150
_SEARCHED = ("C", "gamma", "epsilon")
_SAME_SURFACE = ("kernel", "degree", "scaling", "column_weights")


def interval_table(scores: Mapping[str, Interval | float], heading: str) -> pd.DataFrame:
    rows = [
        (name, *score) if isinstance(score, Interval) else (name, score, np.nan, np.nan)
        for name, score in scores.items()
    ]
    return pd.DataFrame(rows, columns=["measure", heading, f"{LEVEL:.0%} low", f"{LEVEL:.0%} high"])


def draw_surface(
    history: pd.DataFrame, best: int, metric: str, is_loss: bool, figure: Figure
) -> None:
    """Validation scores over the first two parameters that were searched, for the chosen kernel."""
    kinds = history.filter(items=_SAME_SURFACE).map(str)
    is_scored = np.isfinite(history["validation"]) | (history.index == best)
    shown = history[(kinds == kinds.iloc[best]).all(axis=1) & is_scored]
    names = [name for name in _SEARCHED if name in shown and shown[name].nunique() > 1][:2] or ["C"]
    points, scores = np.log2(shown[names].to_numpy(float)), shown["validation"].to_numpy()
    star, titles = points[shown.index.get_loc(best)].tolist(), [f"log2 {name}" for name in names]
    axes, label = figure.subplots(), f"validation {metric}"
    if len(names) == 1:
        axes.plot(points[:, 0], scores, "o")
        star, titles = [*star, history["validation"][best]], [*titles, label]
    else:
        figure.colorbar(_shade(axes, points, scores, is_loss), label=label)
    axes.plot(*star, "*", markersize=12, color=COLOURS[1], markeredgecolor="white", clip_on=False)
    axes.set(xlabel=titles[0], ylabel=titles[1])


def _shade(axes: Axes, points: np.ndarray, scores: np.ndarray, is_loss: bool) -> Any:
    sides = np.ptp(points, axis=0)
    low, high = points.min(axis=0) - sides / 40, points.max(axis=0) + sides / 40
    pixels = np.stack(np.meshgrid(*np.linspace(low, high, _PIXELS).T), axis=-1)
    nearest = KDTree(points / sides).query(pixels / sides)[1]
    # Hopeless corners would otherwise take the whole colour scale.
    ends = np.quantile(scores, (0, 0.8) if is_loss else (0.2, 1))
    size = 3 if len(points) <= 300 else 1
    axes.plot(*points.T, "o", markersize=size, color="white", mec="black", mew=size / 8)
    return axes.imshow(
        scores[nearest],
        extent=(low[0], high[0], low[1], high[1]),
        origin="lower",
        aspect="auto",
        interpolation="none",
        cmap="viridis_r" if is_loss else "viridis",
        clim=ends if ends[0] < ends[1] else None,
    )


def draw_importances(importances: pd.DataFrame, metric: str, figure: Figure) -> None:
    axes, places = figure.subplots(), np.arange(len(importances))
    spreads = importances["spread"].fillna(0)
    axes.barh(places, importances["importance"], 0.7, xerr=spreads, error_kw={"linewidth": 0.7})
    axes.set_yticks(places, short_labels(list(importances.index), 40))
    axes.axvline(0, color=GREY, linewidth=0.6)
    axes.locator_params(axis="x", nbins=4)
    axes.set(xlabel=f"{metric} lost when shuffled", ylim=(len(places) - 0.4, -0.6))
