"""An analysis in plain sentences.

Each pair of methods gets one verdict, so that no two sentences disagree: Wilcoxon's test with
Holm's correction if one of the two is the baseline, and otherwise Nemenyi's.
"""

from svmtune.experiments.reporting.text import count, listing
from svmtune.experiments.statistics import Analysis
from svmtune.experiments.statistics.ranks import ALPHA


def findings(analysis: Analysis) -> list[str]:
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
    return [_headline(analysis), *_against_baseline(analysis)]


def _leaders(analysis: Analysis) -> list[str]:
    ranks = analysis.mean_ranks
    assert ranks is not None
    return list(ranks.index[ranks == ranks.min()])


def _one_dataset(analysis: Analysis) -> str:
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


def _over_repeats(analysis: Analysis) -> list[str]:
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


def _beats(analysis: Analysis, one: str, other: str) -> bool:
    if analysis.baseline in (one, other):
        verdicts = {} if analysis.wilcoxon is None else analysis.wilcoxon["verdict"]
        return verdicts.get(one) == "better" or verdicts.get(other) == "worse"
    nemenyi, ranks = analysis.nemenyi, analysis.mean_ranks
    if nemenyi is None or ranks is None:
        return False
    return bool(nemenyi.significant.at[one, other] and ranks[one] < ranks[other])


def _headline(analysis: Analysis) -> str:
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


def _against_baseline(analysis: Analysis) -> list[str]:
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
    return sentences
