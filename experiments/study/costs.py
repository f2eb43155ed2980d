"""A rough model of what a run costs, for the time left and for a dry run's estimate."""

from functools import cache

import numpy as np

from svmtune.evaluation.resampling import UnsuitableProcedure, make_splits
from svmtune.experiments.results.records import Cell
from svmtune.experiments.study.plan import Plan
from svmtune.experiments.study.rivals import UNTUNED

_SAMPLE_ROWS = 200
_SET_UP = 10  # in evaluations
# The more points a search has solved, the nearer the next one's warm start. Fitted to random
# searches of 25, 200 and 2500 points on four built-in sets.
_WARM_EXPONENT = 0.8


def relative_cost(plan: Plan, cell: Cell, evaluations: int | None = None) -> int:
    """The cost of a run, or of its first `evaluations`. Only ratios of it mean anything."""
    folds, method = plan.folds(cell), plan.job.methods[cell.method]
    if folds.skipped:
        return 1
    design, recipe = folds.design, method.recipe
    if design.outer is None:
        splits, share = design.folds, 1 - 2 / design.folds
    else:
        inner = design.inner or recipe.resampling
        splits, share = _profile(inner if isinstance(inner, str | int) else 5)
        share *= folds.training_share
    evaluations = evaluations or (1 if method.identity in UNTUNED else recipe.budget or 1)
    rows = share * plan.datasets[cell.dataset].entry.rows
    is_warm = recipe.engine == "fast" and recipe.own_objective is None and not recipe.features
    fits = (evaluations + _SET_UP) ** (_WARM_EXPONENT if is_warm else 1)
    return int(fits * splits * (20 + rows + rows**2 / 500))


@cache
def _profile(procedure: str | int) -> tuple[int, float]:
    """The number of splits, and the share of the rows on which each trains."""
    try:
        splits = make_splits(procedure, np.arange(_SAMPLE_ROWS) % 2)
    except UnsuitableProcedure:  # more folds than the sample has rows
        return _SAMPLE_ROWS, 1.0
    return len(splits), len(set(splits[0][0])) / _SAMPLE_ROWS
