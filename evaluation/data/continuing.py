"""The rows to forecast: new values of a series, joined to the end of those it was trained on."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np
import pandas as pd

from svmtune.evaluation.data.dates import later_times
from svmtune.evaluation.data.forecast import (
    ROW,
    SERIES,
    TIME,
    VALUE,
    Forecast,
    in_order,
)

NOT_ASKED = -2  # in the column ROW: a row that is only there to be looked back on


def recorded(layout: Mapping[str, Any]) -> tuple[Forecast, pd.DataFrame]:
    """A model's way of making rows, and the end of the history that it was trained on."""
    record = layout["forecast"]
    forecast = Forecast(*(record[each.name] for each in fields(Forecast)))
    columns = [SERIES, TIME, VALUE, *layout["features"]]
    types = {name: object if name in (SERIES, *layout["levels"]) else float for name in columns}
    tail = pd.DataFrame(record["tail"], columns=columns, dtype=object).astype(types)
    return forecast, tail.where(tail.notna(), np.nan).assign(**{ROW: NOT_ASKED})


def joined(
    new: pd.DataFrame, is_dated: bool, layout: Mapping[str, Any], notes: list[str]
) -> pd.DataFrame:
    """Each series of the new history, after what training knew of the times just before it."""
    forecast, tail = recorded(layout)
    parts, continued = [], False
    for key, rows in new.groupby(SERIES):
        past = tail[tail[SERIES] == key]
        if len(past) and not is_dated:
            rows = rows.assign(**{TIME: _place(rows, past, forecast, layout)})
        if len(past):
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


def _place(
    rows: pd.DataFrame, past: pd.DataFrame, forecast: Forecast, layout: Mapping[str, Any]
) -> np.ndarray:
    """Times for undated rows: where they repeat the training's values, or else right after."""
    values, known, times = rows[VALUE].to_numpy(), past[VALUE].to_numpy(), past[TIME].to_numpy()
    ahead = later_times(times, len(rows), forecast.has_dates)
    for end in range(len(values), 2, -1):
        shared = min(end, len(known))
        if values[end - 1] == known[-1] and np.array_equal(
            values[end - shared : end], known[-shared:], equal_nan=True
        ):
            before = -later_times(-times[::-1], end - shared, False)[::-1]
            return np.concatenate([before, times[-shared:], ahead])[: len(rows)]
    opening = layout["forecast"]["opening"][rows[SERIES].iloc[0]]
    if values[: len(opening)].tolist() == opening and not forecast.time_column:
        return rows[TIME].to_numpy()
    return ahead
