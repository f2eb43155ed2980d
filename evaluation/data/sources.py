"""What DATA may be: a file, a folder, a built-in name, `openml:ID`, or a table in memory."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from difflib import get_close_matches
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from svmtune.evaluation.data.built_in import BUILT_IN, BY_TASK
from svmtune.evaluation.data.files import COMPRESSION_ENDINGS, FORMAT_ENDINGS, is_documentation
from svmtune.evaluation.data.formats import read_file
from svmtune.evaluation.data.formats.grid import Purpose
from svmtune.evaluation.data.formats.openml import read_openml
from svmtune.evaluation.data.names import name_key
from svmtune.evaluation.data.table import FileOptions, Table, table_from_arrays, table_from_frame
from svmtune.evaluation.data.wording import names_of, quoted

_OPENML = "openml:"
_CATALOGUE_HEADINGS = ("name", "dataset", "data", "set", "file", "filename")


def _is_named(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def _is_openml(source: Any) -> bool:
    return isinstance(source, str) and source.startswith(_OPENML)


def _is_built_in(source: Any) -> bool:
    # A folder does not hide a built-in name, since `--out iris` makes one.
    return isinstance(source, str) and source in BUILT_IN and not Path(source).is_file()


def source_name(source: Any) -> str:
    """A file's name without its format and compression endings."""
    if not _is_named(source):
        return "data"
    if _is_openml(source):
        return source
    path = Path(source)
    for endings in (COMPRESSION_ENDINGS, FORMAT_ENDINGS):
        if path.suffix.lower() in endings:
            path = Path(path.stem)
    return path.name


@contextmanager
def naming(source: Any) -> Iterator[None]:
    """Start each complaint with the file that it is about."""
    try:
        yield
    except ValueError as error:
        if not _is_named(source):
            raise
        raise ValueError(f"{os.fspath(source)}: {error}") from error


def open_table(source: Any, options: FileOptions, purpose: Purpose) -> Table:
    if isinstance(source, pd.DataFrame):
        return table_from_frame(source)
    if isinstance(source, tuple) and len(source) == 2:
        return replace(table_from_arrays(*source), all_features=True)
    if isinstance(source, pd.Series):
        return table_from_frame(source.to_frame(source.name or "value"))
    if isinstance(source, np.ndarray) and source.ndim == 1:
        return table_from_frame(pd.DataFrame({"value": source}))
    if isinstance(source, np.ndarray) or sparse.issparse(source):
        return table_from_arrays(source)
    if not _is_named(source):
        raise ValueError(
            "Data must be a path, a name, a DataFrame or a pair (X, y), "
            f"not a {type(source).__name__}."
        )
    if _is_openml(source):
        return read_openml(source.removeprefix(_OPENML))
    if _is_built_in(source):
        _, make = BUILT_IN[source]
        return table_from_frame(make())
    path = _existing(source)
    if path.is_dir():
        raise ValueError("This is a folder. Name one file in it.")
    return read_file(path, options, purpose)


def _existing(source: Any) -> Path:
    path = Path(source).expanduser()
    if path.exists():
        return path
    beside = [other.name for other in path.parent.iterdir()] if path.parent.is_dir() else []
    close = get_close_matches(path.name, [*beside, *BUILT_IN], n=3)
    raise FileNotFoundError(
        f"There is no such file or folder: {os.fspath(source)}. "
        + (f"Did you mean {names_of(close)}? " if close else "")
        + "Give a path, openml:ID or a name from `svmtune list datasets`."
    )


def find_sources(
    *data: Any,
    task: str | None = None,
    say: Callable[[str], None] = lambda line: print(line, file=sys.stderr),
) -> list[Any]:
    """One source for each data set: folders expanded; with no data, the task's built-in sets.

    `say` is told what was passed over.
    """
    given = [item for entry in data for item in (entry if isinstance(entry, list) else [entry])]
    found: list[Any] = []
    for source in given or BY_TASK[task or "classification"]:
        if not _is_named(source) or _is_openml(source):
            found.append(source)
        elif _is_built_in(source):
            if given and Path(source).is_dir():
                say(f"{source} is the built-in data set; write ./{source} for the folder.")
            found.append(source)
        elif (path := _existing(source)).is_dir():
            found += _files_in(path, say)
        else:
            found.append(os.fspath(source))
    return _each_once(found)


def _each_once(sources: list[Any]) -> list[Any]:
    seen: dict[str, str] = {}
    kept = []
    for source in sources:
        if not _is_named(source):
            kept.append(source)
        elif (name := source_name(source)) not in seen:
            seen[name] = source
            kept.append(source)
        elif Path(seen[name]).resolve() != Path(source).resolve():
            raise ValueError(
                f"{seen[name]} and {source} would both be called {quoted(name)} in the results. "
                "Rename one, or leave it out."
            )
    return kept


def _files_in(folder: Path, say: Callable[[str], None]) -> list[str]:
    entries = sorted(path for path in folder.iterdir() if not path.name.startswith((".", "~$")))
    files = [path for path in entries if path.is_file() and not is_documentation(path.name)]
    names = {source_name(path) for path in files}
    files = [path for path in files if not _describes(path, names - {source_name(path)})]
    passed_over = [path.name for path in entries if path not in files]
    if not files:
        inside = f", only {names_of(passed_over)}" if passed_over else ""
        raise ValueError(f"{folder} holds no data files{inside}. Name the files, or their folder.")
    if passed_over:
        say(
            f"In {folder}, passed over what is no data set: {names_of(passed_over, 10)}. "
            "Name one as DATA to have it read."
        )
    return [str(path) for path in files]


def _describes(path: Path, others: set[str]) -> bool:
    """Whether a table is about the data sets beside it: a catalogue, or results on them."""
    if path.suffix.lower() not in (".csv", ".tsv", ".txt"):
        return False
    with path.open(encoding="utf-8-sig", errors="replace") as lines:
        first_cells = (re.split("[,;\t]", line, maxsplit=1)[0].strip('" \n') for line in lines)
        if name_key(next(first_cells, "")) not in _CATALOGUE_HEADINGS:
            return False
        listed = {source_name(cell) for cell in islice(first_cells, 100_000)}
    is_of_results = name_key(path.stem).endswith(("runs", "results"))
    return is_of_results or any(not name.isdecimal() for name in listed & others)
