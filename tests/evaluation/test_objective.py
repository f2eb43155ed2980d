import pickle
import time
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import ShuffleSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from svmtune.evaluation import SVMObjective, make_preprocessor, make_svc
from svmtune.evaluation.resampling import single_cv

X, y = load_wine(return_X_y=True)
POINTS = np.array([[0.0, -3.0], [5.0, -7.0], [-2.0, 1.0], [9.0, -12.0]])


def messy_table():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(X[:, :5], columns=list("abcde")).mask(rng.random((len(X), 5)) < 0.1)
    colour = pd.Series(np.array(["red", "green", "blue"])[(y + (rng.random(len(y)) < 0.3)) % 3])
    colour[::11], colour[7] = np.nan, "seen once"
    return table.assign(colour=colour, constant=0.1, empty=np.nan, flag=X[:, 6] > 2)


@pytest.mark.parametrize("engine", ["fast", "sklearn"])
@pytest.mark.parametrize("resampling", ["kf5", "3xboot"])
@pytest.mark.parametrize(
    ("table", "preprocess"),
    [
        (X, "standard"),
        (X / X.std(axis=0), None),
        (X, make_pipeline(StandardScaler(), SelectKBest(k=6), PCA(3))),
        (messy_table(), "standard"),
        (messy_table().drop(columns="e"), "no-scale"),
    ],
)
def test_decisions_equal_a_scikit_learn_pipelines(engine, resampling, table, preprocess):
    objective = SVMObjective(table, y, resampling, engine=engine, preprocess=preprocess)
    rows = table.iloc if isinstance(table, pd.DataFrame) else table
    svc = make_svc("rbf", POINTS[0]).set_params(decision_function_shape="ovo")
    model = make_pipeline(make_preprocessor(table, preprocess), svc)
    for (train, held), ours in zip(
        objective.splits, objective.decision_function(POINTS[0]), strict=True
    ):
        theirs = model.fit(rows[train], y[train]).decision_function(rows[held])
        np.testing.assert_allclose(ours, theirs, atol=0.005)


def test_the_score_is_the_mean_over_any_splitters_folds():
    splitter = ShuffleSplit(4, test_size=0.3, random_state=0)
    models = [make_pipeline(StandardScaler(), make_svc("rbf", point)) for point in POINTS]
    expected = [cross_val_score(model, X, y, cv=splitter).mean() for model in models]
    objective = SVMObjective(X, y, splitter)
    np.testing.assert_allclose(objective(POINTS), expected)
    assert objective(POINTS[1]) == pytest.approx(expected[1])
    assert isinstance(objective(POINTS[1]), float)


class Spy(StandardScaler):
    seen: ClassVar[list] = []

    def fit(self, X, y=None):
        self.seen.append(X[:, 0].tolist())
        return super().fit(X)


def test_a_transformer_is_fitted_once_on_each_splits_training_rows():
    Spy.seen.clear()
    objective = SVMObjective(np.column_stack([np.arange(len(y)), X]), y, "kf3", preprocess=Spy())
    assert objective.hints["features"] == 14
    objective(POINTS[:2]), objective(POINTS[2:])
    assert Spy.seen == [train.tolist() for train, _ in objective.splits]


@pytest.mark.parametrize("engine", ["fast", "sklearn"])
@pytest.mark.parametrize("record_test", [False, True])
def test_test_rows_are_scored_by_the_same_models(engine, record_test):
    trains, validations, tests = zip(*single_cv(y, 5), strict=True)
    splits = list(zip(trains, validations, strict=True))
    objective = SVMObjective(X, y, splits, engine=engine, test=tests, record_test=record_test)
    np.testing.assert_allclose(objective(POINTS), SVMObjective(X, y, splits)(POINTS))
    expected = SVMObjective(X, y, list(zip(trains, tests, strict=True)), engine="sklearn")(POINTS)
    np.testing.assert_allclose(objective.test_scores(POINTS), expected)


def test_a_deadline_that_is_met_changes_nothing():
    scores, finished = SVMObjective(X, y).until(POINTS, time.monotonic() + 1e4)
    assert finished.all()
    np.testing.assert_array_equal(scores, SVMObjective(X, y)(POINTS))


@pytest.mark.parametrize("engine", ["fast", "sklearn"])
def test_a_split_that_trains_on_one_class_predicts_it(engine):
    splits = [(np.flatnonzero(y == 1), np.arange(10)), (np.arange(10, 170), np.arange(10))]
    assert SVMObjective(X, y, splits, engine=engine).predict([0, -3])[0].tolist() == [1] * 10


