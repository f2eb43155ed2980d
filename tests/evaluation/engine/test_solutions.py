"""The engine through its interface, judged by kernel matrices that SciPy computes."""

import math
import threading
import time

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.svm import SVC, SVR

from svmtune.evaluation import SVMObjective
from svmtune.evaluation.engine.fast import FastEngine, decide
from svmtune.evaluation.engine.interface import (
    Base,
    ClassPairs,
    Fold,
    Formula,
    Regression,
    Setting,
    Transform,
)

FORMULAS = {
    "rbf": Formula(Base.SQUARED_DISTANCE, Transform.DECAY),
    "exponential": Formula(Base.DISTANCE, Transform.DECAY),
    "laplacian": Formula(Base.L1_DISTANCE, Transform.DECAY),
    "linear": Formula(Base.DOT_PRODUCT, Transform.IDENTITY),
    "poly": Formula(Base.DOT_PRODUCT, Transform.POWER, 1.0),
    "tanimoto": Formula(Base.TANIMOTO, Transform.IDENTITY),
    "given": Formula(Base.GIVEN, Transform.IDENTITY),
}
DISTANCES = {"rbf": "sqeuclidean", "exponential": "euclidean", "laplacian": "cityblock"}
each_kernel = pytest.mark.parametrize("kernel", FORMULAS)
each_task = pytest.mark.parametrize("classes", [0, 2, 4], ids=["regression", "two", "four"])


def kernel_matrix(kernel, A, B, setting):
    if setting.column_factors:
        A, B = (rows * np.frombuffer(setting.column_factors) for rows in (A, B))
    if kernel in DISTANCES:
        return np.exp(-setting.gamma * cdist(A, B, DISTANCES[kernel]))
    dots = A @ B.T
    if kernel == "tanimoto":
        either = dots + cdist(A, B, "sqeuclidean")
        return np.divide(dots, either, out=np.ones_like(dots), where=either > 0)
    return (setting.gamma * dots + 1) ** setting.degree if kernel == "poly" else dots


class Rows:
    def __init__(self, table):
        self.table = table

    def row_kinds(self):
        return np.arange(self.table.shape[0])

    def width(self, fold):
        return self.table.shape[1]

    def prepare(self, fold, picks):
        return self.table[picks]

    def origins(self, fold):
        return np.arange(self.table.shape[1])


class Case:
    """Its last quarter of rows is held out."""

    def __init__(self, kernel, classes, seed=0, rows=120, features=6, density=1.0):
        rng = self.rng = np.random.default_rng(seed)
        self.kernel, self.classes, self.trained = kernel, classes, 3 * rows // 4
        self.X = rng.normal(size=(rows, features)) * (rng.random((rows, features)) < density)
        self.X[3] = 0
        signal = np.sin(self.X @ rng.normal(size=features) / (features * density) ** 0.5)
        signal = (signal + rng.normal(0, rng.uniform(0.05, 0.5), rows))[: self.trained]
        self.y = (
            np.argsort(np.argsort(signal)) * classes // self.trained
            if classes
            else signal / signal.std()
        )
        self.weights = rng.uniform(0.5, 3, self.trained)
        self.is_sparse = density < 1 and kernel != "given"

    def table(self):
        if self.kernel == "given":
            return self.X @ self.X[: self.trained].T
        return sparse.csr_matrix(self.X) if self.is_sparse else self.X

    def engine(self, jobs=1, memory=None, holds_out=True):
        train, held_out = np.split(np.arange(len(self.X)), [self.trained])
        held_out = held_out if holds_out else held_out[:0]
        fold = Fold(train, train, self.weights, self.y, held_out, held_out[:0])
        machine = ClassPairs(self.classes) if self.classes else Regression()
        return FastEngine([fold], Rows(self.table()), FORMULAS[self.kernel], machine, jobs, memory)

    def settings(self, count, top_cost=15):
        for _ in range(count):
            C, gamma, epsilon = 2 ** self.rng.uniform([-5, -15, -8], [top_cost, 3, 0])
            setting = Setting(C, epsilon=0.0 if self.classes else epsilon)
            if self.kernel == "poly":
                yield setting._replace(gamma=min(gamma, 0.25), degree=int(self.rng.integers(2, 5)))
            else:
                yield setting._replace(gamma=gamma) if self.kernel in DISTANCES else setting

    def judged(self, setting):
        """libsvm's values for the held-out rows, from the same kernel matrix."""
        K = kernel_matrix(self.kernel, self.X, self.X[: self.trained], setting)
        options = {"kernel": "precomputed", "C": setting.C, "tol": 1e-4}
        if not self.classes:
            model = SVR(epsilon=setting.epsilon, **options).fit(
                K[: self.trained], self.y, self.weights
            )
            return model.predict(K[self.trained :])
        model = SVC(decision_function_shape="ovo", random_state=0, **options)
        values = model.fit(K[: self.trained], self.y, self.weights).decision_function(
            K[self.trained :]
        )
        return -values[:, None] if self.classes == 2 else values

    def values(self, predictions):
        return (predictions.decisions if self.classes else predictions.values)[0].copy()

    def run(self, engine, setting):
        return self.values(engine.run([setting], False, True, math.inf).validation)

    def decided(self, solution, setting):
        table = self.table()
        if setting.column_factors:
            table = table @ sparse.diags(np.frombuffer(setting.column_factors))
        vectors, rows = table[solution.support], table[self.trained :]
        if self.kernel == "given":
            vectors, rows = None, rows[:, solution.support]
        return self.values(decide(solution, vectors, rows, FORMULAS[self.kernel], setting, True))


