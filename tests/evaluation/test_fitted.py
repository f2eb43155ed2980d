"""The final model: its own predictions, its export, and its plain state, against scikit-learn."""

import pickle

import numpy as np
import pandas as pd
import pytest
import skops.io
from scipy import sparse
from sklearn import config_context
from sklearn.datasets import load_iris, load_wine
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import SelectKBest, f_classif, f_regression
from sklearn.metrics.pairwise import rbf_kernel, sigmoid_kernel
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from svmtune.evaluation import KERNELS, make_preprocessor, make_svc
from svmtune.evaluation.blend import BlendedSVM
from svmtune.evaluation.fitted import FittedSVM
from svmtune.evaluation.from_pipeline import from_pipeline
from svmtune.evaluation.learner import Learner
from svmtune.evaluation.preprocessing import Steps
from svmtune.evaluation.problem import Problem

X, y = load_wine(return_X_y=True)
X = X / X.std(axis=0)
TRAIN, NEW = np.arange(len(y)) % 3 > 0, np.arange(len(y)) % 3 == 0
POINT = [1.0, -4.0, 2.0]


def messy():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(X[:, :5], columns=list("abcde")).mask(rng.random((len(X), 5)) < 0.1)
    colour = pd.Series(np.array(["red", "green", "blue"])[(y + (rng.random(len(y)) < 0.3)) % 3])
    colour[::11], colour[9] = np.nan, "only in new rows"
    table.insert(1, "colour", colour)
    return table.assign(constant=0.1, grade=pd.Categorical(y % 2 + 1), flag=X[:, 6] > 2)


TABLES = {"array": X, "messy": messy(), "sparse": sparse.csr_matrix(np.where(X > 3, X, 0))}


def fit(table, target=y, point=POINT, **options):
    learner = Learner(Problem(table[TRAIN], target[TRAIN]), **options)
    return learner.fit(point[: len(learner.coordinates.axes)])


def pairs(pipeline, rows):
    values = pipeline.set_params(svc__decision_function_shape="ovo").decision_function(rows)
    return -values[:, None] if values.ndim == 1 else values


@pytest.mark.parametrize("labels", [y, np.array(["b", "a", "a"])[y]], ids=["three", "two"])
@pytest.mark.parametrize("preprocess", ["standard", "ranks", "no-scale"])
@pytest.mark.parametrize("table", TABLES)
def test_the_model_and_its_export_are_the_pipeline_that_scikit_learn_fits(
    table, preprocess, labels
):
    table = TABLES[table]
    fitted = fit(table, labels, preprocess=preprocess)
    steps = make_preprocessor(table[TRAIN], preprocess), make_svc("rbf", POINT)
    judge = Pipeline(list(zip(("preprocess", "svc"), steps, strict=True)))
    judge.fit(table[TRAIN], labels[TRAIN])
    ours = fitted.decisions(table[NEW])
    np.testing.assert_allclose(ours, pairs(judge, table[NEW]), atol=0.02)
    np.testing.assert_allclose(ours, pairs(fitted.to_pipeline(), table[NEW]), atol=1e-5)
    assert (fitted.predict(table[NEW]) == fitted.to_pipeline().predict(table[NEW])).all()
    if preprocess != "ranks":
        read = from_pipeline(judge).decisions(table[NEW])
        np.testing.assert_allclose(read, pairs(judge, table[NEW]), atol=1e-5)


@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("kernel", [name for name in KERNELS if name != "precomputed"])
def test_every_kernel_is_saved_without_code_and_predicts_as_before(
    exported_types, kernel, table, task
):
    table, target = TABLES[table], y if task == "classification" else 1e6 + 50 * X[:, 12]
    point = [*POINT[: len(KERNELS[kernel].axes)], -3.0]
    fitted = fit(table, target, point, kernel=kernel, task=task)
    saved = skops.io.dumps([fitted.state(), fitted.to_pipeline()])
    state, pipeline = skops.io.loads(saved, trusted=exported_types)
    expected = fitted.predict(table[NEW])
    np.testing.assert_array_equal(FittedSVM.from_state(state).predict(table[NEW]), expected)
    np.testing.assert_allclose(pipeline.predict(table[NEW]), expected, rtol=0, atol=2e-3)
    assert b"svmtune" not in pickle.dumps(pipeline)


@pytest.mark.parametrize(
    ("kernel", "table"),
    [("linear", X + 1.7e9 * (np.arange(13) == 0)), ("tanimoto", 1.0 * (X.mean(axis=0) + 1 < X))],
    ids=["a huge offset", "rows without a bit"],
)
def test_the_export_has_the_decisions_of_hard_rows(kernel, table):
    fitted = fit(table, kernel=kernel, preprocess="no-scale")
    blend = BlendedSVM([fitted, fit(table, preprocess="no-scale")], [0.5, 0.5])
    for svm in (fitted, blend):
        with config_context(transform_output="pandas"):
            exported = pairs(svm.to_pipeline(), table[NEW])
        np.testing.assert_allclose(exported, svm.decisions(table[NEW]), atol=1e-3)


