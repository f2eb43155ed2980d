"""State a fold's problems as duals: a pair of classes, or regression."""

from svmtune.evaluation.engine.native.compiler import compiled, inlined
from svmtune.evaluation.engine.native.lanes import lane_numbers, load, store
from svmtune.evaluation.engine.native.pointers import at, vectors
from svmtune.evaluation.engine.native.structs import WIDTH
from svmtune.evaluation.engine.problems.state import Problems
from svmtune.evaluation.engine.solver.kernel_rows import begin_problem
from svmtune.evaluation.engine.solver.state import Dual, Solver
from svmtune.evaluation.engine.starts.state import Point


@inlined
def _add_class(dual: Dual, problems: Problems, own: int, low: float, high: float) -> None:
    """Append a variable for each row of a class, with bounds of these times its weight."""
    first = dual.size
    for row in vectors(problems.class_starts[own], problems.class_starts[own + 1]):
        weights = load(problems.weights, row)
        store(dual.rows, first, lane_numbers() + row)
        store(dual.linear, first, load(problems.targets, row) * (-1.0 if high == 0.0 else 1.0))
        store(dual.low, first, weights * low)
        store(dual.high, first, weights * high)
        first += WIDTH
    dual.size = first


@compiled
def select_problem(solver: Solver, problems: Problems, problem: int, point: Point) -> None:
    dual, start = solver.dual, problems.starts[problem]
    dual.size, dual.beta, dual.residual = 0, at(problems.beta, start), at(problems.residual, start)
    dual.depth = at(problems.depth, problem)
    dual.noise, dual.is_rescaled = at(problems.noise, problem), False
    if problems.is_regression:
        dual.epsilon = point.epsilon
        _add_class(dual, problems, 0, -point.C, point.C)
    else:
        _add_class(dual, problems, problems.first_class[problem], 0.0, point.C)
        _add_class(dual, problems, problems.second_class[problem], -point.C, 0.0)
    begin_problem(solver, problems.matrix_key + problem)
