"""The base rows of a problem's variables, a group at a time."""

from svmtune.evaluation.engine.geometry.base import fetch_rows, row_at_hand
from svmtune.evaluation.engine.geometry.state import GROUP, Geometry
from svmtune.evaluation.engine.geometry.transform import Rows
from svmtune.evaluation.engine.native.compiler import inlined
from svmtune.evaluation.engine.native.lanes import minimum
from svmtune.evaluation.engine.native.pointers import at
from svmtune.evaluation.engine.native.structs import Ints
from svmtune.evaluation.engine.solver.state import Dual, Solver


@inlined
def _sources(geometry: Geometry, dual: Dual, variables: Ints, count: int) -> Rows:
    return (
        row_at_hand(geometry, dual.rows[variables[0]]),
        row_at_hand(geometry, dual.rows[variables[minimum(1, count - 1)]]),
        row_at_hand(geometry, dual.rows[variables[minimum(2, count - 1)]]),
        row_at_hand(geometry, dual.rows[variables[minimum(3, count - 1)]]),
    )


@inlined
def fetch_group(solver: Solver, variables: Ints, count: int, listed: int) -> tuple[Rows, Rows]:
    """The base rows of the first variables of a list, and of those that come after them."""
    dual, geometry, here = solver.dual, solver.geometry, minimum(GROUP, count)
    if geometry.cached < geometry.training_columns:
        for place in range(here):
            solver.rows.wanted[place] = dual.rows[variables[place]]
        fetch_rows(geometry, solver.rows.wanted, here)
    later = minimum(GROUP, listed - 1)
    return _sources(geometry, dual, variables, here), _sources(
        geometry, dual, at(variables, later), listed - later
    )
