"""Columns that are no features: row numbers, ids, dates, free text, and ids that rows share."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from svmtune.evaluation.data.cells import is_date
from svmtune.evaluation.data.formats.header import edge_positions
from svmtune.evaluation.data.names import (
    named_by_position,
    named_like_counter,
    named_like_date,
    named_like_id,
    named_like_person,
)
from svmtune.evaluation.data.table import Table
from svmtune.evaluation.data.wording import quoted

ROW_NUMBER = "a row number"
ID = "an id"
SHARED_ID = "an id that rows share"
DATE = "a date"
FREE_TEXT = "free text"
EMPTY = "empty"
CONSTANT = "the same text in every row"

_MANY = 8
_FEWEST_PEOPLE = 3  # two values say whether a row is a patient's, not whose it is
_REPLICATE_ENDING = re.compile(
    r"(?:[-_. ]+(?:(?:r|rep|replicate)[-_. ]?)?\d\d?"
    r"|(?<=\d)r(?:ep)?\d\d?|(?:[-_. ]|(?<=\d))[a-h])$",
    re.I,
)


@dataclass(frozen=True)
class _Values:
    """A column's distinct values, with the rows that hold each."""

    codes: np.ndarray  # -1 where missing
    distinct: np.ndarray
    sizes: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray) -> "_Values":
        codes, distinct = pd.factorize(values)
        return cls(codes, distinct, np.bincount(codes[codes >= 0]))

    @property
    def rows_each(self) -> float:
        return float(self.sizes.mean())


def find_non_features(
    table: Table, columns: dict[str, np.ndarray], y: np.ndarray, notes: list[str]
) -> dict[str, str]:
    """Each column that should be left out, with what it is."""
    at_edge = {table.names[position]: position for position in edge_positions(len(table.names))}
    roles = {}
    for name, values in columns.items():
        if _names_people(name, values):
            role: str | None = SHARED_ID
        elif values.dtype == object:
            role = _role_of_text(name, values, y)
        elif np.isnan(values[0]) and np.isnan(values).all():
            role = EMPTY
        elif name in at_edge or name.lower().endswith("id"):
            role = _role_of_numbers(name, values, y, table, columns)
        else:
            role = None
        # Published results rest on such columns, and values that never repeat or rise leak nothing.
        if role == ID and (place := table.names.index(name)) and named_by_position(name, place):
            notes.append(
                f"Column {quoted(name)} differs in every row, as an id does, but is numbered as a "
                f"feature and used as one. --drop {name} leaves it out."
            )
        elif role:
            roles[name] = role
    return roles


def kernel_columns(columns: dict[str, np.ndarray]) -> set[str]:
    """The columns of a symmetric matrix, which must stay whole, whatever ids stand beside it."""
    names = [name for name, values in columns.items() if values.dtype != object]
    size = len(columns[names[0]]) if names else 0
    for start in range(len(names) - size + 1 if 2 < size <= len(names) <= size + 3 else 0):
        matrix = np.array([columns[name] for name in names[start : start + size]])
        if np.allclose(matrix, matrix.T, rtol=1e-3, atol=1e-6):
            return set(names[start : start + size])
    return set()


def is_plainly_id(name: str, cells: np.ndarray) -> bool:
    """Whether it does not matter that some cells are no numbers."""
    return _names_people(name, cells) or (named_like_id(name) and len(set(cells)) == len(cells) > 2)


def _names_people(name: str, values: np.ndarray) -> bool:
    if not named_like_person(name) or (values.dtype == float and (values % 1 > 0).any()):
        return False
    if np.mean(values == 0) > 0.5:  # how often a text has the word, or a farm the animal
        return False
    found = _Values.of(values)
    return len(found.distinct) >= _FEWEST_PEOPLE and found.rows_each > 1


def replicate_stems(ids: np.ndarray, y: np.ndarray) -> np.ndarray | None:
    """M7 for the ids M7_r1 and M7_r2, if what is left marks replicates."""
    stems = np.array([_REPLICATE_ENDING.sub("", cell) or np.nan for cell in ids], dtype=object)
    found = _Values.of(stems)
    is_shortened = len(found.distinct) < len(set(ids) - {""})
    return stems if is_shortened and _are_replicates(found, y, False) else None


