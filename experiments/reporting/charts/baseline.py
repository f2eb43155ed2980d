"""Comparisons with the baseline, after the figures of Wainer & Cawley (2017)."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from svmtune.experiments.reporting.charts.layout import (
    ROW,
    Styles,
    add_legend,
    dots,
    name_rows,
    rows_height,
)
from svmtune.experiments.reporting.style import (
    COLOURS,
    COLUMN,
    GREY,
    PALE,
    plain_log_ticks,
    series_style,
)
from svmtune.experiments.statistics.scale import Scale

FAR = 4  # how many times the usual distance makes a value an outlier


def intervals_size(
    names: Sequence[str], spacing: float = 1.15, legend: bool = False
) -> tuple[float, float]:
    """Room for a row per method."""
    return COLUMN, 0.7 + 0.2 * legend + max(spacing * ROW * len(names), 1.15 * rows_height(names))


def gains(figure: Figure, gains: pd.DataFrame, verdicts: pd.Series, scale: Scale) -> None:
    """A row for each method: every gain, their mean, and the verdict."""
    axes = figure.subplots()
    _band(axes, scale, "gain (further right is ahead)")
    rows = np.arange(gains.shape[1])
    # Spread out, so that equal gains can be counted.
    heights = rows + (np.linspace(-0.25, 0.25, len(gains) + 2)[1:-1, None])
    axes.plot(gains.to_numpy().ravel(), heights.ravel(), **dots(series_style(0)))
    axes.plot(gains.mean().to_numpy(), rows, "D", color="black", markersize=4)
    name_rows(axes, list(gains))
    right = axes.secondary_yaxis("right")
    right.set_ticks(rows, list(verdicts[gains.columns]))
    right.tick_params(length=0)
    right.spines["right"].set_visible(False)


def excess_loss(
    figure: Figure, table: pd.DataFrame, nested: pd.DataFrame | None, scale: Scale
) -> None:
    """Intervals, over the band of losses too small to matter."""
    axes = figure.subplots()
    _band(axes, scale, "excess loss")
    tables = [table] if nested is None else [table, nested.reindex(table.index)]
    _intervals(axes, tables, 0.0, [-scale.threshold, scale.threshold])
    if nested is not None:
        add_legend(figure, {"single CV": _look(0), "nested check": _look(1)})


def _band(axes: Axes, scale: Scale, label: str) -> None:
    axes.axvspan(-scale.threshold, scale.threshold, color=PALE, linewidth=0)
    axes.axvline(0, color=GREY, linewidth=0.6)
    axes.locator_params(axis="x", nbins=4)
    axes.set_xlabel(label)
    if scale.relative:
        axes.xaxis.set_major_formatter(PercentFormatter(1))


def _look(place: int) -> dict[str, Any]:
    return series_style(place) | {"linestyle": "none"}


def bayes_factors(figure: Figure, table: pd.DataFrame, marks: Mapping[str, float]) -> None:
    """Intervals, with a line for the ceiling and, if there is one, for the threshold."""
    axes = figure.subplots()
    looks: Styles = {
        name: {"color": GREY, "linestyle": dashes, "linewidth": 0.8}
        for name, dashes in zip(marks, ("-", ":"), strict=False)
    }
    for name, value in marks.items():
        axes.axvline(value, **looks[name])
    _intervals(axes, [table], max(marks.values()), list(marks.values()))
    axes.set_xlabel("2 ln BF (higher is more alike)")
    add_legend(figure, looks)


def _intervals(axes: Axes, tables: list[pd.DataFrame], centre: float, shown: list[float]) -> None:
    """A far outlier, as resubstitution is, becomes an arrow and does not squash the rest."""
    ends = pd.concat(tables)[["low", "mean", "high"]].dropna(how="all").to_numpy()
    reach = np.nanmax(np.abs(ends - centre), axis=1)
    usual = np.quantile(reach, 0.75, method="lower")
    near = (reach <= FAR * usual) | (usual == 0) | (len(ends) < 5)
    low, high = np.nanmin([*ends[near].flat, *shown]), np.nanmax([*ends[near].flat, *shown])
    margin = 0.06 * (high - low) or 0.01
    low, high = low - margin, high + margin

    look = {"va": "center", "size": 7, "bbox": {"facecolor": "white", "linewidth": 0, "pad": 0.5}}
    for place, table in enumerate(tables):
        rows = np.arange(len(table)) + 0.4 * (place - (len(tables) - 1) / 2)
        axes.hlines(rows, table["low"], table["high"], color=COLOURS[place])
        axes.plot(table["mean"].to_numpy(), rows, **_look(place))
        for row, mean in zip(rows, table["mean"], strict=True):
            if mean > high:
                axes.text(high, row, f"{mean:.3g} →", look, ha="right")
            elif mean < low:
                axes.text(low, row, f" ← {mean:.3g}", look, ha="left")
    axes.set_xlim(low, high)
    name_rows(axes, list(tables[0].index))


def loss_against_size(
    figure: Figure, losses: pd.DataFrame, sizes: pd.DataFrame, scale: Scale, styles: Styles
) -> None:
    """A panel for each measure of size, with a marker for each data set and method."""
    looks = {method: dots(styles[method]) for method in losses}
    stack = figure.subplots(sizes.shape[1], squeeze=False)[:, 0]
    for axes, (name, size) in zip(stack, sizes.items(), strict=True):
        for method, look in looks.items():
            axes.plot(size[losses.index].to_numpy(), losses[method].to_numpy(), **look)
        _loss_over_log_axis(axes, str(name), scale)
    add_legend(figure, looks)


def loss_against_time(
    figure: Figure, losses: pd.DataFrame, times: pd.DataFrame, scale: Scale, styles: Styles
) -> None:
    """Each method's mean loss and time ratio, with both intervals. The baseline is at (1, 0)."""
    axes = figure.subplots()
    looks: Styles = {method: styles[method] | {"linestyle": "none"} for method in times.index}
    for method, look in looks.items():
        loss, time = losses.loc[method], times.loc[method]
        across = [time["low"], time["high"], np.nan, time["mean"], time["mean"]]
        up = [loss["mean"], loss["mean"], np.nan, loss["low"], loss["high"]]
        axes.plot(across, up, color=look["color"], linewidth=0.5)
        axes.plot(time["mean"], loss["mean"], **look)
    axes.axvline(1, color=GREY, linewidth=0.6, zorder=1)
    _loss_over_log_axis(axes, "time, as a multiple of the baseline's", scale)
    add_legend(figure, looks)


def _loss_over_log_axis(axes: Axes, label: str, scale: Scale) -> None:
    axes.axhspan(-scale.threshold, scale.threshold, color=PALE, linewidth=0, zorder=0)
    axes.axhline(0, color=GREY, linewidth=0.6, zorder=1)
    axes.set(xscale="log", xlabel=label, ylabel="excess loss")
    axes.locator_params(axis="y", nbins=5)
    if scale.relative:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    plain_log_ticks(axes.xaxis)
