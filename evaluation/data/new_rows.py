"""Reading rows to predict, with the columns and types that a model was trained on."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from svmtune.evaluation.data.columns import ColumnReader, build_frame
from svmtune.evaluation.data.continuing import joined, known_values, recorded, rows_to_forecast
from svmtune.evaluation.data.dataset import NewRows
from svmtune.evaluation.data.dates import read_time
from svmtune.evaluation.data.forecast import (
    SERIES,
    make_history,
    row_numbers,
)
from svmtune.evaluation.data.formats.grid import Purpose
from svmtune.evaluation.data.formats.header import edge_positions
from svmtune.evaluation.data.labels import label_cells, whole_number
from svmtune.evaluation.data.layout import LAYOUT_VERSION, canonical, join_features
from svmtune.evaluation.data.names import match_names, named_like_counter, named_like_id
from svmtune.evaluation.data.sources import naming, open_table
from svmtune.evaluation.data.spellings import respell
from svmtune.evaluation.data.table import FileOptions, SparseBlock, Table
from svmtune.evaluation.data.wording import counted, names_of, quoted

Layout = Mapping[str, Any]


def read_new_rows(source: Any, layout: Layout, **file_options: Any) -> NewRows:
    """Read `source` as the data set whose `layout` this is; options as for `load_dataset`.

    Without a source, a forecast goes on from the end of its training data.
    """
    if layout["version"] > LAYOUT_VERSION:
        raise ValueError("The model's columns were recorded by a newer svmtune. Upgrade svmtune.")
    if source is None and "forecast" in layout:
        return rows_to_forecast(recorded(layout)[1], layout, [])
    options = FileOptions(**file_options)
    options = replace(options, missing=(*options.missing, *layout["missing"]))
    purpose = Purpose([layout["target"]], layout["columns"], every_row=True)
    with naming(source):
        table = open_table(source, options, purpose)
        if table.block is None and not (table.has_header and layout["header"]):
            may_lack_names = options.header is False or isinstance(source, np.ndarray | tuple)
            _name_by_position(table, layout, may_lack_names)
        rows = np.arange(len(table))
        reader = ColumnReader(table, rows, options, doubt_points=layout["decimal"] == ",")
        notes = list(table.notes)
        found = match_names(layout["columns"], table.names)
        X = _read_features(reader, layout, found, notes)
        declared = table.names.index(table.target) if table.target else None
        target = found.get(layout["target"], declared)
        if "forecast" in layout:
            return _read_series(reader, layout, found, X, notes)
        y = None if target is None else _read_labels(reader, target, layout, notes)
    extra = sorted(set(range(len(table.names))) - {*found.values(), target})
    ids = {found[name] for name in layout["ids"] if name in found}
    ids |= {j for j in set(extra) & {*edge_positions(len(table.names))} if _is_id(table, j)}
    if ignored := [table.names[position] for position in extra if position not in ids]:
        notes.append(f"Ignored columns that the model does not use: {names_of(ignored)}.")
    id_cells = {table.names[position]: table.cells(position) for position in sorted(ids)}
    return NewRows(X, build_frame(id_cells, len(table)), y, tuple(notes))


def _read_series(
    reader: ColumnReader, layout: Layout, found: dict[str, int], X: Any, notes: list[str]
) -> NewRows:
    forecast, tail = recorded(layout)
    for name in (forecast.target, forecast.series_column):
        if name and name not in found:
            raise ValueError(f"A forecast needs the column {quoted(name)}. Add or rename it.")
    series = None
    if forecast.series_column:
        series = reader.table.cells(found[forecast.series_column])
        series = respell(series, set(tail[SERIES]))
    time = row_numbers(series, len(X))
    if is_dated := forecast.time_column in found:
        time = read_time(reader, found[str(forecast.time_column)], layout["date_order"])[0]
    if np.isnan(time).any():
        raise ValueError(f"Column {quoted(forecast.time_column)} has empty cells. Fill them in.")
    values = _read_column(reader, layout, forecast.target, found[forecast.target], notes)
    history = joined(make_history(X, values, time, series), is_dated, layout, notes)
    return rows_to_forecast(history, layout, notes)


def _is_id(table: Table, position: int) -> bool:
    name = table.names[position]
    return (
        named_like_id(name) or named_like_counter(name) or (not position and name in table.unnamed)
    )


def _name_by_position(table: Table, layout: Layout, may_lack_names: bool) -> None:
    """Where either side has no names, columns can be matched by their order alone."""
    if layout["header"] and not may_lack_names:
        raise ValueError(
            f"The first row names none of the model's columns ({names_of(layout['features'])}). "
            "Add a header, or use --no-header if the columns are in the order of training."
        )
    if table.target:
        table.names[-1] = table.target = layout["target"]
    unlabelled = [name for name in layout["columns"] if name != layout["target"]]
    ends_empty = not any(table.cells(-1)) and layout["columns"][-1] != layout["target"]
    if ends_empty and len(table.names) - 1 in (len(unlabelled), len(layout["columns"])):
        del table.names[-1], table.columns[-1]  # a separator at the end of each row
    orders = [layout["columns"], unlabelled, layout["features"]]
    order = next((names for names in orders if len(names) == len(table.names)), None)
    if order is None:
        raise ValueError(
            f"Without names, columns are matched by their order, but there are "
            f"{len(table.names)} of them. Give the {len(unlabelled)} that the model was trained "
            "on, with or without the target."
        )
    if table.target:
        order = [*(name for name in order if name != table.target), table.target]
    table.names = list(order)
    table.notes.append(f"Matched the columns by their order: {names_of(order)}.")


def _read_features(
    reader: ColumnReader, layout: Layout, found: dict[str, int], notes: list[str]
) -> pd.DataFrame | sparse.csr_matrix:
    features = layout["features"]
    is_lost = reader.table.block is None and len(found.keys() & set(features)) < len(features) / 2
    if is_lost and len(match_names(features, list(reader.table.cells(0)))) > len(features) / 2:
        cure = "Leave out --transpose" if reader.options.transpose else "Use --transpose"
        raise ValueError(f"The model's columns are rows here. {cure}.")
    block = _align_block(reader.table.block, [f for f in features if f not in found], notes)
    columns = {
        name: _read_column(reader, layout, name, found[name], notes)
        for name in features
        if name in found
    }
    X = join_features(columns, block, reader.rows, stay_sparse=layout["sparse"])
    if block is not None:
        order = {name: position for position, name in enumerate([*block.names, *columns])}
        X = X[:, [order[name] for name in features]] if sparse.issparse(X) else X[features]
    if not layout["sparse"]:
        return pd.DataFrame(X.toarray(), columns=features) if sparse.issparse(X) else X
    return canonical(X if sparse.issparse(X) else X.to_numpy())


def _align_block(
    block: SparseBlock | None, wanted: list[str], notes: list[str]
) -> SparseBlock | None:
    """The wanted columns of the sparse block, which are all that the other columns lack."""
    found = match_names(wanted, block.names) if block else {}
    lacking = [name for name in wanted if name not in found]
    if block and block.open_ended:
        lacking = [name for name in lacking if not name.startswith("feature ")]
    if lacking:
        raise ValueError(
            f"The model needs {counted(len(lacking), 'column')} that the data lacks: "
            f"{names_of(lacking, 10)}. Add or rename {'them' if lacking[1:] else 'it'}."
        )
    if block is None:
        return None
    if unused := len(block.names) - len(found):
        notes.append(f"Ignored {counted(unused, 'column')} that the model does not use.")
    zeros = sparse.csr_matrix((block.matrix.shape[0], 1))
    padded = sparse.hstack([block.matrix, zeros], format="csr")
    return SparseBlock(wanted, padded[:, [found.get(name, len(block.names)) for name in wanted]])


def _read_column(
    reader: ColumnReader, layout: Layout, name: str, position: int, notes: list[str]
) -> np.ndarray:
    if name in layout["levels"]:
        levels = frozenset(layout["levels"][name])
        values = respell(reader.text(position, levels), levels)
        if unseen := sorted(value for value in set(values) - levels if isinstance(value, str)):
            notes.append(f"Column {quoted(name)} has values new to the model: {names_of(unseen)}.")
        return values
    values = reader.numbers(position)
    unit, trained = reader.units.get(reader.table.names[position]), layout["units"].get(name)
    if unit and unit != trained:
        raise ValueError(
            f"Column {quoted(name)} is in {quoted(unit)}, but the model was trained on "
            f"{quoted(trained) if trained else 'plain numbers'}. Write it as in training."
        )
    return values


def _read_labels(
    reader: ColumnReader, position: int, layout: Layout, notes: list[str]
) -> np.ndarray | None:
    table, options = reader.table, reader.options
    if layout.get("task") == "regression":
        values = _read_column(reader, layout, layout["target"], position, notes)
        return known_values(values)
    classes = {str(label): label for label in layout["classes"]}
    cells = table.cells(position)
    labels = label_cells(table, position, options.missing)
    labels = np.where([cell in classes for cell in cells], cells, labels)
    labels = respell(labels, classes)
    if isinstance(layout["classes"][0], int):
        classes |= {"NA": None, "null": None}
        numbers = {label: whole_number(label) for label in set(labels)}
        classes |= {label: number for label, number in numbers.items() if number is not None}
    y = np.array([classes.get(label, label or None) for label in labels], dtype=object)
    if unseen := sorted(set(y) - {None, *layout["classes"]}, key=str):
        notes.append(f"The model was not trained on the labels {names_of(unseen)}.")
    return y if set(y) != {None} else None
