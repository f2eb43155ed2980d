"""What the tuners did, after the figures of Mantovani et al. (2015)."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from svmtune.experiments.reporting.charts.layout import add_legend, grid_shape, panels
from svmtune.experiments.reporting.style import COLOUR_MAP, COLOURS

MOST_VECTOR_POINTS = 300
DEFAULT_MARK = {"marker": "X", "markersize": 7, "markerfacecolor": "white"}
CHOSEN_MARK = {"marker": "*", "markersize": 9, "markerfacecolor": COLOURS[1]}
OUTLINE = {"linestyle": "none", "markeredgecolor": "black", "markeredgewidth": 0.6}


def visited_points(
    figure: Figure,
    histories: Mapping[str, pd.DataFrame],
    names: Sequence[str],
    chosen: Mapping[str, int],
    default: Sequence[float] | None,
    label: str,
    sign: int,
) -> None:
    """Each search over the axes `names`. With one axis, the score takes the other's place."""
    across, up = names[0], names[1] if len(names) > 1 else "validation"
    everything = pd.concat(histories.values())
    # A few hopeless points would take most of the colours.
    worst, best = everything["validation"].quantile([0.05, 1] if sign > 0 else [0.95, 0])
    scale = Normalize(min(worst, best), max(worst, best))
    extent = everything[[across, up]].agg(["min", "max"]).to_numpy()
    looks: dict[str, dict[str, Any]] = {"chosen": CHOSEN_MARK | OUTLINE}
    if default is not None:
        looks["default"] = DEFAULT_MARK | OUTLINE

    grid = panels(figure, list(histories))
    for axes, (method, history) in zip(grid, histories.items(), strict=True):
        points = history.iloc[np.argsort(sign * history["validation"].fillna(worst))]  # best on top
        cloud = axes.scatter(
            points[across],
            points[up],
            c=points["validation"],
            norm=scale,
            cmap=COLOUR_MAP if sign > 0 else f"{COLOUR_MAP}_r",
            s=np.clip(2500 / len(points), 2.5, 12),
            linewidths=0,
            rasterized=len(points) > MOST_VECTOR_POINTS,
        )
        axes.update_datalim(np.nan_to_num(extent))
        if default is not None and len(names) > 1:
            axes.plot(*default, **looks["default"])
        elif default is not None:
            axes.plot(default[0], 0.05, transform=axes.get_xaxis_transform(), **looks["default"])
        choice = history.loc[chosen[method]]
        axes.plot(choice[across], choice[up], **looks["chosen"])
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
    for axes in grid[-grid_shape(len(grid))[1] :]:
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
