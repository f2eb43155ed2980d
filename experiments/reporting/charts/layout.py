"""Sizes, legends and grids of panels that several charts share."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from svmtune.experiments.reporting.style import COLUMN, PAGE, series_style, short_labels

ROW = 0.135  # inches for one line of text
ROUND_STEPS = [1, 2, 5, 10]
Styles = Mapping[str, dict[str, Any]]


def method_styles(methods: Sequence[str]) -> Styles:
    """A look for each method, which it keeps in every figure."""
    return {method: series_style(index) for index, method in enumerate(methods)}


def dots(style: dict[str, Any]) -> dict[str, Any]:
    """The same look as hollow markers, which stay visible where they overlap."""
    return style | {"linestyle": "none", "markerfacecolor": "none", "markeredgewidth": 0.7}


def _legend_columns(names: Sequence[str]) -> int:
    longest = max(map(len, short_labels(names)))
    rows = math.ceil(len(names) / max(1, int(COLUMN / (0.5 + 0.06 * longest))))
    return math.ceil(len(names) / rows)


def size_with_legend(names: Sequence[str], height: float = 2.1) -> tuple[float, float]:
    """One column wide, with room below for `add_legend`."""
    return COLUMN, height + 0.1 + ROW * math.ceil(len(names) / _legend_columns(names))


def add_legend(figure: Figure, styles: Styles) -> None:
    """Name each look, below the plot."""
    names = list(styles)
    legend = figure.legend(
        [Line2D([], [], **style) for style in styles.values()],
        ["name"] * len(names),
        loc="outside lower center",
        ncols=_legend_columns(names),
        columnspacing=1.0,
        handletextpad=0.4,
        labelspacing=0.3,
    )
    # Set afterwards, because matplotlib drops an entry whose label starts with an underscore.
    for text, label in zip(legend.get_texts(), short_labels(names), strict=True):
        text.set_text(label)


def grid_shape(count: int) -> tuple[int, int]:
    """Up to six panels fit one column, two abreast. More take the page's width."""
    columns = min(count, 2) if count <= 6 else 4 if count <= 12 else 5
    return math.ceil(count / columns), columns


def grid_size(count: int, panel_height: float, margin: float) -> tuple[float, float]:
    """The size of a figure for `panels`."""
    rows, columns = grid_shape(count)
    return COLUMN if columns <= 2 else PAGE, margin + rows * panel_height


def panels(figure: Figure, titles: Sequence[str]) -> list[Axes]:
    """A titled panel for each name, with few ticks, since ticks cost most of the drawing time."""
    rows, columns = grid_shape(len(titles))
    grid = figure.add_gridspec(rows, columns)
    made = []
    for index, title in enumerate(short_labels(titles, 20)):
        axes = figure.add_subplot(grid[index])
        axes.set_title(title)
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=ROUND_STEPS))
        axes.yaxis.set_major_locator(MaxNLocator(4, steps=ROUND_STEPS))
        made.append(axes)
    return made


def name_rows(axes: Axes, names: Sequence[str]) -> None:
    """Label the rows at heights 0, 1, ... from the top down."""
    axes.set_yticks(range(len(names)), short_labels(names))
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
