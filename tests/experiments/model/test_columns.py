"""Which columns matter, and which were chosen."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_iris
from sklearn.inspection import permutation_importance

from svmtune import TunedSVC, TunedSVR, tune

QUICK = {"kernel": "rbf", "budget": 12}


def mixed(rows, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(rows, 4)), columns=["u", "dose", "v", "w"])
    table.insert(1, "ward", rng.choice(["north", "south", "east"], rows))
    return table, (table["dose"] + (table["ward"] == "east") > 0.4).to_numpy()


def test_importances_are_near_scikit_learns_on_new_rows():
    (X, y), new = mixed(300), mixed(1500, seed=1)
    result, model = tune(X.assign(label=y), **QUICK), TunedSVC(**QUICK).fit(X, y)
    judged = permutation_importance(model, *new, n_repeats=1, random_state=0).importances_mean
    expected = pytest.approx(dict(zip(X, judged, strict=True)), abs=0.06)
    assert result.summary["importances"] == expected
    assert model.importances_.to_dict() == expected
    assert model.importances_.index[:2].tolist() == ["dose", "ward"]
    assert 0 < model.importance_spreads_["dose"] < 0.15


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_a_wide_table_is_screened_on_training_rows(form):
    X, y = np.random.default_rng(0).normal(size=(80, 400)), np.arange(80) % 2
    X[:, 123] += 5 * y
    model = TunedSVC(kernel="linear", budget=5, preprocess="no-scale").fit(form(X), y)
    assert model.importances_.index[0] == 123
    assert len(model.importances_) < 400


def test_the_columns_that_select_kept_are_named():
    X, y = mixed(150)
    result = tune(X.assign(label=y), select=2, **QUICK)
    assert result.summary["selected"] == ["ward", "dose"]
    assert "Kept 2 of 5 columns: 'ward', 'dose'" in repr(result)


@pytest.mark.parametrize("features", ["mask", "weights"])
def test_a_search_of_the_columns_names_its_choice(features):
    X, y = mixed(150)
    options = {"features": features, "size_penalty": 0.1, "budget": 120}
    result, model = tune(X.assign(label=y), folds=2, **options), TunedSVC(**options).fit(X, y)
    for chosen in (result.summary["selected"], model.selected_):
        assert {"ward", "dose"} <= set(chosen)
        assert len(chosen) < 5 or features == "weights"
    assert 0.9 < model.best_score_ == model.cv_results_["mean_test_score"][model.best_index_]
    assert (model.best_estimator_.predict(X) == model.predict(X)).all()


def test_a_linear_model_has_coefficients():
    X = np.random.default_rng(0).normal(size=(100, 3))
    model = TunedSVR(kernel="linear", preprocess=None, budget=20).fit(X, X @ [30, 0, -10] + 5)
    assert [*model.coef_[0], *model.intercept_] == pytest.approx([30, 0, -10, 5], abs=1)
    assert not hasattr(TunedSVR(**QUICK).fit(X, X[:, 0]), "coef_")


def test_columns_that_give_the_target_away_are_named(patients):
    ill = patients["outcome"] == "ill"
    leaky = patients.assign(
        bill=ill * 100 + patients["marker"],
        drug=np.where(ill, "given", "withheld"),
        stay=patients["marker"].where(ill & (patients.index < 60)),
    )
    assert set(tune(leaky, "outcome", **QUICK).giveaways) == {"bill", "drug", "stay"}
    assert not tune(load_iris(return_X_y=True), **QUICK).giveaways
    taxed = patients.assign(gross=1.2 * patients["marker"])
    assert "--drop 'gross'" in repr(tune(taxed, "marker", **QUICK))


def test_a_giveaway_is_found_among_many_columns():
    wide, y = np.random.default_rng(0).normal(size=(60, 300)), np.arange(60) % 2
    wide[:, 200] += 50 * y
    assert sum("target away" in note for note in tune((wide, y), folds=2, **QUICK).cautions) == 1
