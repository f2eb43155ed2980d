"""The one verdict on each method: better, worse, equivalent or undecided."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from svmtune.experiments.statistics import within
from svmtune.experiments.statistics.baseline import interval_table
from svmtune.experiments.statistics.ranks import rank_rows
from svmtune.experiments.statistics.runs import cell_means
from svmtune.experiments.statistics.scale import Scale
from svmtune.experiments.statistics.wilcoxon import ALPHA, adjust, fewest_datasets, wilcoxon_test

POWER = 0.8


@dataclass(frozen=True)
class Verdicts:
    """Every other method against one baseline.

    `table` has a row per method: datasets, gain with its limits low and high, p, holm, direction
    and verdict. `basis` is what was tested: the data sets' means, which speak for data sets like
    these; the outer folds, which speak for new rows of these data sets; or nothing, where the
    design is too small or there are no scores on unseen rows.
    """

    table: pd.DataFrame
    basis: Literal["datasets", "folds", "too small", "unchecked"]
    gains: pd.DataFrame  # data sets × methods, or outer folds × methods if there is one data set
    fold_tests: pd.DataFrame
    withheld: Sequence[str] = ()  # undecided because the one ahead does not beat a constant

    def named(self, verdict: str) -> list[str]:
        """The methods with this verdict."""
        return list(self.table.index[self.table["verdict"] == verdict])

    @property
    def datasets(self) -> int:
        return int(self.table["datasets"].max())

    @property
    def fewest_datasets(self) -> int:
        """The fewest with which a test over data sets could decide."""
        return _fewest_datasets(self.gains)

    @property
    def datasets_to_decide(self) -> float:
        """About how many would show the clearest undecided difference, four times in five."""
        p = self.table.loc[self.named("undecided"), "p"].clip(upper=0.999).min()
        needed = ndtri(1 - ALPHA / 2 / max(self.table["p"].count(), 1)) + ndtri(POWER)
        return float(np.ceil(self.datasets * (needed / ndtri(p / 2)) ** 2))

    @property
    def clear_differences(self) -> pd.DataFrame:
        """The data sets and methods whose difference stands a correction for all such pairs."""
        tests = self.fold_tests
        return tests[adjust(tests["p"], "holm") < ALPHA]


@dataclass(frozen=True)
class Judge:
    """Decides from `unseen`, the runs whose test rows no search saw.

    `single_cv` holds runs whose scores favour the harder search. They can never establish a
    difference, but one needs their agreement.
    """

    unseen: pd.DataFrame | None
    single_cv: pd.DataFrame | None
    scale: Scale
    test_shares: Mapping[str, float]
    seed: int
    constants: Mapping[str, float] = field(default_factory=dict)  # a constant prediction's scores
    baselines: int = 1  # how many share the 5%

    def against(self, baseline: str) -> Verdicts | None:
        """None if no method shares a data set with this baseline."""
        found = self._test(self.unseen, baseline, self.test_shares)
        found = found and self._without_useless_winners(found, baseline)
        own = self._test(self.single_cv, baseline, {})
        if own is None:
            return found
        if found is None:
            table = own.table.assign(p=np.nan, holm=np.nan, verdict="undecided")
            return replace(own, table=table, basis="unchecked")
        table = found.table.reindex(own.table.index).fillna({"verdict": "undecided", "datasets": 0})
        agrees = np.sign(own.table["gain"]) == table["direction"]
        if found.basis == "datasets":
            table[["p", "holm"]] = np.maximum(table[["p", "holm"]], own.table[["p", "holm"]])
            agrees &= table["holm"] < ALPHA
        table.loc[~agrees & (table["verdict"] != "equivalent"), "verdict"] = "undecided"
        return replace(found, table=table.astype({"datasets": int}))

    def best(self, baseline: str, verdicts: Verdicts) -> str | None:
        """The method, if there is one, against which every other is worse."""
        if self.unseen is None:
            return None
        scores = self.scale.sign * cell_means(self.unseen, "test").dropna()
        if scores.empty:
            return None
        leader = str(rank_rows(scores).mean().idxmin())
        if leader not in (baseline, *verdicts.named("better")):
            return None
        others = verdicts if leader == baseline else self.against(leader)
        return leader if others and len(others.named("worse")) == len(verdicts.table) else None

    def _without_useless_winners(self, found: Verdicts, baseline: str) -> Verdicts:
        """On pure noise one method may overfit less than another, and has still learnt nothing."""
        scores = cell_means(self.unseen, "test")
        constants = pd.Series(self.constants, dtype=float).reindex(scores.index).to_frame()
        leads = pd.DataFrame(self.scale.lead(scores, constants), columns=scores.columns)
        useless = (leads <= 0).sum() > leads.count() / 2
        winners = dict.fromkeys(found.named("worse"), baseline)
        winners |= {method: method for method in found.named("better")}
        withheld = [method for method, winner in winners.items() if useless[winner]]
        table = found.table.copy()
        table.loc[withheld, "verdict"] = "undecided"
        return replace(found, table=table, withheld=withheld)

    def _test(
        self, runs: pd.DataFrame | None, baseline: str, test_shares: Mapping[str, float]
    ) -> Verdicts | None:
        if runs is None or not (runs["method"] == baseline).any():
            return None
        gains = self.scale.gains(cell_means(runs, "test"), baseline).dropna(how="all")
        if gains.empty:
            return None
        by_fold = within.fold_gains(runs, baseline, self.scale)
        fold_tests = within.over_folds(by_fold, test_shares)
        enough = len(gains) >= _fewest_datasets(gains)
        if enough or fold_tests.empty:
            table = _over_datasets(gains, enough, self.seed)
            found = Verdicts(table, "datasets" if enough else "too small", gains, fold_tests)
        else:
            table = _pooled(fold_tests).reindex(gains.columns).fillna({"datasets": 0})
            found = Verdicts(table.astype({"datasets": int}), "folds", gains, fold_tests)
        if len(gains) == 1 and len(by_fold) > gains.shape[1]:
            places = by_fold.assign(split=by_fold.groupby("method").cumcount())
            gains = places.pivot(index="split", columns="method", values="gain")[gains.columns]
        return replace(found, table=self._with_verdicts(found.table), gains=gains)

    def _with_verdicts(self, table: pd.DataFrame) -> pd.DataFrame:
        """A difference too small to matter is equivalent, however certain it is."""
        threshold = self.scale.threshold
        holm = np.minimum(adjust(table["p"], "holm") * self.baselines, 1)
        differs = (holm < ALPHA) & (np.sign(table["gain"]) == table["direction"])
        verdict = np.select(
            [
                (table["low"] >= -threshold) & (table["high"] <= threshold),
                differs & (table["gain"] > 0),
                differs & (table["gain"] < 0),
            ],
            ["equivalent", "better", "worse"],
            "undecided",
        )
        return table.assign(holm=holm, verdict=verdict)


def _fewest_datasets(gains: pd.DataFrame) -> int:
    return fewest_datasets(max(int((gains.fillna(0) != 0).any().sum()), 1))


def _over_datasets(gains: pd.DataFrame, enough: bool, seed: int) -> pd.DataFrame:
    tests = [wilcoxon_test(gains[method].dropna()) for method in gains]
    table = interval_table(gains, seed).drop(columns="constant").rename(columns={"mean": "gain"})
    table["p"] = [test.p for test in tests]
    table["direction"] = [test.direction * enough for test in tests]
    # Five can all fall on one side by chance, and neither ties nor a bootstrap know that.
    table.loc[table["datasets"] < fewest_datasets(1), ["low", "high", "direction"]] = np.nan
    return table


def _pooled(tests: pd.DataFrame) -> pd.DataFrame:
    """The mean gain over a few data sets, with Satterthwaite's degrees of freedom."""
    methods = tests.assign(term=tests["variance"] ** 2 / (tests["folds"] - 1)).groupby("method")
    table = methods["gain"].agg(datasets="size", gain="mean")
    total = methods["variance"].sum()
    variance = total / table["datasets"] ** 2
    df = (total**2 / methods["term"].sum()).fillna(1)
    # Folds that all give one difference show too little of its spread to bound it.
    reach = stdtrit(df, 1 - ALPHA / 2) * np.sqrt(variance.where(variance > 0))
    # A gain on one data set does not outvote a clear loss on another.
    sides = np.sign(tests["gain"]).where(tests["p"] < ALPHA).groupby(tests["method"])
    direction = np.sign(table["gain"])
    return table.assign(
        low=table["gain"] - reach,
        high=table["gain"] + reach,
        p=within.t_test(table["gain"], variance, df),
        direction=direction.mask((sides.min() == -direction) | (sides.max() == -direction), 0),
    )