def test_hints_follow_the_distances_and_ignore_the_labels():
    hints = SVMObjective(X, y, preprocess=None).hints
    wider = SVMObjective(4 * X, y[::-1], preprocess=None).hints
    assert wider["log2_gamma_scale"] == pytest.approx(hints["log2_gamma_scale"] - 4)
    assert SVMObjective(X, y).hints["log2_gamma_scale"] == pytest.approx(-np.log2(26), abs=0.2)


def test_a_used_objective_can_be_pickled():
    objective = SVMObjective(X, y)
    scores = objective(POINTS[:2])
    copy = pickle.loads(pickle.dumps(objective))
    np.testing.assert_array_equal(copy(POINTS), np.append(scores, objective(POINTS[2:])))


def test_the_callers_data_and_random_state_are_left_alone():
    table, before = messy_table(), np.random.get_state()[1].copy()  # noqa: NPY002
    for engine in ("fast", "sklearn"):
        SVMObjective(table, y, engine=engine)(POINTS)
        SVMObjective(X, y, engine=engine, preprocess=PCA(2, svd_solver="randomized"))(POINTS[0])
    pd.testing.assert_frame_equal(table, messy_table())
    np.testing.assert_array_equal(np.random.get_state()[1], before)  # noqa: NPY002


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"y": np.zeros(len(y))}, "two classes"),
        ({"y": y[1:]}, "as many labels"),
        ({"y": np.where(y == 0, np.nan, y)}, "missing"),
        ({"y": X[:, 0] * X[:, 1]}, "measurement"),
        ({"X": np.where(X > 1000, np.inf, X)}, "infinite"),
        ({"X": X[:, 0]}, "rows and columns"),
        ({"X": messy_table(), "preprocess": None}, "text"),
        ({"engine": "gpu"}, "Unknown engine"),
        ({"kernel": "sigmoid"}, "Unknown kernel"),
        ({"preprocess": "robust"}, "transformer"),
        ({"class_weight": {7: 2}}, "classes are"),
        ({"sample_weight": -np.ones(len(y))}, "zero or more"),
    ],
)
def test_bad_arguments_name_their_cause(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        SVMObjective(**{"X": X, "y": y} | arguments)


@pytest.mark.parametrize("point", [[1.0], [np.nan, 0], [1000, 0], [[[0, 0]]]])
def test_bad_points_are_refused(point):
    with pytest.raises(ValueError, match="point"):
        SVMObjective(X, y)(point)


@pytest.mark.parametrize("engine", ["fast", "sklearn"])
def test_points_can_be_scored_on_some_splits(engine):
    whole = SVMObjective(X, y, engine=engine).split_scores(POINTS)
    objective = SVMObjective(X, y, engine=engine)
    np.testing.assert_array_equal(objective.evaluate(POINTS, [3, 1]), whole[:, [3, 1]])
    np.testing.assert_array_equal(objective.evaluate(POINTS), whole)
    with pytest.raises(ValueError, match="from 0 to 4"):
        objective.evaluate(POINTS, [5])


def test_a_released_objective_keeps_its_scores_and_can_go_on():
    objective = SVMObjective(X, y)
    first = objective(POINTS[:2])
    objective.release()
    np.testing.assert_array_equal(objective(POINTS), [*first, *SVMObjective(X, y)(POINTS[2:])])


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_one_huge_cell_does_not_move_the_hint(form):
    spoilt = X.copy()
    spoilt[0, 0] = 1e12
    hints = [SVMObjective(form(each), y, preprocess="no-scale").hints for each in (X, spoilt)]
    assert hints[1]["log2_gamma_scale"] == pytest.approx(hints[0]["log2_gamma_scale"], abs=0.2)


@pytest.mark.parametrize("engine", ["fast", "sklearn"])
def test_a_sparse_matrix_may_have_64_bit_indices_and_gaps(engine):
    gappy = (
        np.where(X.mean(axis=0) / 2 < X, X, 0) * np.where(np.arange(len(X)) % 9, 1, np.nan)[:, None]
    )
    wide = sparse.csr_array(gappy)
    wide.indices, wide.indptr = wide.indices.astype(np.int64), wide.indptr.astype(np.int64)
    expected = SVMObjective(gappy, y, engine=engine)(POINTS)
    np.testing.assert_allclose(SVMObjective(wide, y, engine=engine)(POINTS), expected)
