"""From a source to a data set: the target, the rows, the features and the groups, in that order."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from svmtune.evaluation.data import roles
from svmtune.evaluation.data.columns import ColumnReader, build_frame
from svmtune.evaluation.data.dataset import Dataset
from svmtune.evaluation.data.formats.grid import ROW_NAMES, Purpose
from svmtune.evaluation.data.layout import describe_layout, join_features
from svmtune.evaluation.data.limits import check_limit
from svmtune.evaluation.data.names import find_column, match_names, named_by_position, named_like_id
from svmtune.evaluation.data.sources import naming, open_table, source_name
from svmtune.evaluation.data.spellings import LETTER_CASES, unify_spellings
from svmtune.evaluation.data.table import FileOptions, SparseBlock, Table, as_list, pack
from svmtune.evaluation.data.target import (
    check_classes,
    choose_target,
    label_cells,
    own_spellings,
    read_classes,
)
from svmtune.evaluation.data.wording import counted, listing, quoted

Columns = str | int | Sequence[str | int]

_DROPPED = "dropped as asked"
_GROUPS = "the groups"


def read_table(source: Any, **file_options: Any) -> pd.DataFrame:
    """Any table, as columns of floats or of text, with none singled out or left out.

    What was skipped on the way is in `attrs["notes"]`.
    """
    options = FileOptions(**file_options)
    with naming(source):
        table = open_table(source, options, Purpose())
        if table.block is not None:
            raise ValueError("This is sparse data, not a table with named columns.")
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
    time: str | int | None = None,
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

    Columns are given by name, or by number from 1. `groups` is a column, one value for each row,
    "none", or "auto" (the default), which takes an id that replicates share. `drop` leaves
    columns out, `keep` holds on to ones that look like ids, and `text` reads them as levels.
    `letter_case` is "merge" or "keep". The `file_options` are `sheet`, `transpose`, `header`,
    `encoding`, `separator`, `decimal` and `missing`.
    """
    if isinstance(source, Dataset):
        source = source.without_duplicates() if drop_duplicates else source
        return replace(source, name=name or source.name)
    if (task, time, lags, horizon) != (None,) * 4:
        raise NotImplementedError("The reader does not take a task, time or lags yet.")
    if letter_case not in (None, *LETTER_CASES):
        raise ValueError(f"--letter-case is merge or keep, not {quoted(letter_case)}.")
    options = FileOptions(**file_options)
    singled_out = [column for column in (target, groups) if isinstance(column, str)]
    with naming(source):
        table = open_table(source, options, Purpose(singled_out=singled_out))
        assembly = _Assembly(table, options, letter_case)
        assembly.set_aside(as_list(drop), groups)
        assembly.read_target(target, as_list(text))
        # The caller who passes (X, y) has chosen the features.
        kept = table.names if isinstance(source, tuple) else as_list(keep)
        assembly.read_features(kept, as_list(text))
        dataset = assembly.finish(name or source_name(source))
    return dataset.without_duplicates() if drop_duplicates else dataset


