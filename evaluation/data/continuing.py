"""The rows to forecast: new values of a series, joined to the end of those it was trained on."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np
import pandas as pd

from svmtune.evaluation.data.dataset import NewRows
from svmtune.evaluation.data.dates import later_times
from svmtune.evaluation.data.forecast import (
    ROW,
    SERIES,
    STEPS_AHEAD,
    TIME,
    VALUE,
    Forecast,
    in_order,
    steps_ahead,
)
from svmtune.evaluation.data.wording import counted, quoted

Layout = Mapping[str, Any]
# In the column ROW: one that is only there to be looked back on, and one that is being forecast.
_NOT_ASKED, _ASKED = -2, -3


def recorded(layout: Layout) -> tuple[Forecast, pd.DataFrame]:
    """A model's way of making rows, and the end of the history that it was trained on."""
    record = layout["forecast"]
    forecast = Forecast(*(record[each.name] for each in fields(Forecast)))
    columns = [SERIES, TIME, VALUE, *layout["features"]]
    types = {name: object if name in (SERIES, *layout["levels"]) else float for name in columns}
    tail = pd.DataFrame(record["tail"], columns=columns, dtype=object).astype(types)
    return forecast, tail.where(tail.notna(), np.nan).assign(**{ROW: _NOT_ASKED})


def joined(new: pd.DataFrame, is_dated: bool, layout: Layout, notes: list[str]) -> pd.DataFrame:
    """Each series of the new history, after what training knew of the times just before it."""
    forecast, tail = recorded(layout)
    parts, continued = [], False
    for key, rows in new.groupby(SERIES):
        past = tail[tail[SERIES] == key]
        if len(past):
            if not is_dated:
                rows = rows.assign(**{TIME: _place(rows, past, forecast, layout)})
            # After a break, the end of training is not what came last.
            latest = later_times(past[TIME].to_numpy(), 2, forecast.has_dates)[-1]
            usual = past[TIME].iloc[-1] + np.diff(past[TIME]).max(initial=0)
            start = rows[TIME].iloc[0]
            past = past[(past[TIME] < start) & (start < latest or start <= usual)]
        continued |= len(past) > 0
        parts += [past, rows]
    if continued:
        notes.append("The rows are taken to go on from those that the model was trained on.")
    return in_order(pd.concat(parts)[tail.columns].astype(tail.dtypes))


def rows_after(rows: NewRows, predictions: np.ndarray, layout: Layout) -> NewRows:
    """The next `horizon` rows of a forecast, if these predictions of `rows` came true.

    Other columns keep their last known values, unless the source gave later ones.
    """
    history = rows.history.copy()
    asked = history.index[history[ROW] == _ASKED]
    is_ahead = rows.ids[STEPS_AHEAD].to_numpy() > 0
    history.loc[asked[is_ahead], VALUE] = np.asarray(predictions)[is_ahead]
    history[ROW] = np.where(steps_ahead(history) > 0, 0, _NOT_ASKED)
    later = rows_to_forecast(history, layout, [])
    later.ids[STEPS_AHEAD] += rows.ids[STEPS_AHEAD].max() - later.ids[STEPS_AHEAD].min() + 1
    return later


def rows_to_forecast(history: pd.DataFrame, layout: Layout, notes: list[str]) -> NewRows:
    forecast = recorded(layout)[0]
    history = forecast.padded(history)
    X, last, has_lags = forecast.rows(history)
    ahead = steps_ahead(history)
    asked = has_lags & (history[ROW] != _NOT_ASKED).to_numpy() & (ahead <= forecast.horizon)
    if not asked.any():
        raise ValueError(
            f"A forecast needs the last {counted(forecast.lags, 'value')} of "
            f"{quoted(forecast.target)}. Give more rows, or ones that go on from those of training."
        )
    if early := int((~has_lags & (history[ROW] >= 0).to_numpy()).sum()):
        notes.append(f"No forecast for {counted(early, 'row')} with too few values before them.")
    y = known_values(history[VALUE].to_numpy()[asked])
    ids = forecast.ids(history[asked]).assign(**{STEPS_AHEAD: ahead[asked]})
    history.loc[asked, ROW] = _ASKED
    return NewRows(X[asked].reset_index(drop=True), ids, y, tuple(notes), last[asked], history)


def known_values(values: np.ndarray) -> np.ndarray | None:
    """A numeric target in the form of `NewRows.y`."""
    y = values.astype(object)
    y[np.isnan(values)] = None
    return None if np.isnan(values).all() else y


def _place(
    rows: pd.DataFrame, past: pd.DataFrame, forecast: Forecast, layout: Layout
) -> np.ndarray:
    """Times for undated rows: where they repeat the training's values, or else right after."""
    values, known, times = rows[VALUE].to_numpy(), past[VALUE].to_numpy(), past[TIME].to_numpy()
    ahead = later_times(times, len(rows), forecast.has_dates)
    for end in range(len(values), 2, -1):
        shared = min(end, len(known))
        # A few equal counts may be chance.
        is_telling = shared == len(known) or len(set(known[-shared:])) > 3
        if is_telling and np.array_equal(values[end - shared : end], known[-shared:], True):
            before = -later_times(-times[::-1], end - shared, False)[::-1]
            return np.concatenate([before, times[-shared:], ahead])[: len(rows)]
    opening = layout["forecast"]["opening"][rows[SERIES].iloc[0]]
    if values[: len(opening)].tolist() == opening and not forecast.time_column:
        return rows[TIME].to_numpy()
    return ahead
