"""A rough model of what a run costs, for the time left and for a dry run's estimate."""

from functools import cache

import numpy as np

from svmtune.evaluation.resampling import UnsuitableProcedure, make_splits
from svmtune.experiments.results.records import Cell
from svmtune.experiments.study.plan import Plan

_SAMPLE_ROWS = 200
_SET_UP = 10  # in evaluations
# The more points a search has solved, the nearer the next one's warm start. Fitted to random
# searches of 25, 200 and 2500 points on four built-in sets.
_WARM_EXPONENT = 0.8


def relative_cost(plan: Plan, cell: Cell, evaluations: int | None = None) -> int:
    """The cost of a run, or of its first `evaluations`. Only ratios of it mean anything."""
    data, method = plan.datasets[cell.dataset], plan.job.methods[cell.method]
    if data.skipped:
        return 1
    if method.resampling is None:
        splits, share = plan.job.folds, 1 - 2 / plan.job.folds
    else:
        splits, share = _profile(method.resampling if isinstance(method.resampling, str) else "kf5")
        share *= data.training_share
    evaluations = evaluations or (1 if method.identity == "default" else method.budget)
    rows = share * data.entry.rows
    is_warm = plan.settings.engine == "fast" and plan.job.objective is None
    fits = (evaluations + _SET_UP) ** (_WARM_EXPONENT if is_warm else 1)
    return int(fits * splits * (20 + rows + rows**2 / 500))


@cache
def _profile(procedure: str) -> tuple[int, float]:
    """The number of splits, and the share of the rows on which each trains."""
    try:
        splits = make_splits(procedure, np.arange(_SAMPLE_ROWS) % 2)
    except UnsuitableProcedure:  # more folds than the sample has rows
        return _SAMPLE_ROWS, 1.0
    return len(splits), len(set(splits[0][0])) / _SAMPLE_ROWS