@each_kernel
@pytest.mark.parametrize("classes", [0, 2])
@pytest.mark.parametrize("seed", range(3))
def test_solutions_meet_the_optimality_conditions(kernel, classes, seed):
    case = Case(kernel, classes, seed, rows=[40, 130, 300][seed], features=[9, 2, 5][seed])
    assert_optimal(case, case.settings(25))


def assert_optimal(case, settings):
    kernel, classes = case.kernel, case.classes
    engine, X = case.engine(holds_out=False), case.X[: case.trained]
    linear = np.where(case.y == 0, 1.0, -1.0) if classes else case.y
    for setting in settings:
        solution, beta = engine.solve(setting, math.inf), np.zeros(case.trained)
        beta[solution.support] = solution.coefficients[0]
        high = setting.C * case.weights * (linear > 0 if classes else 1)
        low = -setting.C * case.weights * (linear < 0 if classes else 1)
        assert solution.converged
        assert ((low <= beta) & (beta <= high)).all()
        assert abs(beta.sum()) <= 1e-8 * np.abs(beta).sum()
        K = kernel_matrix(kernel, X, X, setting)
        residual = linear - K @ beta - solution.intercepts[0]
        # The solver's kernel is rounded to single precision, as libsvm's is.
        slack = 1e-3 + 5e-7 * np.linalg.norm(np.abs(K).clip(0.5) * beta, axis=1)
        rising = residual - np.where(beta < 0, -1, 1) * setting.epsilon
        falling = residual - np.where(beta > 0, 1, -1) * setting.epsilon
        assert (rising <= slack)[beta < high].all()
        assert (falling >= -slack)[beta > low].all()
    return engine


def grid(case, gammas, costs=range(-5, 16, 2)):
    epsilon = 0.0 if case.classes else 0.05
    return [Setting(2.0**cost, 2.0**gamma, epsilon=epsilon) for gamma in gammas for cost in costs]


@pytest.mark.parametrize("classes", [0, 2])
def test_rounding_errors_do_not_grow_as_a_solution_is_rescaled_along_a_grid(classes):
    case = Case("rbf", classes, rows=400)
    assert_optimal(case, grid(case, [-13, -7, -2]))


def with_near_twins(case):
    """They make sweeps stall, and some have opposite labels."""
    case.X[:200] = (
        case.X[200:400] + case.rng.normal(size=(200, 6)) * np.logspace(-4, -1, 200)[:, None]
    )
    return case


@pytest.mark.parametrize("kernel", DISTANCES)
@pytest.mark.parametrize("classes", [0, 2])
@pytest.mark.parametrize("has_twins", [False, True])
def test_sweeps_over_a_thin_kernel_meet_the_optimality_conditions(kernel, classes, has_twins):
    case = Case(kernel, classes, rows=1000)
    case = with_near_twins(case) if has_twins else case
    engine = assert_optimal(case, grid(case, [2, 3, 5], [-6, -1, 1, 3, 10, 0]))
    assert engine._workers[0].solver.thin.key >= 0


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_a_thin_kernel_gives_libsvms_values_whatever_the_memory(classes):
    case = with_near_twins(Case("rbf", classes, rows=1200))
    engine, cramped = case.engine(), case.engine(jobs=2, memory=1)
    for setting in grid(case, [1.5, 3], [-3, 0, 4]):
        values = case.run(engine, setting)
        np.testing.assert_allclose(values, case.judged(setting), atol=0.005)
        np.testing.assert_array_equal(values, case.run(cramped, setting))
    assert engine._workers[0].solver.thin.key >= 0


@each_kernel
@each_task
@pytest.mark.parametrize("shape", [{}, {"features": 40}, {"features": 60, "density": 0.1}])
def test_folds_and_fitted_models_equal_libsvm(kernel, classes, shape):
    case = Case(kernel, classes, **shape)
    engine, final = case.engine(), case.engine(holds_out=False)
    for setting in case.settings(4, top_cost=2):
        fitted = case.decided(final.solve(setting, math.inf), setting)
        np.testing.assert_allclose(fitted, case.judged(setting), atol=0.01, rtol=0.01)
        values = case.run(engine, setting)
        np.testing.assert_allclose(values, case.judged(setting), atol=0.01, rtol=0.01)
        np.testing.assert_allclose(
            case.decided(engine.solve(setting, math.inf), setting), values, atol=1e-9
        )


