"""Labels, sizes, legends and grids of panels that several charts share."""

import math
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from svmtune.experiments.reporting.style import COLUMN, PAGE, series_style

ROW = 0.135  # inches for one line of text
LINE_LENGTH = 22  # characters
_BREAKS = re.compile(r"(?<=[ _,:/-])|(?=\()|(?<=[a-z])(?=[A-Z])")
ROUND_STEPS = [1, 2, 5, 10]
Styles = Mapping[str, dict[str, Any]]


def label(name: str) -> str:
    """The whole name, on as many lines as it takes. Never cut, it is the same in every figure."""
    lines = [""]
    for word in _BREAKS.split(" ".join(name.split())):
        for piece in [word] if _width(word) <= LINE_LENGTH else word:
            if _width((lines[-1] + piece).rstrip()) > LINE_LENGTH:
                lines.append("")
            lines[-1] += piece
    return "\n".join(line.strip() for line in lines)


def _width(text: str) -> int:
    return len(text) + sum(unicodedata.east_asian_width(letter) in "WF" for letter in text)


def _longest(names: Iterable[str]) -> int:
    return max((_width(line) for name in names for line in label(name).splitlines()), default=0)


def _lines(names: Iterable[str]) -> int:
    return max((label(name).count("\n") + 1 for name in names), default=1)


def rows_height(names: Sequence[str]) -> float:
    """Inches for a row for each name."""
    return ROW * len(names) * _lines(names)


def method_styles(methods: Sequence[str]) -> Styles:
    """A look for each method, which it keeps in every figure."""
    return {method: series_style(index) for index, method in enumerate(methods)}


def dots(style: dict[str, Any]) -> dict[str, Any]:
    """The same look as hollow markers, which stay visible where they overlap."""
    return style | {"linestyle": "none", "markerfacecolor": "none", "markeredgewidth": 0.7}


def _legend_rows(names: Sequence[str], width: float) -> int:
    return math.ceil(len(names) / max(1, int(width / (0.42 + 0.058 * _longest(names)))))


def size_with_legend(
    names: Sequence[str], height: float = 2.1, width: float = COLUMN
) -> tuple[float, float]:
    """With room below for `add_legend`."""
    return width, height + 0.1 + ROW * _legend_rows(names, width) * _lines(names)


def add_legend(figure: Figure, styles: Styles) -> None:
    """Name each look, below the plot."""
    names = list(styles)
    legend = figure.legend(
        [Line2D([], [], **style) for style in styles.values()],
        ["name"] * len(names),
        loc="outside lower center",
        ncols=math.ceil(len(names) / _legend_rows(names, figure.get_figwidth())),
        columnspacing=1.0,
        handletextpad=0.4,
        labelspacing=0.3,
    )
    # Set afterwards, because matplotlib drops an entry whose label starts with an underscore.
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set_text(label(name))


def grid_shape(count: int) -> tuple[int, int]:
    """Two panels abreast fit one column. More take the page's width."""
    columns = {1: 1, 2: 2, 3: 3, 4: 2, 5: 3, 6: 3, 9: 3}.get(count, 4)
    return math.ceil(count / columns), columns


def grid_size(
    titles: Sequence[str], panel_height: float, margin: float, row_names: Sequence[str] = ()
) -> tuple[float, float]:
    """The size of a figure for `panels`, whose first column may have `row_names`."""
    rows, columns = grid_shape(len(titles))
    crowded = columns > 2 or (columns == 2 and _longest(row_names) > 10)
    return PAGE if crowded else COLUMN, margin + rows * (panel_height + ROW * (_lines(titles) - 1))


def panels(figure: Figure, titles: Sequence[str]) -> list[Axes]:
    """A titled panel for each name, with few ticks, since ticks cost most of the drawing time."""
    grid = figure.add_gridspec(*grid_shape(len(titles)))
    made = []
    for index, title in enumerate(titles):
        axes = figure.add_subplot(grid[index])
        axes.set_title(label(title))
        axes.xaxis.set_major_locator(MaxNLocator(3, steps=ROUND_STEPS))
        axes.yaxis.set_major_locator(MaxNLocator(4, steps=ROUND_STEPS))
        made.append(axes)
    return made


def label_panels(figure: Figure, across: str, up: str, styles: Styles) -> None:
    """Name the axes of `panels` once for all, and add the legend."""
    for axes in figure.axes[-grid_shape(len(figure.axes))[1] :]:
        axes.set_xlabel(across)
    figure.supylabel(up, size="medium")
    add_legend(figure, styles)


def name_rows(axes: Axes, names: Sequence[str]) -> None:
    """Label the rows at heights 0, 1, ... from the top down."""
    axes.set_yticks(range(len(names)), [label(name) for name in names])
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
