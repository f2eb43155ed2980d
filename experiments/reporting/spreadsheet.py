"""CSV files in which users' text stays text when a spreadsheet opens them."""

import os
import re
from typing import Any

import pandas as pd

from svmtune.experiments.reporting.files import write_atomically

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
# Class labels such as -1, +1, + and - compute nothing, and must come back as they were given.
_HARMLESS = re.compile(r"[=+\-@]|[+-]+|[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def as_text(cell: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if isinstance(cell, str) and _FORMULA.match(cell) and not _HARMLESS.fullmatch(cell):
        return "'" + cell
    return cell


def csv_text(frame: pd.DataFrame) -> str:
    """The frame without its index, with numbers at full precision."""
    safe = frame.copy()
    for position, dtype in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            safe.isetitem(position, frame.iloc[:, position].astype(object).map(as_text))
    header = [as_text(str(name)) for name in frame.columns]
    # With CRLF as the line end, the writer quotes a cell that holds either character.
    return safe.to_csv(index=False, header=header, lineterminator="\r\n")


def write_csv(frame: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write `csv_text(frame)` atomically, as UTF-8."""
    write_atomically(path, csv_text(frame))
