"""Rows of the problem's kernel matrix, and the residuals that they add up to.

An exponential costs about as much as reading its result from memory would, so rows are kept only
while they fit in the processor's cache. Residuals are summed in double precision.
"""

from svmtune.evaluation.engine.geometry.base import fetch_rows, row_at_hand, use_columns
from svmtune.evaluation.engine.geometry.state import GROUP
from svmtune.evaluation.engine.geometry.transform import training_values
from svmtune.evaluation.engine.native.compiler import compiled, inlined
from svmtune.evaluation.engine.native.lanes import (
    absolute,
    fma,
    load,
    maximum,
    minimum,
    store,
    total,
    true_lanes,
    widen,
)
from svmtune.evaluation.engine.native.loops import add_rows, append_places, copy, fill
from svmtune.evaluation.engine.native.pointers import at, vectors
from svmtune.evaluation.engine.native.structs import WIDTH, Floats
from svmtune.evaluation.engine.solver.dual import row_of
from svmtune.evaluation.engine.solver.state import ABANDON, KEPT_VALUES, Solver, Span

# Where more than this share of the coefficients are not zero, symmetry saves more than it wastes.
DENSE_SHARE = 0.65
# The cycles that it takes to compute a kernel value, and to add one to a residual.
VALUE_EFFORT, SUM_EFFORT = 0.6, 0.22


@inlined
def begin_problem(solver: Solver) -> None:
    """Call this once the dual's spans and the kernel are set."""
    dual, rows = solver.dual, solver.rows
    use_columns(solver.geometry, dual.head.first_row, dual.tail.first_row + dual.tail.size)
    fill(rows.start_of, dual.size, -1)
    rows.kept_end, solver.working.is_whole = rows.passing_room, False


@inlined
def _compute_span(
    solver: Solver, span: Span, row: int, target: Floats, first_variable: int
) -> None:
    rows, skipped = solver.rows, maximum(first_variable - span.first_variable, 0)
    source = at(row_at_hand(solver.geometry, row), span.first_row)
    target, own = at(target, span.first_variable + skipped), row - span.first_row
    if span.shared_start < 0 or not 0 <= own < span.size:
        training_values(solver.transformation, at(source, skipped), target, span.size - skipped)
        return
    shared = at(rows.shared, span.shared_start + own * span.size)
    if rows.shared_stamps[row] != rows.stamp:
        rows.shared_stamps[row] = rows.stamp
        training_values(solver.transformation, source, shared, span.size)
    copy(at(shared, skipped), target, span.size - skipped)


@inlined
def ask_for_row(solver: Solver, count: int, variable: int, start: int) -> None:
    """Make a variable's row the next of those that `compute_rows` will write."""
    rows = solver.rows
    rows.waiting_rows[count], rows.waiting_starts[count] = row_of(solver.dual, variable), start


@compiled
def compute_rows(solver: Solver, count: int, first_variable: int) -> None:
    """Write the rows that were asked for, from some variable's column on."""
    rows, dual = solver.rows, solver.dual
    for index in range(count):
        if index & (GROUP - 1) == 0:
            fetch_rows(solver.geometry, at(rows.waiting_rows, index), count - index)
        row, target = rows.waiting_rows[index], at(rows.values, rows.waiting_starts[index])
        _compute_span(solver, dual.head, row, target, first_variable)
        _compute_span(solver, dual.tail, row, target, first_variable)


@inlined
def _add_kernel_rows(solver: Solver, count: int) -> None:
    """residual += K[moved] × amounts. The rows of free variables are kept if there is room."""
    dual, rows, moves, size = solver.dual, solver.rows, solver.moves, solver.dual.size
    batch, last_start = rows.passing_room // size & -GROUP, rows.passing_room + KEPT_VALUES - size
    solver.effort += (VALUE_EFFORT + SUM_EFFORT) * count * size
    for first in range(0, count, batch):
        if solver.stop[0] == ABANDON:
            return
        here, missing = minimum(batch, count - first), 0
        for index in range(here):
            variable = moves.variables[first + index]
            start, beta = rows.start_of[variable], dual.beta[variable]
            if start < 0:
                is_free = (beta != dual.low[variable]) & (beta != dual.high[variable])
                keeps = is_free & (rows.kept_end <= last_start)
                start = rows.kept_end if keeps else missing * size
                rows.start_of[variable] = start if keeps else -1
                rows.kept_end += size * keeps
                ask_for_row(solver, missing, variable, start)
                missing += 1
            moves.starts[index] = start
        compute_rows(solver, missing, 0)
        add_rows(dual.residual, size, rows.values, moves.starts, at(moves.amounts, first), here)


@compiled
def _subtract_product(solver: Solver) -> None:
    """residual -= K × β, using each value above the diagonal twice. For when few β are zero."""
    beta, residual, size = solver.dual.beta, solver.dual.residual, solver.dual.size
    a = solver.rows.values
    b, c, d = at(a, size), at(a, 2 * size), at(a, 3 * size)
    solver.effort += 0.5 * (VALUE_EFFORT + 1.5 * SUM_EFFORT) * size * size
    for top in range(0, size, GROUP):
        beta_a, beta_b, beta_c, beta_d = -beta[top], -beta[top + 1], -beta[top + 2], -beta[top + 3]
        if solver.stop[0] == ABANDON:
            return
        diagonal = top & -WIDTH
        for place in range(GROUP):
            ask_for_row(solver, place, top + place, place * size)
        compute_rows(solver, GROUP, diagonal)
        others = load(beta, diagonal)
        sum_a, sum_b = widen(load(a, diagonal)) * others, widen(load(b, diagonal)) * others
        sum_c, sum_d = widen(load(c, diagonal)) * others, widen(load(d, diagonal)) * others
        for first in vectors(diagonal + WIDTH, size):
            others, values = load(beta, first), widen(load(a, first))
            sum_a, sums = fma(values, others, sum_a), fma(values, beta_a, load(residual, first))
            values = widen(load(b, first))
            sum_b, sums = fma(values, others, sum_b), fma(values, beta_b, sums)
            values = widen(load(c, first))
            sum_c, sums = fma(values, others, sum_c), fma(values, beta_c, sums)
            values = widen(load(d, first))
            sum_d, sums = fma(values, others, sum_d), fma(values, beta_d, sums)
            store(residual, first, sums)
        residual[top] -= total(sum_a)
        residual[top + 1] -= total(sum_b)
        residual[top + 2] -= total(sum_c)
        residual[top + 3] -= total(sum_d)


@compiled
def move_to_target(solver: Solver, from_zero: bool) -> bool:
    """Set β to the target, and update every residual. False if nothing has moved."""
    dual, moves, count = solver.dual, solver.moves, 0
    for first in vectors(0, dual.size):
        change = load(dual.beta, first) - load(moves.target, first)
        count = append_places(moves.variables, count, first, true_lanes(absolute(change) > 0.0))
    for index in range(count):
        variable = moves.variables[index]
        moves.amounts[index] = dual.beta[variable] - moves.target[variable]
        dual.beta[variable] = moves.target[variable]
    if from_zero and count > DENSE_SHARE * dual.size + 2 * WIDTH:
        _subtract_product(solver)
    else:
        _add_kernel_rows(solver, count)
    return count > 0
