"""The solver and the Cholesky factor alone, on matrices and duals that no SVM need have."""

import numpy as np
import pytest
from scipy import linalg, optimize

from svmtune.evaluation.engine.geometry.state import IDENTITY, given_geometry, make_transformation
from svmtune.evaluation.engine.native.machine_code import load_function
from svmtune.evaluation.engine.native.structs import padded
from svmtune.evaluation.engine.solver.state import make_solver


def call(name, *arguments):
    words = (
        np.float64(given).view(np.int64)
        if isinstance(given, float)
        else getattr(given, "address", given)
        for given in arguments
    )
    load_function(f"svmtune.evaluation.engine.solver.{name}")(*map(int, words))


def random_matrix(rng, size, rank):
    roots = rng.normal(size=(size, rank)) / rank**0.5
    return (roots @ roots.T).astype(np.float32).astype(float)


def new_solver(size):
    return make_solver(make_transformation(IDENTITY), padded(size), np.zeros(1))


def solved(K, linear, epsilon, low, high, start, tolerance, capacity=None):
    size, rows = padded(len(K)), np.arange(len(K))
    solver = new_solver(size)
    solver.geometry, solver.effort_limit = given_geometry(K, rows, rows, size, size), 1e10
    solver.working.capacity = capacity or solver.working.capacity
    dual = solver.dual.allocate(beta=size, residual=size)
    dual.size, dual.epsilon, dual.rows[:size] = size, epsilon, np.arange(size)
    dual.linear[rows], dual.low[rows], dual.high[rows] = linear, low, high
    dual.beta[rows], dual.residual[rows] = start, linear - K @ start
    call("rounds:solve", solver, tolerance)
    np.testing.assert_allclose(dual.residual[rows], linear - K @ dual.beta[rows], atol=1e-7)
    return dual.beta[rows]


def random_dual(rng, size, C):
    """Each variable has one sign, or either."""
    bounds, kinds = C * rng.uniform(0.2, 2, size), rng.permutation(size) % 3
    return (
        rng.normal(size=size),
        float(rng.choice([0, 0.3])),
        -bounds * (kinds != 0),
        bounds * (kinds != 1),
    )


@pytest.mark.parametrize("seed", range(6))
def test_the_minimum_equals_that_of_a_general_optimiser(seed):
    rng, size = np.random.default_rng(seed), 14
    K, (linear, epsilon, low, high) = (
        random_matrix(rng, size, [3, 30][seed % 2]),
        random_dual(rng, size, 3),
    )

    def objective(parts):
        beta = parts[:size] - parts[size:]
        return beta @ K @ beta / 2 - linear @ beta + epsilon * parts.sum()

    expected = optimize.minimize(
        objective,
        np.zeros(2 * size),
        method="SLSQP",
        bounds=optimize.Bounds(0, np.r_[high, -low]),
        constraints={"type": "eq", "fun": lambda parts: parts[:size].sum() - parts[size:].sum()},
        options={"ftol": 1e-12, "maxiter": 500},
    )
    beta = solved(K, linear, epsilon, low, high, np.zeros(size), 1e-6)
    assert objective(np.r_[beta.clip(0), -beta.clip(None, 0)]) == pytest.approx(
        expected.fun, abs=1e-6
    )


@pytest.mark.parametrize("capacity", [None, 64])
@pytest.mark.parametrize("C", [0.01, 1.0, 300.0])
@pytest.mark.parametrize("rank", [4, 60, 600])
@pytest.mark.parametrize("is_warm", [False, True])
def test_the_stopping_rule_holds_from_any_start(capacity, C, rank, is_warm):
    rng, size = np.random.default_rng(rank), 203
    K, (linear, epsilon, low, high) = random_matrix(rng, size, rank), random_dual(rng, size, C)
    start = rng.uniform(low, high) * is_warm
    if is_warm:
        heavier = start * start.sum() > 0
        start[heavier] *= 1 - start.sum() / start[heavier].sum()
    beta = solved(K, linear, epsilon, low, high, start, 1e-3, capacity)
    residual = linear - K @ beta
    rising = (residual - np.where(beta < 0, -epsilon, epsilon))[beta < high]
    falling = (residual - np.where(beta > 0, epsilon, -epsilon))[beta > low]
    assert rising.max() - falling.min() <= 1e-3
    assert ((low <= beta) & (beta <= high)).all()
    assert abs(beta.sum()) <= 1e-9 * np.abs(beta).sum()


