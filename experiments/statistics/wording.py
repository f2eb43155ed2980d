"""An analysis in plain sentences.

Each pair of methods gets one verdict, so that no two sentences disagree: Wilcoxon's test with
Holm's correction if one of the two is the baseline, and otherwise Nemenyi's.
"""

from collections.abc import Iterable
from itertools import combinations
from typing import TYPE_CHECKING

from svmtune.experiments.statistics.ranks import ALPHA
from svmtune.experiments.statistics.runs import SCORED, scored

if TYPE_CHECKING:
    from svmtune.experiments.statistics.analysis import Analysis


def count(number: int, noun: str) -> str:
    """'1 run' or '2 runs'."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listing(names: Iterable[str], most: int = 20, last: str = "and") -> str:
    """'a, b and c', with a count in place of the names after the first `most`."""
    names = list(names)
    if len(names) > most + 1:
        names = [*names[:most], f"{len(names) - most} more"]
    return f" {last} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def p_text(p: float) -> str:
    """A p-value that never rounds to zero, or across the level of significance."""
    if p < 0.001:
        return "< 0.001"
    return "0.049" if 0.0495 <= p < ALPHA else f"{p:.3f}"


def p_clause(p: float) -> str:
    """'p = 0.031' or 'p < 0.001'."""
    text = p_text(p)
    return f"p {text}" if text.startswith("<") else f"p = {text}"


def score_text(value: float) -> str:
    """Four decimals, unless they would hide a value far from the scale of an accuracy."""
    text = f"{value:.4f}" if abs(value) < 1e6 and not 0 < abs(value) < 1e-6 else f"{value:.2e}"
    return "0.0000" if text == "-0.0000" else text


def findings(analysis: "Analysis") -> list[str]:
    """The headline first, then the verdicts behind it."""
    methods, sets = analysis.methods, count(len(analysis.scores), "data set")
    if not methods:
        return ["No run has given a score, so nothing can be concluded."]
    if len(methods) == 1:
        mean = analysis.scores[methods[0]].mean()
        return [
            f"Only {methods[0]} has scores (a mean of {mean:.4g} on {sets}), "
            "so there is nothing to compare it with."
        ]
    if len(analysis.scores) == 1:
        return [_one_dataset(analysis), *_over_repeats(analysis)]
    return [_headline(analysis), *_against_baseline(analysis), *_among_others(analysis)]


def _leaders(analysis: "Analysis") -> list[str]:
    ranks = analysis.mean_ranks
    assert ranks is not None
    return list(ranks.index[ranks == ranks.min()])


def _one_dataset(analysis: "Analysis") -> str:
    leaders, name = _leaders(analysis), analysis.scores.index[0]
    score = analysis.scores[leaders[0]].iloc[0]
    who = (
        "every method has the same"
        if leaders == analysis.methods
        else (f"{listing(leaders)} {'has' if len(leaders) == 1 else 'share'} the best")
    )
    return (
        f"On 1 data set, {name}, {who} mean score ({score:.4g}). One data set cannot show which "
        "method is better in general: no test across data sets is possible."
    )


def _over_repeats(analysis: "Analysis") -> list[str]:
    tests = analysis.per_dataset
    if tests is None:
        return []
    phrases = {"+": "is better than", "−": "is worse than", "=": "cannot be told apart from"}
    parts = [
        f"{phrase} {listing(rivals)}"
        for mark, phrase in phrases.items()
        if len(rivals := tests.loc[tests["mark"] == mark, "method"])
    ]
    return [
        f"On these rows alone, over the repeats, {analysis.baseline} {'; it '.join(parts)} "
        "(Wilcoxon's test with Holm's correction, at 5%)."
    ]


def _beats(analysis: "Analysis", one: str, other: str) -> bool:
    if analysis.baseline in (one, other):
        verdicts = {} if analysis.wilcoxon is None else analysis.wilcoxon["verdict"]
        return verdicts.get(one) == "better" or verdicts.get(other) == "worse"
    nemenyi, ranks = analysis.nemenyi, analysis.mean_ranks
    if nemenyi is None or ranks is None:
        return False
    return bool(nemenyi.significant.at[one, other] and ranks[one] < ranks[other])


def _headline(analysis: "Analysis") -> str:
    n = len(analysis.ranked_datasets)
    if analysis.mean_ranks is None:
        return "No data set has a score from every method, so the methods cannot be ranked."
    if n == 1:
        return (
            f"Only 1 data set, {analysis.ranked_datasets[0]}, has a score from every method, "
            "which is too few to show that any is best."
        )
    if analysis.friedman is None:
        return f"Every method has the same score on each of {n} data sets, so none is best."
    leaders, rank = _leaders(analysis), analysis.mean_ranks.min()
    if len(leaders) > 1:
        return (
            f"No single method is best on {n} data sets: {listing(leaders)} share the best mean "
            f"rank ({rank:.2f})."
        )
    best, *rest = analysis.mean_ranks.sort_values(kind="stable").index
    beaten = [other for other in rest if _beats(analysis, best, other)]
    if beaten == rest:
        return (
            f"{best} is best on {n} data sets: it has the best mean rank ({rank:.2f}) and is "
            f"significantly better than {rest[0] if len(rest) == 1 else 'every other method'}."
        )
    alike = [other for other in rest if other not in beaten and not _beats(analysis, other, best)]
    text = f"No single method is shown to be best on {n} data sets. "
    text += f"{best} has the best mean rank ({rank:.2f})"
    if alike:
        text += f", but cannot be told apart from {listing(alike, last='or')}"
    if beaten:
        text += f"; it is significantly better than {listing(beaten)}"
    return text + "."


def _against_baseline(analysis: "Analysis") -> list[str]:
    table, baseline = analysis.wilcoxon, analysis.baseline
    if table is None:
        return [f"The baseline, {baseline}, has no score beside which to set another method's."]
    phrases = {
        "better": ("is significantly better", "are significantly better"),
        "worse": ("is significantly worse", "are significantly worse"),
        "undecided": ("cannot be told apart from it",) * 2,
        "identical": ("has exactly its scores", "have exactly its scores"),
    }
    parts = [
        f"{listing(names)} {forms[len(names) > 1]}"
        for verdict, forms in phrases.items()
        if len(names := table.index[table["verdict"] == verdict])
    ]
    fewest, most = table["datasets"].min(), table["datasets"].max()
    sets = count(most, "data set") if fewest == most else f"{fewest} to {most} data sets"
    sentences = [
        f"Against the baseline, {baseline} (Wilcoxon's test with Holm's correction, at 5%, on "
        f"{sets}): {'; '.join(parts)}."
    ]
    smallest_p = table["p"].count() * 2.0 ** (1 - most)
    if smallest_p >= ALPHA and not (table["holm"] < ALPHA).any():
        sentences.append(
            "So few data sets could hardly show a difference, however large, so this is no "
            "evidence that the methods are alike."
        )
    undecided = list(table.index[table["verdict"] == "undecided"])
    return [*sentences, *_near_misses(analysis, undecided)]


def _near_misses(analysis: "Analysis", undecided: list[str]) -> list[str]:
    """Where a table further down shows a difference that the verdict does not, say why."""
    table, nemenyi, baseline = analysis.wilcoxon, analysis.nemenyi, analysis.baseline
    assert table is not None
    sentences = []
    if close := [name for name in undecided if table.at[name, "p"] < ALPHA]:
        sentences.append(
            f"Tested alone, {listing(close, last='or')} would differ from {baseline}, but not "
            f"after the correction for {table['p'].count()} comparisons. More data sets could "
            "settle that."
        )
    if nemenyi and (apart := [name for name in undecided if nemenyi.significant[name][baseline]]):
        sentences.append(
            f"Nemenyi's test, which depends on the other methods' ranks too, does separate "
            f"{listing(apart)} from {baseline}; the verdict follows Wilcoxon's."
        )
    return sentences


def _among_others(analysis: "Analysis") -> list[str]:
    if analysis.friedman is None or analysis.mean_ranks is None:
        return []
    order = analysis.mean_ranks.sort_values(kind="stable").index
    others = [method for method in order if method != analysis.baseline]
    if len(others) < 2:
        return []
    pairs = [pair for pair in combinations(others, 2) if _beats(analysis, *pair)]
    opening = "Among the other methods (Friedman's and Nemenyi's tests, at 5%)"
    if not pairs:
        return [f"{opening}, no difference is significant."]
    # Methods that lose to the same rivals go into one clause.
    losers: dict[tuple[str, ...], list[str]] = {}
    for loser in others:
        if winners := tuple(one for one, other in pairs if other == loser):
            losers.setdefault(winners, []).append(loser)
    if len(losers) > 3:
        total = len(others) * (len(others) - 1) // 2
        return [f"{opening}, {len(pairs)} of {total} pairs differ significantly."]
    clauses = [
        f"{listing(names)} {'is' if len(names) == 1 else 'are'} significantly worse than "
        f"{listing(winners)}"
        for winners, names in losers.items()
    ]
    return [f"{opening}, {'; '.join(clauses)}."]


def cautions(analysis: "Analysis") -> list[str]:
    """What was left out of the statistics, or weakens them."""
    runs = analysis.all_runs
    notes = _about_status(analysis) if "status" in runs else []
    if absent := [name for name in runs["method"].unique() if name not in analysis.methods]:
        notes.append(f"Left out for want of any score: {listing(absent)}.")
    ranked = set(analysis.ranked_datasets)
    if ranked and (unranked := [name for name in analysis.datasets if name not in ranked]):
        notes.append(
            f"Ranks and win-tie-loss rest on the {len(ranked)} of {len(analysis.datasets)} data "
            f"sets where every method has a score. Left out: {listing(unranked, 8)}."
        )
    if unpaired := len(scored(runs, analysis.rank_by)) - len(analysis.runs):
        notes.append(
            f"Set aside: {count(unpaired, 'finished run')} on splits where another method has no "
            "score, so that every mean on a data set covers the same splits."
        )
    if len(analysis.methods) > 1 and (analysis.scores.abs() > 1).any(axis=None):
        notes.append(
            f"Some scores lie beyond ±1. The tie margin ({analysis.tie:g}) and the threshold "
            f"({analysis.threshold.value:.2g}) are in the scores' own units: set --tie and "
            "--threshold to suit them. Ranks and p-values depend on neither."
        )
    return notes


def _about_status(analysis: "Analysis") -> list[str]:
    runs = analysis.all_runs
    undefined = runs["status"].isin(SCORED) & runs[analysis.rank_by].isna()
    kinds = {
        "failed": runs["status"] == "failed",
        "could not run on their data set and were skipped": runs["status"] == "skipped",
        "reached the time limit, and count with the best point found by then": (
            (runs["status"] == "timeout") & ~undefined
        ),
        "ended without a score": undefined,
    }
    return [
        f"{mask.sum():,} of {count(len(runs), 'run')} {what} "
        f"({listing(runs.loc[mask, 'method'].unique(), 8)})."
        for what, mask in kinds.items()
        if mask.any()
    ]
