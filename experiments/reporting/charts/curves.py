"""The best score so far, as searches go on."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from svmtune.experiments.reporting.charts.layout import Styles, add_legend, label_panels, panels
from svmtune.experiments.reporting.style import plain_log_ticks

ENDED: dict[str, Any] = {"marker": "", "linewidth": 0.5}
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
        _line(axes, curve.iloc[: last + 1], place, styles[str(method)])
        axes.plot(curve.iloc[last:], **styles[str(method)] | ENDED)
    axes.set(xscale="log", xlabel=across, ylabel=up)
    axes.locator_params(axis="y", nbins=5)
    plain_log_ticks(axes.xaxis)
    add_legend(figure, {method: styles[method] for method in curves.index})


def convergence(figure: Figure, bands: Sequence[pd.DataFrame], styles: Styles, up: str) -> None:
    """A panel for each data set. `bands` are the means and both quartiles, by set and method."""
    datasets = list(bands[0].index.unique("dataset"))
    for axes, dataset in zip(panels(figure, datasets), datasets, strict=True):
        means, lower, upper = (band.loc[dataset].dropna(how="all") for band in bands)
        low, high = _later_range(means, lower, upper)
        for place, (method, curve) in enumerate(means.iterrows()):
            style, last = styles[str(method)], curve.iloc[-1]
            if low <= last <= high:
                _line(axes, curve.dropna(), place, style | {"markersize": 2.5, "linewidth": 0.9})
                band = curve.index, lower.loc[method], upper.loc[method]
                axes.fill_between(*band, color=style["color"], alpha=0.15, linewidth=0)
            else:
                axes.plot(curve.index[-1], np.clip(last, low, high), clip_on=False, **style)
        axes.set(xscale="log", ylim=(low, high))
        plain_log_ticks(axes.xaxis, 3)
    label_panels(figure, "evaluations", up, styles)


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


def _line(axes: Axes, curve: pd.Series, place: int, style: dict[str, Any]) -> None:
    # Staggered, so that curves which coincide still show their own markers.
    marked = [*range(place * 3 % 14, len(curve) - 1, 14), len(curve) - 1]
    axes.plot(curve.index.to_numpy(float), curve.to_numpy(), markevery=marked, **style)
