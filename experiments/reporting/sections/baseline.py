"""Each method against the baseline."""

from collections.abc import Mapping
from functools import partial

import pandas as pd

from svmtune.experiments.reporting.charts import baseline as charts
from svmtune.experiments.reporting.charts.layout import method_styles, size_with_legend
from svmtune.experiments.reporting.conclusion import THRESHOLD_SOURCES, gain_text, margin_text
from svmtune.experiments.reporting.page import Block, Chart, PageTable, Section
from svmtune.experiments.reporting.sections.scores import under, with_names
from svmtune.experiments.reporting.text import Format, kass_raftery, listing, not_drawn, p_text
from svmtune.experiments.statistics import Analysis
from svmtune.experiments.statistics.wilcoxon import CORRECTIONS

LIMITS = ("mean", "low", "high")
HEADINGS = {"datasets": "data sets", "low": "95% from", "high": "to"} | {
    name: name.capitalize() for name in CORRECTIONS
}


def baseline_sections(analysis: Analysis, sizes: pd.DataFrame | None) -> list[Section]:
    """`sizes` holds the rows and features of each data set, where they are known."""
    if analysis.excess_loss is None:
        return []
    blocks = [*_wilcoxon(analysis), *_excess_loss(analysis, sizes), *_signed_rank(analysis)]
    return [
        Section("Against the baseline", blocks),
        Section("Bayes factor", _bayes_factor(analysis)),
        Section("Time", _time(analysis)),
    ]


def _table(
    analysis: Analysis,
    name: str,
    caption: str,
    formats: Mapping[str, Format],
    beside: tuple[str, ...] = (),
) -> PageTable:
    """The analysis's table `name`, with the columns `beside` of its check's."""
    table, nested = getattr(analysis, name), getattr(analysis.check, name, None)
    if nested is not None:
        table = table.join(nested[list(beside)].add_prefix("nested "))
    if "verdict" in table:
        table = table.drop(columns="verdict").join(table["verdict"])
        by_folds = analysis.verdicts and analysis.verdicts.basis == "folds"
        caption += " The verdict is the one that opens the report" + (
            ": with so few data sets, it comes from their outer folds." if by_folds else "."
        )
    if name == "bayes_factor":
        table = table.assign(reading=table["mean"].map(kass_raftery))
    headings = HEADINGS | {f"nested {key}": f"nested {text}" for key, text in HEADINGS.items()}
    shown = table.drop(columns=["constant", "v", "nonzero", "exact"], errors="ignore")
    return PageTable(
        name.replace("_", "-"),
        caption,
        with_names(shown.dropna(axis="columns", how="all").rename(columns=headings), "method"),
        {
            p + HEADINGS.get(key, key): form
            for key, form in formats.items()
            for p in ("", "nested ")
        },
        data=with_names(table, "method"),
    )


def _wilcoxon(analysis: Analysis) -> list[Block]:
    if len(analysis.scores) < 2:
        return []
    caption = (
        f"Wilcoxon's signed-rank test of each method against {analysis.baseline}, over data sets"
        f"{under(analysis)}: the plain p, and p corrected in four ways."
    )
    formats = dict.fromkeys(["p", *CORRECTIONS], p_text)
    return [_table(analysis, "wilcoxon", caption, formats, ("holm",))]


