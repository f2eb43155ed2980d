"""Files that are never met half written, and CSV in which users' text stays text."""

import os
import re
import uuid
from pathlib import Path
from typing import Any

import pandas as pd

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
# Class labels such as -1, +1, + and - compute nothing, and must come back as they were given.
_HARMLESS = re.compile(r"[=+\-@]|[+-]+|[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def write_atomically(path: str | os.PathLike[str], content: str | bytes) -> None:
    """Write text as UTF-8, or bytes as they are. On failure the old file stays."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)
        partial.replace(path)
    except OSError as error:
        error.filename = os.fspath(path)  # the partial file means nothing to a user
        raise
    finally:
        partial.unlink(missing_ok=True)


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
