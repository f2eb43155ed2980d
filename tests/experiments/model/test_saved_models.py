import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import skops.io
from scipy import sparse

from svmtune import load_dataset, load_model, predict, tune
from svmtune.evaluation.data import read_new_rows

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
    decisions = model.svm.decisions(read_new_rows(rows, model.layout).X)
    np.testing.assert_allclose(decisions, expected.filter(like="pair"), atol=1e-5)
    table = predict(model, rows)
    assert table["prediction"].tolist() == expected["prediction"].tolist()
    assert table.filter(like="probability").sum(axis=1).to_numpy() == pytest.approx(1)


def sparse_flowers():
    iris = load_dataset("iris")
    return sparse.csr_matrix((iris.X - iris.X.median()).clip(lower=0))[::2], iris.y[::2]


def waves():
    days = pd.date_range("2020-01-01", periods=70)
    return pd.DataFrame({"day": days, "height": np.arange(70) / 9 + np.sin(np.arange(70))})


FORMAT_2 = {
    "classes": (
        flowers,
        {"kernel": "laplacian", "scaling": "ranks", "select": 4, "probability": True},
    ),
    "blend": (sparse_flowers, {"blend": True}),
    "forecast": (waves, {"kernel": "rbf", "lags": 3, "horizon": 2}),
}


@pytest.mark.parametrize("name", FORMAT_2)
def test_a_model_of_format_2_still_predicts(name):
    """Each was tuned with the options above, and folds=2. Never write these files again."""
    model, data = load_model(MODELS / f"format-2-{name}.skops"), FORMAT_2[name][0]()
    table = pd.read_csv(io.StringIO(predict(model, data).tail(8).to_csv(index=False)))
    pd.testing.assert_frame_equal(table, pd.read_csv(MODELS / f"format-2-{name}.csv"), atol=1e-4)
    rows = read_new_rows(data, model.layout).X
    assert model.pipeline.predict(rows) == pytest.approx(model.svm.predict(rows), abs=1e-4)


@pytest.mark.parametrize(
    ("form", "classes", "options"),
    [
        ("mixed", 2, {}),
        ("mixed", 4, {"kernel": "poly", "select": 5}),
        ("mixed", 3, {"select": 500}),
        ("mixed", 3, {"kernel": "auto", "budget": None, "blend": True, "probability": True}),
        ("mixed", 2, {"kernel": "laplacian", "scaling": "ranks", "probability": True}),
        ("mixed", 2, {"kernel": "exponential", "features": "weights"}),
        ("sparse", 3, {"kernel": "tanimoto"}),
        ("text", 3, {"kernel": "linear"}),
        ("far from zero", 2, {"scale": False}),
        ("sparse", 2, {"select": 3}),
        ("sparse", 5, {"class_weight": "balanced"}),
    ],
)
def test_a_saved_model_and_its_plain_pipeline_predict_alike(
    exported_types, form, classes, options, tmp_path
):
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
    fresh = tune((X[:60], y[:60]), folds=2, **{"kernel": "rbf", "budget": 3} | options).model
    (tmp_path / "model.skops").write_bytes(fresh.to_bytes())
    model = load_model(tmp_path)
    new = read_new_rows(X, model.layout).X
    if form == "sparse":
        new.data[::7] = np.nan
    elif "x" in new:
        new.loc[::9, "x"] = "unseen"
    pd.testing.assert_frame_equal(predict(model, new), predict(fresh, new))
    plain = skops.io.load(tmp_path / "model.skops", trusted=exported_types)
    assert model.predict(new).tolist() == plain.predict(new).tolist()
