"""Find columns that give the target away: often ones recorded after the outcome was known."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from svmtune.evaluation.data.wording import quoted
from svmtune.evaluation.kernels import dense
from svmtune.evaluation.problem import KernelMatrix, take_rows
from svmtune.evaluation.resampling import Split
from svmtune.evaluation.tasks import Task
from svmtune.experiments.model.importances import strongest_columns

_CANDIDATES = 100
_ROWS, _SPLITS = 5000, 20
_CHANCE = 1e-3  # that any column of noise would do the same

Judge = Callable[[np.ndarray, np.ndarray], str | None]


def find_giveaways(
    task: Task, splits: Sequence[Split], names: Sequence[str], judge: Judge
) -> dict[str, str]:
    """For each suspect column, by name, what it does. `judge` is the task's `giveaway`."""
    problem, size = task.problem, len(task.truth)
    if isinstance(problem.X, KernelMatrix):
        return {}
    rows = np.sort(np.random.default_rng(0).permutation(size)[:_ROWS])
    splits = [(_among(rows, train), _among(rows, test)) for train, test in splits[:_SPLITS]]
    X, targets, strata = take_rows(problem.X, rows), task.target_columns(rows), task.strata[rows]
    tested = targets[np.concatenate([test for _, test in splits])]
    shares = np.bincount(strata)[strata] / len(rows)
    independence, log_allowed = problem.units / size, np.log(_CHANCE / len(names))
    # The chance of one order of the targets, among all.
    log_luck = independence * np.log(_shares_of_equals(targets)).sum()
    found = {}
    for place in strongest_columns(task, rows, _CANDIDATES).tolist():
        column = X.iloc[:, place] if isinstance(X, pd.DataFrame) else dense(X[:, [place]])[:, 0]
        filled = np.flatnonzero(pd.notna(column))
        feat = len(tested) and judge(tested, _guesses_alone(column, targets, splits))
        if feat and log_luck < log_allowed:
            found[names[place]] = f"alone {feat}"
        elif independence * np.log(shares[filled]).sum() < log_allowed and not np.ptp(
            strata[filled]
        ):
            label = quoted(problem.y[rows[filled[0]]])
            found[names[place]] = f"is filled in only for class {label}"
    return found


def _among(rows: np.ndarray, part: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.isin(rows, part))


def _shares_of_equals(targets: np.ndarray) -> np.ndarray:
    codes = pd.factorize(targets @ np.arange(1, targets.shape[1] + 1))[0]
    return np.bincount(codes)[codes] / len(codes)


def _guesses_alone(column: pd.Series, targets: np.ndarray, splits: Sequence[Split]) -> np.ndarray:
    """The mean target of training rows with the same value or, for a new number, the nearest."""
    codes, values = pd.factorize(column, sort=True)
    codes, numbers, guesses = codes % (len(values) + 1), np.asarray(values), []  # missing is last
    for train, test in splits:
        counts = np.bincount(codes[train], minlength=len(values) + 1)
        sums = np.zeros((len(counts), targets.shape[1]))
        np.add.at(sums, codes[train], targets[train])
        # A new level is still a filled cell, and being filled in may be what tells.
        usual = sums[:-1].sum(axis=0) / max(counts[:-1].sum(), 1)
        means = np.where(counts[:, None] > 0, sums / np.maximum(counts, 1)[:, None], usual)
        if numbers.dtype.kind == "f" and len(known := np.flatnonzero(counts[:-1])):
            borders = (numbers[known[1:]] + numbers[known[:-1]]) / 2
            means[:-1] = means[known[np.searchsorted(borders, numbers)]]
        guesses.append(means[codes[test]])
    return np.concatenate(guesses)
