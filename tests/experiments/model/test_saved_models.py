from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from svmtune import load_dataset, load_model, predict, tune
from svmtune.evaluation.data import read_new_rows
from svmtune.experiments.model.margins import pair_decisions
from svmtune.experiments.model.replay import replay_decisions

MODELS = Path(__file__).with_name("models")


def flowers():
    iris = load_dataset("iris")
    size = np.where(iris.X.iloc[:, 0] > 5.8, "long", "short")
    table = iris.X.assign(size=size, species=iris.y)
    table.iloc[::20, 2] = np.nan
    return table


def test_a_model_of_format_1_still_predicts():
    """Under scikit-learn 1.6.1: tune(flowers(), budget=10, select=4, probability=True).

    The expected values are those of that version's own pipeline. Never write these files again.
    """
    expected = pd.read_csv(MODELS / "format-1.csv")
    rows = flowers().iloc[::10]
    model = load_model(MODELS / "format-1.skops")
    decisions = replay_decisions(model.pipeline, read_new_rows(rows, model.layout).X)
    np.testing.assert_allclose(decisions, expected.filter(like="pair"), atol=1e-8)
    table = predict(model, rows)
    assert table["prediction"].tolist() == expected["prediction"].tolist()
    assert table.filter(like="probability").sum(axis=1).to_numpy() == pytest.approx(1)


@pytest.mark.parametrize(
    ("form", "classes", "options"),
    [
        ("mixed", 2, {}),
        ("mixed", 4, {"kernel": "poly", "select": 5}),
        ("mixed", 3, {"select": 500}),
        ("text", 3, {"kernel": "linear"}),
        ("far from zero", 2, {"scale": False}),
        ("sparse", 2, {"select": 3}),
        ("sparse", 5, {"class_weight": "balanced"}),
    ],
)
def test_replay_equals_scikit_learn(form, classes, options, monkeypatch):
    monkeypatch.setattr("svmtune.experiments.model.replay._CELLS_AT_ONCE", 1000)
    rng = np.random.default_rng(classes)
    y = np.arange(90) % classes
    X = pd.DataFrame(rng.normal(y[:, None], 2, (90, 4)), columns=list("abcd")).assign(flat=1.0)
    words = {name: rng.choice(["u", "v", "w", None], 90) for name in "xyz"}
    X = {
        "mixed": X.mask(X > 3).assign(**words),
        "text": pd.DataFrame(words),
        "far from zero": X + 1e8,
        "sparse": sparse.csr_matrix(X.clip(lower=0)),
    }[form]
    model = tune((X[:60], y[:60]), budget=3, folds=2, **options).model
    new = read_new_rows(X, model.layout).X
    if form == "sparse":
        new.data[::7] = np.nan
    elif "x" in new:
        new.loc[::9, "x"] = "unseen"
    expected = pair_decisions(model.pipeline, new)
    np.testing.assert_allclose(replay_decisions(model.pipeline, new), expected, atol=1e-6)
    assert model.predict(new).tolist() == model.pipeline.predict(new).tolist()
