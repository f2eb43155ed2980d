"""While the kernel stays the same, held-out sums are corrected for what has changed in β.

Their rounding error is scaled with them, and can grow without bound as C goes up and down. So it
is counted, and the sums are made anew before it matters.
"""

from svmtune.evaluation.engine.native.compiler import compiled
from svmtune.evaluation.engine.native.lanes import (
    absolute,
    count_true,
    load,
    minimum,
    store,
    true_lanes,
    where,
)
from svmtune.evaluation.engine.native.loops import norm_of
from svmtune.evaluation.engine.native.pointers import at, vectors
from svmtune.evaluation.engine.problems.state import Problems
from svmtune.evaluation.engine.solver.state import Dual

# Sums are corrected for changes in β above this share of it.
ROUNDING = 1e-13
# The error that is allowed: in double precision, as a share of β's norm; in single precision, as a
# multiple of what new sums would have.
DOUBLE_ERROR, SINGLE_ERROR = 1e-9, 3.0


@compiled
def find_changes(problems: Problems, dual: Dual, problem: int, ratio: float) -> bool:
    """Express β by the earlier β, as it is or scaled with C, whichever leaves fewer changes.

    False if the corrected sums would not be exact enough.
    """
    start, if_kept, if_scaled = problems.starts[problem], 0, 0
    for first in vectors(0, dual.size):
        beta, earlier = load(dual.beta, first), load(problems.earlier_beta, start + first)
        if_kept += count_true(true_lanes(absolute(beta - earlier) > absolute(beta) * ROUNDING))
        if_scaled += count_true(
            true_lanes(absolute(beta - earlier * ratio) > absolute(beta) * ROUNDING)
        )
    scale = problems.scales[problem] = ratio if if_scaled < if_kept else 1.0
    problems.has_changed[problem] = minimum(if_kept, if_scaled) > 0
    for first in vectors(0, dual.size):
        beta = load(dual.beta, first)
        change = beta - load(problems.earlier_beta, start + first) * scale
        change = where(absolute(change) > absolute(beta) * ROUNDING, change, 0.0)
        store(problems.changes, start + first, change)
    norm, moved = norm_of(dual.beta, dual.size), norm_of(at(problems.changes, start), dual.size)
    error, rounding = problems.sum_errors[problem] * scale, problems.rounding[problem]
    if moved:
        error += ROUNDING * (norm + moved) + (rounding * moved / norm if rounding else 0.0)
    problems.sum_errors[problem] = error
    return error <= DOUBLE_ERROR * norm + SINGLE_ERROR * rounding
