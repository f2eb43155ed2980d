"""The engine's predictions, judged by a plain scikit-learn pipeline and by R."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_breast_cancer, load_iris, load_wine, make_classification
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from svmtune.evaluation import KERNELS, SVMObjective

ORACLES = Path(__file__).parents[2] / "oracles"
CORNERS = np.array([[-2, -15], [-2, 3], [15, -15], [15, 3]], dtype=float)


def noisy(rows, features=6, classes=2, seed=0, **options):
    return make_classification(
        rows,
        features,
        n_informative=min(features, 5),
        n_redundant=0,
        n_classes=classes,
        n_clusters_per_class=1,
        random_state=seed,
        **{"flip_y": 0.1} | options,
    )


def duplicates_with_opposite_labels():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 3, (240, 3)).astype(float)
    return X, (X.sum(axis=1) + rng.normal(0, 1, 240) > 3).astype(int)


def wild_units():
    X, y = noisy(150)
    X[::37, 0] *= 1e4
    return np.column_stack([X * [1e-9, 1e9, 1, 1e3, 1, 1] + [0, 0, 1e6, 0, 0, 0], np.ones(150)]), y


def rare_classes():
    X, y = noisy(160, classes=3)
    y[:3], y[3] = 3, 4
    return X, y


def balanced_and_wide(classes):
    y = np.arange(60) % classes
    return np.random.default_rng(1).normal(size=(60, 400)) + 0.25 * y[:, None], y


DATA = {
    "iris": lambda: load_iris(return_X_y=True),
    "wine": lambda: load_wine(return_X_y=True),
    "cancer": lambda: load_breast_cancer(return_X_y=True),
    "noisy": lambda: noisy(200),
    "imbalanced": lambda: noisy(250, weights=[0.93], flip_y=0.02),
    "many classes": lambda: noisy(240, 8, classes=20, flip_y=0),
    "rare classes": rare_classes,
    "duplicates": duplicates_with_opposite_labels,
    "wild units": wild_units,
    "balanced and wide": lambda: balanced_and_wide(2),
    "three balanced and wide": lambda: balanced_and_wide(3),
}


def box_points(kernel, count, seed=0):
    axes = KERNELS[kernel].axes
    low, high = [axis.low for axis in axes], [axis.high for axis in axes]
    return np.random.default_rng(seed).uniform(low, high, (count, len(axes)))


def svc_predictions(X, y, splits, **parameters):
    model = make_pipeline(StandardScaler(), SVC(random_state=0, **parameters))
    return np.concatenate([model.fit(X[a], y[a]).predict(X[b]) for a, b in splits])


def svc_verdicts(name, splits, **parameters):
    """SVC's labels, and -1 where it has none of its own."""
    X, y = DATA[name]()
    labels = svc_predictions(X, y, splits, **parameters)
    if name != "duplicates":
        return labels
    # On a lattice, many decision values are truly zero, and SVC's tolerance picks their sign.
    model = make_pipeline(StandardScaler(), SVC(random_state=0, **parameters))
    values = np.concatenate([model.fit(X[a], y[a]).decision_function(X[b]) for a, b in splits])
    return np.where(np.abs(values) > 0.002, labels, -1)


def assert_agreement(ours, theirs, truth):
    ours = np.array(ours)
    theirs = np.where(np.array(theirs) < 0, ours, theirs)
    assert (ours == theirs).mean() >= 0.999
    gaps = np.abs((ours == truth).sum(axis=1) - (theirs == truth).sum(axis=1))
    assert gaps.max() <= max(1, 0.02 * len(truth))


@pytest.mark.parametrize("name", DATA)
def test_predictions_equal_svc_warm_and_cold(name):
    X, y = DATA[name]()
    points = np.vstack([CORNERS, box_points("rbf", 30)])
    warm = SVMObjective(X, y, "kf3")
    warm(box_points("rbf", 200, seed=1))
    theirs = [svc_verdicts(name, warm.splits, C=2**c, gamma=2**g) for c, g in points]
    truth = np.concatenate([y[rows] for _, rows in warm.splits])
    assert_agreement([np.concatenate(warm.predict(point)) for point in points], theirs, truth)
    cold = [np.concatenate(SVMObjective(X, y, "kf3").predict(point)) for point in points]
    assert_agreement(cold, theirs, truth)
    assert warm.unconverged == 0