def _role_of_text(name: str, values: np.ndarray, y: np.ndarray) -> str | None:
    found = _Values.of(values)
    count = len(found.distinct)
    if not count:
        return EMPTY
    if np.mean([is_date(cell) for cell in found.distinct[:200]]) > 0.9:
        return DATE
    if found.sizes[0] == len(values):
        return CONSTANT
    is_named = named_like_id(name)
    if _are_replicates(found, y, is_named):
        return SHARED_ID
    words = np.mean([cell.count(" ") + 1 for cell in found.distinct[:200]])
    if is_named and count >= _MANY and found.rows_each <= 20:
        return ID
    if (count >= 20 and found.rows_each < 2) or count == len(values) >= _MANY:
        return ID if words < 2 and found.rows_each < 1.1 else FREE_TEXT
    return FREE_TEXT if count >= 100 and words >= 3 and np.median(found.sizes) == 1 else None


def _role_of_numbers(
    name: str, values: np.ndarray, y: np.ndarray, table: Table, columns: dict[str, np.ndarray]
) -> str | None:
    if named_like_date(name) and np.nanmin(values) > 20_000:  # serial days or seconds
        return DATE
    if (values[~np.isnan(values)] % 1).any():
        return None
    found = _Values.of(values)
    count = len(found.distinct)
    is_first = name == table.names[0]
    is_named = named_like_id(name)
    heads_rows = is_first and table.has_header and name in table.unnamed  # as pandas saves an index
    is_labelled = is_named or heads_rows or named_like_counter(name)
    span = np.ptp(found.distinct) + 1
    if count == len(values) >= (3 if is_labelled else _MANY):
        is_numbering = span == count and values.min() in (0, 1)
        # Rows that were filtered leave gaps in their numbers.
        has_few_gaps = span == count or (count >= 30 and span <= 1.5 * count)
        if (np.diff(values) > 0).all() and (is_numbering or (is_first and has_few_gaps)):
            return ROW_NUMBER
        if is_labelled or is_numbering:
            return ID
    if count < _MANY:
        return None
    # A count or a score can follow the class too, but it has no regular number of rows each.
    is_regular = np.bincount(found.sizes).max() >= 0.8 * count
    is_in_blocks = span == count and np.count_nonzero(np.diff(values)) == count - 1
    # A quantity may be an exact function of a setting, which is then no id.
    could_be_id = is_named or ((is_regular or is_in_blocks) and y.dtype != float)
    if could_be_id and _are_replicates(found, y, is_named):
        return SHARED_ID
    if is_named or heads_rows:
        return ID
    if (
        is_first
        and not table.has_header
        and found.rows_each < 1.2
        and _is_far_longer(name, columns)
    ):
        return ID
    return None


def _is_far_longer(name: str, columns: dict[str, np.ndarray]) -> bool:
    """Whether a column's numbers are long, and far beyond any measurement beside them."""
    sizes = {
        other: np.nanmedian(np.abs(values))
        for other, values in columns.items()
        if values.dtype != object and not np.isnan(values).all()
    }
    size = sizes.pop(name)
    return bool(sizes and size >= max(500_000, 500 * max(sizes.values())))


def _are_replicates(found: _Values, y: np.ndarray, is_named: bool) -> bool:
    """Many values, each on a few rows with the same target, and not by chance."""
    labels = pd.factorize(y, use_na_sentinel=False)[0]
    shares = np.bincount(labels) / len(labels)
    if len(found.distinct) < max(6 if is_named else _MANY, 2 * len(shares) * (y.dtype != float)):
        return False
    repeated = found.sizes > 1
    if not repeated.any() or not (is_named or 1.5 <= found.rows_each <= 12):
        return False
    present = found.codes >= 0
    pairs = np.unique(found.codes[present] * len(shares) + labels[present])
    is_pure = np.bincount(pairs // len(shares)) == 1
    if present.mean() < 0.9 or is_pure[repeated].mean() < (0.9 if is_named else 1):
        return False
    sizes, times = np.unique(found.sizes[repeated], return_counts=True)
    return is_named or bool(np.prod((shares[:, None] ** sizes).sum(axis=0) ** times) < 0.01)