class Factored:
    def __init__(self, K, ridge):
        self.K, self.solver = K, new_solver(len(K))
        self.factor, working = self.solver.factor, self.solver.working
        self.solver.rows.values[: K.size] = K.ravel()
        working.start_of, working.diagonal[: len(K)] = np.arange(len(K)) * len(K), K.diagonal()
        self.factor.ridge = ridge

    def extend(self, members):
        factor, known = self.factor, self.factor.size
        factor.size += len(members)
        factor.members[known : factor.size], factor.pivot_inverse[known : factor.size] = members, 1
        call(
            "cholesky:extend_factor",
            factor,
            self.solver.working,
            self.solver.rows.values.ctypes.data,
            known,
        )

    def forwards(self, right):
        self.factor.residual[: self.factor.size] = right[self.factor.members[: self.factor.size]]
        call("cholesky:forward_solve", self.factor)

    def assert_solves(self, right):
        factor = self.factor
        call("cholesky:back_solve", factor, factor.residual.ctypes.data)
        is_live = factor.pivot_inverse[: factor.size] != 0
        live = factor.members[: factor.size][is_live]
        matrix = self.K[np.ix_(live, live)] + factor.ridge * np.diag(self.K.diagonal()[live])
        found = factor.direction[: factor.size]
        assert not found[~is_live].any()
        # A solution in single precision is exact for a matrix that differs by its rounding.
        rounding = 5e-7 * np.linalg.norm(matrix, 2) * np.linalg.norm(found)
        assert np.linalg.norm(matrix @ found[is_live] - right[live]) < rounding
        assert rounding < 0.05 * np.linalg.norm(right[live])


@pytest.mark.parametrize(("rank", "ridge"), [(200, 0.0), (5, 1e-3)])
@pytest.mark.parametrize("first", [3, 8, 13, 41])
def test_the_factor_solves_as_it_gains_and_loses_variables(rank, ridge, first):
    rng = np.random.default_rng(first)
    factored, right = Factored(random_matrix(rng, 70, rank), ridge), rng.normal(size=70)
    for members in np.split(rng.permutation(70), [first, first + 1, first + 12]):
        factored.extend(members)
        factored.forwards(right)
        factored.assert_solves(right)
        for _ in range(min(3, len(members) - 1)):
            live = np.flatnonzero(factored.factor.pivot_inverse[: factored.factor.size])
            call("cholesky:drop_from_factor", factored.factor, rng.choice(live))
            factored.assert_solves(right)


@pytest.mark.parametrize("seed", [3, 8, 13, 41])
def test_a_nearly_singular_factor_is_as_exact_as_single_precision_allows(seed):
    rng = np.random.default_rng(seed)
    K, right, order = random_matrix(rng, 70, 5), rng.normal(size=70), rng.permutation(70)
    factored = Factored(K, 1e-5)
    for members in np.split(order, [seed, seed + 1, seed + 12]):
        factored.extend(members)
    factored.forwards(right)
    factor = factored.factor
    for row in rng.choice(70, 9, replace=False):
        call("cholesky:drop_from_factor", factor, row)
    call("cholesky:back_solve", factor, factor.residual.ctypes.data)
    is_live = factor.pivot_inverse[:70] != 0
    matrix = (K + 1e-5 * np.diag(K.diagonal()))[np.ix_(order[is_live], order[is_live])]
    expected = linalg.solve(matrix, right[order[is_live]], assume_a="pos")
    # The condition number is in the millions, which leaves single precision a digit or two.
    error = np.linalg.norm(factor.direction[:70][is_live] - expected)
    assert error < 0.1 * np.linalg.norm(expected)


def test_an_indefinite_matrix_has_no_factor():
    factored = Factored(np.array([[1.0, 2, 0], [2, 1, 0], [0, 0, 1]]), 1e-7)
    factored.extend([0, 1, 2])
    assert np.isnan(factored.factor.pivot_inverse[1])
