"""The short summary that a command prints."""

import textwrap
from collections.abc import Callable, Sequence

import pandas as pd

from svmtune.experiments.reporting.conclusion import conclusion, legend, score_format, verdict_table
from svmtune.experiments.reporting.text import cell_text, count
from svmtune.experiments.statistics import Analysis

WIDTH = 100
MOST_DATASETS = 25


def terminal_summary(
    analysis: Analysis, score: str = "score", notes: Sequence[str] = (), remedy: Sequence[str] = ()
) -> str:
    """The scores, a line for each method, and the conclusion with its `remedy` and `notes`."""
    parts = []
    if analysis.methods:
        parts.append(_scores(analysis, score))
    table, formats = verdict_table(analysis)
    if len(table) > 1 and len(table.columns):
        cells = {
            name: [cell_text(v, formats.get(name), "-") for v in table[name]] for name in table
        }
        parts += [_layout(pd.DataFrame(cells, table.index)), _wrap(legend(analysis))]
    # A command stays on one line, so that it can be copied.
    parts.append("\n  ".join([_wrap(" ".join([conclusion(analysis), *remedy[:1]])), *remedy[1:]]))
    parts.append("\n".join(_wrap(f"Note: {note}") for note in notes))
    return "\n\n".join(filter(None, parts))


def _printable(text: str) -> str:
    """Users' names must not move the cursor or recolour the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def _wrap(text: str) -> str:
    return textwrap.fill(_printable(text), WIDTH, break_on_hyphens=False, break_long_words=False)


def _layout(table: pd.DataFrame, form: Callable[[float], str] | None = None) -> str:
    table = table.rename(index=_printable, columns=_printable).rename_axis(index=None, columns=None)
    # Scores continue below where they are too many, but a method's verdict stays on its line.
    layout = {"line_width": WIDTH if form else None, "col_space": [len(name) + 1 for name in table]}
    with pd.option_context("display.unicode.east_asian_width", True):
        text = table.to_string(na_rep="-", float_format=form, **layout)
    return "\n".join(line.rstrip(" \\") for line in text.splitlines())


def _scores(analysis: Analysis, score: str) -> str:
    title = f"Mean {score}" + (" under single CV" if analysis.single_cv else "")
    title += "" if analysis.scale.higher_is_better else " (lower is better)"
    if (hidden := len(analysis.scores) - MOST_DATASETS) > 0:
        title += f"; the report has {count(hidden, 'more data set')}"
    table = _layout(analysis.scores.head(MOST_DATASETS), score_format(analysis.scale))
    return f"{_printable(title)}\n{table}"
