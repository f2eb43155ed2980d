"""Deciding whether a column holds numbers or text, from all of its cells, and reading it so."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd

from svmtune.evaluation.data.cells import (
    MISSING_TEXT,
    SPREADSHEET_ERRORS,
    is_missing_number,
    plain,
    resembles_number,
    split_unit,
    to_number,
)
from svmtune.evaluation.data.table import CELL_BREAK, FileOptions, Table
from svmtune.evaluation.data.wording import listing, quoted

_FEW_LEVELS = 12
_OPEN_ENDED = re.compile(r"[<>≤≥]=? ?\d+|\d+ ?(\+|(or )?(more|less))")
_GROUPED_BY_POINTS = re.compile(r"\0 *-?[1-9]\d{0,2}\.\d{3} *\0")
_CERTAIN_POINT = re.compile(r"\0 *-?(?:\d*\.(?:\d{1,2}|\d{4,})|(?:0|\d{4,})\.\d+) *\0")
_CERTAIN_COMMA = re.compile(r"\0 *-?(?:[\d.]*,(?:\d{1,2}|\d{4,})|(?:0|\d{4,}),\d+) *\0")
_COMMON_GAPS = re.compile(r"(?<=\0) *(?:\?|NA)? *(?=\0)")


class ColumnReader:
    """Reads some rows of a table's columns as floats, or as objects: text and NaN."""

    def __init__(
        self, table: Table, rows: np.ndarray, options: FileOptions, *, doubt_points: bool = False
    ) -> None:
        self.table = table
        self.rows = rows
        self.options = options
        self.notes: list[str] = []
        self.date_order: str | None = None  # that of the dates last read
        self.units: dict[str, str] = {}
        shown = {options.decimal} if options.decimal else _decimal_marks(table)
        # The table's own decimal mark settles cells such as 1,234.
        self.decimal = min(shown) if len(shown) == 1 else None
        # Where decimal commas are usual, 1.234 is as likely to be a thousand and more.
        self._doubt_points = self.decimal != "." and (
            doubt_points or table.separator == ";" or "," in shown
        )
        marks = (to_number(plain(cell), ".") for cell in options.missing)
        self._missing_numbers = [mark for mark in marks if mark is not None]

    def read(self, position: int) -> np.ndarray:
        if self.table.names[position] in self.table.declared_text:
            return self.text(position)
        return self._read(position, must_be_numbers=False)

    def numbers(self, position: int) -> np.ndarray:
        return self._read(position, must_be_numbers=True)

    def text(self, position: int, levels: frozenset[str] = frozenset()) -> np.ndarray:
        """`levels` are values even where they are spelt like a missing one."""
        declared = self.table.names[position] in self.table.declared_text
        missing = ({""} if declared else MISSING_TEXT - levels) | set(self.options.missing)
        cells = self.table.cells(position)[self.rows]
        return np.array([np.nan if cell in missing else cell for cell in cells], dtype=object)

    def _read(self, position: int, must_be_numbers: bool) -> np.ndarray:
        values = self._plain_numbers(position)
        if values is None or (self.options.missing and np.isinf(values).any()):
            values = self._cell_by_cell(position, must_be_numbers)
        if values.dtype == object:
            return values
        if self._missing_numbers:
            values[np.isin(values, self._missing_numbers)] = np.nan
        if np.isinf(values).any():
            raise self._not_numbers(position, np.isinf(values), must_be_numbers=True)
        return values

    def _plain_numbers(self, position: int) -> np.ndarray | None:
        """The quick way, for a column that Python's own notation reads beyond doubt."""
        column = self.table.columns[position]
        if not isinstance(column, str):
            return column[self.rows]
        if "_" in column:  # float() takes the code 1_2 for twelve
            return None
        if self.decimal == "," and "." not in column:
            column = column.replace(",", ".")
        elif self._doubt_points and "." in column and _GROUPED_BY_POINTS.search(_fenced(column)):
            return None
        with suppress(ValueError):
            return np.array(column.split(CELL_BREAK), dtype=float)[self.rows]
        with suppress(ValueError):
            cells = _COMMON_GAPS.sub("nan", _fenced(column)).split(CELL_BREAK)[1:-1]
            return np.array(cells, dtype=float)[self.rows]
        return None

    def _cell_by_cell(self, position: int, must_be_numbers: bool) -> np.ndarray:
        codes, distinct = pd.factorize(self.table.cells(position)[self.rows])
        present = np.array(
            [not is_missing_number(cell) and cell not in self.options.missing for cell in distinct],
            dtype=bool,
        )
        cells = [plain(cell) for cell in distinct[present]]
        bare, unit = _without_common_unit(cells)
        values = np.full(len(distinct), np.nan)
        readings = {mark: np.array([to_number(c, mark) for c in bare], float) for mark in ".,"}
        mark = min(readings, key=lambda mark: np.isnan(readings[mark]).sum())
        values[present] = readings[mark]
        odd = present & np.isnan(values)
        name = self.table.names[position]

        if odd.any():
            counts = np.bincount(codes)
            if must_be_numbers or _is_measurement(distinct, counts, present & ~odd, odd):
                raise self._not_numbers(position, odd[codes], must_be_numbers)
            if counts[present & ~odd].sum() > counts[odd].sum():
                self.notes.append(
                    f"Column {quoted(name)} is read as text, since beside numbers it holds "
                    f"{self._point_at(position, odd[codes])}."
                )
            return self.text(position)
        if not cells and not must_be_numbers and len(set(distinct) - MISSING_TEXT):
            return self.text(position)  # nothing but words such as "none"
        differ = readings["."] != readings[","]
        if differ.any() and not any(np.isnan(reading).any() for reading in readings.values()):
            values[present] = readings[self._settle_decimal(name, bare, differ)]
        if unit:
            self.units[name] = unit
            self.notes.append(f"Column {quoted(name)} is read as numbers in {quoted(unit)}.")
        return values[codes]

    def _settle_decimal(self, name: str, cells: list[str], differ: np.ndarray) -> str:
        example = cells[int(differ.argmax())]
        if self.decimal:
            return self.decimal
        if "," not in example and not self._doubt_points:
            return "."
        raise ValueError(
            f"In column {quoted(name)}, {quoted(example)} could have a decimal mark or a "
            "thousands mark. Name the decimal mark with --decimal . or --decimal ,"
        )

    def places(self, marked: np.ndarray) -> str:
        """Where the user finds these of the rows that are read."""
        return f"{self.table.place_word} {listing(map(str, self.table.places[self.rows[marked]]))}"

    def _point_at(self, position: int, marked: np.ndarray) -> str:
        rows = self.rows[marked]
        return self.table.point_at(rows, self.table.cells(position)[rows])

    def _not_numbers(self, position: int, marked: np.ndarray, must_be_numbers: bool) -> ValueError:
        name = quoted(self.table.names[position])
        example = quoted(self.table.cells(position)[self.rows[marked.argmax()]])
        other_cures = "" if must_be_numbers else f", or use --text {name} or --drop {name}"
        if self.table.has_header and not must_be_numbers and not self.rows[marked].any():
            other_cures += ". If that row is a second header, remove one of the two"
        return ValueError(
            f"Column {name} holds numbers, except for {self._point_at(position, marked)}. "
            f"Correct those cells, or call them missing with --missing {example}{other_cures}."
        )


