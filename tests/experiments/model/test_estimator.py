import pickle
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.datasets import load_iris, load_wine, make_classification
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.metrics import f1_score, make_scorer
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, minmax_scale
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

from svmtune import TunedSVC, TunedSVR, Tuner
from svmtune.evaluation import KERNELS
from svmtune.experiments import procedure
from svmtune.experiments.model import training
from svmtune.experiments.model.tuned_svm import EdgeWarning

pytestmark = pytest.mark.filterwarnings("ignore:The chosen point lies on an edge")

X, Y = load_wine(return_X_y=True)


class Listed(Tuner):
    def __init__(self, points):
        self.points = points

    def search(self, score, space, budget, rng):
        score(self.points)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "model",
    [
        TunedSVC(budget=20, cv=2),
        TunedSVC(budget=4, cv=2, probability=True),
        TunedSVR(budget=8, cv=2),
    ],
    ids=repr,
)
def test_scikit_learns_checks(model):
    results = check_estimator(model, on_fail=None)
    failed = {result["check_name"] for result in results if result["status"] == "failed"}
    assert len(results) > 45
    assert failed <= {
        "check_sample_weight_equivalence_on_dense_data",
        "check_sample_weight_equivalence_on_sparse_data",
    }


@pytest.mark.parametrize("scoring", ["accuracy", "f1_macro"])
def test_results_equal_those_of_grid_search(scoring):
    folds = StratifiedKFold(4, shuffle=True, random_state=1)
    tuner = "grid(log2_C=[-1, 3], log2_gamma=[-8, -4, -1])"
    ours = TunedSVC(tuner, cv=folds, scoring=scoring).fit(X, Y)
    grid = {"svc__C": [0.5, 8], "svc__gamma": [2**-8, 2**-4, 2**-1]}
    pipeline = make_pipeline(StandardScaler(), SVC())
    theirs = GridSearchCV(pipeline, grid, cv=folds, scoring=scoring).fit(X, Y)
    table = pd.DataFrame(ours.cv_results_).sort_values(["param_C", "param_gamma"])
    for key in ("mean_test_score", "std_test_score", "split3_test_score", "rank_test_score"):
        assert table[key].to_numpy() == pytest.approx(theirs.cv_results_[key])
    assert ours.best_index_ == table.index[theirs.best_index_]
    chosen = {key[5:]: value for key, value in theirs.best_params_.items()}
    assert ours.best_params_ == {"kernel": "rbf", **chosen}
    assert ours.decision_function(X) == pytest.approx(theirs.decision_function(X), abs=1e-3)


def test_a_listed_grid_is_searched_whole():
    grid = f"grid(log2_C={list(range(9))}, log2_gamma={list(range(-8, 0))})"
    assert len(TunedSVC(grid).fit(X, Y).cv_results_["params"]) == 72


def test_the_default_setting_is_always_tried():
    tried = TunedSVC("random", kernel="rbf", budget=3).fit(X, Y).cv_results_["params"]
    assert pytest.approx({"kernel": "rbf", "C": 1, "gamma": 1 / 13}) in tried


def test_the_best_estimator_needs_no_svmtune():
    model = TunedSVC(probability=True).fit(X, Y)
    assert b"svmtune" not in pickle.dumps(model.best_estimator_)
    assert (pickle.loads(pickle.dumps(model)).predict(X) == model.best_estimator_.predict(X)).all()


def test_it_nests_in_pipelines_and_cross_validation():
    pipeline = make_pipeline(StandardScaler(), TunedSVC(preprocess=None))
    assert cross_val_score(pipeline, X, Y, cv=3).mean() > 0.93


def test_the_result_follows_the_seed_alone():
    before = np.random.get_state()[1].copy()  # noqa: NPY002
    model = TunedSVC("random", budget=10)
    first = clone(model).fit(X, Y).cv_results_["params"]
    assert first == clone(model).set_params(n_jobs=2).fit(X, Y).cv_results_["params"]
    assert first != clone(model).set_params(random_state=None).fit(X, Y).cv_results_["params"]
    assert (np.random.get_state()[1] == before).all()  # noqa: NPY002


def messy_frame(dtype, gap):
    colour = np.array(["red", "blue", gap], dtype=object)[Y]
    size = np.where(np.arange(len(Y)) % 7, X[:, 2], np.nan)
    return pd.DataFrame(
        {
            "size": size,
            "colour": pd.Series(colour, dtype=dtype),
            "ward": pd.Categorical(np.arange(len(Y)) % 4),
            "even": np.arange(len(Y)) % 2 == 0,
            "count": pd.array([None, *np.arange(len(Y) - 1) % 5], dtype="Int64"),
        }
    )


