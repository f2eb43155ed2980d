"""Lagged rows, and going on with a series."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from svmtune.evaluation.data import load_dataset, read_new_rows, rows_after


def sales(rows=80, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "month": pd.date_range("2001-01-01", periods=rows, freq="MS"),
            "price": rng.normal(size=rows),
            "weather": rng.choice(["dry", "wet"], rows),
            "sold": rng.normal(1, 3, rows).cumsum(),
        }
    )


def shops():
    both = [sales(seed=seed).assign(shop=f"shop {seed}") for seed in (0, 1)]
    return pd.concat(both).sample(frac=1, random_state=0)


def layout_of(dataset):
    return json.loads(json.dumps(dataset.layout, allow_nan=False))


@pytest.mark.parametrize(("lags", "horizon"), [(1, 1), (3, 1), (4, 5)])
def test_no_feature_comes_from_after_the_origin(lags, horizon):
    data = shops()
    cut = pd.Timestamp("2005-01-01")
    changed = data.copy()
    changed.loc[(data.month > cut).to_numpy(), ["price", "weather", "sold"]] = [1e6, "odd", -1e6]
    first, second = (
        load_dataset(each, "sold", groups="shop", lags=lags, horizon=horizon)
        for each in (data, changed)
    )
    origin = pd.to_datetime(first.ids["month"]) - pd.DateOffset(months=horizon)
    is_same = (first.X == second.X).all(axis=1) & (first.offset == second.offset)
    assert is_same.tolist() == (origin <= cut).tolist()
    assert (first.groups, first.horizon) == (None, horizon)
    assert (np.diff(first.time) >= 0).all()


def test_lags_are_differences_from_the_last_value_of_the_same_series():
    dataset = load_dataset(shops(), "sold", groups="shop", lags=3, horizon=2)
    sold, rows = sales(seed=1).sold.to_numpy(), dataset.ids["shop"] == "shop 1"
    assert dataset.y[rows].tolist() == sold[4:].tolist()
    assert dataset.offset[rows].tolist() == sold[2:-2].tolist()
    assert dataset.X[rows]["sold, 2 before the last"].tolist() == (sold[:-4] - sold[2:-2]).tolist()


@pytest.mark.parametrize("header", ["", "value\n", "# by us\n# in May\nvalue\n"])
def test_one_column_with_a_gap(header, write):
    values = [str(n * n) for n in range(30)]
    values[20] = "NA"
    dataset = load_dataset(write(header + "\n".join(values)), lags=2)
    assert dataset.y.tolist() == [n * n for n in range(2, 30) if n != 20]
    assert dataset.offset[17:20].tolist() == [18**2, 19**2, 21**2]


def test_a_trend_does_not_defeat_an_rbf_kernel():
    time = np.arange(300)
    level = 2 * time + 10 * np.sin(time / 2) + np.random.default_rng(0).normal(0, 0.3, 300)
    dataset = load_dataset(pd.DataFrame({"visitors": 5.0 * time**1.1, "sold": level}), lags=6)
    change = dataset.y - dataset.offset
    model = make_pipeline(StandardScaler(), SVR(C=100, gamma=0.01)).fit(
        dataset.X[:200], change[:200]
    )
    error = model.predict(dataset.X[200:]) - change[200:]
    assert np.abs(error).mean() < np.abs(change[200:]).mean() / 4


@pytest.mark.parametrize("start", [0, 5, 55, 60])
@pytest.mark.parametrize("columns", [["month", "price", "weather", "sold"], ["sold"]])
def test_new_rows_go_on_from_training(start, columns):
    data = sales()[columns]
    whole = load_dataset(data, lags=4, horizon=2)
    rows = read_new_rows(data[start:], layout_of(load_dataset(data[:60], lags=4, horizon=2)))
    pd.testing.assert_frame_equal(
        rows.X[-22:-2].reset_index(drop=True), whole.X[-20:].reset_index(drop=True)
    )
    assert rows.y[-22:].tolist() == [*data.sold[60:], None, None]
    assert rows.offset[-2:].tolist() == data.sold[-2:].tolist()
    assert rows.ids["steps ahead"][-3:].tolist() == [0, 1, 2]
    assert rows.ids.iloc[-1, 0] == ("2007-10-01" if "month" in columns else "82")


def test_rows_after_a_break_need_their_own_lags():
    layout = layout_of(load_dataset(sales()[:50], lags=4))
    rows = read_new_rows(sales()[70:], layout)
    assert (len(rows.X), "No forecast for 4 rows" in rows.notes[-1]) == (7, True)
    with pytest.raises(ValueError, match="needs the last 4 values"):
        read_new_rows(sales()[78:], layout)
    with pytest.raises(ValueError, match="needs the column 'sold'"):
        read_new_rows(sales().drop(columns="sold"), layout)


def test_forecasts_build_on_forecasts():
    layout = layout_of(load_dataset(shops(), "sold", groups="shop", lags=3, horizon=2))
    rows = read_new_rows(None, layout)
    assert rows.ids.to_numpy().tolist()[1:3] == [
        ["shop 1", "2007-09-01", 1],
        ["shop 0", "2007-10-01", 2],
    ]
    for steps in ([3, 3, 4, 4], [5, 5, 6, 6]):
        levels = rows.offset + np.arange(4)
        rows = rows_after(rows, levels, layout)
        assert (rows.offset.tolist(), rows.ids["steps ahead"].tolist()) == (levels.tolist(), steps)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (sales(), {"horizon": 2}, "needs --lags"),
        (sales(), {"lags": 0}, "whole number from 1"),
        (sales(), {"lags": 75}, "fewer lags"),
        (sales(), {"lags": 2, "task": "classification"}, "cannot go with"),
        (sales(), {"lags": 2, "target": "weather"}, "needs numbers"),
        (
            pd.DataFrame(
                {"land": np.repeat(["a", "b"], 20), "year": [*range(20)] * 2, "gdp": sales(40).sold}
            ),
            {"lags": 2},
            "--groups 'land'",
        ),
        (shops(), {"lags": 2, "target": "sold"}, "--groups .'shop' would do"),
    ],
)
def test_what_cannot_be_forecast(data, options, message):
    with pytest.raises(ValueError, match=message):
        load_dataset(data, **options)


def test_a_few_new_dates_are_read_as_those_of_training():
    data = sales(63).assign(month=lambda table: table.month.dt.strftime("%d/%m/%Y"))
    rows = read_new_rows(data[60:], layout_of(load_dataset(data[:60], lags=4)))
    assert rows.ids["month"].tolist() == [f"2006-0{month}-01" for month in (1, 2, 3, 4)]


def test_equal_counts_are_no_sign_of_an_overlap():
    counts = pd.DataFrame({"cases": [*np.arange(40) % 5, 0, 0, 0]})
    rows = read_new_rows(counts[-3:], layout_of(load_dataset(counts, lags=2)))
    assert rows.ids["row"].tolist() == ["44", "45", "46", "47"]