@pytest.mark.filterwarnings("error")
def test_many_classes_are_exported_in_silence():
    fitted = fit(X, np.arange(len(X)) // 6)
    np.testing.assert_array_equal(fitted.to_pipeline().predict(X[NEW]), fitted.predict(X[NEW]))


def test_regression_is_an_svr_in_the_users_units():
    target = 300 + 40 * X[:, 12]
    fitted, spread = fit(X, target, [2, -4, -3], task="regression"), target[TRAIN].std()
    judge = make_pipeline(StandardScaler(), SVR(C=4 * spread, gamma=1 / 16, epsilon=spread / 8))
    expected = judge.fit(X[TRAIN], target[TRAIN]).predict(X[NEW])
    np.testing.assert_allclose(fitted.predict(X[NEW]), expected, atol=0.005 * spread)
    refitted = fitted.to_pipeline().fit(X[TRAIN], target[TRAIN])
    np.testing.assert_allclose(refitted.predict(X[NEW]), expected, atol=0.005 * spread)


def test_a_precomputed_kernel_and_a_function_are_those_of_svc():
    def kernel(rows, others):
        return rbf_kernel(rows, others, gamma=0.05) + 0.1 * sigmoid_kernel(rows, others, 1e-3, 0)

    expected = SVC(kernel=kernel, C=2).fit(X[TRAIN], y[TRAIN]).decision_function(X[NEW])
    own = fit(X, kernel=kernel, preprocess=None)
    given = Learner(Problem(kernel(X[TRAIN], X[TRAIN]), y[TRAIN]), kernel="precomputed").fit([1])
    for fitted, rows in ((own, X[NEW]), (given, kernel(X[NEW], X[TRAIN]))):
        pipeline = fitted.to_pipeline()
        np.testing.assert_allclose(pipeline.decision_function(rows), expected, atol=0.005)
        np.testing.assert_array_equal(fitted.predict(rows), pipeline.predict(rows))
    with pytest.raises(ValueError, match="loads no code"):
        own.state()


@pytest.mark.parametrize(
    ("task", "test"), [("classification", f_classif), ("regression", f_regression)]
)
@pytest.mark.parametrize("table", ["array", "sparse"])
def test_selection_keeps_the_columns_of_the_highest_f_statistic(task, test, table):
    table = TABLES[table]
    expected = SelectKBest(test, k=4).fit(table[TRAIN], y[TRAIN]).get_support()
    selected = fit(table, point=[1, -4, -3], task=task, preprocess=Steps(select=4))
    filtered = fit(
        table,
        point=[1, -4, 2] if task == "classification" else [1, -4, -3, 2],
        task=task,
        features="filter",
    )
    for fitted in (selected, filtered):
        np.testing.assert_array_equal(fitted.used_columns, expected)
        exported = fitted.to_pipeline().predict(table[NEW])
        np.testing.assert_allclose(exported, fitted.predict(table[NEW]), atol=1e-5)


def test_a_mask_switches_a_text_column_as_one():
    table, mask = messy(), np.array([1, 1, 0, 0, 1, 0, 0, 0, 0])
    masked, cut = fit(table, point=[1, -4, *mask], features="mask"), table.loc[:, mask > 0]
    expected = fit(cut).decisions(cut[NEW])
    np.testing.assert_allclose(masked.decisions(table[NEW]), expected, atol=0.005)
    np.testing.assert_allclose(pairs(masked.to_pipeline(), table[NEW]), expected, atol=0.005)


@pytest.mark.parametrize("row", [0, 7, 75])
@pytest.mark.parametrize("cell", [999_999_999, 1e12])
def test_one_huge_cell_changes_no_other_rows_prediction(cell, row):
    flowers, kinds = load_iris(return_X_y=True)
    flowers[row, 0] = cell
    fitted = Learner(Problem(flowers, kinds), preprocess="no-scale").fit([0, -2])
    np.testing.assert_array_equal(fitted.predict(flowers), fitted.to_pipeline().predict(flowers))
    assert (fitted.predict(flowers) == kinds).mean() > 0.97


@pytest.mark.parametrize("form", [list, pd.Series, pd.DataFrame])
def test_a_vectoriser_takes_a_column_of_text(form):
    texts = form([f"{'red apple' if n % 2 else 'blue sky'} number{n}" for n in range(20)])
    fitted = Learner(Problem(texts, np.arange(20) % 2), preprocess=TfidfVectorizer()).fit([3, 0])
    assert fitted.predict(form(["sky", "apple"])).tolist() == [0, 1]
    assert fitted.to_pipeline().predict(form(["sky", "apple"])).tolist() == [0, 1]


@pytest.mark.parametrize("table", TABLES)
def test_a_global_wish_for_pandas_output_changes_nothing(table):
    table = TABLES[table]
    expected = fit(table, preprocess=Steps(select=3)).predict(table[NEW])
    with config_context(transform_output="pandas"):
        pipeline = fit(table, preprocess=Steps(select=3)).to_pipeline()
        np.testing.assert_array_equal(pipeline.predict(table[NEW]), expected)


@pytest.mark.parametrize("kernel", ["rbf", "laplacian", rbf_kernel])
def test_a_tube_that_holds_every_row_predicts_its_middle(kernel):
    learner = Learner(Problem(X, y), task="regression", kernel=kernel)
    fitted = learner.fit([0, -3, 3] if isinstance(kernel, str) else [0, 3])
    for model in (fitted, fitted.to_pipeline()):
        np.testing.assert_allclose(model.predict(X[:3]), 1, atol=1e-4)
