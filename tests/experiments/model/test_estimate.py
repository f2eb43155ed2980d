import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.datasets import load_iris
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from svmtune import tune
from svmtune.experiments.model.intervals import GroupBootstrap


def said(result, words):
    return any(words in caution for caution in result.cautions)


def test_every_figure_equals_scikit_learns_on_the_same_folds():
    rng = np.random.default_rng(0)
    y = (np.arange(150) % 3 == 0).astype(int)
    X = rng.normal(size=(150, 4)) + 0.7 * y[:, None]
    result = tune((X, y), budget=10, positive=0, metric="f1")
    labels, default, areas = np.empty_like(y), np.empty_like(y), []
    for fold in result.folds.itertuples():
        test = (result.held_out["fold"] == fold.fold).to_numpy()
        tuned, plain = (
            make_pipeline(StandardScaler(), svc).fit(X[~test], y[~test])
            for svc in (SVC(C=fold.C, gamma=fold.gamma), SVC(gamma="auto"))
        )
        labels[test], default[test] = tuned.predict(X[test]), plain.predict(X[test])
        areas.append(metrics.roc_auc_score(y[test], tuned.decision_function(X[test])))
    expected = {
        "estimate": metrics.f1_score(y, labels, pos_label=0),
        "default": metrics.f1_score(y, default, pos_label=0),
        "guessing": metrics.f1_score(y, np.zeros_like(y), pos_label=0),
        "sensitivity": metrics.recall_score(y, labels, pos_label=0),
        "specificity": metrics.recall_score(y, labels, pos_label=1),
    }
    summary = result.summary
    assert {key: summary[key] for key in expected} == pytest.approx(expected)
    assert summary["auc"] == pytest.approx(np.mean(areas), abs=0.002)
    assert summary["confusion"] == metrics.confusion_matrix(y, labels).tolist()
    assert result.assessment.per_class["precision"].tolist() == pytest.approx(
        metrics.precision_score(y, labels, average=None)
    )
    curve = result.assessment.two_classes.roc.to_numpy().T
    assert metrics.auc(*curve) == pytest.approx(summary["auc"], abs=0.005)


@pytest.mark.parametrize("select", [None, 5])
def test_random_labels_score_at_chance(select):
    results = [
        tune(
            (np.random.default_rng(seed).normal(size=(60, 50)), np.arange(60) % 2),
            select=select,
            budget=20,
        )
        for seed in range(5)
    ]
    assert np.mean([result.estimate for result in results]) == pytest.approx(0.5, abs=0.08)
    assert np.mean([result.search.best_score - result.estimate for result in results]) > 0
    assert sum(said(result, "better than guessing") for result in results) >= 4


def animals(noise):
    rng = np.random.default_rng(1)
    animal = np.repeat(np.arange(20), 3)
    table = pd.DataFrame(rng.normal(size=(20, 12))[animal] + rng.normal(0, noise, (60, 12)))
    return table.add_prefix("x").assign(animal=[f"m{n}" for n in animal], label=animal % 2)


def test_replicates_do_not_inflate_the_estimate():
    grouped, plain = tune(animals(0.05)), tune(animals(0.05), groups="none")
    assert grouped.summary["estimate_interval"][0] < 0.5 < 0.9 < plain.estimate
    assert "'animal' kept in one fold" in grouped.describe()
    assert said(plain, "replicates")
    assert np.ptp(grouped.summary["estimate_interval"]) > 0.35


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_copied_rows_do_not_inflate_the_estimate(form):
    table = animals(0)
    result = tune((form(table.filter(like="x").to_numpy()), table["label"].to_numpy()), budget=15)
    assert result.summary["estimate_interval"][0] < 0.5
    assert said(result, "40 duplicate rows") and said(result, "kept in one fold")
    assert (result.held_out.groupby(table["animal"])["fold"].nunique() == 1).all()