def test_a_vanishing_kernel_predicts_as_libsvm_does():
    X, y = balanced_and_wide(2)
    objective = SVMObjective(X, y, "kf5")
    for c in (-1, 0, 5):
        for g in np.arange(-6, 1, 0.25):
            theirs = svc_predictions(X, y, objective.splits, C=2.0**c, gamma=2**g)
            assert (np.concatenate(objective.predict([c, g])) != theirs).sum() <= 1, (c, g)


@pytest.mark.parametrize("kernel", ["linear", "poly"])
@pytest.mark.parametrize("name", ["wine", "noisy", "duplicates", "balanced and wide"])
def test_other_kernels_equal_svc(kernel, name):
    X, y = DATA[name]()
    objective, points = SVMObjective(X, y, "kf3", kernel=kernel), box_points(kernel, 25)
    objective(points)
    theirs = [
        svc_verdicts(
            name, objective.splits, kernel=kernel, coef0=1, **KERNELS[kernel].parameters(point)
        )
        for point in points
    ]
    truth = np.concatenate([y[rows] for _, rows in objective.splits])
    assert_agreement([np.concatenate(objective.predict(point)) for point in points], theirs, truth)


@pytest.mark.parametrize("class_weight", ["balanced", {0: 0.2, 2: 5}])
def test_class_and_sample_weights_equal_svc(class_weight):
    X, y = noisy(200, classes=3, weights=[0.7, 0.2])
    weights = np.random.default_rng(0).uniform(0.2, 3, len(y))
    train, validation = np.arange(130), np.arange(130, 200)
    objective = SVMObjective(
        X,
        y,
        [(train, validation)],
        preprocess=None,
        class_weight=class_weight,
        sample_weight=weights,
    )
    for c, g in [(-2, -6), (0, -3), (3, -1), (8, -8)]:
        model = SVC(C=2**c, gamma=2**g, class_weight=class_weight, decision_function_shape="ovo")
        model.fit(X[train], y[train], sample_weight=weights[train])
        ours = objective.decision_function([c, g])[0]
        np.testing.assert_allclose(ours, model.decision_function(X[validation]), atol=0.01)


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
def test_sparse_rows_equal_svc(kernel):
    X = sparse.random(150, 60_000, density=0.0005, format="csr", random_state=0)
    y = np.arange(150) % 2
    X = sparse.hstack([X, noisy(150)[0] + y[:, None]], format="csr")
    points = box_points(kernel, 8)
    fast, reference = (
        SVMObjective(X, y, "kf2", engine=engine, kernel=kernel, preprocess=None)(points)
        for engine in ("fast", "sklearn")
    )
    np.testing.assert_allclose(fast, reference, atol=1.01 / 150)
    assert fast.max() > 0.7


def test_a_problem_larger_than_the_working_set_equals_svc():
    X, y = noisy(5600, 4, flip_y=0.3)
    splits = [(np.arange(5000), np.arange(5000, 5600))]
    ours = SVMObjective(X, y, splits).predict([1, 2])[0]
    assert (ours != svc_predictions(X, y, splits, C=2, gamma=4)).sum() <= 1


@pytest.mark.parametrize(
    "case", ["default", "constant_column", "reversed_rows", "no_free_support_vectors", "high_cost"]
)
def test_decision_values_equal_e1071(case):
    expected = json.loads((ORACLES / "expected.json").read_text())["svm_iris"][case]
    table = pd.read_csv(ORACLES / "iris_split.csv")
    X = table.iloc[:, 1:5].to_numpy()
    if expected["scaled"]:
        X = (X - expected["center"]) / expected["scale"]
    order = expected["label_order"]
    splits = [(np.array(expected["train_rows"]), np.flatnonzero(table["split"] == "test"))]
    objective = SVMObjective(X, table["species"].map(order.index), splits, preprocess=None)
    point = np.log2([expected["cost"], expected["gamma"]])
    assert [order[code] for code in objective.predict(point)[0]] == expected["predictions"]
    np.testing.assert_allclose(
        objective.decision_function(point)[0], expected["decision_values"], rtol=0.01, atol=0.01
    )