@pytest.mark.parametrize(
    ("dtype", "gap"), [(object, None), (object, np.nan), ("category", None), ("string", pd.NA)]
)
def test_frames_with_text_and_gaps(dtype, gap):
    frame, labels = messy_frame(dtype, gap), np.array(["a", "b", "c"])[Y]
    untouched = frame.copy()
    model = TunedSVC(budget=12).fit(frame, labels)
    pd.testing.assert_frame_equal(frame, untouched)
    assert (model.predict(frame) == labels).all()
    assert model.predict(frame.iloc[:2].assign(colour=np.nan)).tolist() == ["c", "c"]
    assert len(model.predict(frame.assign(colour="green"))) == len(frame)
    if dtype != "string":
        assert model.best_estimator_.decision_function(frame) == pytest.approx(
            model.decision_function(frame), abs=1e-4
        )


def test_object_arrays_and_mixed_columns():
    cells = np.column_stack([X[:, 0], np.array(["low", 7, "high"], dtype=object)[Y]])
    assert TunedSVC(budget=12).fit(cells, Y).score(cells, Y) == 1


def test_sparse_input_scores_as_dense_input_does():
    points = "grid(C=[2, 32], gamma=[0.01])"
    dense, spread = (TunedSVC(points).fit(table, Y) for table in (X, sparse.csc_matrix(X)))
    assert spread.cv_results_["mean_test_score"] == pytest.approx(
        dense.cv_results_["mean_test_score"]
    )


def test_the_space_follows_the_distances():
    rng = np.random.default_rng(0)
    y = np.arange(80) % 2
    wide = 1000 * (rng.normal(size=(80, 3000)) + 0.25 * y[:, None])
    model = TunedSVC(preprocess=None).fit(wide[:60], y[:60])
    assert model.best_params_["gamma"] < 2**-15
    assert model.score(wide[60:], y[60:]) > 0.9
    fixed = TunedSVC(budget=4, space={"gamma": (0.25, 4)}).fit(X, Y).space_
    assert (fixed.low[1], fixed.high[1]) == (-2, 2)


def test_an_edge_is_reported():
    space = {"log2_C": (-2, 8), "log2_gamma": (-15, -10)}
    with pytest.warns(EdgeWarning, match="gamma at the upper end"):
        model = TunedSVC(Listed([[0, -15], [0, -13], [0, -10]]), space=space).fit(X, Y)
    assert model.edges_ == {"gamma": "upper"}
    assert TunedSVC(Listed([[-2, -15], [5, -12]]), space=space).fit(X, Y).edges_ == {}


def test_selection_is_fitted_inside_the_folds():
    noise, y = np.random.default_rng(0).normal(size=(90, 2000)), np.arange(90) % 2
    selection = make_pipeline(StandardScaler(), SelectKBest(k=20))
    inside = TunedSVC("default", preprocess=selection).fit(noise, y).best_score_
    outside = TunedSVC("default").fit(selection.fit_transform(noise, y), y).best_score_
    assert inside < 0.65 < 0.8 < outside


def test_groups_keep_replicates_from_validating_each_other():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(40), 3)
    table = rng.normal(size=(40, 10))[groups] + rng.normal(0, 0.05, (120, 10))
    model = TunedSVC(budget=10)
    assert model.fit(table, groups % 2, groups=groups).best_score_ < 0.75
    assert model.fit(table, groups % 2).best_score_ > 0.85


def test_weights_reach_the_final_fit():
    weights = np.where(Y == 0, 0, np.random.default_rng(0).uniform(0.5, 2, len(Y)))
    model = TunedSVC("grid(C=[1], gamma=[0.0625])", class_weight={0: 1, 1: 3}).fit(
        X, Y, sample_weight=weights
    )
    judge = make_pipeline(StandardScaler(), SVC(gamma=2**-4, class_weight={1: 3}))
    judge.fit(X[Y > 0], Y[Y > 0], svc__sample_weight=weights[Y > 0])
    assert model.decision_function(X) == pytest.approx(judge.decision_function(X), abs=0.01)


@pytest.mark.parametrize("estimator", [TunedSVC, TunedSVR])
@pytest.mark.parametrize("kernel", [*KERNELS, rbf_kernel])
def test_every_kernel_exports_the_same_model(estimator, kernel):
    rows = minmax_scale(X)
    rows = rbf_kernel(rows, rows[::2]) if kernel == "precomputed" else rows
    model = estimator(kernel=kernel, budget=12, time="none").fit(rows[::2], Y[::2])
    assert {"kernel", "C", "gamma"} <= set(model.best_params_)
    assert model.score(rows[1::2], Y[1::2]) > 0.8
    expected = pytest.approx(model.predict(rows[1::2]), abs=0.01)
    assert model.best_estimator_.predict(rows[1::2]) == expected


