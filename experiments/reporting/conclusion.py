"""The one verdict, as the sentences and the table that the terminal and the page share."""

from collections.abc import Callable

import pandas as pd

from svmtune.experiments.reporting.text import count, listing, p_text, score_text, size_text
from svmtune.experiments.statistics import Analysis
from svmtune.experiments.statistics.scale import Scale
from svmtune.experiments.statistics.verdicts import Verdicts
from svmtune.experiments.statistics.within import FEWEST_FOLDS

MOST_TO_ADVISE = 300  # data sets
THRESHOLD_SOURCES = {
    "user": "set by the user",
    "kf5bis": "the size of kf5bis's mean excess loss",
    "paper": "the value that Wainer & Cawley measured",
    "relative": "the default for relative differences",
}
_PHRASES = {
    "better": ("is better than", "are better than"),
    "worse": ("is worse than", "are worse than"),
    "equivalent": ("is equivalent to", "are equivalent to"),
    "undecided": ("is undecided against", "are undecided against"),
}


def conclusion(analysis: Analysis, brief: bool = False) -> str:
    """What was found, or why nothing can be, and (unless `brief`) what it would take."""
    methods, verdicts = analysis.methods, analysis.verdicts
    if not methods:
        return "No run has given a score, so nothing can be concluded."
    if len(methods) == 1:
        return f"Only {methods[0]} has scores, so there is nothing to compare it with."
    if verdicts is None:
        return f"The baseline, {analysis.baseline}, has no score to set beside another method's."
    if verdicts.basis == "unchecked":
        return (
            "No winner is claimed: these scores have no nested check. Single cross-validation "
            "favours the tuner that searches harder, since every test row also validates."
        )
    if verdicts.basis == "too small" and not verdicts.named("equivalent"):
        return (
            f"This design is too small to decide, however large the differences. {_size(verdicts)}"
        )
    return " ".join([_findings(analysis, verdicts), *([] if brief else _limits(verdicts))])


def _findings(analysis: Analysis, verdicts: Verdicts) -> str:
    scope = count(verdicts.datasets, "data set")
    if verdicts.basis == "folds":
        names = verdicts.fold_tests["dataset"].unique()
        scope = f"new rows of {names[0] if len(names) == 1 else f'these {scope}'}"
    groups = [(names, _PHRASES[each]) for each in _PHRASES if (names := verdicts.named(each))]
    clauses = "; ".join(
        f"{listing(names)} {phrase[len(names) > 1]} {'it' if place else analysis.baseline}"
        for place, (names, phrase) in enumerate(groups)
    )
    if analysis.best is None:
        rivalry = len(analysis.methods) > 2 and verdicts.named("better")
        return f"On {scope}, {clauses}." + (" None beats all the others." if rivalry else "")
    if len(analysis.methods) == 2:
        (other,) = set(analysis.methods) - {analysis.best}
        return f"{analysis.best} is best on {scope}: it is significantly better than {other}."
    text = (
        f"{analysis.best} is best on {scope}: it is significantly better than every other method."
    )
    return text if analysis.best == analysis.baseline else f"{text} There, {clauses}."


def _size(verdicts: Verdicts) -> str:
    return (
        f"It has {count(verdicts.datasets, 'data set')}, and needs at least "
        f"{verdicts.fewest_datasets}, or the scores of {FEWEST_FOLDS} or more outer folds on each."
    )


