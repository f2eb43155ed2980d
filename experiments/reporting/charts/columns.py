"""The columns that searches chose."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from svmtune.experiments.reporting.charts.layout import (
    ROW,
    Styles,
    label_panels,
    name_rows,
    panels,
    rows_height,
)
from svmtune.experiments.reporting.style import COLUMN, PAGE, short_labels


def fronts(
    figure: Figure,
    fronts: Mapping[tuple[str, str], pd.Series],
    datasets: Sequence[str],
    styles: Styles,
    up: str,
) -> None:
    """A panel for each data set, with each method's score against its number of columns."""
    for axes, dataset in zip(panels(figure, datasets), datasets, strict=True):
        for method, style in styles.items():
            if len(front := fronts.get((dataset, method), pd.Series())):
                # A marker stands at the end, where the front stops improving.
                axes.step(front.index, front.to_numpy(), where="post", markevery=[-1], **style)
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    label_panels(figure, "columns", up, styles)


def frequencies_size(shares: pd.DataFrame) -> tuple[float, float]:
    """Room for a row per method, and for the columns' names below."""
    longest = max(map(len, short_labels(list(shares.index))))
    height = 0.5 + 0.06 * longest + 1.3 * rows_height(list(shares)) + ROW
    return COLUMN if len(shares) <= 12 else PAGE, height


def frequencies(figure: Figure, shares: pd.DataFrame) -> None:
    """Methods × columns, shaded from 0 to 1."""
    axes = figure.subplots()
    across, down = (np.arange(size + 1) - 0.5 for size in shares.shape)
    values = shares.T.to_numpy()
    mesh = axes.pcolormesh(across, down, values, cmap="Blues", vmin=0, vmax=1, ec="white", lw=0.5)
    name_rows(axes, list(shares))
    axes.set_xticks(range(len(shares)), short_labels(list(shares.index)), rotation=90)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    figure.colorbar(mesh, location="top", ticks=[0, 0.5, 1], shrink=0.3, aspect=20, pad=0.02)