@pytest.mark.parametrize("kernel", [name for name in FORMULAS if name != "given"])
@pytest.mark.parametrize("classes", [0, 3])
@pytest.mark.parametrize("shape", [{}, {"features": 90}, {"features": 60, "density": 0.1}])
def test_column_factors_equal_scaled_columns(kernel, classes, shape):
    case = Case(kernel, classes, **shape)
    engine, cramped, columns = case.engine(), case.engine(memory=1), case.X.shape[1]
    for number, setting in enumerate(case.settings(6, top_cost=2)):
        factors = (
            case.rng.permutation(columns) % 2 * (1.0 if number % 2 else case.rng.random(columns))
        )
        setting = setting._replace(column_factors=factors.tobytes() if number % 3 else None)
        values = case.run(engine, setting)
        np.testing.assert_allclose(values, case.judged(setting), atol=0.01, rtol=0.01)
        np.testing.assert_array_equal(case.run(cramped, setting), values)
    np.testing.assert_allclose(
        case.decided(engine.solve(setting, math.inf), setting), values, atol=1e-4
    )


@pytest.mark.parametrize("kernel", DISTANCES)
@pytest.mark.parametrize("shape", [{}, {"features": 60, "density": 0.05}])
@pytest.mark.parametrize("rows", [0, 7, 100, slice(None), slice(None, None, 2)])
@pytest.mark.parametrize("masked", [False, True])
def test_huge_cells_and_offsets_leave_distances_right(kernel, shape, rows, masked):
    case = Case(kernel, 2, **shape)
    case.X[rows, 1] += 1e11
    factors = (np.arange(case.X.shape[1]) != 2) * 1.0
    engine, setting = (
        case.engine(),
        Setting(4.0, 0.2, column_factors=factors.tobytes() if masked else None),
    )
    np.testing.assert_allclose(case.run(engine, setting), case.judged(setting), atol=0.005)
    np.testing.assert_allclose(
        case.decided(engine.solve(setting, math.inf), setting), case.judged(setting), atol=0.005
    )


@each_task
@pytest.mark.parametrize("shape", [{}, {"features": 60, "density": 0.05}])
@pytest.mark.parametrize("factor", [None, 0.5])
def test_an_offset_changes_nothing_for_the_linear_kernel(classes, shape, factor):
    case = Case("linear", classes, **shape)
    setting = Setting(2.0, column_factors=factor and np.full(case.X.shape[1], factor).tobytes())
    expected = case.judged(setting)
    case.X[:, 1] += 1e9
    engine = case.engine()
    np.testing.assert_allclose(case.run(engine, setting), expected, atol=0.01)
    np.testing.assert_allclose(
        case.decided(engine.solve(setting, math.inf), setting), expected, atol=0.01
    )


def test_a_tube_that_holds_every_row_gives_a_model_with_no_support():
    case, setting = Case("rbf", 0), Setting(1.0, 0.1, epsilon=9.0)
    solution = case.engine().solve(setting, math.inf)
    assert len(solution.support) == 0
    np.testing.assert_allclose(case.decided(solution, setting), case.judged(setting))


def test_more_new_rows_than_are_taken_at_once():
    case, setting = Case("rbf", 4), Setting(1.0, 0.1)
    solution = case.engine().solve(setting, math.inf)
    few, many = (
        decide(solution, case.X[solution.support], rows, FORMULAS["rbf"], setting, True)
        for rows in (case.X, np.tile(case.X, (40, 1)))
    )
    np.testing.assert_array_equal(many.values[0], np.tile(few.values[0], 40))
    np.testing.assert_array_equal(many.decisions[0], np.tile(few.decisions[0], (40, 1)))


def test_a_fit_that_runs_out_of_time_is_sound_and_leaves_no_thread():
    case, setting = Case("rbf", 4, rows=12_000), Setting(2.0**15, 0.05)
    threads = threading.active_count()
    solution = case.engine(memory=2**28).solve(setting, time.monotonic() + 0.05)
    assert threading.active_count() == threads
    assert not solution.converged
    assert solution.class_sizes.all()
    assert np.isfinite(solution.intercepts).all()
    assert abs(solution.coefficients.sum()) <= 1e-8 * np.abs(solution.coefficients).sum()


@pytest.mark.parametrize("positives", [3000, 4067])
def test_the_last_few_violators_are_found_among_thousands_of_ties(positives):
    X = np.random.default_rng(0).normal(size=(12_000, 3))
    rows = np.arange(len(X))
    objective = SVMObjective(X, rows < positives, [(rows, rows[:5])])
    objective([-5, -20])
    assert objective.unconverged == 0
