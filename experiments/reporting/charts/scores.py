"""Values on each data set."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from svmtune.experiments.reporting.charts.layout import (
    Styles,
    add_legend,
    dots,
    grid_shape,
    label,
    name_rows,
    panels,
)
from svmtune.experiments.reporting.style import COLOURS, GREY, PALE


def dots_by_dataset(figure: Figure, values: pd.DataFrame, styles: Styles, across: str) -> None:
    """A row for each data set, and on it a marker for each method."""
    axes = figure.subplots()
    rows = np.arange(len(values))
    axes.axvline(0, color=GREY, linewidth=0.6)
    axes.hlines(rows, 0, 1, transform=axes.get_yaxis_transform(), color=PALE, linewidth=0.5)
    looks = {method: dots(styles[method]) for method in values}
    for method, look in looks.items():
        axes.plot(values[method].to_numpy(), rows, **look)
    name_rows(axes, list(values.index))
    axes.locator_params(axis="x", nbins=5)
    axes.set_xlabel(across)
    add_legend(figure, looks)


def box_plots(
    figure: Figure, repeats: pd.DataFrame, column: str, methods: Sequence[str], across: str
) -> None:
    """A panel for each data set, with a box of each method's scores over the repeats."""
    datasets = dict(iter(repeats.groupby("dataset", sort=False)))
    columns = grid_shape(len(datasets))[1]
    for index, (axes, runs) in enumerate(
        zip(panels(figure, list(datasets)), datasets.values(), strict=True)
    ):
        scores = runs.pivot(index="repeat", columns="method", values=column)
        _boxes(axes, scores.reindex(columns=methods))
        if index % columns:
            axes.set(yticks=[], ylim=(len(methods) - 0.4, -0.6))
        else:
            name_rows(axes, methods)
    figure.supxlabel(across, size="medium")


def _boxes(axes: Axes, scores: pd.DataFrame) -> None:
    # Three collections in place of Axes.boxplot, whose seven artists a box are too slow.
    least, lower, median, upper, most = scores.quantile([0, 0.25, 0.5, 0.75, 1]).to_numpy()
    rows = np.arange(scores.shape[1])
    axes.hlines(rows, least, most, color=GREY, linewidth=0.6)
    axes.hlines(rows, lower, upper, color=COLOURS[6], linewidth=5)
    axes.plot(median, rows, "|", color="black", markersize=6, markeredgewidth=1)


def sweep(
    figure: Figure,
    means: pd.DataFrame,
    points: pd.DataFrame,
    level: list[str],
    looks: Styles,
    across: str,
    up: str,
) -> None:
    """A panel for each column of `means`. `points` has each swept method's line and value."""
    numbers = pd.to_numeric(points["value"], errors="coerce")
    texts = points["value"].astype(str)
    places = numbers if numbers.notna().all() else pd.Series(texts.factorize()[0], texts.index)
    styles = {line: looks[str(first)] for first, line in points["line"].drop_duplicates().items()}
    styles |= {name: looks[name] | {"marker": "", "linewidth": 0.8} for name in level}
    stack = figure.subplots(means.shape[1], squeeze=False, sharex=True)[:, 0]
    for axes, (title, values) in zip(stack, means.items(), strict=True):
        for line, own in places.sort_values().groupby(points["line"]):
            axes.plot(own.to_numpy(), values[own.index].to_numpy(), **styles[str(line)])
        for name in level:
            axes.axhline(values[name], **styles[name])
        axes.set(title=title, ylabel=label(up))
        axes.locator_params(axis="y", nbins=4)
    if places.min() > 0 and places.max() >= 20 * places.min():
        axes.set_xscale("log")
        axes.minorticks_off()
    if places is not numbers or places.nunique() <= 8:
        names = numbers.map("{:g}".format) if places is numbers else texts.map(label)
        axes.set_xticks(places.unique(), names[~places.duplicated()])
    axes.set_xlabel(across)
    add_legend(figure, styles)
