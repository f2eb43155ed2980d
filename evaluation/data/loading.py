"""From a source to a data set: the target, the rows, the features, the groups and the time."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from svmtune.evaluation.data.assembly import Assembly
from svmtune.evaluation.data.columns import ColumnReader, build_frame
from svmtune.evaluation.data.dataset import Dataset
from svmtune.evaluation.data.forecast import check_lags, with_lags
from svmtune.evaluation.data.formats.grid import Purpose
from svmtune.evaluation.data.sources import naming, open_table, source_name
from svmtune.evaluation.data.spellings import LETTER_CASES
from svmtune.evaluation.data.table import FileOptions, as_list, pack
from svmtune.evaluation.data.target import CLASSIFICATION, REGRESSION, TASKS
from svmtune.evaluation.data.wording import quoted
from svmtune.evaluation.series import looks_like_series

Columns = str | int | Sequence[str | int]


def read_table(
    source: Any, *, tidy: Callable[[str], str] | None = None, **file_options: Any
) -> pd.DataFrame:
    """Any table, as columns of floats or of text, with none singled out or left out.

    `tidy` rewrites each cell before it is read. What was skipped on the way is in `attrs["notes"]`.
    """
    options = FileOptions(**file_options)
    with naming(source):
        table = open_table(source, options, Purpose())
        if table.block is not None:
            raise ValueError("This is sparse data, not a table with named columns.")
        for position, column in enumerate(table.columns):
            if tidy and isinstance(column, str):
                table.columns[position] = pack(map(tidy, table.cells(position)))
        reader = ColumnReader(table, np.arange(len(table)), options)
        columns = {name: reader.read(position) for position, name in enumerate(table.names)}
    frame = build_frame(columns, len(table))
    frame.attrs["notes"] = table.notes + reader.notes
    return frame


def load_dataset(
    source: Any,
    target: str | int | None = None,
    *,
    task: str | None = None,
    time: Any = None,
    lags: int | None = None,
    horizon: int | None = None,
    groups: Any = None,
    drop: Columns = (),
    keep: Columns = (),
    text: Columns = (),
    drop_duplicates: bool = False,
    letter_case: str | None = None,
    name: str | None = None,
    **file_options: Any,
) -> Dataset:
    """Read a file, a built-in name, `openml:ID`, a DataFrame or a pair (X, y).

    Columns are given by name, or by number from 1. `task` is "classification" or "regression".
    `groups` and `time` are each a column, one value for each row, "none", or "auto" (the default),
    which takes an id that rows share, and a column that dates them. `time` may also be "rows", or
    "series", which adds to "auto" that undated rows count if they plainly are a series. `lags`
    makes a forecast, `horizon` rows ahead. `drop` leaves columns out, `keep` holds on to ones that
    look like ids, and `text` reads them as levels. `letter_case` is "merge" or "keep". The
    `file_options` are `sheet`, `transpose`, `header`, `encoding`, `separator`, `decimal`,
    `date_order` and `missing`.
    """
    if letter_case not in (None, *LETTER_CASES):
        raise ValueError(f"--letter-case is merge or keep, not {quoted(letter_case)}.")
    if task not in (None, *TASKS):
        raise ValueError(f"--task is classification or regression, not {quoted(task)}.")
    check_lags(lags, horizon)
    how = time if isinstance(time, str) else None
    if lags and (task == CLASSIFICATION or how == "none" or drop_duplicates):
        raise ValueError(
            "--lags forecasts a number from every row in time order, so it cannot go with "
            "--task classification, --time none or --drop-duplicates."
        )
    with naming(source):
        if isinstance(source, Dataset):
            dataset = _as_asked(source, task, time, lags, horizon)
        else:
            options = FileOptions(**file_options)
            singled_out = [column for column in (target, groups, time) if isinstance(column, str)]
            table = open_table(source, options, Purpose(singled_out))
            assembly = Assembly(table, options, letter_case, is_forecast=bool(lags))
            assembly.set_aside(as_list(drop), as_list(keep), as_list(text), groups, time)
            assembly.read_target(target, REGRESSION if lags else task)
            assembly.read_features()
            dataset = assembly.finish(source_name(source))
            if lags:
                dataset = with_lags(dataset, int(lags), int(horizon or 1), assembly.has_dates)
    if how == "rows" and not dataset.horizon:
        dataset = _in_row_order(dataset, "Folds follow the order of the rows.")
    is_unordered = dataset.time is None and dataset.groups is None
    if how == "series" and is_unordered and looks_like_series(dataset.X, dataset.y):
        note = "Neighbouring rows are alike, as in a series, so folds follow their order."
        dataset = _in_row_order(dataset, f"{note} --time none undoes that.")
    dataset = replace(dataset, name=name or dataset.name)
    return dataset.without_duplicates() if drop_duplicates else dataset


def _as_asked(
    dataset: Dataset, task: str | None, time: Any, lags: int | None, horizon: int | None
) -> Dataset:
    """A data set that was read earlier keeps its task and its lags."""
    made = dataset.layout.get("forecast", {})
    is_other_forecast = lags and (lags, horizon or 1) != (made.get("lags"), made.get("horizon"))
    words = ("auto", "series", "rows", "none", dataset.time_column)
    is_other_time = time is not None and not (isinstance(time, str) and time in words)
    if task not in (None, dataset.task) or is_other_forecast or is_other_time:
        raise ValueError("Give task, time and lags to the load_dataset that reads the data.")
    if time == "none" and not dataset.horizon:
        return replace(dataset, time=None, time_column=None)
    return dataset


def _in_row_order(dataset: Dataset, note: str) -> Dataset:
    time = np.arange(dataset.rows, dtype=float)
    return replace(dataset, time=time, time_column=None, notes=(*dataset.notes, note))
