"""Rows of the problem's kernel matrix, and the residuals that they add up to.

An exponential costs about as much as reading its result from memory would, so rows are mostly
computed as they are added. The sums here are in double precision, which suits any amounts.
"""

import math

from svmtune.evaluation.engine.geometry.base import use_listed_columns
from svmtune.evaluation.engine.geometry.state import GROUP
from svmtune.evaluation.engine.geometry.transform import decay_of, group_values
from svmtune.evaluation.engine.native.compiler import compiled, inlined
from svmtune.evaluation.engine.native.lanes import (
    absolute,
    fma,
    load,
    store,
    total,
    true_lanes,
    widen,
)
from svmtune.evaluation.engine.native.loops import add_rows, append_places, copy, norm_of
from svmtune.evaluation.engine.native.pointers import at, vectors
from svmtune.evaluation.engine.native.structs import LINE, WIDTH, Doubles, Floats, Ints
from svmtune.evaluation.engine.solver.block import block_row
from svmtune.evaluation.engine.solver.dual import start_from_zero
from svmtune.evaluation.engine.solver.row_groups import VALUE_EFFORT, compute_group, fetch_group
from svmtune.evaluation.engine.solver.single_sums import (
    NEGLIGIBLE_HALVINGS,
    add_in_single,
    single_noise,
)
from svmtune.evaluation.engine.solver.state import ABANDON, Solver
from svmtune.evaluation.engine.solver.thin import add_thin_row, fill_thin_kernel

# Where more than this share of the coefficients are not zero, symmetry saves more than it wastes.
DENSE_SHARE = 0.65
# The cycles that it takes to add a kernel value to a residual.
SUM_EFFORT = 0.22
# The error from the values that a thin kernel leaves out, for amounts of norm 1.
THIN_NOISE = 3e-8


@inlined
def begin_problem(solver: Solver, matrix_key: int) -> None:
    """Call this once the dual and the kernel are set. Equal keys promise equal kernel matrices."""
    use_listed_columns(solver.geometry, solver.dual.rows, solver.dual.size)
    solver.rows.matrix_key, solver.working.is_whole = matrix_key, False


@inlined
def _add_group(residual: Doubles, first: int, values: Floats, amounts: Doubles) -> None:
    sums = fma(widen(load(values, 0)), amounts[0], load(residual, first))
    sums = fma(widen(load(values, WIDTH)), amounts[1], sums)
    sums = fma(widen(load(values, 2 * WIDTH)), amounts[2], sums)
    store(residual, first, fma(widen(load(values, 3 * WIDTH)), amounts[3], sums))


@compiled
def _add_passing_rows(solver: Solver, variables: Ints, count: int) -> None:
    """Each group of rows is added up while the next is computed, so neither waits for the other."""
    dual, values, amounts = solver.dual, solver.rows.values, solver.moves.group_amounts
    residual = dual.residual
    decay = decay_of(solver.transformation)
    for index in range(0, count, GROUP):
        if solver.stop[0] == ABANDON:
            return
        sources, coming = fetch_group(solver, at(variables, index), count - index)
        for first in vectors(0, dual.size):
            if index:
                _add_group(residual, first, at(values, GROUP * first), amounts)
            early, late = group_values(
                solver.transformation, decay, sources, coming, dual.rows[first]
            )
            store(values, GROUP * first, early)
            store(values, GROUP * first + LINE, late)
        for place in range(GROUP):
            amounts[place] = (
                solver.moves.amounts[variables[index + place]] if index + place < count else 0.0
            )
    for first in vectors(0, dual.size if count else 0):
        _add_group(residual, first, at(values, GROUP * first), amounts)
    solver.effort += (VALUE_EFFORT + SUM_EFFORT) * count * dual.size


@compiled
def _add_product(solver: Solver) -> None:
    """residual += K × amounts, using each value above the diagonal twice. For when few are 0."""
    beta, residual, size = solver.moves.amounts, solver.dual.residual, solver.dual.size
    a = solver.rows.values
    b, c, d = at(a, size), at(a, 2 * size), at(a, 3 * size)
    solver.effort += (0.5 * VALUE_EFFORT + 0.75 * SUM_EFFORT) * size * size
    for top in range(0, size, GROUP):
        beta_a, beta_b, beta_c, beta_d = beta[top], beta[top + 1], beta[top + 2], beta[top + 3]
        if solver.stop[0] == ABANDON:
            return
        diagonal = top & -WIDTH
        compute_group(solver, at(solver.moves.numbers, top), size - top, (a, b, c, d), diagonal)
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
        residual[top] += total(sum_a)
        residual[top + 1] += total(sum_b)
        residual[top + 2] += total(sum_c)
        residual[top + 3] += total(sum_d)


@inlined
def _add_thin_rows(solver: Solver, count: int) -> int:
    """Add the small amounts through the thin kernel. Returns how many others are left."""
    dual, moves, left, squares = solver.dual, solver.moves, 0, 0.0
    small = (solver.noise_limit - dual.noise[0]) / (4.0 * THIN_NOISE * math.sqrt(count))
    for index in range(count):
        moves.moved[left] = variable = moves.moved[index]
        amount = moves.amounts[variable]
        if abs(amount) < small:
            solver.effort += add_thin_row(solver.thin, dual.residual, variable, amount)
            moves.amounts[variable], squares = 0.0, squares + amount * amount
        else:
            left += 1
    dual.noise[0] += THIN_NOISE * math.sqrt(squares)
    return left


@compiled
def move_to_target(solver: Solver) -> bool:
    """Set β to the target, and update every residual. False if nothing has moved."""
    dual, moves, count = solver.dual, solver.moves, 0
    for first in vectors(0, dual.size):
        target = load(moves.target, first)
        amount = load(dual.beta, first) - target
        store(moves.amounts, first, amount)
        store(dual.beta, first, target)
        count = append_places(moves.moved, count, first, true_lanes(absolute(amount) > 0.0))
    if not count:
        return False
    if dual.depth[0] == NEGLIGIBLE_HALVINGS and fill_thin_kernel(solver):
        count = _add_thin_rows(solver, count)
    is_dense = count > DENSE_SHARE * dual.size + LINE
    noise = single_noise(solver, norm_of(moves.amounts, dual.size))
    spare = solver.noise_limit - dual.noise[0]
    if solver.working.is_whole:
        values, starts = solver.rows.values, solver.working.start_of
        for index in range(count):
            block_row(solver, moves.moved[index])
        add_rows(dual.residual, dual.size, values, starts, moves.amounts, moves.moved, count)
        solver.effort += SUM_EFFORT * count * dual.size
    elif noise <= spare and not dual.is_rescaled:
        # A mirrored row's sum is long, and so less exact.
        mirrored_noise = noise * (1.0 + dual.size / 512)
        mirrors = is_dense and mirrored_noise <= spare
        add_in_single(solver, moves.moved, count, mirrors)
        dual.noise[0] += mirrored_noise if mirrors else noise
    elif is_dense:
        _add_product(solver)
    else:
        _add_passing_rows(solver, moves.moved, count)
    return True


@compiled
def find_residuals(solver: Solver) -> None:
    """Compute them anew, within the limit of noise."""
    copy(solver.dual.beta, solver.moves.target, solver.dual.size)
    start_from_zero(solver.dual)
    solver.working.is_whole = False
    move_to_target(solver)
