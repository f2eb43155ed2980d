"""Each method against the baseline."""

from functools import partial

import pandas as pd

from svmtune.experiments.reporting.charts import baseline as charts
from svmtune.experiments.reporting.charts.layout import method_styles, size_with_legend
from svmtune.experiments.reporting.page import Block, Chart, PageTable, Section
from svmtune.experiments.reporting.sections.scores import with_names
from svmtune.experiments.reporting.text import kass_raftery, p_text, score_text
from svmtune.experiments.statistics import Analysis
from svmtune.experiments.statistics.baseline import FEWEST_FOR_VERDICT
from svmtune.experiments.statistics.wilcoxon import CORRECTIONS

LIMITS = ("mean", "low", "high")
HEADINGS = {"datasets": "data sets", "low": "95% from", "high": "to"} | {
    name: name.capitalize() for name in CORRECTIONS
}


def baseline_sections(analysis: Analysis, sizes: pd.DataFrame | None) -> list[Section]:
    """`sizes` holds the rows and features of each data set, where they are known."""
    return [
        Section("Against the baseline", [*_wilcoxon(analysis), *_marks(analysis)]),
        Section("Excess loss", [*_excess_loss(analysis, sizes), *_signed_rank(analysis)]),
        Section("Bayes factor", _bayes_factor(analysis)),
        Section("Time", _time(analysis)),
    ]


def _table(name: str, caption: str, table: pd.DataFrame, formats: dict) -> PageTable:
    if "constant" in table and table["constant"].any():
        caption += " An interval of no width means the same value on every data set."
    shown = table.drop(columns=["constant", "v", "nonzero", "exact"], errors="ignore")
    return PageTable(
        name,
        caption,
        with_names(shown.dropna(axis="columns", how="all").rename(columns=HEADINGS), "method"),
        {HEADINGS.get(column, column): form for column, form in formats.items()},
        data=with_names(table, "method"),
    )


def _wilcoxon(analysis: Analysis) -> list[Block]:
    if analysis.wilcoxon is None or len(analysis.scores) < 2:
        return []
    caption = (
        f"Wilcoxon's signed-rank test of each method against {analysis.baseline}, over data sets: "
        "the plain p, and p corrected in four ways. The verdict is Holm's, at 5%. Undecided does "
        "not mean equal."
    )
    formats = dict.fromkeys(["p", *CORRECTIONS], p_text)
    return [_table("wilcoxon", caption, analysis.wilcoxon, formats)]


def _marks(analysis: Analysis) -> list[Block]:
    tests = analysis.per_dataset
    if tests is None:
        return []
    counts = pd.crosstab(tests["method"], tests["mark"]).reindex(
        index=tests["method"].unique(), columns=["+", "=", "−"], fill_value=0
    )
    caption = (
        f"The number of data sets on which {analysis.baseline} is better than the method (+), "
        "cannot be told apart from it (=) or is worse (−), by Wilcoxon's test over the repeats "
        "with Holm's correction. Each of these results holds for that data set's rows only."
    )
    if (most := analysis.summary["repeats"].max()) < FEWEST_FOR_VERDICT:
        caption += f" With {most} repeats the test can hardly show a difference."
    return [PageTable("per-dataset-counts", caption, with_names(counts, "method"))]


