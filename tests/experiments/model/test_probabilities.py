import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.metrics import brier_score_loss, log_loss
from sklearn.svm import SVC

from svmtune import TunedSVC, predict, tune
from svmtune.experiments.model.calibration import Calibration, class_margins, vote

QUICK = {"kernel": "rbf", "budget": 12}


def risks(rows, seed):
    """About 7% fall ill, and hardly anyone's risk reaches a half."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 3))
    risk = 1 / (1 + np.exp(3.1 - X @ [1, 0.6, 0]))
    return X, np.where(rng.random(rows) < risk, "ill", "well"), risk


def test_tune_finds_a_rare_class_unless_told_to_count_errors():
    X, y, _ = risks(500, 0)
    result, plain = (tune((X, y), metric=metric, **QUICK) for metric in (None, "accuracy"))
    summary = result.summary
    assert (summary["metric"], summary["positive"]) == ("balanced_accuracy", "ill")
    assert summary["sensitivity"] > 0.55 > 0.2 > plain.summary["sensitivity"]
    assert f"{summary['accuracy']:.3f}" in repr(result) and "balanced class weights" in repr(result)
    assert plain.summary["settings"]["class_weight"] is None
    table = predict(result.model, (X, y))
    found = (table["prediction"] == table["actual"]).groupby(table["actual"]).mean()
    scores = table.attrs["scores"]
    assert [scores["sensitivity"], scores["specificity"]] == pytest.approx(found.tolist())
    assert TunedSVC(**QUICK).fit(X, y).best_estimator_[-1].class_weight is None


@pytest.mark.parametrize("weights", [None, "balanced", {"ill": 4}, "by row"])
def test_probabilities_have_the_real_shares_whatever_the_weights(weights):
    (X, y, _), (new, _, risk) = risks(900, 0), risks(3000, 1)
    by_row = np.where(y == "ill", 4, 1) if weights == "by row" else None
    model = TunedSVC(probability=True, class_weight=weights if by_row is None else None, **QUICK)
    shares = model.fit(X, y, by_row).predict_proba(new)
    assert shares[:, 0].mean() == pytest.approx(np.mean(y == "ill"), abs=0.012)
    assert np.mean((shares[:, 0] - risk) ** 2) < 0.3 * risk.var()
    expected = {"None": 0.5, "balanced": np.mean(y == "well")}.get(str(weights), 0.8)
    assert model.threshold_ == pytest.approx(expected)
    labels = np.where(shares[:, 1] > model.threshold_, "well", "ill")
    assert (model.predict(new) == labels).all()
    assert np.mean(model.best_estimator_.predict(new) == labels) > 0.999


def test_the_report_shows_held_out_probabilities(tmp_path):
    X, y, _ = risks(300, 0)
    result = tune((X, y), probability=True, out=tmp_path, folds=2, **QUICK)
    is_ill = y[result.tuned.rows] == "ill"
    brier = brier_score_loss(is_ill, result.details.probabilities[:, 0])
    assert result.summary["brier"] == pytest.approx(brier)
    assert result.summary["threshold"] == pytest.approx(is_ill.mean())
    assert f"above {is_ill.mean():.3g}" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert (tmp_path / "figures/calibration.png").exists()
    table = np.genfromtxt(tmp_path / "tables/thresholds.csv", delimiter=",", skip_header=1)
    flagged = result.details.probabilities[:, 0] > 0.1
    (row,) = table[table[:, 0] == 0.1]
    assert row[1:3] == pytest.approx([flagged[is_ill].mean(), 1 - flagged[~is_ill].mean()])


@pytest.mark.parametrize("options", [{"kernel": "rbf"}, {"blend": True, "budget": None}])
def test_probabilities_of_many_classes_are_calibrated_and_name_the_label(options):
    X, y = make_classification(2400, 10, n_informative=6, n_classes=4, flip_y=0.1, random_state=0)
    model = TunedSVC(probability=True, **{"budget": 20} | options).fit(X[:400], y[:400])
    shares, labels = model.predict_proba(X[400:]), model.predict(X[400:])
    assert (shares.argmax(axis=1) == labels).all()
    assert shares.max(axis=1).mean() == pytest.approx((labels == y[400:]).mean(), abs=0.08)
    assert log_loss(y[400:], shares) < 0.75 * np.log(4)
    assert not hasattr(TunedSVC(), "predict_proba")


def test_the_vote_and_its_ties_are_libsvms():
    rng = np.random.default_rng(0)
    svc = SVC(gamma=3, decision_function_shape="ovo")
    svc.fit(rng.normal(size=(120, 2)), np.arange(120) % 6)
    decisions = svc.decision_function(new := rng.normal(size=(500, 2)))
    assert (class_margins(decisions).max(axis=1) < 0).any()
    assert (vote(decisions) == svc.predict(new)).all()
    weights = rng.uniform(1, 9, 6)
    shares = Calibration(rng.uniform(0.1, 5, 15), weights).probabilities(decisions)
    assert ((shares * weights).argmax(axis=1) == svc.predict(new)).all()