def _fenced(column: str) -> str:
    return CELL_BREAK + column + CELL_BREAK


def _decimal_marks(table: Table) -> set[str]:
    """The marks that some cell uses in a way that no thousands mark is used."""
    packed = [column for column in table.columns if isinstance(column, str)]
    return {
        mark
        for mark, certain in ((".", _CERTAIN_POINT), (",", _CERTAIN_COMMA))
        if any(mark in column and certain.search(_fenced(column)) for column in packed)
    }


def _without_common_unit(cells: list[str]) -> tuple[list[str], str]:
    if not cells or not split_unit(cells[0])[1]:
        return cells, ""
    bare, units = zip(*map(split_unit, cells), strict=True)
    return (list(bare), units[0]) if len(set(units)) == 1 else (cells, "")


def _is_measurement(
    distinct: np.ndarray, counts: np.ndarray, numeric: np.ndarray, odd: np.ndarray
) -> bool:
    """Whether a mix of numbers and other cells is numbers gone wrong, not levels or codes."""
    near = np.array([resembles_number(cell) or cell[0] == "#" for cell in distinct[odd]])
    has_fractions = any(re.search(r"\d[.,]\d", cell) for cell in distinct[numeric])
    if not numeric.any():
        near &= [cell[0] != "#" for cell in distinct[odd]]
        return bool(near.sum() > _FEW_LEVELS and near.mean() > 0.9)  # mixed units, say
    if has_fractions and (near.all() or numeric.sum() > odd.sum()):
        return True
    if (numeric | odd).sum() <= _FEW_LEVELS:
        # 2, 3, 4, "5more" are levels; a stray word or a spreadsheet's error is not one.
        is_stray = counts[odd].max() < 3 and counts[odd].sum() < counts[numeric].sum()
        is_stray &= not all(map(_OPEN_ENDED.fullmatch, distinct[odd]))
        return bool(is_stray or not SPREADSHEET_ERRORS.isdisjoint(distinct[odd]))
    share = counts[odd].sum() / counts[numeric | odd].sum()
    are_codes = (~near).sum() > _FEW_LEVELS and share > 0.1  # ticket numbers, say
    return bool(not are_codes and (share < 0.5 or numeric.sum() > odd.sum()))


def build_frame(columns: dict[str, np.ndarray], rows: int) -> pd.DataFrame:
    """Floats go into one block, since pandas is slow with many thousands of separate ones."""
    text = {name: values for name, values in columns.items() if values.dtype == object}
    names = [name for name in columns if name not in text]
    block = np.array([columns[name] for name in names], dtype=float).reshape(len(names), rows)
    frame = pd.DataFrame(block.T, columns=names, copy=False)
    if not text:
        return frame
    return pd.concat([frame, pd.DataFrame(text, dtype=object)], axis=1)[list(columns)]