def _excess_loss(analysis: Analysis, sizes: pd.DataFrame | None) -> list[Block]:
    table, threshold = analysis.excess_loss, analysis.threshold
    if table is None:
        return []
    band = f"The grey band is ±{threshold.value:.2g}, the threshold of equivalence."
    blocks: list[Block] = [
        f"Excess loss is how far a method falls short of {analysis.baseline}, averaged over data "
        f"sets. The threshold of equivalence is {threshold.value:.2g} ({threshold.source}). A "
        "method is equivalent if its whole interval lies within ± that, and better or worse if "
        f"the whole interval lies beyond. A verdict needs {FEWEST_FOR_VERDICT} data sets or more.",
        _table(
            "excess-loss",
            f"Mean excess loss against {analysis.baseline}, with its BCa interval. The threshold "
            f"is {threshold.value:.2g}.",
            table,
            dict.fromkeys(LIMITS, score_text),
        ),
    ]
    if len(analysis.scores) < 2:
        return blocks
    blocks.append(
        Chart(
            "excess-loss",
            f"Mean excess loss against {analysis.baseline}, with 95% intervals. {band}",
            partial(charts.excess_loss, table=table, threshold=threshold.value),
            charts.intervals_size(len(table)),
        )
    )
    if sizes is not None and not sizes.empty:
        draw = partial(
            charts.loss_against_size,
            losses=analysis.by_dataset["excess_loss"],
            sizes=sizes,
            threshold=threshold.value,
            styles=method_styles(analysis.methods),
        )
        caption = f"Excess loss on each data set, against its {' and its '.join(sizes)}. {band}"
        size = size_with_legend(list(table.index), 1.7 * sizes.shape[1])
        blocks.append(Chart("excess-loss-by-size", caption, draw, size))
    return blocks


def _signed_rank(analysis: Analysis) -> list[Block]:
    if analysis.signed_rank is None:
        return []
    caption = (
        "The Bayesian signed-rank test: the probability that a method is mostly better than "
        f"{analysis.baseline}, mostly within ±{analysis.threshold.value:.2g} of it, or mostly "
        "worse, on data sets like these."
    )
    formats = dict.fromkeys(["better", "equivalent", "worse"], ".3f")
    return [_table("bayesian-signed-rank", caption, analysis.signed_rank, formats)]


def _bayes_factor(analysis: Analysis) -> list[Block]:
    table, marks = analysis.bayes_factor, analysis.bayes_factor_marks
    if table is None:
        return []
    text = (
        "Barber's Bayes factor weighs one shared error rate against two separate ones, from the "
        f"counts of correct and wrong test predictions. {analysis.baseline} against itself gives "
        f"{marks['ceiling']:.2f}, the ceiling that test sets of this size allow. It judges one "
        "test set at a time, so it can favour a shared rate where a small gain, repeated over many "
        "data sets, is significant."
    )
    if "threshold" in marks:
        text += (
            f" kf5bis, which differs from kf5 by its folds alone, gives {marks['threshold']:.2f}: "
            "the threshold above which a difference does not matter."
        )
    caption = f"Mean 2 ln BF against {analysis.baseline}, with its 95% interval"
    blocks: list[Block] = [
        text,
        _table(
            "bayes-factor",
            f"{caption} and the strength of evidence on Kass and Raftery's scale.",
            table.assign(reading=table["mean"].map(kass_raftery)),
            dict.fromkeys(LIMITS, ".2f"),
        ),
    ]
    if len(analysis.scores) > 1:
        draw = partial(charts.bayes_factors, table=table, marks=marks)
        blocks.append(
            Chart("bayes-factor", f"{caption}.", draw, charts.intervals_size(len(table) + 1))
        )
    return blocks


def _time(analysis: Analysis) -> list[Block]:
    table, losses = analysis.time_ratio, analysis.excess_loss
    if table is None or losses is None:
        return []
    caption = (
        f"The time of a search as a multiple of {analysis.baseline}'s: the geometric mean over "
        "data sets, with its BCa interval."
    )
    ratios = _table("time-ratio", caption, table, dict.fromkeys(LIMITS, ".3g"))
    if len(analysis.scores) < 2:
        return [ratios]
    draw = partial(
        charts.loss_against_time,
        losses=losses,
        times=table,
        threshold=analysis.threshold.value,
        styles=method_styles(analysis.methods),
    )
    return [
        ratios,
        Chart(
            "loss-against-time",
            f"Excess loss against time, with 95% intervals. {analysis.baseline} lies where the "
            "grey lines cross; lower is better, and further left is faster.",
            draw,
            size_with_legend(list(table.index)),
        ),
    ]
