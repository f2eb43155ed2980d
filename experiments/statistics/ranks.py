"""All methods against each other: Demšar's (2006) rank tests, and win-tie-loss counts."""

from dataclasses import dataclass
from itertools import permutations

import numpy as np
import pandas as pd
from scipy import stats

from svmtune.experiments.statistics.scale import Scale, denoise
from svmtune.experiments.statistics.wilcoxon import ALPHA


@dataclass(frozen=True)
class Friedman:
    """Whether the methods rank alike, by χ² and by Iman and Davenport's F."""

    chi2: float
    df: int
    p: float
    # None where all data sets give the same order, which makes F infinite.
    f: float | None
    f_df: tuple[int, int]
    f_p: float | None


@dataclass(frozen=True)
class Nemenyi:
    """Which mean ranks differ. No pair is significant unless Friedman's test is."""

    q: float
    critical_difference: float
    p: pd.DataFrame
    significant: pd.DataFrame


def rank_rows(scores: pd.DataFrame) -> pd.DataFrame:
    """1 is the highest score on each data set, and ties share the mean of their ranks."""
    ranks = stats.rankdata(-denoise(scores), axis=1)
    return pd.DataFrame(ranks, index=scores.index, columns=scores.columns)


def friedman_test(ranks: pd.DataFrame) -> Friedman | None:
    """None with one data set, or nothing but ties. SciPy's version refuses two methods."""
    n, k = ranks.shape
    centred = ranks.to_numpy() - (k + 1) / 2
    total = float(np.sum(centred**2))
    if n < 2 or total == 0:
        return None
    chi2 = (k - 1) * float(np.sum(centred.sum(axis=0) ** 2)) / total
    f_df = (k - 1, (k - 1) * (n - 1))
    unanimous = bool((centred == centred[0]).all())
    f = None if unanimous else (n - 1) * chi2 / (n * (k - 1) - chi2)
    f_p = None if f is None else float(stats.f.sf(f, *f_df))
    return Friedman(chi2, k - 1, float(stats.chi2.sf(chi2, k - 1)), f, f_df, f_p)


def nemenyi_test(ranks: pd.DataFrame, friedman: Friedman | None) -> Nemenyi | None:
    """None with fewer than two data sets or methods."""
    n, k = ranks.shape
    if n < 2 or k < 2:
        return None
    error = np.sqrt(k * (k + 1) / (6 * n))
    means = ranks.mean().to_numpy()
    # Each value of the studentized range costs an integral, so none is computed twice.
    gaps, where = np.unique(np.abs(means[:, None] - means).ravel(), return_inverse=True)
    tails = stats.studentized_range.sf(np.sqrt(2) * gaps / error, k, np.inf)
    p = pd.DataFrame(tails[where].reshape(k, k), index=ranks.columns, columns=ranks.columns)
    q = float(stats.studentized_range.ppf(1 - ALPHA, k, np.inf) / np.sqrt(2))
    rejected = friedman is not None and friedman.p < ALPHA
    return Nemenyi(q, float(q * error), p, (p < ALPHA) & rejected)


def cliques(mean_ranks: pd.Series, nemenyi: Nemenyi) -> list[list[str]]:
    """The largest groups of two or more methods within which no pair differs, best first."""
    order = list(mean_ranks.sort_values(kind="stable").index)
    differs = nemenyi.significant.loc[order, order].to_numpy()
    groups: list[list[str]] = []
    covered = 0
    for first in range(len(order)):
        end = first + int(np.sum(~differs[first, first:]))
        if end > covered and end - first > 1:
            groups.append(order[first:end])
        covered = max(covered, end)
    return groups


def win_tie_loss(scores: pd.DataFrame, scale: Scale) -> pd.DataFrame:
    """A win leads all others by more than the tie margin; a tie is within that of the best."""
    counts = {
        method: _tally(scale.lead(scores[[method]], scores.drop(columns=method)).min(axis=1), scale)
        for method in scores
    }
    return pd.DataFrame.from_dict(counts, orient="index")


def pairwise_win_tie_loss(scores: pd.DataFrame, scale: Scale) -> pd.DataFrame:
    """Each method against each other one, on the data sets where both have a score."""
    columns = {method: scores[method].to_numpy() for method in scores.columns}
    rows = [
        {"method": one, "against": other, **_tally(scale.lead(columns[one], columns[other]), scale)}
        for one, other in permutations(columns, 2)
    ]
    return pd.DataFrame(rows)


def _tally(leads: np.ndarray, scale: Scale) -> dict[str, int]:
    return {
        "win": int(np.sum(leads > scale.tie)),
        "tie": int(np.sum(np.abs(leads) <= scale.tie)),
        "loss": int(np.sum(leads < -scale.tie)),
    }
