"""Mean ranks: the critical-difference diagram, and ranks against the budget."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from svmtune.experiments.reporting.charts.layout import (
    ROUND_STEPS,
    add_legend,
    label,
    method_styles,
    name_rows,
    rows_height,
)
from svmtune.experiments.reporting.style import COLOURS, COLUMN, GREY, plain_log_ticks

BAR = 0.45  # the height that a bar takes, in rows


def critical_difference_size(names: Sequence[str], groups: int) -> tuple[float, float]:
    """Room for a row per method and a bar per group."""
    return COLUMN, 0.5 + 1.15 * rows_height(names) * (1 + (BAR * groups + 1.8) / len(names))


def critical_difference(
    figure: Figure, mean_ranks: pd.Series, groups: Sequence[Sequence[str]], distance: float
) -> None:
    """Demšar's diagram with a row for each method, so that tied ranks never hide a name."""
    ranks = mean_ranks.sort_values(kind="stable")
    count, rows = len(ranks), np.arange(len(ranks))
    top = -0.9 - BAR * len(groups)
    left, right = 1 - 0.03 * count, max(count, 1 + distance) + 0.03 * count

    axes = figure.subplots()
    axes.hlines(rows, left, ranks, color=GREY, linewidth=0.5)
    axes.vlines(ranks, top, rows, color=GREY, linewidth=0.5)
    axes.plot(ranks, rows, "o", color=COLOURS[0])
    for level, group in enumerate(groups):
        # The ends are marked, so that a group of exactly tied methods still shows.
        ends = ranks[[group[0], group[-1]]]
        height = top + BAR * (level + 1)
        axes.plot(ends, [height] * 2, "s-", color="black", linewidth=2.2, markersize=2.2)
    axes.plot([1, 1 + distance], [count + 0.5] * 2, "|-", color="black", markersize=5)
    axes.text(1, count + 0.25, f" critical difference {distance:.2f}", va="bottom", size=7)

    name_rows(axes, list(ranks.index))
    axes.set_yticklabels([f"{label(name)}  {rank:.2f}" for name, rank in ranks.items()])
    axes.set(xlim=(left, right), ylim=(count + 0.9, top), xlabel="mean rank (1 is best)")
    axes.set_xticks(range(1, count + 1, 1 + count // 13))
    axes.xaxis.tick_top()
    axes.xaxis.set_label_position("top")
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set_visible(True)


def ranks_by_budget(figure: Figure, ranks: pd.DataFrame) -> None:
    """A line for each column of a table of budgets × methods."""
    axes = figure.subplots()
    styles = method_styles(list(ranks))
    for method, line in ranks.items():
        axes.plot(line.dropna(), **styles[method])
    axes.set(xscale="log", xlabel="evaluations", ylabel="mean rank (1 is best)")
    plain_log_ticks(axes.xaxis)
    axes.set_xticks(list(ranks.index))
    axes.locator_params(axis="y", nbins=6, steps=ROUND_STEPS)
    axes.invert_yaxis()
    add_legend(figure, styles)
