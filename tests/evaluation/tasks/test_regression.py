import numpy as np
import pytest
from sklearn.compose import TransformedTargetRegressor
from sklearn.datasets import make_friedman1
from sklearn.metrics import get_scorer, r2_score, root_mean_squared_error
from sklearn.model_selection import LeaveOneOut, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from svmtune.evaluation import SVMObjective
from svmtune.evaluation.preprocessing import Steps

X, y = make_friedman1(120, 6, noise=0.5, random_state=0)
POINTS = np.array([[0.0, -3, -3], [6, -5, -7], [3, 0, -1]])


def objective(target=y, resampling="kf3", rows=X, **options):
    return SVMObjective(rows, target, resampling, task="regression", **options)


def judge(point):
    svr = SVR(C=2 ** point[0], gamma=2 ** point[1], epsilon=2 ** point[2])
    return TransformedTargetRegressor(
        make_pipeline(StandardScaler(), svr), transformer=StandardScaler()
    )


@pytest.mark.parametrize("engine", ["fast", "sklearn"])
@pytest.mark.parametrize(
    ("metric", "scoring", "is_loss", "unit_power"),
    [
        (None, "r2", False, 0),
        ("rmse", "neg_root_mean_squared_error", True, 1),
        ("MAE", "neg_mean_absolute_error", True, 1),
        ("mape", "neg_mean_absolute_percentage_error", True, 0),
        ("neg_mean_squared_error", "neg_mean_squared_error", True, 2),
        ("explained_variance", "explained_variance", False, 0),
        (get_scorer("neg_median_absolute_error"), "neg_median_absolute_error", True, 1),
    ],
)
def test_metrics_equal_scikit_learns(engine, metric, scoring, is_loss, unit_power):
    ours = objective(metric=metric, engine=engine)
    expected = [cross_val_score(judge(p), X, y, cv=ours.splits, scoring=scoring) for p in POINTS]
    np.testing.assert_allclose(ours.split_scores(POINTS), expected, rtol=0.01)
    assert (ours.metric.is_loss, ours.metric.unit_power) == (is_loss, unit_power)


@pytest.mark.parametrize(("unit", "origin"), [(1e-9, 0), (1e6, 1e12), (-3, 5)])
def test_the_targets_units_and_origin_change_nothing(unit, origin):
    moved, plain = objective(unit * y + origin), objective()
    np.testing.assert_allclose(moved(POINTS), plain(POINTS), atol=5e-4)
    for theirs, ours in zip(plain.predict(POINTS[0]), moved.predict(POINTS[0]), strict=True):
        np.testing.assert_allclose((ours - origin) / unit, theirs, atol=0.02)


def test_an_offset_is_taken_off_for_the_fit_and_given_back():
    trend = 100.0 * np.arange(len(y))
    with_trend = objective(y + trend, offset=trend, metric="rmse")
    np.testing.assert_allclose(with_trend(POINTS), objective(metric="rmse")(POINTS), rtol=1e-3)


@pytest.mark.parametrize(("metric", "score"), [("r2", r2_score), ("rmse", root_mean_squared_error)])
def test_folds_too_small_for_a_score_are_pooled(metric, score):
    pooled = cross_val_predict(judge(POINTS[0]), X[:30], y[:30], cv=LeaveOneOut())
    ours = objective(y[:30], "loo", X[:30], metric=metric)
    assert ours.metric.shown(ours(POINTS[0])) == pytest.approx(score(y[:30], pooled), rel=0.005)


@pytest.mark.parametrize("engine", ["fast", "sklearn"])
def test_a_constant_target_is_predicted_without_error(engine):
    assert objective(np.full(len(y), 0.1), metric="mae", engine=engine)(POINTS[0]) == pytest.approx(
        0
    )


def test_a_prediction_that_a_scorer_refuses_leaves_only_its_point_undefined():
    counts = objective(np.exp(y / 3), metric="neg_mean_poisson_deviance")
    overshooting, flat = counts([[8, -8, -3], [-10, -3, -3]])
    assert np.isnan(overshooting)
    assert flat < 0


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"target": np.full(len(y), 3.0)}, "constant"),
        ({"target": y.round() % 5, "metric": "mape"}, "divides by the target"),
        ({"target": np.where(y > 15, "high", "low")}, "numbers"),
        ({"target": np.where(y > 15, np.inf, y)}, "infinite"),
        ({"target": 1e18 * y, "metric": "mse"}, "larger units"),
        ({"rows": X @ X.T, "kernel": "precomputed", "preprocess": Steps(select=2)}, "--select"),
        ({"rows": np.full(X.shape, "text"), "kernel": "precomputed"}, "square"),
        ({"metric": "accuracy"}, "cannot score"),
        ({"class_weight": "balanced"}, "need classes"),
    ],
)
def test_bad_arguments_name_their_cause(options, cause):
    with pytest.raises(ValueError, match=cause):
        objective(**options)