def test_copies_join_the_users_groups():
    table = animals(0).assign(animal=np.arange(60) // 2)
    folds = tune(table, groups="animal", budget=5).held_out["fold"]
    for key in ("animal", "x0"):
        assert (folds.groupby(table[key]).nunique() == 1).all()


def test_rows_that_coincide_by_chance_stay_separate_cases():
    bits = np.random.default_rng(0).integers(0, 2, (200, 3))
    result = tune((bits, bits.sum(axis=1) % 2), budget=20)
    assert result.estimate > 0.95
    assert said(result, "repeat by chance")


def test_the_interval_is_near_wilsons_and_counts_groups_not_rows():
    hits = np.arange(200) % 5 > 0
    alone = GroupBootstrap(np.arange(200), None, 0).bounded(lambda at: hits[at].mean(), 200)
    wilson = binomtest(160, 200).proportion_ci(method="wilson")
    assert (
        wilson.low - 0.03 < alone.low < wilson.low < wilson.high < alone.high < wilson.high + 0.03
    )
    groups = np.repeat(np.arange(200), 4)
    copied = GroupBootstrap(np.arange(800), groups, 0).bounded(lambda at: hits[at // 4].mean(), 800)
    assert copied == pytest.approx(alone)
    perfect = GroupBootstrap(np.arange(800), groups, 0).bounded(lambda at: 1.0, 800)
    assert perfect.low == pytest.approx(
        binomtest(200, 200).proportion_ci(method="wilson").low, 1e-3
    )


def test_it_names_columns_that_give_the_target_away(patients):
    ill = patients["outcome"] == "ill"
    leaky = patients.assign(
        bill=ill * 100 + patients["marker"],
        drug=np.where(ill, "given", "withheld"),
        stay=patients["marker"].where(ill & (patients.index < 60)),
    )
    result = tune(leaky, "outcome", budget=3)
    named = {column for column in leaky if said(result, f"--drop '{column}'")}
    assert named == {"bill", "drug", "stay"}
    assert not said(tune(load_iris(return_X_y=True), budget=3), "target away")


def test_it_finds_a_giveaway_among_many_columns():
    wide, y = np.random.default_rng(0).normal(size=(60, 500)), np.arange(60) % 2
    wide[:, 300] += 50 * y
    assert sum("target away" in caution for caution in tune((wide, y), budget=3).cautions) == 1


def test_imbalance_is_named_and_weights_act_on_it():
    y = (np.arange(200) % 10 == 0).astype(int)
    X = np.random.default_rng(0).normal(size=(200, 3)) + 0.6 * y[:, None]
    plain = tune((X, y), budget=10)
    weighted = tune((X, y), budget=10, class_weight="1=9", metric="balanced_accuracy")
    assert said(plain, "imbalanced")
    assert (plain.summary["guessing"], weighted.summary["guessing"]) == (0.9, 0.5)
    assert weighted.summary["sensitivity"] > plain.summary["sensitivity"] + 0.2


@pytest.mark.parametrize("sizes", [(2, 2), (30, 2), (10, 10, 1)])
def test_tiny_classes_give_a_result(sizes):
    y = np.repeat(np.arange(len(sizes)), sizes)
    result = tune((np.random.default_rng(0).normal(3 * y[:, None], 1, (len(y), 2)), y), budget=5)
    low, high = result.summary["estimate_interval"]
    assert 0 <= low <= result.estimate <= high <= 1
    assert high - low > 0.1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"positive": "sick"}, "classes are 'ill', 'well'"),
        ({"class_weight": "ill"}, "balanced, or weights"),
        ({"class_weight": "sick=2"}, "--class-weight names 'sick'"),
        ({"select": 0}, "--select"),
        ({"folds": 1}, "at least 2 folds"),
        ({"groups": np.arange(120) % 3}, "only one group"),
    ],
)
def test_bad_options(patients, options, message):
    with pytest.raises(ValueError, match=message):
        tune(patients, **options)
