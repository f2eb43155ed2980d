"""State a fold's problems as duals: a pair of classes, or regression."""

from svmtune.evaluation.engine.native.compiler import compiled, inlined
from svmtune.evaluation.engine.native.lanes import load, store
from svmtune.evaluation.engine.native.pointers import at, vectors
from svmtune.evaluation.engine.problems.state import Problems
from svmtune.evaluation.engine.solver.kernel_rows import begin_problem
from svmtune.evaluation.engine.solver.state import Dual, Solver, Span
from svmtune.evaluation.engine.starts.state import Point


@inlined
def _set_span(span: Span, problems: Problems, own: int, first_variable: int) -> None:
    span.first_variable, span.first_row = first_variable, problems.class_starts[own]
    span.size = problems.class_starts[own + 1] - span.first_row
    span.shared_start = problems.shared_starts[own]


@inlined
def _state_pair(dual: Dual, problems: Problems, C: float) -> None:
    for first in vectors(0, dual.head.size):
        store(dual.linear, first, 1.0)
        store(dual.low, first, 0.0)
        store(dual.high, first, load(problems.weights, dual.head.first_row + first) * C)
    for first in vectors(dual.head.size, dual.size):
        weights = load(problems.weights, dual.tail.first_row + first - dual.head.size)
        store(dual.linear, first, -1.0)
        store(dual.low, first, weights * -C)
        store(dual.high, first, 0.0)


@inlined
def _state_regression(dual: Dual, problems: Problems, C: float) -> None:
    for first in vectors(0, dual.size):
        store(dual.linear, first, load(problems.targets, first))
        store(dual.low, first, load(problems.weights, first) * -C)
        store(dual.high, first, load(problems.weights, first) * C)


@compiled
def select_problem(solver: Solver, problems: Problems, problem: int, point: Point) -> None:
    dual, start = solver.dual, problems.starts[problem]
    _set_span(dual.head, problems, problems.first_class[problem], 0)
    _set_span(dual.tail, problems, problems.second_class[problem], dual.head.size)
    dual.size = dual.head.size + dual.tail.size
    dual.beta, dual.residual = at(problems.beta, start), at(problems.residual, start)
    if problems.is_regression:
        dual.epsilon = point.epsilon
        _state_regression(dual, problems, point.C)
    else:
        _state_pair(dual, problems, point.C)
    begin_problem(solver)
