"""Solve the dual in rounds.

Each round picks a working set, solves it with SMO and Newton steps, and updates the residuals of
all variables. At large gamma, sweeps come first. The stopping rule is checked on all residuals,
with their rounding error added, so the shortcuts inside a round cannot end a fit early. A good
start leaves one round to do, or none.
"""

import math

from svmtune.evaluation.engine.native.compiler import compiled, inlined
from svmtune.evaluation.engine.native.lanes import maximum, minimum
from svmtune.evaluation.engine.native.loops import fill
from svmtune.evaluation.engine.solver.dual import survey
from svmtune.evaluation.engine.solver.kernel_rows import find_residuals
from svmtune.evaluation.engine.solver.newton import newton_effort, run_newton
from svmtune.evaluation.engine.solver.smo import run_smo, step_effort
from svmtune.evaluation.engine.solver.state import ABANDON, HURRY, NOISE_SHARE, Solver
from svmtune.evaluation.engine.solver.sweeps import may_sweep, run_sweeps
from svmtune.evaluation.engine.solver.working_set import accept_working_set, choose_working_set

# Newton takes over once SMO has spent this share of a Newton step's cost.
NEWTON_PRICE = 0.75
# A variable is busy if SMO picks it this many times as often as the average one.
BUSY = 1.7
# After this many turns of sweeps, working sets finish alone.
MAX_SWEEPS = 5
# Even in a hurry a problem gets this much effort, so that every pair of classes has some model.
HURRIED_EFFORT = 1e6


@inlined
def allow_effort(solver: Solver, hard_fits: float) -> None:
    """Bound the work, so that nothing hangs. A hard fit takes about 15 cycles per kernel value."""
    size = solver.dual.size
    solver.effort_limit = solver.effort + hard_fits * (2e6 + 15.0 * size * size)
    solver.hurried_limit = solver.effort + HURRIED_EFFORT


@inlined
def must_stop(solver: Solver) -> bool:
    limit = solver.hurried_limit if solver.stop[0] == HURRY else solver.effort_limit
    return solver.stop[0] == ABANDON or solver.effort > limit


@compiled
def solve(solver: Solver, tolerance: float) -> float:
    """Improve `beta` and its `residual` until the rule holds. Returns the remaining violation."""
    solver.working.round, spare = 0, NOISE_SHARE * tolerance
    solver.noise_limit = spare
    if solver.dual.noise[0] > spare:
        find_residuals(solver)
    sweeps, has_stalled = 0, False
    while True:
        survey(solver.dual)
        violation = solver.dual.top - solver.dual.bottom + solver.dual.noise[0]
        if not violation > tolerance or must_stop(solver):
            return violation
        # A little under the tolerance, so that single precision does not cost another round.
        aim = 0.9 * tolerance - solver.dual.noise[0]
        is_thin = sweeps < MAX_SWEEPS and may_sweep(solver, tolerance)
        if is_thin and not has_stalled:
            sweeps, has_stalled = sweeps + 1, not run_sweeps(solver, aim)
            continue
        has_stalled = False
        if not choose_working_set(solver, is_thin):
            # Variables outside the working set would undo fine work, so that is left for later.
            aim = maximum(aim, 0.1 * violation)
        _solve_working_set(solver, aim)
        if not (accept_working_set(solver) or is_thin):
            survey(solver.dual)
            return violation
        solver.working.round += 1


@inlined
def _solve_working_set(solver: Solver, tolerance: float) -> None:
    """Run SMO, and turn to Newton whenever SMO has spent about what that would cost."""
    working, since_newton, since_review = solver.working, 0, 0
    while not must_stop(solver):
        price = 6.0
        if since_newton:
            price = NEWTON_PRICE * newton_effort(solver, 0) / step_effort(working)
        if since_newton >= price:
            _run_newton(solver, 0)
            since_newton = since_review = 0
            continue
        if 2 * since_review >= working.size:
            # A few nearly dependent rows can hold SMO up, and a Newton step on those is cheap.
            min_visits = math.floor(BUSY * 2 * since_review / working.size) + 1
            if newton_effort(solver, min_visits) < since_review * step_effort(working):
                _run_newton(solver, min_visits)
                since_review = 0
        longest = minimum(2 * since_newton + 8, working.size // 4 + 32)
        burst = 2 + math.floor(minimum(price - since_newton, longest))
        if run_smo(solver, tolerance, burst):
            return
        since_newton, since_review = since_newton + burst, since_review + burst


@inlined
def _run_newton(solver: Solver, min_visits: int) -> None:
    run_newton(solver, min_visits)
    fill(solver.working.visits, solver.working.size, 0)