class _Assembly:
    """The steps from a table to a data set, and what each hands to the next."""

    def __init__(self, table: Table, options: FileOptions, letter_case: str | None) -> None:
        self.table = table
        self.options = options
        self.letter_case = letter_case
        self.notes = list(table.notes)
        self.warnings: list[str] = []
        self.positions = {name: position for position, name in enumerate(table.names)}
        self.left_out: dict[str, str] = {}
        self.group_column: str | None = None
        self.finds_groups = False

    def set_aside(self, drop: list[str | int], groups: Any) -> None:
        table = self.table
        drop = self._drop_sparse(drop)
        self.left_out.update(dict.fromkeys(self._find(drop, "--drop"), _DROPPED))
        if groups is None or isinstance(groups, str | int):
            self.finds_groups = groups in (None, "auto")
            if groups not in (None, "auto", "none"):
                self.group_column = self._find([groups], "--groups")[0]
        elif len(groups) != len(table):
            raise ValueError(f"There are {len(table)} rows, but {len(groups)} group values.")
        else:
            self.group_column = "(given)"
            self.positions[self.group_column] = len(table.names)
            table.names.append(self.group_column)
            table.columns.append(pack(groups))
        if self.group_column:
            self.left_out[self.group_column] = _GROUPS

    def read_target(self, wanted: str | int | None, text: Iterable[str | int]) -> None:
        table = self.table
        if wanted is None:
            position = choose_target(table, self._set_aside_positions(), self.warnings)
        else:
            position = find_column(wanted, table.names, "--target")
        self.target = table.names[position]
        if self.target in self.left_out:
            raise ValueError(
                f"Column {quoted(self.target)} cannot be both the target and "
                f"{self.left_out[self.target]}. Name another with --target."
            )
        labels = label_cells(table, position, self.options.missing)
        self.rows = np.flatnonzero(labels != "")
        if self.target not in self._find(text, "--text") or not len(self.rows):
            check_classes(table, position, labels[self.rows])
        self.y = read_classes(table, position, labels[self.rows], self.letter_case, self.notes)
        self.spellings = own_spellings(labels[self.rows], self.y)
        if len(unlabelled := table.places[labels == ""]):
            self.notes.append(
                f"Dropped {counted(len(unlabelled), 'row')} without a label "
                f"({table.place_word} {listing(map(str, unlabelled))})."
            )

    def read_features(self, keep: Iterable[str | int], text: Iterable[str | int]) -> None:
        table = self.table
        kept = set(self._find(keep, "--keep"))
        as_text = set(self._find(text, "--text"))
        self.reader = ColumnReader(table, self.rows, self.options)
        self.columns = {
            name: self.reader.text(position) if name in as_text else self._read(name, name in kept)
            for name, position in self.positions.items()
            if name != self.target and name not in self.left_out
        }
        self.notes += self.reader.notes
        doubtful = {name: values for name, values in self.columns.items() if name not in kept}
        found = roles.find_non_features(table, doubtful, self.y)
        found = {name: role for name, role in found.items() if not self._is_declared(name, role)}
        self.left_out.update(found)
        self.features_left_out = len(found.keys() - {ROW_NAMES})  # R gives those no column
        self.missing_left_out = sum(int(pd.isna(self.columns.pop(name)).sum()) for name in found)
        for name, values in self.columns.items():
            if values.dtype == object:
                cure = f"Leave it out with --drop {quoted(name)}."
                check_limit("levels", len(pd.unique(values)), f"Column {quoted(name)}", cure)
                if name not in table.declared_text:
                    self.columns[name] = unify_spellings(values, name, self.letter_case, self.notes)

    def finish(self, name: str) -> Dataset:
        X = join_features(self.columns, self.table.block, self.rows)
        if not X.shape[1]:
            raise ValueError(
                f"There are no features beside the target, {quoted(self.target)}. "
                + (self._account() or "If the cells ran together, use --separator.")
            )
        if account := self._account():
            self.notes.append(account)
        replicates = self._replicate_column()
        stems = None
        if replicates is None and self.group_column is None:
            replicates, stems = self._replicates_inside_ids()
        if replicates and self.finds_groups:
            self.group_column = replicates
        groups = self._read_groups(stems)
        id_roles = (roles.ROW_NUMBER, roles.ID, roles.REPLICATES, _GROUPS)
        ids = [column for column in self.positions if self.left_out.get(column) in id_roles]
        if groups is None and self.finds_groups:
            self._suggest_groups(ids)
        return Dataset(
            name=name,
            X=X,
            y=self.y,
            target=self.target,
            groups=groups,
            group_column=self.group_column,
            replicates=replicates,
            ids=build_frame({column: self._cells(column) for column in ids}, len(self.rows)),
            left_out=self.left_out,
            features_left_out=self.features_left_out,
            missing_left_out=self.missing_left_out,
            warnings=tuple(self.warnings),
            notes=tuple(self.notes),
            layout=describe_layout(
                self.reader, self.columns, issparse(X), self.y, self.target, ids, self.spellings
            ),
        )

    def _find(self, wanted: Iterable[str | int], flag: str) -> list[str]:
        """Columns by name or number. A text that is no column may list several with commas."""
        names = self.table.names
        found = []
        for item in wanted:
            if isinstance(item, str) and item in self.positions:
                found.append(item)
            else:
                parts = [item] if match_names([str(item)], names) else str(item).split(",")
                found += [names[find_column(part, names, flag)] for part in parts]
        return found

    def _drop_sparse(self, drop: list[str | int]) -> list[str | int]:
        """Drop what names a sparse column, and give back the rest."""
        block = self.table.block
        if block is None or not (found := match_names([str(name) for name in drop], block.names)):
            return drop
        kept = np.setdiff1d(np.arange(len(block.names)), list(found.values()))
        names = [block.names[position] for position in kept]
        self.table.block = SparseBlock(names, block.matrix[:, kept], block.open_ended)
        self.left_out.update({block.names[position]: _DROPPED for position in found.values()})
        return [name for name in drop if str(name) not in found]

    def _set_aside_positions(self) -> set[int]:
        return {self.positions[name] for name in self.left_out if name in self.positions}

    def _cells(self, name: str) -> np.ndarray:
        return self.table.cells(self.positions[name])[self.rows]

    def _read(self, name: str, is_kept: bool) -> np.ndarray:
        try:
            values = self.reader.read(self.positions[name])
        except ValueError:
            # 101, 102, 102b: ids need not be numbers throughout.
            if is_kept or not roles.is_plainly_id(name, self._cells(name)):
                raise
            return self.reader.text(self.positions[name])
        # Floats cannot tell very long ids apart.
        if values.dtype != object and values[0] >= 2**53 and named_like_id(name):
            return self.reader.text(self.positions[name])
        return values

    def _is_declared(self, name: str, role: str) -> bool:
        """Whether an apparent id is among the numbered features of a prepared benchmark set.

        Published results rest on those, and values that never repeat or rise leak no class.
        """
        position = self.positions[name]
        if role != roles.ID or not position or not named_by_position(name, position):
            return False
        self.notes.append(
            f"Column {quoted(name)} differs in every row, as an id does, but is numbered as a "
            f"feature and used as one. --drop {name} leaves it out."
        )
        return True

    def _account(self) -> str:
        parts = [f"{quoted(name)} ({role})" for name, role in self.left_out.items()]
        by_choice = set(self.left_out.values()) <= {_DROPPED, _GROUPS, roles.EMPTY, roles.CONSTANT}
        cure = "" if by_choice else " --keep COLUMN makes one a feature."
        return f"Left out: {listing(parts, 20)}.{cure}" if parts else ""

    def _replicate_column(self) -> str | None:
        """Of several, the one with the fewest values: an animal, not its tissue samples."""
        found = [name for name, role in self.left_out.items() if role == roles.REPLICATES]
        return min(found, key=lambda name: len(set(self._cells(name))), default=None)

    def _replicates_inside_ids(self) -> tuple[str | None, np.ndarray | None]:
        """A column of ids that name the subject and then the replicate, with the subjects."""
        for name, role in self.left_out.items():
            if role == roles.ID:
                stems = roles.replicate_stems(self._cells(name), self.y)
                if stems is not None:
                    return name, stems
        return None, None

    def _suggest_groups(self, ids: list[str]) -> None:
        for name in ids:
            cells = self._cells(name)
            if repeats := int(pd.Series(cells[cells != ""]).duplicated().sum()):
                self.notes.append(
                    f"{counted(repeats, 'row')} repeat a value of {quoted(name)}. If such rows "
                    f"come from one subject, use --groups {quoted(name)}."
                )

    def _read_groups(self, stems: np.ndarray | None) -> np.ndarray | None:
        column, is_found = self.group_column, self.finds_groups
        if column is None:
            return None
        groups = self.reader.text(self.positions[column], levels=frozenset({"NA"}))
        how = ""
        if stems is not None:
            row = pd.notna(stems).argmax()
            how = f" by how its ids begin ({quoted(groups[row])} belongs to {quoted(stems[row])})"
            groups = stems
        absent = pd.isna(groups)
        if absent.any() and not is_found:
            places = listing(map(str, self.table.places[self.rows[absent]]))
            raise ValueError(
                f"Column {quoted(column)} gives no group on {self.table.place_word} {places}. "
                "Fill those cells in, or remove the rows."
            )
        groups[absent] = [f"(none, {place})" for place in np.flatnonzero(absent)]
        groups = unify_spellings(groups, column, self.letter_case or "merge", self.notes)
        count = counted(len(set(groups)), "group")
        self.notes.append(
            f"Column {quoted(column)} marks replicates{how}, so it is taken as the groups: the "
            f"rows of each of its {count} stay in one fold. --groups none undoes that."
            if is_found
            else f"The rows of each of the {count} in {quoted(column)} stay in one fold."
        )
        return groups
