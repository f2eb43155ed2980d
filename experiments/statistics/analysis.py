"""The whole analysis of a table of runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from svmtune.experiments.statistics import baseline as against
from svmtune.experiments.statistics import ranks, within
from svmtune.experiments.statistics.runs import (
    CELL,
    SPLIT,
    cell_means,
    has_values,
    normalise,
    summarise,
    usable,
)
from svmtune.experiments.statistics.scale import Scale, choose_scale
from svmtune.experiments.statistics.verdicts import Judge, Verdicts


@dataclass(frozen=True, eq=False, repr=False)
class Analysis:
    """What the runs show. A statistic that does not apply, or is not defined, is None."""

    rank_by: str
    scale: Scale
    baseline: str | None
    all_runs: pd.DataFrame  # as given, failures included
    runs: pd.DataFrame  # those that the statistics use
    scores: pd.DataFrame  # data sets × methods, the mean over runs
    summary: pd.DataFrame  # a row per data set and method

    # All against all, on the data sets where every method has a score.
    ranked_datasets: list[str] = field(default_factory=list)
    mean_ranks: pd.Series | None = None
    friedman: ranks.Friedman | None = None
    nemenyi: ranks.Nemenyi | None = None
    win_tie_loss: pd.DataFrame | None = None
    pairwise: pd.DataFrame | None = None

    # Against the baseline, a row per method.
    wilcoxon: pd.DataFrame | None = None
    excess_loss: pd.DataFrame | None = None
    signed_rank: pd.DataFrame | None = None
    bayes_factor: pd.DataFrame | None = None
    time_ratio: pd.DataFrame | None = None
    per_dataset: pd.DataFrame | None = None
    marks_over_repeats: bool = False  # and not over outer folds
    # The data sets × methods values behind excess_loss, bayes_factor and time_ratio (as logs).
    by_dataset: Mapping[str, pd.DataFrame] = field(default_factory=dict)

    # The statistics above describe the scores. Only these decide.
    single_cv: bool = False
    check: "Analysis | None" = None
    judge: Judge | None = None
    verdicts: Verdicts | None = None
    best: str | None = None

    @property
    def methods(self) -> list[str]:
        """The methods that have a score."""
        return list(self.scores.columns)

    @property
    def datasets(self) -> list[str]:
        """Every data set, with a score or without."""
        return list(self.all_runs["dataset"].unique())

    @property
    def bayes_factor_marks(self) -> dict[str, float]:
        """The baseline's own 2 ln BF as the ceiling and, against kf5, kf5bis's as the threshold."""
        if self.bayes_factor is None:
            return {}
        means = self.bayes_factor["mean"]
        marks = {"ceiling": float(means[self.baseline])}
        if self.baseline == "kf5" and "kf5bis" in means:
            marks["threshold"] = float(means["kf5bis"])
        return marks

    @property
    def conclusion(self) -> str:
        """Each method's verdict against the baseline, on one line."""
        verdicts = self.verdicts.table["verdict"] if self.verdicts else {}
        return "; ".join(f"{method}: {verdict}" for method, verdict in verdicts.items())

    def __repr__(self) -> str:
        return f"<Analysis against {self.baseline}: {self.conclusion}>"


def analyse(
    runs: pd.DataFrame,
    *,
    baseline: str | None = None,
    tie: float | None = None,
    threshold: float | None = None,
    relative: bool | None = None,
    rank_by: str = "test",
    higher_is_better: bool = True,
    seed: int = 0,
    methods: Sequence[str] = (),
    single_cv: bool = False,
    check: pd.DataFrame | None = None,
    test_shares: Mapping[str, float] | None = None,
    fixed_folds: Sequence[str] = (),
    constants: Mapping[str, float] | None = None,
) -> Analysis:
    """Compare the methods in `runs`, which has the columns dataset, method and test.

    The columns repeat, fold, validation, seconds, correct, wrong and status are used where
    present. Unless named, the baseline is kf5, else default, else the first method: never one
    chosen by its scores. `methods` lists them all, in order, where some have no run yet.

    With `single_cv` the searches saw the test rows, so verdicts need `check`, the runs of a nested
    cross-validation. `test_shares` gives each data set's test rows / training rows in an outer
    fold; by default a repeat's folds are taken to be those of one cross-validation. On the data
    sets in `fixed_folds` every repeat has the same folds, as in time, so they count once.
    `constants` gives each data set's score for a constant prediction, which a winner must beat.
    """
    if rank_by not in ("test", "validation"):
        raise ValueError(f"Cannot rank by {rank_by!r}. Choose test or validation.")
    if absent := [name for name in ("dataset", "method", "test", rank_by) if name not in runs]:
        raise ValueError(
            f"The runs have no column {absent[0]!r}. They need dataset, method and {rank_by}."
        )
    runs = normalise(runs)
    used = usable(runs, rank_by)
    known = list(dict.fromkeys([*methods, *runs["method"].unique()]))
    scores = cell_means(used, rank_by)
    baseline = _choose_baseline(baseline, [name for name in known if name in scores], known)
    scale = choose_scale(scores, baseline, higher_is_better, relative, tie, threshold)
    analysis = _describe(runs, used, rank_by, known, baseline, scale, seed)

    nested = None
    if single_cv and check is not None:
        check = normalise(check)
        if len(checked := usable(check, "test")):
            nested = _describe(check, checked, "test", known, baseline, scale, seed)
    tested = used if rank_by == "test" else usable(runs, "test")
    unseen = (nested.runs if nested else None) if single_cv else tested
    if test_shares is None:
        folds = (tested if unseen is None else unseen).groupby("dataset")["fold"].nunique()
        test_shares = dict(1 / (folds[folds > 1] - 1))
    if unseen is not None and len(fixed_folds):
        unseen = unseen.assign(repeat=unseen["repeat"].mask(unseen["dataset"].isin(fixed_folds), 0))
        unseen = unseen.groupby([*CELL, *SPLIT], sort=False)["test"].mean().reset_index()
    judge = Judge(unseen, tested if single_cv else None, scale, test_shares, seed, constants or {})
    return _decide(replace(analysis, single_cv=single_cv, check=nested, judge=judge), judge)


