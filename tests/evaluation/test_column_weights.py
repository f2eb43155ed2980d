import numpy as np
import pytest
from scipy import sparse
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

from svmtune.evaluation import column_weights
from svmtune.evaluation.column_weights import ColumnWeigher, learn_column_weights

rng = np.random.default_rng(0)
X = rng.standard_normal((400, 20))
EVEN = np.ones(len(X))


def test_the_slopes_are_those_of_scikit_learns_marginal_likelihood():
    rows, y, noise = X[:60, :4] / 2, np.sin(X[:60, :1]), 0.1
    shape = Matern(np.full(4, np.sqrt(3)), nu=1.5) + WhiteKernel(noise)
    variance = (y.T @ np.linalg.solve(shape(rows), y)).item() / len(y)
    judge = GaussianProcessRegressor(ConstantKernel(variance, "fixed") * shape, optimizer=None)
    _, slopes = judge.fit(rows, y).log_marginal_likelihood(judge.kernel.theta, eval_gradient=True)
    ours = column_weights._slopes(rows.astype("f4"), y.astype("f4"), np.full(len(y), noise))
    np.testing.assert_allclose(ours, slopes * [-1, -1, -1, -1, 1], rtol=0.01)


@pytest.mark.parametrize("as_classes", [False, True])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_it_finds_two_columns_that_only_matter_together(form, as_classes):
    y = X[:, 3] * X[:, 11]
    targets = np.eye(2)[(y > 0).astype(int)] if as_classes else y[:, None]
    weights = learn_column_weights(form(X), targets, EVEN)
    assert weights[[3, 11]].min() > 3 * np.delete(weights, [3, 11]).max()


def test_heavy_rows_decide():
    is_heavy = np.arange(len(X)) % 2 == 0
    y = np.where(is_heavy, X[:, 0], 1.5 * X[:, 1])[:, None]
    weights = learn_column_weights(X[:, :5], y, np.where(is_heavy, 20.0, 1.0))
    assert weights[0] > 1.5 * weights[1]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "rows",
    [
        np.ones((9, 3)),
        X[:2],
        np.tile(X[:2], (20, 1)),
        X[:50] * 10.0 ** np.linspace(-100, 100, 20),
        np.vstack([X[:49], np.full(20, 1e12)]),
    ],
    ids=["constant", "two rows", "repeats", "any units", "an outlier"],
)
def test_awkward_rows_get_usable_weights(rows):
    y = np.eye(2)[np.arange(len(rows)) % 2]
    weights = learn_column_weights(rows, y, EVEN[: len(rows)])
    assert weights.max() == 1
    assert weights.min() > 0


def test_a_weigher_tells_other_targets_on_the_same_rows_apart():
    weigher = ColumnWeigher()
    assert [weigher(X[:99], X[:99, [at]], EVEN[:99]).argmax() for at in (2, 7, 2)] == [2, 7, 2]
