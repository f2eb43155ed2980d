"""The two-class SVM solver. One solver serves all kernels and sizes.

With labels y = ±1 and signed coefficients β = y α, the dual problem is

    minimise ½ βᵀKβ − yᵀβ   subject to   Σβ = 0,   low ≤ β ≤ high,

where a row's bounds are 0 and y × C × its weight. The decision value of x is Σ βᵢ K(xᵢ, x) + bias.
The residual, y − Kβ, is the negative gradient. We stop by libsvm's rule, at its tolerance:

    largest residual of a β that can rise − smallest residual of a β that can fall ≤ 0.001.

Each round picks a working set (`working_set.py`), solves it with SMO (`smo.py`) and Newton steps
(`newton.py`), and updates the residuals of all rows in double precision (`kernel.py`). The rule is
checked on those, so the shortcuts inside a round cannot end a fit early. A good start
(`warm_start.py`) leaves one round to do, or none.

References: Chang and Lin, LIBSVM: a library for support vector machines, ACM TIST 2, 2011.
Fan, Chen and Lin, Working set selection using second order information, JMLR 6, 2005.
Scheinberg, An efficient implementation of an active set method for SVMs, JMLR 7, 2006.
"""

import math

from svmtune.evaluation.engine.lanes import (
    WIDTH,
    largest,
    load,
    maximum,
    minimum,
    repeat,
    smallest,
    store,
    total,
    where,
)
from svmtune.evaluation.engine.native import compiled, inlined
from svmtune.evaluation.engine.newton import newton_effort, run_newton
from svmtune.evaluation.engine.smo import run_smo, step_effort
from svmtune.evaluation.engine.state import Geometry, Work
from svmtune.evaluation.engine.working_set import (
    accept_working_set,
    choose_working_set,
    falling,
    rising,
)

TOLERANCE = 1e-3
# Newton takes over once SMO has spent this share of a Newton step's cost.
NEWTON_PRICE = 0.75
# A variable is busy if SMO picks it this many times as often as the average one.
BUSY = 3.0


@compiled
def extremes(work: Work) -> tuple[float, float]:
    """The two sides of the stopping rule. The bias lies between them."""
    top, bottom = repeat(-math.inf), repeat(math.inf)
    for first in range(0, work.size, WIDTH):
        top, bottom = maximum(rising(work, first), top), minimum(falling(work, first), bottom)
    return largest(top), smallest(bottom)


@inlined
def must_stop(work: Work) -> bool:
    return work.stop[0] != 0 or work.effort > work.effort_limit


@compiled
def solve(geometry: Geometry, work: Work, tolerance: float) -> float:
    """Improve `beta` and its `residual` until the rule holds. Returns the remaining violation."""
    while True:
        top, bottom = extremes(work)
        violation = top - bottom
        if not violation > tolerance or must_stop(work):
            return violation
        # A little under the tolerance, so that single precision does not cost another round.
        aim = 0.9 * tolerance
        if not choose_working_set(geometry, work, top, bottom):
            # Variables outside the working set would undo fine work, so that is left for later.
            aim = max(aim, 0.1 * violation)
        _solve_working_set(geometry, work, aim)
        if not accept_working_set(geometry, work):
            return violation


@inlined
def _solve_working_set(geometry: Geometry, work: Work, tolerance: float) -> None:
    """Run SMO, and turn to Newton whenever SMO has spent about what that would cost."""
    since_newton = since_review = 0
    while not must_stop(work):
        price = NEWTON_PRICE * newton_effort(work, 0) / step_effort(work) if since_newton else 6.0
        if since_newton >= price:
            run_newton(geometry, work, 0)
            _forget_visits(work)
            since_newton = since_review = 0
            continue
        if 2 * since_review >= work.block_size and _help_busy_variables(
            geometry, work, since_review
        ):
            since_review = 0
        burst = 2 + int(min(price - since_newton, 2 * since_newton + 8, work.block_size // 4 + 32))
        if run_smo(geometry, work, tolerance, burst):
            return
        since_newton, since_review = since_newton + burst, since_review + burst


@inlined
def _help_busy_variables(geometry: Geometry, work: Work, steps: int) -> bool:
    """A few nearly dependent rows can hold SMO up, and a Newton step on those alone is cheap."""
    min_visits = int(BUSY * 2 * steps / work.block_size) + 1
    if newton_effort(work, min_visits) >= steps * step_effort(work):
        return False
    run_newton(geometry, work, min_visits)
    _forget_visits(work)
    return True


@inlined
def _forget_visits(work: Work) -> None:
    for first in range(0, work.block_size, WIDTH):
        store(work.visits, first, 0)


@compiled
def find_bias(work: Work) -> float:
    """The mean residual of the free variables; with none, the middle of the allowed interval."""
    sums = counts = repeat(0.0)
    for first in range(0, work.size, WIDTH):
        beta = load(work.beta, first)
        is_free = (beta > load(work.low, first)) & (beta < load(work.high, first))
        sums += where(is_free, load(work.residual, first), 0.0)
        counts += where(is_free, 1.0, 0.0)
    if total(counts) > 0.0:
        return total(sums) / total(counts)
    top, bottom = extremes(work)
    return 0.5 * (top + bottom)


@compiled
def is_feasible(work: Work) -> bool:
    """Whether the solution is finite and sums to zero. Every step keeps to the bounds."""
    sums = sizes = residuals = repeat(0.0)
    for first in range(0, work.size, WIDTH):
        beta = load(work.beta, first)
        sums, sizes = sums + beta, sizes + maximum(beta, 0.0 - beta)
        residuals += load(work.residual, first)
    return abs(total(sums)) <= 1e-8 * total(sizes) and math.isfinite(total(residuals))
