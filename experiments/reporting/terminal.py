"""The short summary that a command prints."""

import textwrap
from collections.abc import Sequence

import pandas as pd

from svmtune.experiments.reporting.cautions import cautions
from svmtune.experiments.reporting.conclusion import findings
from svmtune.experiments.reporting.text import count, p_clause, p_text, score_text
from svmtune.experiments.statistics.analysis import Analysis

WIDTH = 100
MOST_DATASETS = 25


def terminal_summary(analysis: Analysis, score: str = "score", notes: Sequence[str] = ()) -> str:
    """The scores, a line for each method, the conclusion, and then cautions and `notes`."""
    parts = []
    if analysis.methods:
        parts.append(_scores(analysis, score))
    if len(analysis.methods) > 1:
        parts += [_methods(analysis), _wrap(_legend(analysis))]
    parts.append("\n".join(map(_wrap, findings(analysis))))
    parts.append("\n".join(_wrap(f"Note: {note}") for note in [*cautions(analysis), *notes]))
    return "\n\n".join(filter(None, parts))


def _printable(text: str) -> str:
    """Users' names must not move the cursor or recolour the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def _wrap(text: str) -> str:
    return textwrap.fill(_printable(text), WIDTH, break_on_hyphens=False, break_long_words=False)


def _layout(table: pd.DataFrame) -> str:
    table = table.rename(index=_printable, columns=_printable).rename_axis(index=None, columns=None)
    text = table.to_string(line_width=WIDTH, na_rep="-", float_format=score_text, col_space=7)
    return "\n".join(line.rstrip(" \\") for line in text.splitlines())


def _scores(analysis: Analysis, score: str) -> str:
    title = f"Mean {score}" + ("" if analysis.higher_is_better else " (lower is better)")
    if (hidden := len(analysis.scores) - MOST_DATASETS) > 0:
        title += f"; the report has {count(hidden, 'more data set')}"
    return f"{_printable(title)}\n{_layout(analysis.scores.head(MOST_DATASETS))}"


def _methods(analysis: Analysis) -> str:
    table = pd.DataFrame(index=analysis.methods)
    if analysis.mean_ranks is not None and analysis.win_tie_loss is not None:
        table["mean rank"] = analysis.mean_ranks.map("{:.2f}".format)
        table = table.join(analysis.win_tie_loss)
        table = table.loc[analysis.mean_ranks.sort_values(kind="stable").index]
    if analysis.wilcoxon is not None and analysis.excess_loss is not None:
        if len(analysis.scores) > 1:
            table["p (Holm)"] = analysis.wilcoxon["holm"].dropna().map(p_text).astype(object)
            table["verdict"] = analysis.wilcoxon["verdict"]
            table.loc[analysis.baseline, "verdict"] = "baseline"
        table["excess loss"] = analysis.excess_loss["mean"].map("{:+.4f}".format)
        if analysis.time_ratio is not None:
            table["time ratio"] = analysis.time_ratio["mean"].map("{:.3g}".format)
    return _layout(table) if len(table.columns) else ""


def _legend(analysis: Analysis) -> str:
    parts = [f"A tie is within {analysis.tie:g} of the best."]
    if analysis.friedman and analysis.nemenyi:
        parts.append(
            f"Friedman's test: {p_clause(analysis.friedman.p)}. "
            f"Critical difference: {analysis.nemenyi.critical_difference:.2f}."
        )
    if analysis.excess_loss is not None:
        parts.append(
            f"Excess loss is against {analysis.baseline}; the threshold of equivalence is "
            f"{analysis.threshold.value:.2g} ({analysis.threshold.source})."
        )
    return " ".join(parts)
