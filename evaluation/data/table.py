"""A table as its source spells it, before any column is given a type or a role."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from svmtune.evaluation.data.limits import check_shape
from svmtune.evaluation.data.names import complete_names, match_names
from svmtune.evaluation.data.wording import listing, quoted

# A column is an array of floats, or its cells packed into one string. Packed, it keeps every
# spelling in no more memory than the file took, and one search covers all of its cells.
Column = np.ndarray | str
CELL_BREAK = "\0"


@dataclass(frozen=True)
class FileOptions:
    """What settles a file that can be read in more than one way. None lets the reader decide."""

    sheet: str | int | None = None
    transpose: bool = False
    header: bool | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    missing: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"--decimal is '.' or ',', not {quoted(self.decimal)}.")
        if self.date_order not in (None, "day-first", "month-first"):
            raise ValueError("--date-order is day-first or month-first.")
        object.__setattr__(self, "missing", tuple(str(cell) for cell in as_list(self.missing)))


@dataclass(frozen=True)
class SparseBlock:
    """The numeric columns of a sparse source."""

    names: list[str]
    matrix: sparse.csr_matrix
    open_ended: bool = False  # LIBSVM: a column that is never mentioned holds zeros
    empty: int = 0  # further columns, left out since they hold nothing


@dataclass
class Table:
    names: list[str]
    columns: list[Column]
    places: np.ndarray  # where the user finds each row ...
    place_word: str = "row"  # ... and what that number counts
    has_header: bool = True
    unnamed: set[str] = field(default_factory=set)  # named by their position
    declared_text: set[str] = field(default_factory=set)  # text, whatever the cells look like
    booleans: set[str] = field(default_factory=set)  # typed as such by the source
    target: str | None = None  # where the format itself names one
    outputs: list[str] = field(default_factory=list)  # where it offers several
    not_inputs: list[str] = field(default_factory=list)  # declared, but not as features
    all_features: bool = False  # whoever made the source chose its columns
    groups: str | None = None
    weights: np.ndarray | None = None
    block: SparseBlock | None = None
    separator: str | None = None
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.places)

    def cells(self, position: int) -> np.ndarray:
        """A column as tidy text, with '' in its empty cells."""
        column = self.columns[position]
        if isinstance(column, str):
            cells = unicodedata.normalize("NFC", column).split(CELL_BREAK)
            return np.array([" ".join(cell.split()) for cell in cells], dtype=object)
        return np.array([spell(value) for value in column.tolist()], dtype=object)

    def add_column(self, name: str, values: Any) -> str:
        """Append a column, and give the name that it got."""
        if np.shape(values) not in ((len(self),), (len(self), 1)):
            raise ValueError(
                f"X has {len(self)} rows, but {quoted(name)} has the shape {np.shape(values)}."
            )
        self.names.append(complete_names([*self.names, name])[-1])
        is_dated = np.asarray(values).dtype.kind == "M"
        self.columns.append(pack(np.asarray(values, dtype=None if is_dated else object).ravel()))
        if np.asarray(values).dtype.kind == "b":
            self.booleans.add(self.names[-1])
        return self.names[-1]

    def drop_sparse(self, wanted: list[Any]) -> tuple[list[str], list[Any]]:
        """Drop what names a sparse column; give back their names, and the rest of `wanted`."""
        block = self.block
        if not (block and wanted and (found := match_names(list(map(str, wanted)), block.names))):
            return [], wanted
        kept = np.setdiff1d(np.arange(len(block.names)), list(found.values()))
        self.block = replace(
            block, names=[block.names[j] for j in kept], matrix=block.matrix[:, kept]
        )
        return [block.names[j] for j in found.values()], [w for w in wanted if str(w) not in found]

    def point_at(self, rows: Iterable[int], cells: Iterable[str]) -> str:
        pairs = zip(rows, cells, strict=True)
        return listing(
            (f"{quoted(cell)} ({self.place_word} {self.places[row]})" for row, cell in pairs), 4
        )


def as_list(value: Any) -> list[Any]:
    """An option that takes several values, given one, several or none."""
    return [] if value is None else [value] if isinstance(value, str | int) else list(value)


def spell(value: Any) -> str:
    """A typed value as a file would hold it: 2.0 is '2', and a missing one is ''."""
    if isinstance(value, str):
        return value.replace(CELL_BREAK, "")
    if isinstance(value, float | np.floating):
        return "" if value != value else str(value).removesuffix(".0")
    return "" if value is None or value is pd.NA or value is pd.NaT else str(value)


def pack(values: Iterable[Any]) -> str:
    return CELL_BREAK.join(map(spell, values))


def table_from_frame(frame: pd.DataFrame) -> Table:
    """Categorical columns count as declared text, and a named or dated index as columns."""
    if isinstance(frame.index, pd.DatetimeIndex | pd.PeriodIndex):
        frame = frame.rename_axis(frame.index.name or "date")
    if any(name is not None for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    frame = _with_lists_spread(frame)
    check_shape(*frame.shape)
    if not len(frame):
        raise ValueError("There are no rows of data.")
    names = complete_names([" ".join(str(name).split()) for name in frame.columns])
    table = Table(names, [""] * len(names), np.arange(1, len(frame) + 1))
    is_number = np.array([dtype.kind in "iuf" for dtype in frame.dtypes], dtype=bool)
    numbers = frame.loc[:, is_number].to_numpy(dtype=float, na_value=np.nan)
    # A float cannot tell long whole numbers apart, which matters when they are ids or labels.
    exact = ~(np.abs(numbers) >= 2**53).any(axis=0)
    for position, column in zip(np.flatnonzero(is_number), numbers.T, strict=True):
        table.columns[position] = column
    is_number[is_number] = exact
    for position in np.flatnonzero(~is_number):
        series = frame.iloc[:, position]
        table.columns[position] = pack(series.astype(object))
        if isinstance(series.dtype, pd.CategoricalDtype):
            table.declared_text.add(names[position])
        elif series.dtype.kind == "b":
            table.booleans.add(names[position])
    return table


def _with_lists_spread(frame: pd.DataFrame) -> pd.DataFrame:
    """A column of lists of one length, such as embeddings, becomes a column for each place."""
    for position in np.flatnonzero(frame.dtypes == "object")[::-1]:
        cells = frame.iloc[:, position].reset_index(drop=True).dropna()
        lengths = {
            len(cell) if isinstance(cell, list | tuple | np.ndarray) else 0 for cell in cells
        }
        if len(lengths) == 1 and lengths != {0}:
            check_shape(len(frame), frame.shape[1] + lengths.pop())
            spread = pd.DataFrame(np.array(cells.tolist()).reshape(len(cells), -1), cells.index)
            spread = spread.reindex(range(len(frame))).set_axis(frame.index)
            spread.columns = [f"{cells.name} {place + 1}" for place in spread]
            frame = pd.concat(
                [frame.iloc[:, :position], spread, frame.iloc[:, position + 1 :]], axis=1
            )
    return frame


def table_from_arrays(X: Any, y: Any = None) -> Table:
    """Features, as an array, a DataFrame or a sparse matrix, and their labels if there are any."""
    if sparse.issparse(X):
        check_shape(*X.shape, dense=False)
        block = SparseBlock(complete_names([""] * X.shape[1]), sparse.csr_matrix(X, dtype=float))
        table = Table([], [], np.arange(1, X.shape[0] + 1), has_header=False, block=block)
    elif isinstance(X, pd.DataFrame):
        table = table_from_frame(X.reset_index(drop=True))
    elif np.ndim(X) == 2:
        table = table_from_frame(pd.DataFrame(X, columns=[""] * np.shape(X)[1]))
        table.has_header = False
    else:
        raise ValueError(f"X must have rows and columns, but its shape is {np.shape(X)}.")
    if y is not None:
        is_measured = np.asarray(y).dtype.kind == "f" and (np.asarray(y) % 1 > 0).any()
        name = getattr(y, "name", None)
        table.target = table.add_column(str(name or ("target" if is_measured else "class")), y)
        table.unnamed |= set() if name else {table.target}
    return table
