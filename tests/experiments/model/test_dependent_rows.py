"""Rows that depend on each other: in time, as one person's, or as copies."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_iris

from svmtune import TunedSVC, TunedSVR, tune

QUICK = {"kernel": "rbf", "budget": 12}


def drifting(rows=400):
    """Slow sensors, and a state that has nothing to do with them."""
    rng = np.random.default_rng(3)
    return rng.normal(size=(rows, 6)).cumsum(axis=0), np.arange(rows) // 25 % 2


def animals(noise):
    rng = np.random.default_rng(1)
    animal = np.repeat(np.arange(20), 3)
    table = pd.DataFrame(rng.normal(size=(20, 12))[animal] + rng.normal(0, noise, (60, 12)))
    return table.add_prefix("x").assign(animal=[f"m{n}" for n in animal], label=animal % 2)


def test_folds_follow_a_series_unless_told_not_to():
    followed, shuffled = (tune(drifting(), time=time, **QUICK) for time in (None, "none"))
    assert followed.summary["estimate_interval"][0] < 0.5 < 0.85 < shuffled.estimate
    assert "by the order of the rows" in repr(followed)
    assert followed.summary["settings"]["resampling"].startswith("blocked")


def test_folds_follow_dates_in_any_order_of_the_rows():
    X, y = drifting()
    dated = pd.DataFrame(X).assign(day=pd.date_range("2020-01-01", periods=400), state=y)
    result = tune(dated.sample(frac=1, random_state=0), folds="forward3", **QUICK)
    days = result.dataset.time[result.held_out.index]
    assert (np.diff(result.held_out["fold"].to_numpy()[days.argsort()]) >= 0).all()
    assert len(result.held_out) == 300 and "by 'day'" in repr(result)


@pytest.mark.parametrize("estimator", [TunedSVC, TunedSVR])
def test_the_estimators_follow_a_series_unless_told_not_to(estimator):
    X, y = drifting()
    followed, shuffled = (estimator(time=time, **QUICK).fit(X, y) for time in ("auto", "none"))
    assert (followed.cv_[:7], shuffled.cv_[:2]) == ("blocked", "kf")
    assert followed.best_score_ < shuffled.best_score_ - 0.2
    X, y = load_iris(return_X_y=True)
    assert estimator(**QUICK).fit(X, y).cv_.startswith("kf")
    assert estimator(time="rows", **QUICK).fit(X, y % 2).cv_.startswith("blocked")


@pytest.mark.parametrize("as_text", [False, True])
@pytest.mark.parametrize("time", ["auto", "day"])
def test_the_estimators_follow_a_column_of_dates_and_do_not_learn_from_it(time, as_text):
    X, y = drifting()
    table = pd.DataFrame(X).add_prefix("x").assign(site="a", day=pd.date_range("2020", periods=400))
    if as_text:
        table["day"] = table["day"].dt.strftime("%d/%m/%Y").mask(table.index == 7)
    order = np.random.default_rng(0).permutation(400)
    model = TunedSVC(time=time, **QUICK).fit(table.iloc[order], y[order])
    assert model.cv_.startswith("blocked") and model.best_score_ < 0.75
    assert model.selected_ == list(table)[:-1]
    assert (model.best_estimator_.predict(table) == model.predict(table)).all()


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("probability", [False, True])
def test_classes_may_arrive_at_different_times(classes, probability):
    y = np.searchsorted([170, 185][-classes + 1 :], np.arange(200), side="right")
    X = np.random.default_rng(0).normal(4 * y[:, None], 1, (200, 2))
    result = tune((X, y), time="rows", probability=probability, **QUICK)
    assert result.estimate > 0.85
    assert (result.model.predict(X) == y).mean() > 0.95


def test_a_class_that_follows_the_other_can_be_ranked():
    y = np.arange(100) // 50
    X = np.random.default_rng(0).normal(4 * y[:, None], 1, (100, 2))
    assert tune((X, y), time="rows", metric="roc_auc", folds=4, **QUICK).estimate > 0.95


def test_replicates_do_not_inflate_the_estimate():
    grouped, plain = (tune(animals(0.05), groups=groups, **QUICK) for groups in (None, "none"))
    assert grouped.summary["estimate_interval"][0] < 0.5 < 0.9 < plain.estimate
    assert "'animal' kept in one fold" in repr(grouped)
    assert np.ptp(grouped.summary["estimate_interval"]) > 0.35


def test_leaving_one_out_leaves_out_a_group_and_names_it():
    table = animals(0.05)[:24]
    result = tune(table, folds="loo", **QUICK)
    assert result.folds["rows"].tolist() == [3] * 8
    assert result.folds["group"][result.held_out["fold"] - 1].tolist() == table["animal"].tolist()


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_copied_rows_do_not_inflate_the_estimate(form):
    table = animals(0)
    result = tune((form(table.filter(like="x").to_numpy()), table["label"].to_numpy()), **QUICK)
    assert result.summary["estimate_interval"][0] < 0.5
    assert "40 duplicate rows" in repr(result)
    assert (result.held_out.groupby(table["animal"])["fold"].nunique() == 1).all()


def test_copies_join_the_users_groups():
    table = animals(0).assign(animal=np.arange(60) // 2)
    folds = tune(table, groups="animal", **QUICK).held_out["fold"]
    for key in ("animal", "x0"):
        assert (folds.groupby(table[key]).nunique() == 1).all()


def test_a_copy_that_links_all_groups_is_not_tested():
    table = animals(0.05).assign(animal=np.arange(60) % 5)
    table.iloc[:10, :12], table.loc[:9, "label"] = table.iloc[0, :12].to_numpy(float), 0
    assert tune(table, groups="animal", **QUICK).held_out.index.tolist() == list(range(10, 60))


def test_rows_that_coincide_by_chance_stay_separate_cases():
    bits = np.random.default_rng(0).integers(0, 2, (200, 4))
    result = tune((bits, bits[:, :3].sum(axis=1) % 2), kernel="rbf", budget=20)
    assert result.estimate > 0.95
    assert "repeat by chance" in repr(result)


def test_copies_with_a_numeric_target_are_told_from_coincidences():
    rng = np.random.default_rng(0)
    noise = np.tile(rng.normal(size=(60, 6)), (2, 1))[rng.permutation(120)]
    assert tune((noise[:, 1:], noise[:, 0]), kernel="rbf", budget=20).estimate < 0.1
    bits = rng.integers(0, 2, (200, 4))
    assert "repeat by chance" in repr(tune((bits, bits @ [1.1, 2, 4, 8]), **QUICK))
