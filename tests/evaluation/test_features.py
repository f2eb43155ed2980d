import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from svmtune.evaluation import SVMObjective, make_svc

X, y = load_wine(return_X_y=True)
SVM = [2.0, -3.0]
VALUES = np.random.default_rng(0).random((6, 13))
POINTS = np.column_stack([np.tile(SVM, (6, 1)), VALUES])


def judged(objective, step):
    model = make_pipeline(StandardScaler(), step, make_svc(objective.kernel.name, SVM))
    return cross_val_score(model, X, y, cv=objective.splits).mean()


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("engine", ["fast", "sklearn"])
@pytest.mark.parametrize(("features", "kernel"), [("mask", "rbf"), ("weights", "laplacian")])
def test_columns_are_switched_or_weighed_after_scaling(features, kernel, engine, form):
    objective = SVMObjective(form(X), y, "kf3", engine=engine, features=features, kernel=kernel)
    factors = VALUES >= 0.5 if features == "mask" else VALUES
    expected = [judged(objective, FunctionTransformer(each.__rmul__)) for each in factors]
    np.testing.assert_allclose(objective(POINTS), expected)


@pytest.mark.parametrize("engine", ["fast", "sklearn"])
def test_a_filter_ranks_the_columns_inside_each_split(engine):
    objective = SVMObjective(X, y, "kf5", engine=engine, features="filter")
    for count in (1, 3, 6):
        expected = judged(objective, SelectKBest(k=count))
        assert objective([*SVM, np.log2(count)]) == pytest.approx(expected)


def test_the_size_penalty_is_in_the_fitness_and_not_in_the_metric():
    plain, penalised = (SVMObjective(X, y, features="mask", size_penalty=a) for a in (0, 0.2))
    left_out = (VALUES < 0.5).mean(axis=1)
    np.testing.assert_allclose(penalised(POINTS), 0.8 * plain(POINTS) + 0.2 * left_out)
    np.testing.assert_allclose(penalised.split_scores(POINTS).mean(axis=1), plain(POINTS))


def test_the_targets_units_do_not_change_the_penalty():
    options = {"task": "regression", "features": "mask", "metric": "rmse", "size_penalty": 0.2}
    points = np.insert(POINTS, 2, -3, axis=1)
    small, large = (SVMObjective(X, unit * X[:, 0], **options)(points) for unit in (1, 1e6))
    np.testing.assert_allclose(large / 1e6, small, atol=1e-3)


@pytest.mark.parametrize(("task", "extra"), [("classification", []), ("regression", [-3])])
def test_an_empty_mask_scores_worst_even_with_a_large_penalty(task, extra):
    objective = SVMObjective(X, y, task=task, features="mask", size_penalty=0.9)
    scores = objective([[*SVM, *extra, *np.full(13, value)] for value in (0.49, 0.5)])
    assert scores[0] < scores[1]
    assert objective.evaluate([*SVM, *extra, *np.zeros(13)], [0])[0, 0] == scores[0]


def test_the_default_point_has_all_columns():
    objective, plain = SVMObjective(X, y, features="mask"), SVMObjective(X, y)
    assert objective(objective.default) == plain(plain.default)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"features": "subset"}, "mask, weights"),
        ({"features": "mask", "preprocess": PCA(2)}, "built-in"),
        ({"features": "mask", "size_penalty": 2}, "from 0"),
    ],
)
def test_bad_arguments_name_their_cause(options, cause):
    with pytest.raises(ValueError, match=cause):
        SVMObjective(X, y, **options)
