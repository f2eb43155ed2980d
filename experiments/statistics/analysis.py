"""The whole analysis of a table of runs."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from svmtune.experiments.statistics import baseline as against
from svmtune.experiments.statistics import ranks
from svmtune.experiments.statistics.runs import (
    cell_means,
    has_values,
    normalise,
    on_shared_splits,
    scored,
    summarise,
)

DEFAULT_TIE = 0.005
USUAL_BASELINES = ("kf5", "default")


@dataclass(frozen=True, eq=False, repr=False)
class Analysis:
    """What the runs show. A statistic that does not apply, or is not defined, is None."""

    rank_by: str
    higher_is_better: bool
    tie: float
    baseline: str | None
    threshold: against.Threshold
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
    # The data sets × methods values behind excess_loss, bayes_factor and time_ratio (as logs).
    by_dataset: Mapping[str, pd.DataFrame] = field(default_factory=dict)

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
        verdicts = {} if self.wilcoxon is None else self.wilcoxon["verdict"]
        return "; ".join(f"{method}: {verdict}" for method, verdict in verdicts.items())

    def __repr__(self) -> str:
        return f"<Analysis against {self.baseline}: {self.conclusion}>"


def analyse(
    runs: pd.DataFrame,
    *,
    baseline: str | None = None,
    tie: float = DEFAULT_TIE,
    threshold: float | None = None,
    rank_by: str = "test",
    higher_is_better: bool = True,
    seed: int = 0,
    methods: Sequence[str] | None = None,
) -> Analysis:
    """Compare the methods in `runs`, which has the columns dataset, method and test.

    The columns repeat, fold, validation, seconds, correct, wrong and status are used where
    present. Tests across data sets see one mean for each data set and method. Unless named,
    the baseline is kf5, else default, else the first method: never one chosen by its scores.
    `methods` lists them all, in order, where some have no run yet.
    """
    _check(runs, tie, threshold, rank_by)
    all_runs = normalise(runs)
    used = scored(all_runs, rank_by)
    if "status" in used:  # a study, in which equal repeats and folds mean equal splits
        used = on_shared_splits(used)
    scores = cell_means(used, rank_by)
    known = list(dict.fromkeys([*(methods or ()), *all_runs["method"].unique()]))
    scores = scores[[method for method in known if method in scores]]
    baseline = _choose_baseline(baseline, list(scores), known)
    sign = 1 if higher_is_better else -1
    limit = against.choose_threshold(sign * scores, baseline, threshold)
    return Analysis(
        rank_by=rank_by,
        higher_is_better=higher_is_better,
        tie=tie,
        baseline=baseline,
        threshold=limit,
        all_runs=all_runs,
        runs=used,
        scores=scores,
        summary=summarise(used, rank_by, higher_is_better),
        **_all_against_all(sign * scores, tie),
        **_against_baseline(used, sign * scores, baseline, limit.value, rank_by, sign, seed),
    )


def _check(runs: pd.DataFrame, tie: float, threshold: float | None, rank_by: str) -> None:
    if rank_by not in ("test", "validation"):
        raise ValueError(f"Cannot rank by {rank_by!r}. Choose test or validation.")
    if absent := [name for name in ("dataset", "method", rank_by) if name not in runs]:
        raise ValueError(
            f"The runs have no column {absent[0]!r}. They need dataset, method and {rank_by}."
        )
    for name, value in (("tie margin", tie), ("threshold", threshold)):
        if value is not None and not 0 <= value < math.inf:
            raise ValueError(f"The {name} is {value}. Give a number that is 0 or more.")


def _choose_baseline(named: str | None, with_scores: list[str], known: list[str]) -> str | None:
    if named is None:
        return next(
            (name for name in (*USUAL_BASELINES, *with_scores) if name in with_scores), None
        )
    if known and str(named) not in known:
        raise ValueError(
            f"The baseline {named!r} is not a method here. Choose from: {', '.join(known)}."
        )
    return str(named)


def _all_against_all(scores: pd.DataFrame, tie: float) -> dict[str, Any]:
    found: dict[str, Any] = {}
    complete, several = scores.dropna(), scores.shape[1] > 1
    if several:
        found["pairwise"] = ranks.pairwise_win_tie_loss(scores, tie)
    if complete.empty:
        return found
    table = ranks.rank_rows(complete)
    friedman = ranks.friedman_test(table)
    return found | {
        "ranked_datasets": list(complete.index),
        "mean_ranks": table.mean(),
        "friedman": friedman,
        "nemenyi": ranks.nemenyi_test(table, friedman),
        "win_tie_loss": ranks.win_tie_loss(complete, tie) if several else None,
    }


def _against_baseline(
    runs: pd.DataFrame,
    scores: pd.DataFrame,
    baseline: str | None,
    threshold: float,
    rank_by: str,
    sign: int,
    seed: int,
) -> dict[str, Any]:
    if baseline is None or baseline not in scores:
        return {}
    losses = against.losses_against(scores, baseline)
    if losses.empty:
        return {}
    values = {"excess_loss": losses}
    found = {
        "by_dataset": values,
        "wilcoxon": against.wilcoxon_table(losses),
        "excess_loss": against.excess_loss_table(losses, threshold, seed),
        "signed_rank": against.signed_rank_table(losses, threshold, seed),
        "per_dataset": against.per_dataset_tests(runs, rank_by, baseline, sign),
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
