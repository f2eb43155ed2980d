"""The base rows of a problem's variables, a group at a time."""

from svmtune.evaluation.engine.geometry.base import fetch_rows, row_at_hand
from svmtune.evaluation.engine.geometry.state import GROUP, Geometry
from svmtune.evaluation.engine.geometry.transform import Rows, decay_of, group_values
from svmtune.evaluation.engine.native.compiler import compiled, inlined
from svmtune.evaluation.engine.native.lanes import first_half, minimum, second_half, store
from svmtune.evaluation.engine.native.pointers import at, prefetch, vectors
from svmtune.evaluation.engine.native.structs import Ints
from svmtune.evaluation.engine.solver.state import Dual, Solver

# The cycles that it takes to compute a kernel value.
VALUE_EFFORT = 0.6
SMALL_BLOCK = 48


@inlined
def _sources(geometry: Geometry, dual: Dual, variables: Ints, count: int) -> Rows:
    return (
        row_at_hand(geometry, dual.rows[variables[0]]),
        row_at_hand(geometry, dual.rows[variables[minimum(1, count - 1)]]),
        row_at_hand(geometry, dual.rows[variables[minimum(2, count - 1)]]),
        row_at_hand(geometry, dual.rows[variables[minimum(3, count - 1)]]),
    )


@inlined
def fetch_group(solver: Solver, variables: Ints, listed: int) -> tuple[Rows, Rows]:
    """The base rows of the first variables of a list, and of those that come after them."""
    dual, geometry, here = solver.dual, solver.geometry, minimum(GROUP, listed)
    if geometry.cached < geometry.training_columns:
        for place in range(here):
            solver.rows.wanted[place] = dual.rows[variables[place]]
        fetch_rows(geometry, solver.rows.wanted, here)
    later = minimum(GROUP, listed - 1)
    return _sources(geometry, dual, variables, here), _sources(
        geometry, dual, at(variables, later), listed - later
    )


@compiled
def compute_group(solver: Solver, variables: Ints, listed: int, targets: Rows, start: int) -> None:
    """Write the kernel rows of the first variables of a list, from some column on."""
    dual, decay = solver.dual, decay_of(solver.transformation)
    sources, coming = fetch_group(solver, variables, listed)
    for first in vectors(start, dual.size):
        early, late = group_values(solver.transformation, decay, sources, coming, dual.rows[first])
        store(targets[0], first, first_half(early))
        store(targets[1], first, second_half(early))
        store(targets[2], first, first_half(late))
        store(targets[3], first, second_half(late))


@inlined
def prefetch_small_block(solver: Solver) -> None:
    """A small problem's values lie scattered over the base matrix. Ask for them all at once."""
    dual = solver.dual
    for variable in range(dual.size if dual.size <= SMALL_BLOCK else 0):
        source = row_at_hand(solver.geometry, dual.rows[variable])
        for first in vectors(0, dual.size):
            prefetch(source, dual.rows[first])
