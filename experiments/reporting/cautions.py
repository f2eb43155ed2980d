"""What a reader must know about the runs behind a report."""

import pandas as pd

from svmtune.experiments.reporting.text import count, listing
from svmtune.experiments.results.study import StudyResults
from svmtune.experiments.statistics import Analysis
from svmtune.experiments.statistics.runs import SCORED, scored


def cautions(analysis: Analysis) -> list[str]:
    """What was left out of the statistics, or weakens them."""
    runs = analysis.all_runs
    notes = _about_status(analysis)
    if analysis.check:
        notes += [f"In the nested check, {note}" for note in _about_status(analysis.check)]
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
    return notes


def _about_status(analysis: Analysis) -> list[str]:
    runs = analysis.all_runs
    if "status" not in runs:
        return []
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


def study_cautions(results: StudyResults, analysis: Analysis) -> list[str]:
    """What a reader must know about the runs, beyond what the statistics can see."""
    definition, runs = results.definition, results.runs
    notes = []
    if len(runs) < definition.get("planned", 0):
        notes.append(
            f"The study is unfinished: {len(runs):,} of {definition['planned']:,} runs are stored."
        )
    if (check := results.check) and len(check.runs) < check.definition["planned"]:
        notes.append(
            f"The nested check is unfinished: {len(check.runs):,} of "
            f"{check.definition['planned']:,} runs are stored."
        )
    if cut := definition.get("at_budget"):
        notes.append(
            f"These results are a cut of longer runs after their first {count(cut, 'evaluation')}. "
            "A search that is given only that budget may act otherwise."
        )
    if analysis.rank_by == "validation":
        notes.append(
            "Ranks and tables by validation score compare the tuners as optimisers. The verdicts "
            "are about new data, and stay with the test scores."
            if results.methods["resampling"].nunique() <= 1
            else "Validation scores from different procedures share no scale. Rank by test score."
        )
    if (early := stopped_early(results)).any():
        notes.append(
            f"{listing(runs.loc[early, 'method'].unique())} stopped early, with part of the budget "
            f"unspent, in {count(early.sum(), 'run')}."
        )
    if unconverged := int(runs["unconverged"].sum()):
        notes.append(
            f"{count(unconverged, 'fit')} in {count((runs['unconverged'] > 0).sum(), 'run')} "
            "reached the solver's iteration bound, and may differ from a converged SVM."
        )
    return notes


def stopped_early(results: StudyResults) -> pd.Series:
    runs, methods = results.runs, results.methods
    exempt = runs["method"].isin(methods.loc[methods["stops_early"], "method"])  # by design
    return (runs["status"] == "ok") & (runs["evaluations"] < runs["budget"]) & ~exempt
