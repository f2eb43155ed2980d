import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, load_wine, make_classification
from sklearn.feature_selection import SelectKBest
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

from svmtune import TunedSVC, Tuner
from svmtune.experiments.model.estimator import EdgeWarning
from svmtune.experiments.model.margins import class_margins, probabilities

pytestmark = pytest.mark.filterwarnings("ignore::svmtune.experiments.model.estimator.EdgeWarning")

X, Y = load_wine(return_X_y=True)


class Listed(Tuner):
    def __init__(self, points):
        self.points = points

    def search(self, score, space, budget, rng):
        score(self.points)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("probability", [False, True])
def test_scikit_learns_checks(probability):
    results = check_estimator(TunedSVC(budget=12, probability=probability), on_fail=None)
    failed = {result["check_name"] for result in results if result["status"] == "failed"}
    assert len(results) > 50
    assert failed <= {
        "check_sample_weight_equivalence_on_dense_data",
        "check_sample_weight_equivalence_on_sparse_data",
    }


@pytest.mark.parametrize("scoring", ["accuracy", "f1_macro"])
def test_results_equal_those_of_grid_search(scoring):
    folds = StratifiedKFold(4, shuffle=True, random_state=1)
    points = [[c, gamma] for c in (-1, 3) for gamma in (-8, -4, -1)]
    ours = TunedSVC(Listed(points), cv=folds, scoring=scoring).fit(X, Y)
    grid = {"svc__C": [0.5, 8], "svc__gamma": [2**-8, 2**-4, 2**-1]}
    pipeline = make_pipeline(StandardScaler(), SVC())
    theirs = GridSearchCV(pipeline, grid, cv=folds, scoring=scoring).fit(X, Y)
    for key in ("mean_test_score", "std_test_score", "split3_test_score", "rank_test_score"):
        assert ours.cv_results_[key] == pytest.approx(theirs.cv_results_[key])
    assert ours.best_index_ == theirs.best_index_
    assert ours.best_params_ == {key[5:]: value for key, value in theirs.best_params_.items()}
    assert ours.decision_function(X) == pytest.approx(theirs.decision_function(X))
    assert len(pd.DataFrame(ours.cv_results_)) == 6


def test_a_listed_grid_is_searched_whole():
    grid = f"grid(log2_C={list(range(9))}, log2_gamma={list(range(-8, 0))})"
    assert len(TunedSVC(grid).fit(X, Y).cv_results_["params"]) == 72
    assert len(TunedSVC().fit(X, Y).cv_results_["params"]) == 50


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
            model.decision_function(frame)
        )


def test_object_arrays_and_mixed_columns():
    cells = np.column_stack([X[:, 0], np.array(["low", 7, "high"], dtype=object)[Y]])
    assert TunedSVC(budget=12).fit(cells, Y).score(cells, Y) == 1


def test_sparse_input_scores_as_dense_input_does():
    points = Listed([[1, -4], [5, -7]])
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


@pytest.mark.parametrize(("rows", "folds"), [(1000, 3), (1001, 2)])
def test_default_folds(rows, folds):
    assert TunedSVC(budget=1).fit(*make_classification(rows, random_state=0)).n_splits_ == folds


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
    model = TunedSVC(Listed([[0, -4]]), class_weight={0: 1, 1: 3}).fit(X, Y, sample_weight=weights)
    judge = make_pipeline(StandardScaler(), SVC(gamma=2**-4, class_weight={1: 3}))
    judge.fit(X[Y > 0], Y[Y > 0], svc__sample_weight=weights[Y > 0])
    assert model.decision_function(X) == pytest.approx(judge.decision_function(X))


@pytest.mark.parametrize(
    ("kernel", "names"), [("linear", {"C"}), ("poly", {"C", "gamma", "degree"})]
)
def test_other_kernels(kernel, names):
    model = TunedSVC(kernel=kernel, budget=15).fit(X[::2], Y[::2])
    assert set(model.best_params_) == names
    assert model.score(X[1::2], Y[1::2]) > 0.9


@pytest.mark.parametrize("classes", [2, 5])
def test_probabilities_are_calibrated_and_agree_with_predict(classes):
    table, y = make_classification(
        2600, 10, n_informative=6, n_classes=classes, flip_y=0.1, random_state=0
    )
    model = TunedSVC(probability=True, budget=20).fit(table[:600], y[:600])
    shares, labels = model.predict_proba(table[600:]), model.predict(table[600:])
    assert (shares.argmax(axis=1) == labels).all()
    assert shares.max(axis=1).mean() == pytest.approx((labels == y[600:]).mean(), abs=0.06)
    assert log_loss(y[600:], shares) < 0.75 * np.log(classes)


def test_probabilities_are_an_option_that_changes_no_label():
    table, y = load_breast_cancer(return_X_y=True)
    plain = TunedSVC(budget=8, cv="resub").fit(table, y)
    assert not hasattr(plain, "predict_proba")
    other = clone(plain).set_params(probability=True).fit(table, y)
    assert (other.predict(table) == plain.predict(table)).all()


def test_the_vote_and_its_ties_are_libsvms():
    rng = np.random.default_rng(0)
    svc = SVC(gamma=3, decision_function_shape="ovo")
    svc.fit(rng.normal(size=(120, 2)), np.arange(120) % 6)
    new = rng.normal(size=(500, 2))
    margins, elected = class_margins(svc.decision_function(new))
    assert (margins.max(axis=1) < 0).any()
    assert (elected == svc.predict(new)).all()
    assert (probabilities(svc.decision_function(new), 1e-3).argmax(axis=1) == elected).all()
