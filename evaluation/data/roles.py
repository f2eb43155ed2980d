"""Columns that are no features: row numbers, ids, dates, free text, and the ids of replicates."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from svmtune.evaluation.data.cells import is_date
from svmtune.evaluation.data.formats.header import edge_positions
from svmtune.evaluation.data.names import named_like_counter, named_like_date, named_like_id
from svmtune.evaluation.data.table import Table

ROW_NUMBER = "a row number"
ID = "an id"
REPLICATES = "an id shared by replicates"
DATE = "a date"
FREE_TEXT = "free text"
EMPTY = "empty"
CONSTANT = "the same text in every row"

_MANY = 8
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
    table: Table, columns: dict[str, np.ndarray], y: np.ndarray
) -> dict[str, str]:
    """Each column that should be left out, with what it is."""
    labels = pd.factorize(y)[0]
    at_edge = {table.names[position] for position in edge_positions(len(table.names))}
    roles = {}
    for name, values in columns.items():
        if values.dtype == object:
            role = _role_of_text(name, values, labels)
        elif np.isnan(values[0]) and np.isnan(values).all():
            role = EMPTY
        elif name in at_edge or name.lower().endswith("id"):
            role = _role_of_numbers(name, values, labels, table, columns)
        else:
            role = None
        if role:
            roles[name] = role
    return roles


def is_plainly_id(name: str, cells: np.ndarray) -> bool:
    """Named like an id and all different, so it does not matter whether its cells are numbers."""
    return named_like_id(name) and len(set(cells)) == len(cells) > 2


def replicate_stems(ids: np.ndarray, y: np.ndarray) -> np.ndarray | None:
    """M7 for the ids M7_r1 and M7_r2, if what is left marks replicates."""
    stems = np.array([_REPLICATE_ENDING.sub("", cell) or np.nan for cell in ids], dtype=object)
    found = _Values.of(stems)
    is_shortened = len(found.distinct) < len(set(ids) - {""})
    return stems if is_shortened and _are_replicates(found, pd.factorize(y)[0], False) else None


def _role_of_text(name: str, values: np.ndarray, labels: np.ndarray) -> str | None:
    found = _Values.of(values)
    count = len(found.distinct)
    if not count:
        return EMPTY
    if np.mean([is_date(cell) for cell in found.distinct[:200]]) > 0.9:
        return DATE
    if found.sizes[0] == len(values):
        return CONSTANT
    is_named = named_like_id(name)
    if _are_replicates(found, labels, is_named):
        return REPLICATES
    words = np.mean([cell.count(" ") + 1 for cell in found.distinct[:200]])
    if is_named and count >= _MANY and found.rows_each <= 20:
        return ID
    if (count >= 20 and found.rows_each < 2) or count == len(values) >= _MANY:
        return ID if words < 2 and found.rows_each < 1.1 else FREE_TEXT
    return FREE_TEXT if count >= 100 and words >= 3 and np.median(found.sizes) == 1 else None


def _role_of_numbers(
    name: str, values: np.ndarray, labels: np.ndarray, table: Table, columns: dict[str, np.ndarray]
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
    if (is_named or is_regular or is_in_blocks) and _are_replicates(found, labels, is_named):
        return REPLICATES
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


def _are_replicates(found: _Values, labels: np.ndarray, is_named: bool) -> bool:
    """Many values, each on a few rows of one class, and not by chance."""
    shares = np.bincount(labels) / len(labels)
    if len(found.distinct) < max(6 if is_named else _MANY, 2 * len(shares)):
        return False
    repeated = found.sizes > 1
    if not repeated.any() or not (is_named or 1.5 <= found.rows_each <= 12):
        return False
    present = found.codes >= 0
    pairs = np.unique(found.codes[present] * len(shares) + labels[present])
    is_pure = np.bincount(pairs // len(shares)) == 1
    if present.mean() < 0.9 or is_pure[repeated].mean() < (0.9 if is_named else 1):
        return False
    chance_of_purity = (shares[:, None] ** found.sizes[repeated]).sum(axis=0)
    return is_named or bool(np.prod(chance_of_purity) < 0.01)
