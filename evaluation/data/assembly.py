"""The steps from a table to a data set, and what each hands to the next."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from svmtune.evaluation.data import roles
from svmtune.evaluation.data.columns import ColumnReader, build_frame
from svmtune.evaluation.data.dataset import Dataset
from svmtune.evaluation.data.dates import find_time, read_time, without_gaps
from svmtune.evaluation.data.formats.grid import ROW_NAMES
from svmtune.evaluation.data.groups import find_groups, read_groups
from svmtune.evaluation.data.labels import own_spellings, read_classes
from svmtune.evaluation.data.layout import describe_layout, join_features
from svmtune.evaluation.data.limits import check_limit
from svmtune.evaluation.data.names import find_column, find_columns, named_like_id
from svmtune.evaluation.data.spellings import unify_spellings
from svmtune.evaluation.data.table import FileOptions, Table
from svmtune.evaluation.data.target import CLASSIFICATION, Candidates
from svmtune.evaluation.data.wording import counted, listing, quoted

_DROPPED, _GROUPS, _TIME, _NO_INPUT = "dropped as asked", "the groups", "the time", "not an input"
_IDS = (roles.ROW_NUMBER, roles.ID, roles.SHARED_ID, _GROUPS)


class Assembly:
    def __init__(
        self, table: Table, options: FileOptions, letter_case: str | None, is_forecast: bool
    ) -> None:
        self.table = table
        self.reader = ColumnReader(table, np.arange(len(table)), options)
        self.letter_case = letter_case
        self.is_forecast = is_forecast
        self.notes = self.reader.notes = list(table.notes)
        self.left_out: dict[str, str] = {}
        self.spellings: dict[str, str] = {}
        self.has_dates = False

    def set_aside(
        self, drop: list[Any], keep: list[Any], text: list[Any], groups: Any, time: Any
    ) -> None:
        table = self.table
        sparse_names, drop = table.drop_sparse(drop)
        dropped = sparse_names + find_columns(drop, table.names, "--drop")
        self.left_out.update(dict.fromkeys(dropped, _DROPPED))
        self.kept = set(find_columns(keep, table.names, "--keep"))
        self.as_text = set(find_columns(text, table.names, "--text"))
        self.group_column, self.finds_groups = self._column(groups, "--groups", _GROUPS, ["auto"])
        self.time_column, self.finds_time = self._column(time, "--time", _TIME, ["auto", "series"])
        if table.groups:
            self.left_out.setdefault(table.groups, roles.SHARED_ID)
        self.positions = {name: position for position, name in enumerate(table.names)}

    def _column(
        self, given: Any, flag: str, role: str, searching: list[str]
    ) -> tuple[str | None, bool]:
        """The column that is given for a role, and whether to look for one instead."""
        if given is None or (isinstance(given, str) and given in (*searching, "none")):
            return None, given != "none"
        if isinstance(given, str) and given == "rows" and role == _TIME:
            return None, False
        if isinstance(given, str | int):
            name = self.table.names[find_column(given, self.table.names, flag)]
        else:
            name = self.table.add_column("(given)" if role == _GROUPS else "(time)", given)
        if name not in self.kept or role == _GROUPS:
            self.left_out[name] = role
        return name, False

    def read_target(self, wanted: str | int | None, task: str | None) -> None:
        table, reader = self.table, self.reader
        candidates = Candidates(table, task, reader.options.missing)
        if wanted is None:
            position = candidates.choose(self.left_out)
        else:
            position = find_column(wanted, table.names, "--target")
        self.target = table.names[position]
        if self.target in self.left_out:
            raise ValueError(
                f"Column {quoted(self.target)} cannot be both the target and "
                f"{self.left_out[self.target]}. Name another with --target."
            )
        labels = candidates.labels(position)
        if self.target in self.as_text:
            table.declared_text.add(self.target)
        self.task = candidates.task_of(position, self.target in self.as_text)
        reader.rows = np.flatnonzero(labels != "")
        if self.task == CLASSIFICATION:
            labels = labels[reader.rows]
            self.y = read_classes(table, position, labels, self.letter_case, self.notes)
            self.spellings = own_spellings(labels, self.y)
            cure = "If it is a quantity, use --task regression."
            check_limit("classes", len(set(self.y)), f"Column {quoted(self.target)}", cure)
        else:
            values = np.full(len(table), np.nan)
            values[reader.rows] = reader.numbers(position)
            # A gap in a series is no target, but it holds its place among the lags.
            is_known = ~np.isnan(values)
            reader.rows = np.flatnonzero(is_known.cumsum() if self.is_forecast else is_known)
            self.y = values[reader.rows]
        if pd.Series(self.y).nunique() < 2:
            raise ValueError(f"The target, column {quoted(self.target)}, has only one value.")
        if len(unlabelled := np.delete(table.places, reader.rows)):
            self.notes.append(
                f"Dropped {counted(len(unlabelled), 'row')} without a label "
                f"({table.place_word} {listing(map(str, unlabelled))})."
            )

    def read_features(self) -> None:
        table = self.table
        for name in table.not_inputs:
            if name != self.target and name not in self.kept:
                self.left_out.setdefault(name, _NO_INPUT)
        self.columns = {
            name: self.reader.text(position) if name in self.as_text else self._read(name)
            for name, position in self.positions.items()
            if name != self.target and name not in self.left_out
        }
        chosen = self.kept | set(table.names if table.all_features else ())
        chosen |= roles.kernel_columns(self.columns)
        doubtful = {name: values for name, values in self.columns.items() if name not in chosen}
        found = roles.find_non_features(table, doubtful, self.y, self.notes)
        self.left_out.update(found)
        self.groups = self._read_groups()
        if self.finds_time:
            # In a table of a time and a measurement, the time is all that there is to learn from.
            is_needed = len(self.columns) - len(found) < 2 and not self.is_forecast
            self.time_column = self._find_time([c for c in doubtful if c in found or not is_needed])
            if self.time_column:
                self.left_out[self.time_column] = found[self.time_column] = _TIME
        self.features_left_out = len(found.keys() - {ROW_NAMES})  # R gives those no column
        self.missing_left_out = sum(int(pd.isna(self.columns.pop(name)).sum()) for name in found)
        for name, values in self.columns.items():
            if values.dtype == object:
                cure = f"Leave it out with --drop {quoted(name)}."
                check_limit("levels", len(pd.unique(values)), f"Column {quoted(name)}", cure)
                if name not in table.declared_text:
                    self.columns[name] = unify_spellings(values, name, self.letter_case, self.notes)

    def finish(self, name: str) -> Dataset:
        table, rows = self.table, self.reader.rows
        X = join_features(self.columns, table.block, rows)
        account = self._account()
        if not X.shape[1] and not self.is_forecast:
            raise ValueError(
                f"There are no features beside the target, {quoted(self.target)}. "
                + (account or "If the cells ran together, use --separator.")
                + " To forecast it from its own past, use --lags N." * (self.task != CLASSIFICATION)
            )
        time = self._read_time()
        ids = self._ids()
        return Dataset(
            name=name,
            X=X,
            y=self.y,
            target=self.target,
            task=self.task,
            time=time,
            time_column=self.time_column,
            weights=None if table.weights is None else table.weights[rows],
            groups=self.groups,
            group_column=self.group_column,
            replicates=self.replicates,
            ids=build_frame(ids, len(rows)),
            left_out=self.left_out,
            features_left_out=self.features_left_out + (table.block.empty if table.block else 0),
            missing_left_out=self.missing_left_out,
            notes=(*self.notes, account) if account else tuple(self.notes),
            layout=describe_layout(
                self.reader, self.columns, issparse(X), self.y, self.target, [*ids], self.spellings
            ),
        )

    def _cells(self, name: str) -> np.ndarray:
        return self.table.cells(self.positions[name])[self.reader.rows]

    def _ids(self) -> dict[str, np.ndarray]:
        names = [name for name in self.positions if self.left_out.get(name) in _IDS]
        return {name: self._cells(name) for name in names}

    def _read(self, name: str) -> np.ndarray:
        try:
            values = self.reader.read(self.positions[name])
        except ValueError:
            # 101, 102, 102b: ids need not be numbers throughout.
            if name in self.kept or not roles.is_plainly_id(name, self._cells(name)):
                raise
            return self.reader.text(self.positions[name])
        # Floats cannot tell very long ids apart.
        if values.dtype != object and values[0] >= 2**53 and named_like_id(name):
            return self.reader.text(self.positions[name])
        return values

    def _account(self) -> str:
        parts = [f"{quoted(name)} ({role})" for name, role in self.left_out.items()]
        by_choice = set(self.left_out.values()) <= {_DROPPED, _GROUPS, roles.EMPTY, roles.CONSTANT}
        cure = "" if by_choice else " --keep COLUMN makes one a feature."
        return f"Left out: {listing(parts, 20)}.{cure}" if parts else ""

    def _read_groups(self) -> np.ndarray | None:
        self.replicates, stems = find_groups(self._ids(), self.left_out, self.y)
        if self.finds_groups:
            self.group_column = self.replicates
        if (column := self.group_column) is None:
            return None
        stems = stems if self.finds_groups else None
        groups, how = read_groups(self.reader, column, stems, self.finds_groups)
        groups = unify_spellings(groups, column, self.letter_case or "merge", self.notes)
        if not self.is_forecast:
            self.notes.append(
                f"Column {quoted(column)} gives {counted(len(set(groups)), 'group')}{how}, and "
                "the rows of each stay in one fold."
                + " --groups none undoes that."
                * self.finds_groups
            )
        return groups

    def _find_time(self, free: list[str]) -> str | None:
        column = find_time(self.reader, free, self.groups if self.is_forecast else None)
        if self.is_forecast and column is None and self.groups is None:
            for name, values in self.columns.items():
                if values.dtype == object and (time := find_time(self.reader, free, values)):
                    raise ValueError(
                        f"Column {quoted(time)} starts again for each {quoted(name)}. If those "
                        f"are separate series, use --groups {quoted(name)}; else --time rows."
                    )
        return column

    def _read_time(self) -> np.ndarray | None:
        if (column := self.time_column) is None:
            return None
        self.notes.append(
            f"Column {quoted(column)} dates the rows, so folds follow time."
            + " --time none undoes that." * (self.finds_time and not self.is_forecast)
        )
        time, self.has_dates = read_time(self.reader, self.positions[column])
        return without_gaps(self.reader, column, time, may_fill=not self.is_forecast)
