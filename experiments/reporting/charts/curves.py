"""The best score so far, as searches go on."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from svmtune.experiments.reporting.charts.layout import Styles, add_legend, label_panels, panels
from svmtune.experiments.reporting.style import plain_log_ticks

ENDED: dict[str, Any] = {"marker": "", "linewidth": 0.5}
SMALL = {"markersize": 2.5, "linewidth": 0.9}
LATER = 0.2  # of the budget: the part from here on sets the scale
FAR_BEHIND = 2  # times the range of the other curves


def mean_curves(
    figure: Figure, curves: pd.DataFrame, ends: pd.Series, styles: Styles, across: str, up: str
) -> None:
    """A curve for each row, carried on thinly from where its searches end."""
    axes = figure.subplots()
    for place, (method, curve) in enumerate(curves.iterrows()):
        curve = curve.dropna()
        last = min(curve.index.searchsorted(ends[method]), len(curve) - 1)
        _line(
            axes, curve.index[: last + 1], curve.to_numpy()[: last + 1], place, styles[str(method)]
        )
        axes.plot(curve.iloc[last:], **styles[str(method)] | ENDED)
    axes.set(xscale="log", xlabel=across, ylabel=up)
    axes.locator_params(axis="y", nbins=5)
    plain_log_ticks(axes.xaxis)
    add_legend(figure, {method: styles[method] for method in curves.index})


def convergence(
    figure: Figure, bands: Sequence[pd.DataFrame], datasets: Sequence[str], styles: Styles, up: str
) -> None:
    """A panel for each data set. `bands` are the means and both quartiles, by set and method."""
    for axes, dataset in zip(panels(figure, datasets), datasets, strict=True):
        means, lower, upper = (band.loc[dataset].dropna(how="all") for band in bands)
        low, high = _later_range(means, lower, upper)
        places, shapes, colours = means.columns.to_numpy(float), [], []
        rows = zip(means.index, *(band.to_numpy() for band in (means, lower, upper)), strict=True)
        for place, (method, curve, below, above) in enumerate(rows):
            style, known = styles[method], ~np.isnan(curve)
            if low <= curve[-1] <= high:
                _line(axes, places[known], curve[known], place, style | SMALL)
                there, back = (np.column_stack([places, side])[known] for side in (below, above))
                shapes.append(np.vstack([there, back[::-1]]))
                colours.append(style["color"])
            else:
                axes.plot(places[-1], np.clip(curve[-1], low, high), clip_on=False, **style)
        # One collection, since `fill_between` for each curve takes longer than all the rest.
        axes.add_collection(PolyCollection(shapes, facecolors=colours, alpha=0.15), autolim=False)
        axes.set(xscale="log", ylim=(low, high))
        plain_log_ticks(axes.xaxis, 3)
    label_panels(
        figure, "evaluations", up, {name: styles[name] for name in bands[0].index.unique("method")}
    )


def _later_range(means: pd.DataFrame, *quartiles: pd.DataFrame) -> tuple[float, float]:
    """Room for the later part of the searches, and for a level line unless it is far behind."""
    if means.empty:
        return 0, 1
    later = means.loc[:, means.columns >= LATER * means.columns[-1]]
    moving = means.nunique(axis=1) > 1
    parts = [later[moving], *(band.loc[moving[moving].index].iloc[:, -1] for band in quartiles)]
    values = np.concatenate([np.ravel(part) for part in (parts if moving.any() else [later])])
    low, high = np.nanmin(values), np.nanmax(values)
    last = means.iloc[:, -1]
    # A curve improves from its first value to its last, and what is ahead always shows.
    rise = np.sign((last - means.bfill(axis=1).iloc[:, 0]).sum())
    near = last[rise * (last - (low + high) / 2) > -FAR_BEHIND * (high - low)]
    low, high = min([low, *near]), max([high, *near])
    margin = 0.08 * (high - low) or 0.01 * abs(high) or 0.01
    return low - margin, high + margin


def _line(axes: Axes, across: Any, up: Any, place: int, style: dict[str, Any]) -> None:
    # Staggered, so that curves which coincide still show their own markers.
    marked = [*range(place * 3 % 14, len(up) - 1, 14), len(up) - 1]
    axes.plot(across, up, markevery=marked, **style)
