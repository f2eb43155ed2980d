"""What the tuners did, after the figures of Mantovani et al. (2015)."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from svmtune.experiments.reporting.charts.layout import Styles, add_legend, grid_shape, panels
from svmtune.experiments.reporting.style import COLOURS, plain_log_ticks

MOST_VECTOR_POINTS = 300
DEFAULT_MARK = {"marker": "X", "markersize": 7, "markerfacecolor": "white"}
CHOSEN_MARK = {"marker": "*", "markersize": 9, "markerfacecolor": COLOURS[1]}
ENDED: dict[str, Any] = {"marker": "", "linewidth": 0.5}
OUTLINE = {"linestyle": "none", "markeredgecolor": "black", "markeredgewidth": 0.6}


def visited_points(
    figure: Figure,
    histories: Mapping[str, pd.DataFrame],
    names: Sequence[str],
    chosen: Mapping[str, int],
    default: Sequence[float] | None,
    label: str,
) -> None:
    """Each search over the axes `names`. With one axis, the score takes the other's place."""
    across, up = names[0], names[1] if len(names) > 1 else "validation"
    everything = pd.concat(histories.values())
    scale = Normalize(everything["validation"].min(), everything["validation"].max())
    extent = everything[[across, up]].agg(["min", "max"]).to_numpy()
    looks: dict[str, dict[str, Any]] = {"chosen": CHOSEN_MARK | OUTLINE}
    if default is not None:
        looks["default"] = DEFAULT_MARK | OUTLINE

    grid = panels(figure, list(histories))
    for axes, (method, history) in zip(grid, histories.items(), strict=True):
        points = history.sort_values("validation", na_position="first")  # the best on top
        cloud = axes.scatter(
            points[across],
            points[up],
            c=points["validation"],
            norm=scale,
            s=np.clip(2500 / len(points), 2.5, 12),
            linewidths=0,
            rasterized=len(points) > MOST_VECTOR_POINTS,
        )
        axes.update_datalim(np.nan_to_num(extent))
        if default is not None and len(names) > 1:
            axes.plot(*default, **looks["default"])
        elif default is not None:
            axes.plot(default[0], 0.05, transform=axes.get_xaxis_transform(), **looks["default"])
        best = history.iloc[chosen[method] - 1]
        axes.plot(best[across], best[up], **looks["chosen"])
        axes.set(xlabel=across.replace("log2_", "log₂ "), ylabel=up.replace("log2_", "log₂ "))
    _keep_outer_labels(grid)
    figure.colorbar(cloud, ax=grid, location="top", label=label, aspect=40, shrink=0.8, pad=0.02)
    add_legend(figure, looks)


def histograms(figure: Figure, histories: Mapping[str, pd.DataFrame], label: str) -> None:
    """The validation and the test scores of all points of each search."""
    scores = pd.concat(histories.values())[["validation", "test"]].to_numpy()
    edges = np.histogram_bin_edges(scores[np.isfinite(scores)], bins=30)
    grid = panels(figure, list(histories))
    for axes, history in zip(grid, histories.values(), strict=True):
        validation, test = (
            np.histogram(history[name].dropna(), edges)[0] for name in ("validation", "test")
        )
        axes.stairs(validation, edges, fill=True, color=COLOURS[6])
        axes.stairs(test, edges, color="black", linewidth=0.8)
    figure.supylabel("points", size="medium")
    for axes in grid[-2:]:
        axes.set_xlabel(label)
    looks = {
        "validation": {"color": COLOURS[6], "linewidth": 5, "solid_capstyle": "butt"},
        "test": {"color": "black", "linewidth": 0.8},
    }
    add_legend(figure, looks)


def _keep_outer_labels(grid: Sequence[Axes]) -> None:
    columns = grid_shape(len(grid))[1]
    for index, axes in enumerate(grid):
        if index % columns:
            axes.set(ylabel="", yticks=[])
        if index + columns < len(grid):
            axes.set(xlabel="", xticks=[])


def best_so_far(
    figure: Figure, curves: Mapping[str, pd.Series], styles: Styles, across: str, up: str
) -> None:
    """A rising curve for each method, carried on thinly from where its searches end."""
    axes = figure.subplots()
    end = max(curve.index[-1] for curve in curves.values())
    for place, (method, curve) in enumerate(curves.items()):
        # Staggered, so that curves which coincide still show their own markers.
        marked = [*range(place * 3 % 20, len(curve) - 1, 20), len(curve) - 1]
        axes.plot(curve, markevery=marked, **styles[method])
        axes.plot([curve.index[-1], end], [curve.iloc[-1]] * 2, **styles[method] | ENDED)
    axes.set(xscale="log", xlabel=across, ylabel=up)
    axes.locator_params(axis="y", nbins=5)
    plain_log_ticks(axes.xaxis)
    add_legend(figure, {method: styles[method] for method in curves})