def _excess_loss(analysis: Analysis, sizes: pd.DataFrame | None) -> list[Block]:
    table, scale, check = analysis.excess_loss, analysis.scale, analysis.check
    assert table is not None
    threshold = margin_text(scale.threshold, scale)
    subject = f"Mean excess loss against {analysis.baseline}{under(analysis)}"
    caption = (
        f"{subject}: the gain, with its sign turned. The BCa interval is not corrected for the "
        f"number of methods. The threshold of equivalence is {threshold} "
        f"({THRESHOLD_SOURCES[scale.threshold_source]})."
    )
    unseen = check.excess_loss if check and check.excess_loss is not None else table
    one_sided = unseen.index[unseen["low"] * unseen["high"] > 0]
    if analysis.verdicts and (
        odd := [m for m in analysis.verdicts.named("undecided") if m in one_sided]
    ):
        caption += (
            f" For {listing(odd)} an interval misses zero, which is not enough: a verdict also "
            "needs unseen rows, enough data sets, and a difference that holds on most of them."
        )
    formats = dict.fromkeys(LIMITS, partial(gain_text, scale=scale))
    blocks: list[Block] = [_table(analysis, "excess_loss", caption, formats, LIMITS)]
    if len(analysis.scores) < 2:
        return blocks
    band = f"The grey band is ±{threshold}.{_omitted(analysis, table)}"
    nested = check.excess_loss if check else None
    draw = partial(charts.excess_loss, table=table, nested=nested, scale=scale)
    size = charts.intervals_size(table.index, 1.15 if nested is None else 1.7, nested is not None)
    blocks.append(Chart("excess-loss", f"{subject}, with 95% intervals. {band}", draw, size))
    if sizes is not None:
        draw = partial(
            charts.loss_against_size,
            losses=analysis.by_dataset["excess_loss"],
            sizes=sizes,
            scale=scale,
            styles=method_styles(analysis.methods),
        )
        caption = f"Excess loss on each data set{under(analysis)}, against its size. {band}"
        size = size_with_legend(list(table.index), 1.7 * sizes.shape[1])
        blocks.append(Chart("excess-loss-by-size", caption, draw, size, folded=True))
    return blocks


def _omitted(analysis: Analysis, table: pd.DataFrame) -> str:
    shown = [*table.index, analysis.baseline]
    return not_drawn(analysis.methods, shown, f"nothing to set beside {analysis.baseline}'s")


def _signed_rank(analysis: Analysis) -> list[Block]:
    unseen = analysis.check if analysis.single_cv else analysis
    if unseen is None or unseen.signed_rank is None:
        return []
    caption = (
        f"The Bayesian signed-rank test{' under the nested check' if analysis.check else ''}: the "
        f"probability that a method's gain over {analysis.baseline} lies mostly above, within or "
        f"below ±{margin_text(analysis.scale.threshold, analysis.scale)}, on data sets like these."
    )
    table = unseen.signed_rank
    shown = with_names(table.set_axis(["data sets", "above", "within", "below"], axis=1), "method")
    formats = dict.fromkeys(["above", "within", "below"], ".3f")
    data = with_names(table, "method")
    return [PageTable("bayesian-signed-rank", caption, shown, formats, data=data, folded=True)]


def _bayes_factor(analysis: Analysis) -> list[Block]:
    table, marks = analysis.bayes_factor, analysis.bayes_factor_marks
    if table is None:
        return []
    text = (
        "Barber's Bayes factor asks whether a single test set could tell two error rates apart. "
        "It gives no verdict: a gain that one test set cannot show may still hold on many. "
        f"{analysis.baseline} against itself gives {marks['ceiling']:.2f}, the ceiling that test "
        "sets of this size allow."
    )
    if "threshold" in marks:
        text += (
            f" kf5bis, which differs from kf5 by its folds alone, gives {marks['threshold']:.2f}: "
            "the threshold above which a difference does not matter."
        )
    caption = f"Mean 2 ln BF against {analysis.baseline}{under(analysis)}, with its 95% interval"
    reading = f"{caption} and its reading on Kass and Raftery's scale."
    blocks: list[Block] = [
        text,
        _table(analysis, "bayes_factor", reading, dict.fromkeys(LIMITS, ".2f")),
    ]
    if len(analysis.scores) > 1:
        draw = partial(charts.bayes_factors, table=table, marks=marks)
        size = charts.intervals_size(table.index, legend=True)
        blocks.append(Chart("bayes-factor", f"{caption}.{_omitted(analysis, table)}", draw, size))
    return blocks


def _time(analysis: Analysis) -> list[Block]:
    table = analysis.time_ratio
    if table is None:
        return []
    caption = (
        f"The time of a search as a multiple of {analysis.baseline}'s: the geometric mean over "
        "data sets, with its BCa interval."
    )
    ratios = _table(analysis, "time_ratio", caption, dict.fromkeys(LIMITS, ".3g"))
    if len(analysis.scores) < 2:
        return [ratios]
    draw = partial(
        charts.loss_against_time,
        losses=analysis.excess_loss,
        times=table,
        scale=analysis.scale,
        styles=method_styles(analysis.methods),
    )
    caption = (
        f"Excess loss{under(analysis)} against time, with 95% intervals. {analysis.baseline} lies "
        f"where the grey lines cross.{_omitted(analysis, table)}"
    )
    return [ratios, Chart("loss-against-time", caption, draw, size_with_legend(list(table.index)))]