def usual_baseline(methods: Sequence[str]) -> str | None:
    """kf5, else default, else the first."""
    return next((name for name in ("kf5", "default", *methods) if name in methods), None)


def _choose_baseline(named: str | None, with_scores: list[str], known: list[str]) -> str | None:
    if named is None:
        return usual_baseline(with_scores)
    if known and str(named) not in known:
        raise ValueError(
            f"The baseline {named!r} is not a method here. Choose from: {', '.join(known)}."
        )
    return str(named)


def _describe(
    all_runs: pd.DataFrame,
    runs: pd.DataFrame,
    rank_by: str,
    order: list[str],
    baseline: str | None,
    scale: Scale,
    seed: int,
) -> Analysis:
    scores = cell_means(runs, rank_by)
    scores = scores[[method for method in order if method in scores]]
    summary = summarise(runs, rank_by, scale.higher_is_better)
    found = _all_against_all(scores, scale)
    if baseline in scores and not (gains := scale.gains(scores, str(baseline))).empty:
        found |= _against_baseline(runs, gains, str(baseline), scale, rank_by, seed)
    return Analysis(rank_by, scale, baseline, all_runs, runs, scores, summary, **found)


def _all_against_all(scores: pd.DataFrame, scale: Scale) -> dict[str, Any]:
    found: dict[str, Any] = {}
    complete, several = scores.dropna(), scores.shape[1] > 1
    if several:
        found["pairwise"] = ranks.pairwise_win_tie_loss(scores, scale)
    if complete.empty:
        return found
    table = ranks.rank_rows(scale.sign * complete)
    friedman = ranks.friedman_test(table)
    return found | {
        "ranked_datasets": list(complete.index),
        "mean_ranks": table.mean(),
        "friedman": friedman,
        "nemenyi": ranks.nemenyi_test(table, friedman),
        "win_tie_loss": ranks.win_tie_loss(complete, scale) if several else None,
    }


def _against_baseline(
    runs: pd.DataFrame, gains: pd.DataFrame, baseline: str, scale: Scale, rank_by: str, seed: int
) -> dict[str, Any]:
    values = {"excess_loss": 0 - gains}
    found = {
        "by_dataset": values,
        "wilcoxon": against.wilcoxon_table(gains),
        "excess_loss": against.excess_loss_table(gains, seed),
        "signed_rank": against.signed_rank_table(gains, scale.threshold, seed),
    }
    if rank_by == "test" and has_values(runs, "correct") and has_values(runs, "wrong"):
        factors = against.bayes_factors(runs, baseline)
        if not factors.empty:
            values["bayes_factor"] = factors
            found["bayes_factor"] = against.interval_table(factors, seed)
    if has_values(runs, "seconds"):
        log_ratios = against.log_time_ratios(runs, baseline)
        if not log_ratios.empty:
            values["time_ratio"] = log_ratios
            found["time_ratio"] = against.time_ratio_table(log_ratios, seed)
    return found


def _decide(analysis: Analysis, judge: Judge) -> Analysis:
    baseline, wilcoxon, losses = analysis.baseline, analysis.wilcoxon, analysis.excess_loss
    verdicts = None if baseline is None else judge.against(baseline)
    if baseline is None or verdicts is None or wilcoxon is None or losses is None:
        return analysis
    tests = verdicts.fold_tests
    # Repeats can tell optimisers apart, and are all that a table without folds has.
    repeats = analysis.rank_by == "validation" or not (analysis.single_cv or judge.test_shares)
    if repeats:
        tests = within.over_repeats(analysis.runs, analysis.rank_by, baseline, analysis.scale)
    verdict = verdicts.table["verdict"].reindex(wilcoxon.index, fill_value="undecided")
    return replace(
        analysis,
        verdicts=verdicts,
        best=judge.best(baseline, verdicts),
        per_dataset=within.marks(tests),
        marks_over_repeats=repeats,
        wilcoxon=wilcoxon.assign(verdict=verdict.where(wilcoxon["nonzero"] > 0, "identical")),
        excess_loss=losses.assign(verdict=verdict),
    )