def test_a_precomputed_kernel_is_cut_on_both_sides_by_cross_validation():
    matrix = rbf_kernel(minmax_scale(X))
    assert cross_val_score(TunedSVC(kernel="precomputed", budget=8), matrix, Y, cv=2).mean() > 0.9


class ByFirstColumn:
    def split(self, X, y=None, groups=None):
        low = X[:, 0] < np.median(X[:, 0])
        return [(np.flatnonzero(low), np.flatnonzero(~low))]

    def get_n_splits(self, *arguments, **keywords):
        return 1


def accuracy(model, rows, y):
    return np.average(model.predict(rows) == y, weights=rows[:, 1] ** 4)


@pytest.mark.parametrize(
    ("cv", "scoring"),
    [(ByFirstColumn(), "accuracy"), (StratifiedKFold(3), accuracy), (StratifiedKFold(3), "f1")],
)
def test_splitters_and_scorers_see_what_grid_search_shows_them(cv, scoring):
    rows, y = X[:, :3], 1 + (Y > 0)
    ours = TunedSVC("grid(C=[2], gamma=[0.5])", cv=cv, scoring=scoring).fit(rows, y)
    judge = make_pipeline(StandardScaler(), SVC(C=2, gamma=0.5))
    theirs = cross_val_score(judge, rows, y, cv=cv, scoring=scoring).mean()
    assert ours.best_score_ == pytest.approx(theirs)


def test_the_positive_class_reaches_a_scorer_object():
    def score(scoring, positive):
        model = TunedSVC("default", kernel="rbf", scoring=scoring, positive=positive)
        return model.fit(X[:, :2], 1 + (Y > 0)).best_score_

    scorer = make_scorer(f1_score)
    assert score(scorer, 2) == pytest.approx(score("f1", 2))
    assert score(scorer, None) == pytest.approx(score("f1", 1))
    assert score("f1", 1) != score("f1", 2)


@pytest.mark.parametrize("rows", [messy_frame(object, None), sparse.csr_matrix(X)])
def test_pandas_output_may_be_switched_on(rows):
    with config_context(transform_output="pandas"):
        model = TunedSVC(budget=12).fit(rows, Y)
        assert (model.best_estimator_.predict(rows) == model.predict(rows)).all()


def test_sparse_rows_may_have_long_indices():
    rows = sparse.csr_matrix(X)
    rows.indices, rows.indptr = rows.indices.astype(np.int64), rows.indptr.astype(np.int64)
    model = TunedSVC(budget=12).fit(rows, Y)
    assert model.score(rows, Y) > 0.9 < model.best_estimator_.score(rows, Y)


@pytest.mark.parametrize("form", [list, np.array, pd.Series])
def test_a_transformer_may_take_a_column_of_text(form):
    texts = form([f"{['red', 'white', 'dry'][label]} wine {n % 7}" for n, label in enumerate(Y)])
    model = TunedSVC(preprocess=TfidfVectorizer(), budget=8).fit(texts, Y)
    assert model.score(texts, Y) == model.best_estimator_.score(texts, Y) == 1


def test_a_pasted_grid_is_answered_with_the_grid_tuner():
    with pytest.raises(ValueError, match=r"grid\(C="):
        TunedSVC(space={"C": [1, 10, 100]}).fit(X, Y)


@pytest.mark.parametrize("cell", [999999999, 1e12])
def test_a_huge_cell_leaves_the_model_and_its_export_alike(cell):
    rows, y = load_iris(return_X_y=True)
    rows[0, 0] = cell
    model = TunedSVC("grid(C=[1], gamma=[0.25])", preprocess=None).fit(rows, y)
    assert model.best_score_ > 0.93
    assert (model.predict(rows) == SVC(gamma=0.25).fit(rows, y).predict(rows)).all()
    assert (model.predict(rows) == model.best_estimator_.predict(rows)).all()


def test_a_fit_that_runs_out_of_time_gives_way_to_that_of_a_sample(monkeypatch):
    def fit(choice, problem, deadline):
        clock.return_value = np.inf if len(problem.y) > 1500 else 0
        return procedure.fit(choice, problem, 0 if len(problem.y) > 1500 else np.inf)

    monkeypatch.setattr(training, "time", Mock(monotonic=(clock := Mock(return_value=0))))
    monkeypatch.setattr(training, "fit", fit)
    rows, y = make_classification(3000, random_state=0)
    model = TunedSVC("default", kernel="rbf", time_limit=1000).fit(rows, y)
    assert model.timed_out_ and len(model.best_estimator_[-1].support_) < 1000
    assert model.score(rows, y) > 0.85
