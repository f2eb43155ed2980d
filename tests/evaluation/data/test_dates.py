"""The column that dates the rows."""

import numpy as np
import pandas as pd
import pytest

from svmtune.evaluation.data import load_dataset

DAYS = pd.date_range("2023-12-20", periods=40, freq="31h")
MONTHS = pd.date_range("2019-01-01", periods=40, freq="MS")
SHUFFLE = np.random.default_rng(0).permutation(40)


def order_of(dataset):
    return dataset.time.argsort().argsort().tolist()


@pytest.mark.parametrize(
    "cells",
    [
        *(
            DAYS.strftime(f)
            for f in ("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y %I:%M %p", "%d.%m.%Y %H:%M")
        ),
        *(DAYS.strftime(f) for f in ("%d %b %Y", "%B %d, %Y", "%d-%b-%y", "%Y/%m/%d", "%Y%m%d")),
        *(MONTHS.strftime(f) for f in ("%Y-%m", "%b %Y", "%m/%Y", "%d/%m/%Y", "%YM%m")),
        DAYS.strftime("%a, %d %b %Y %H:%M:%S"),
        DAYS.tz_localize("UTC").tz_convert("Europe/Lisbon").astype(str),
        pd.period_range("2010", periods=40, freq="Q").strftime("%Y Q%q"),
        np.arange(40) * 3600 + 1_700_000_000,
    ],
    ids=lambda cells: str(cells[1]),
)
def test_unsorted_dates_in_any_notation(cells, frame, write):
    frame.insert(1, "visit date", np.asarray(cells)[SHUFFLE])
    path = write(frame.to_csv(index=False))
    dataset = load_dataset(path)
    assert (dataset.time_column, dataset.features) == ("visit date", 4)
    assert order_of(dataset) == SHUFFLE.tolist()
    assert "--time none" in dataset.describe()
    assert load_dataset(path, time="none").time is None


def test_day_or_month_first_is_settled_by_order_or_asked_about(frame):
    cells = np.array([f"{day}/{month}/2024" for month in range(1, 5) for day in range(1, 11)])
    assert order_of(load_dataset(frame.assign(seen=cells))) == list(range(40))
    with pytest.raises(ValueError, match="--date-order"):
        load_dataset(frame.assign(seen=cells[SHUFFLE]))


def test_the_date_order_flag(frame, write):
    cells = np.array([f"{day}/{month}/2024" for month in range(1, 5) for day in range(1, 11)])
    path = write(frame.assign(seen=cells[SHUFFLE]).to_csv(index=False))
    assert order_of(load_dataset(path, date_order="day-first")) == SHUFFLE.tolist()
    assert order_of(load_dataset(path, date_order="month-first")) != SHUFFLE.tolist()


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("unix_time", 1_700_000_000 + 60 * np.arange(40)),
        ("elapsed (ms)", np.arange(40) / 4),
        ("Year", np.repeat([2021, 2022, 2023, 2024], 10)),
    ],
)
def test_sorted_numbers_with_other_names_of_time(name, values, frame):
    frame.insert(1, name, values)
    assert load_dataset(frame).time_column == name
    assert load_dataset(frame.iloc[SHUFFLE]).time is None


def test_numbers_date_the_rows_only_if_named_so_and_sorted(frame):
    frame.insert(0, "Time (s)", np.arange(40) / 4)
    assert load_dataset(frame).time.tolist() == frame["Time (s)"].tolist()
    assert load_dataset(frame, time="none").features == 5
    assert load_dataset(frame.iloc[SHUFFLE]).time is None
    assert load_dataset(frame.rename(columns={"Time (s)": "dose"})).time is None
    assert load_dataset(frame[["Time (s)", "result"]]).features == 1


def test_of_several_dates_the_one_that_orders_the_rows(frame):
    dated = frame.assign(born=DAYS, opened=DAYS[SHUFFLE], seen=DAYS)
    assert load_dataset(dated).time_column == "seen"
    assert load_dataset(dated, drop=["opened", "seen"]).time is None


def test_time_as_the_user_gives_it(frame):
    assert load_dataset(frame, time="rows").time.tolist() == list(range(40))
    assert order_of(load_dataset(frame, time=DAYS[SHUFFLE])) == SHUFFLE.tolist()
    assert load_dataset(frame.set_index(DAYS)).time_column == "date"
    dataset = load_dataset(frame, time="cost")
    assert (dataset.time.tolist(), "cost" in dataset.X) == (frame.cost.tolist(), False)
    assert "cost" in load_dataset(frame, time="cost", keep="cost").X
    with pytest.raises(ValueError, match="site"):
        load_dataset(frame, time="site")


@pytest.mark.parametrize("cell", ["", "unknown", "2024-02-31"])
def test_a_few_rows_may_be_undated(cell, frame):
    cells = DAYS.strftime("%Y-%m-%d").tolist()
    dataset = load_dataset(frame.assign(seen=[cells[0], cell, *cells[2:]]))
    assert dataset.time[0] == dataset.time[1] < dataset.time[2]
    assert "An undated row (row 2)" in dataset.describe()
    with pytest.raises(ValueError, match="'2024-02-31'"):
        load_dataset(frame.assign(seen=[*cells[:-9], *["2024-02-31"] * 9]))


def test_times_of_day_date_only_rows_that_they_sort(frame):
    frame.insert(0, "clock", pd.date_range("2020", periods=40, freq="7min").strftime("%H:%M:%S"))
    assert load_dataset(frame).time.tolist() == list(range(0, 40 * 420, 420))
    assert load_dataset(frame.iloc[SHUFFLE]).time is None
