"""Comparisons with the baseline, after the figures of Wainer & Cawley (2017)."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from svmtune.experiments.reporting.charts.layout import ROW, Styles, add_legend, dots, name_rows
from svmtune.experiments.reporting.style import COLOURS, COLUMN, GREY, PALE, plain_log_ticks

FAR = 4  # how many times the usual distance makes a value an outlier


def intervals_size(rows: int) -> tuple[float, float]:
    """Room for a row per method."""
    return COLUMN, 0.7 + 1.15 * ROW * rows


def excess_loss(figure: Figure, table: pd.DataFrame, threshold: float) -> None:
    """Intervals, over the band of losses too small to matter."""
    axes = figure.subplots()
    axes.axvspan(-threshold, threshold, color=PALE, linewidth=0)
    axes.axvline(0, color=GREY, linewidth=0.6)
    _intervals(axes, table, 0.0, [-threshold, threshold])
    axes.set_xlabel("excess loss (lower is better)")


def bayes_factors(figure: Figure, table: pd.DataFrame, marks: Mapping[str, float]) -> None:
    """Intervals, with a line for the ceiling and, if there is one, for the threshold."""
    axes = figure.subplots()
    looks: Styles = {
        name: {"color": GREY, "linestyle": dashes, "linewidth": 0.8}
        for name, dashes in zip(marks, ("-", ":"), strict=False)
    }
    for name, value in marks.items():
        axes.axvline(value, **looks[name])
    _intervals(axes, table, max(marks.values()), list(marks.values()))
    axes.set_xlabel("2 ln BF (higher is more alike)")
    add_legend(figure, looks)


def _intervals(axes: Axes, table: pd.DataFrame, centre: float, shown: list[float]) -> None:
    """A far outlier, as resubstitution is, becomes an arrow and does not squash the rest."""
    rows = np.arange(len(table))
    means = table["mean"].to_numpy()
    ends = table[["low", "mean", "high"]].to_numpy()
    reach = np.nanmax(np.abs(ends - centre), axis=1)
    usual = np.quantile(reach, 0.75, method="lower")
    near = (reach <= FAR * usual) | (usual == 0) | (len(table) < 5)
    low, high = np.nanmin([*ends[near].flat, *shown]), np.nanmax([*ends[near].flat, *shown])
    margin = 0.06 * (high - low) or 0.01
    low, high = low - margin, high + margin

    axes.hlines(rows, table["low"], table["high"], color=COLOURS[0])
    axes.plot(means, rows, "o", color=COLOURS[0])
    backing = {"facecolor": "white", "linewidth": 0, "pad": 0.5}
    for row, mean in enumerate(means):
        if mean > high:
            axes.text(high, row, f"{mean:.3g} →", ha="right", va="center", size=7, bbox=backing)
        elif mean < low:
            axes.text(low, row, f" ← {mean:.3g}", ha="left", va="center", size=7, bbox=backing)
    axes.set_xlim(low, high)
    axes.locator_params(axis="x", nbins=5)
    name_rows(axes, list(table.index))


def loss_against_size(
    figure: Figure, losses: pd.DataFrame, sizes: pd.DataFrame, threshold: float, styles: Styles
) -> None:
    """A panel for each measure of size, with a marker for each data set and method."""
    looks = {method: dots(styles[method]) for method in losses}
    stack = figure.subplots(sizes.shape[1], squeeze=False)[:, 0]
    for axes, (name, size) in zip(stack, sizes.items(), strict=True):
        for method, look in looks.items():
            axes.plot(size[losses.index].to_numpy(), losses[method].to_numpy(), **look)
        _loss_over_log_axis(axes, str(name), threshold)
    add_legend(figure, looks)


def loss_against_time(
    figure: Figure, losses: pd.DataFrame, times: pd.DataFrame, threshold: float, styles: Styles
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
    _loss_over_log_axis(axes, "time, as a multiple of the baseline's", threshold)
    add_legend(figure, looks)


def _loss_over_log_axis(axes: Axes, label: str, threshold: float) -> None:
    axes.axhspan(-threshold, threshold, color=PALE, linewidth=0, zorder=0)
    axes.axhline(0, color=GREY, linewidth=0.6, zorder=1)
    axes.set(xscale="log", xlabel=label, ylabel="excess loss")
    axes.locator_params(axis="y", nbins=5)
    plain_log_ticks(axes.xaxis)