def _limits(verdicts: Verdicts) -> list[str]:
    if verdicts.withheld:
        return [
            f"For {listing(verdicts.withheld)} no winner is named: the one ahead mostly fails to "
            "beat a constant prediction, so it may only overfit less."
        ]
    undecided, sentences = verdicts.named("undecided"), []
    clear = verdicts.clear_differences.loc[lambda tests: tests["method"].isin(undecided)]
    if len(clear) and verdicts.datasets > 1:
        sentences.append(
            f"For {listing(clear['method'].unique(), 8)} the difference is clear on "
            f"{listing(clear['dataset'].unique(), 8)}, but not widely enough for a verdict."
        )
    if verdicts.basis == "folds":
        rest = " the rest" * (len(undecided) < len(verdicts.table))
        sentences += [f"This design is too small to decide{rest}."] * bool(undecided)
        sentences.append(
            f"A verdict on data sets in general needs at least {verdicts.fewest_datasets} data "
            "sets; more repeats do not replace them."
        )
    elif undecided and verdicts.basis == "too small":
        sentences.append(f"The design is too small to show a difference. {_size(verdicts)}")
    elif undecided and verdicts.datasets < verdicts.datasets_to_decide <= MOST_TO_ADVISE:
        sentences.append(
            "If the clearest undecided difference is real, it would take about "
            f"{verdicts.datasets_to_decide:.0f} data sets to show it."
        )
    return sentences


def margin_text(value: float, scale: Scale) -> str:
    """A tie margin or a threshold."""
    return f"{100 * value:.2g}%" if scale.relative else f"{value:.2g}"


def score_format(scale: Scale) -> Callable[[float], str]:
    """How scores on this scale are written."""
    return size_text if scale.relative else score_text


def gain_text(value: float, scale: Scale) -> str:
    """A difference of two scores, with its sign."""
    return f"{value + 0:+.1%}" if scale.relative else f"{round(value, 4) + 0:+.4f}"


def verdict_table(analysis: Analysis) -> tuple[pd.DataFrame, dict]:
    """A row for each method, in order of rank, and the format of each column."""
    table = pd.DataFrame(index=analysis.methods)
    verdicts, ranks = analysis.verdicts, analysis.mean_ranks
    if len(analysis.scores) == 1:
        table["mean"] = analysis.scores.iloc[0]
    elif ranks is not None and analysis.win_tie_loss is not None:
        table = table.assign(**{"mean rank": ranks}).join(analysis.win_tie_loss)
    if verdicts and analysis.excess_loss is not None:
        if analysis.single_cv and analysis.rank_by == "test":
            table["single-CV gain"] = 0 - analysis.excess_loss["mean"]
        if verdicts.basis != "unchecked":
            table["nested gain" if analysis.single_cv else "gain"] = verdicts.table["gain"]
            table["p (Holm)"] = verdicts.table["holm"]
        table["verdict"] = verdicts.table["verdict"]
        table.loc[analysis.baseline, "verdict"] = "baseline"
    if analysis.time_ratio is not None:
        table["time ratio"] = analysis.time_ratio["mean"]
    if ranks is not None:
        table = table.loc[ranks.sort_values(kind="stable").index]
    gain = dict.fromkeys(
        ["gain", "single-CV gain", "nested gain"], lambda value: gain_text(value, analysis.scale)
    )
    formats = {
        "mean": score_format(analysis.scale),
        "mean rank": ".2f",
        "p (Holm)": p_text,
        "time ratio": ".3g",
    }
    return table.dropna(axis="columns", how="all"), formats | gain


def legend(analysis: Analysis) -> str:
    """How to read `verdict_table`."""
    scale, verdicts = analysis.scale, analysis.verdicts
    if verdicts is None:
        return "The methods, in order of rank."
    text = "Ranks and wins are single CV's. " * (analysis.single_cv and len(analysis.scores) > 1)
    text += f"Gain is the mean lead over {analysis.baseline} on test rows"
    text += ", as a share of the two scores' mean. " if scale.relative else ". "
    if verdicts.basis == "unchecked":
        return text.strip()
    return text + (
        f"The verdict is that of {test_name(verdicts)}, at 5%"
        + (", under the nested check; single CV must agree" if analysis.single_cv else "")
        + f". Equivalent means within ±{margin_text(scale.threshold, scale)}, and undecided does "
        "not mean equal."
    )


def test_name(verdicts: Verdicts) -> str:
    """The test behind the verdicts."""
    if verdicts.basis == "folds":
        return "the corrected resampled t-test over the outer folds"
    return "Wilcoxon's signed-rank test over the data sets"
