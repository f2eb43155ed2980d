"""From series to rows of a regression, in which nothing is newer than the forecast's origin.

An RBF kernel cannot extrapolate a level, so no feature is one. Earlier values are differences
from the last, the last and every other column of numbers are differences from their own recent
mean, and the SVM learns the change from the last value.
"""

from dataclasses import asdict, dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from svmtune.evaluation.data.dataset import Dataset
from svmtune.evaluation.data.dates import later_times, spell_times
from svmtune.evaluation.data.limits import check_shape
from svmtune.evaluation.data.names import named_like_time
from svmtune.evaluation.data.wording import counted, names_of, quoted

# A history is a frame in time order: these columns, which no file can have, then the features.
SERIES, TIME, VALUE, ROW = ["\0series", "\0time", "\0value", "\0row"]
STEPS_AHEAD = "steps ahead"
_FEWEST_ROWS = 10
_SHORTEST_WINDOW = 30


@dataclass(frozen=True)
class Forecast:
    """How a model's rows are made from a history. It is kept in the layout."""

    lags: int
    horizon: int
    window: int  # the rows of a recent mean
    target: str
    series_column: str | None
    time_column: str | None
    has_dates: bool

    def rows(self, history: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
        """The features and the last known value of each row, and whether it has its lags."""
        series = history[SERIES]
        numbers = history.drop(columns=[SERIES, TIME, ROW]).select_dtypes(float)
        numbers = numbers.groupby(series).ffill()
        means = numbers.groupby(series).rolling(self.window, min_periods=1).mean().droplevel(0)
        known = numbers[VALUE].groupby(series)
        earlier = {
            f"{self.target}, {back} before the last": known.shift(back) - numbers[VALUE]
            for back in range(1, self.lags)
        }
        recent = (numbers - means).rename(columns={VALUE: f"{self.target}, the last"})
        text = history.drop(columns=[SERIES, TIME, ROW, *numbers]).groupby(series).ffill()
        at_origin = [recent.iloc[:, :1], pd.DataFrame(earlier), recent.iloc[:, 1:], text]
        X = pd.concat(at_origin, axis=1).groupby(series).shift(self.horizon)
        has_lags = known.shift(self.horizon + self.lags - 1).notna().to_numpy()
        return X.astype(dict.fromkeys(text, object)), known.shift(self.horizon).to_numpy(), has_lags

    def padded(self, history: pd.DataFrame) -> pd.DataFrame:
        """With rows for the `horizon` times that follow the last known value of each series."""
        parts = [history]
        for key, rows in history.groupby(SERIES):
            if (lacking := self.horizon - int(steps_ahead(rows)[-1])) > 0:
                times = later_times(rows[TIME].to_numpy(), lacking, self.has_dates)
                parts.append(pd.DataFrame({SERIES: key, TIME: times, ROW: -1}))
        return in_order(pd.concat(parts).astype(history.dtypes))

    def ids(self, history: pd.DataFrame) -> pd.DataFrame:
        ids = {self.series_column: history[SERIES].tolist()} if self.series_column else {}
        ids[self.time_column or "row"] = spell_times(history[TIME].to_numpy(), self.has_dates)
        return pd.DataFrame(ids, dtype=object)


def make_history(
    X: pd.DataFrame, values: np.ndarray, time: np.ndarray, series: np.ndarray | None
) -> pd.DataFrame:
    own = {SERIES: "" if series is None else series, TIME: time, VALUE: values}
    history = pd.concat([pd.DataFrame({**own, ROW: np.arange(len(values))}), X], axis=1)
    tied = history.duplicated([SERIES, TIME], keep=False)
    if tied.any():
        few = [name for name in X if 5 * X[name].nunique() < len(X) and not named_like_time(name)]
        apart = [name for name in few if not history.duplicated([SERIES, TIME, name]).any()]
        raise ValueError(
            f"{counted(tied.sum(), 'row')} share their time with another, and a series has one "
            "value at a time. If there are several series, name their column with --groups"
            f"{f' ({names_of(apart)} would do)' * bool(apart)}; else use --time rows."
        )
    return in_order(history)


def in_order(history: pd.DataFrame) -> pd.DataFrame:
    return history.sort_values([TIME, SERIES], ignore_index=True)


def steps_ahead(history: pd.DataFrame) -> np.ndarray:
    """How far each row lies past the last known value of its series; 0 up to that."""
    known_later = history[VALUE].groupby(history[SERIES]).bfill().notna()
    return (~known_later).groupby(history[SERIES]).cumsum().to_numpy()


def check_lags(lags: Any, horizon: Any) -> None:
    if lags is None and horizon is not None:
        raise ValueError("--horizon needs --lags N, the number of last values to forecast from.")
    for flag, value in (("--lags", lags), ("--horizon", horizon)):
        if value is not None and not (isinstance(value, Integral) and int(value) >= 1):
            raise ValueError(f"{flag} is a whole number from 1, not {quoted(value)}.")


def with_lags(dataset: Dataset, lags: int, horizon: int, has_dates: bool) -> Dataset:
    """The forecasting problem of a data set. Its `y` may have gaps, and its groups are series."""
    if not isinstance(dataset.X, pd.DataFrame):
        raise ValueError("--lags needs a table with a row for each time, not sparse data.")
    window, columns = max(2 * lags, _SHORTEST_WINDOW), (dataset.group_column, dataset.time_column)
    forecast = Forecast(lags, horizon, window, dataset.target, *columns, has_dates)
    time = dataset.time if dataset.time is not None else row_numbers(dataset.groups, dataset.rows)
    history = make_history(dataset.X, dataset.y, time, dataset.groups)
    usable = int((history.groupby(SERIES)[VALUE].count() - lags - horizon + 1).clip(0).sum())
    if usable < _FEWEST_ROWS:
        raise ValueError(
            f"With --lags {lags} and --horizon {horizon}, {counted(usable, 'row')} of "
            f"{dataset.rows:,} have enough values before them, and {_FEWEST_ROWS} are needed. "
            "Use fewer lags, a shorter horizon or a longer series."
        )
    check_shape(dataset.rows, lags + dataset.features)
    X, last, has_lags = forecast.rows(history)
    kept = has_lags & history[VALUE].notna().to_numpy()
    known = history[steps_ahead(history) == 0]
    tail = known.groupby(SERIES).tail(forecast.window + horizon).drop(columns=ROW)
    record = {
        **asdict(forecast),
        "opening": {key: rows.dropna()[:5].tolist() for key, rows in known.groupby(SERIES)[VALUE]},
        "tail": tail.astype(object).where(tail.notna(), None).to_numpy().tolist(),
    }
    note = (
        f"Each value is forecast {counted(horizon, 'row')} ahead, from the last "
        f"{counted(lags, 'value')}"
        + (", and the other columns as they were then" if dataset.features else "")
        + (f", in each series of {quoted(dataset.group_column)}" if dataset.group_column else "")
        + ". Folds train on the past."
    )
    return replace(
        dataset.take(history[ROW].to_numpy()[kept]),
        X=X[kept].reset_index(drop=True),
        time=history[TIME].to_numpy()[kept],
        offset=last[kept],
        horizon=horizon,
        groups=None,
        group_column=None,
        replicates=None,
        ids=forecast.ids(history[kept]),
        notes=(*dataset.notes, note),
        layout={**dataset.layout, "forecast": record},
    )


def row_numbers(series: np.ndarray | None, rows: int) -> np.ndarray:
    """Undated rows are numbered within their series, which are taken to start together."""
    keys = pd.Series("" if series is None else series, index=range(rows))
    return keys.groupby(keys).cumcount().to_numpy() + 1.0
