"""The kernel matrix at large gamma, where a row has few values that count.

Those values are kept as CSR, down to a depth that is counted in halvings. At full depth the matrix
can update the residuals. At a lesser one it only guides the sweeps, whose result is then checked.
"""

import numpy as np

from svmtune.evaluation.engine.geometry.state import DECAY, GROUP
from svmtune.evaluation.engine.geometry.transform import training_values
from svmtune.evaluation.engine.native.compiler import compiled, inlined
from svmtune.evaluation.engine.native.lanes import load, minimum, store, true_lanes
from svmtune.evaluation.engine.native.loops import append_places
from svmtune.evaluation.engine.native.pointers import at, prefetch, vectors
from svmtune.evaluation.engine.native.structs import WIDTH, Doubles, Floats
from svmtune.evaluation.engine.solver.row_groups import fetch_group
from svmtune.evaluation.engine.solver.single_sums import NEGLIGIBLE_HALVINGS
from svmtune.evaluation.engine.solver.state import ABANDON, THINNESS, Solver, ThinKernel

# A dual's depth until it is looked for, and if its matrix is too full at any.
UNTRIED, TOO_FULL = 0, -1
DEPTH_STEP, LEAST_DEPTH = 6, 10
SAMPLED_GROUPS = 8
# The cycles that it takes to use a value.
ENTRY_EFFORT = 1.5


@compiled
def _list_row(solver: Solver, source: Floats, coming: Floats, count: int) -> int:
    """Append a row's columns to the first `count`. Returns the new count."""
    dual, columns = solver.dual, solver.thin.columns
    reach = np.float32(dual.depth[0] * solver.transformation.halving)
    for first in vectors(0, dual.size):
        prefetch(coming, dual.rows[first])
        is_near = true_lanes(load(source, dual.rows[first]) < reach)
        count = append_places(columns, count, first, is_near)
    return count


@inlined
def _sample_fits(solver: Solver) -> bool:
    size, count = solver.dual.size, 0
    for turn in range(SAMPLED_GROUPS):
        top = at(solver.moves.numbers, (size - GROUP) * turn // SAMPLED_GROUPS)
        for source in fetch_group(solver, top, GROUP)[0]:
            count += _list_row(solver, source, source, 0)
    return 1.25 * count * size / (SAMPLED_GROUPS * GROUP) < _room(solver)


@inlined
def _room(solver: Solver) -> int:
    return minimum(solver.thin.capacity, solver.dual.size * solver.dual.size // THINNESS)


@compiled
def find_depth(solver: Solver) -> None:
    """Set the dual's depth: the greatest that leaves few enough values."""
    depth, solver.thin.key = solver.dual.depth, -1
    depth[0] = NEGLIGIBLE_HALVINGS if solver.transformation.kind == DECAY else TOO_FULL
    while depth[0] >= LEAST_DEPTH:
        if _sample_fits(solver) and fill_thin_kernel(solver):
            return
        depth[0] -= DEPTH_STEP
    depth[0] = TOO_FULL


@compiled
def fill_thin_kernel(solver: Solver) -> bool:
    """False if it does not fit."""
    dual, thin, count = solver.dual, solver.thin, 0
    if thin.key == solver.rows.matrix_key:
        return True
    thin.key = -1
    for top in range(0, dual.size, GROUP):
        sources, coming = fetch_group(solver, at(solver.moves.numbers, top), dual.size - top)
        for place in range(GROUP):
            start = thin.starts[top + place] = count
            count = _list_row(solver, sources[place], coming[place], start)
            if count > _room(solver) or solver.stop[0] == ABANDON:
                return False
            for entry in range(start, count):
                thin.values[entry] = sources[place][dual.rows[thin.columns[entry]]]
    thin.starts[dual.size], thin.key = count, solver.rows.matrix_key
    store(thin.values, count, 0.0)
    store(thin.values, count + WIDTH, 0.0)
    training_values(solver.transformation, thin.values, count)
    for variable in range(dual.size):
        row_sum = 0.0
        for entry in range(thin.starts[variable], thin.starts[variable + 1]):
            row_sum += thin.values[entry]
        thin.shares[variable] = 1.0 / row_sum
    return True


@inlined
def add_thin_row(thin: ThinKernel, sums: Doubles, variable: int, amount: float) -> float:
    """Returns the effort."""
    start, end = thin.starts[variable], thin.starts[variable + 1]
    for entry in range(start, end):
        sums[thin.columns[entry]] += amount * thin.values[entry]
    return ENTRY_EFFORT * (end - start) + 20.0
