"""Tables of scores from anywhere, wide or long, as runs."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from svmtune.experiments.reporting.text import listing

MOST_METHODS = 100
MOST_DATASETS = 2000

_NAMES = {
    "dataset": ("dataset", "datasets", "datasetname", "data", "problem", "task", "function", "db"),
    "method": (
        *("method", "algorithm", "classifier", "classifiername", "model", "learner"),
        *("tuner", "optimiser", "optimizer", "procedure"),
    ),
    "repeat": ("repeat", "repetition", "rep", "run", "seed", "trial"),
    "fold": ("fold",),
}
_SCORE_NAMES = ("test", "score", "accuracy", "value")
_EXTRAS = ("validation", "seconds", "correct", "wrong", "status")
_ROW_NUMBERS = re.compile(r"(unnamed\d*|id|index|no|)")
_SUMMARY_ROW = re.compile(r"(mean|average|avg|median|total|sum|sd|std)?(ranks?)?")
_LOSS = re.compile(r"(?<![a-z])(err|error|errors|loss|logloss|r?mse|mae|mape|regret|cost)(?![a-z])")


def read_scores(
    source: str | os.PathLike[str] | pd.DataFrame, score: str | None = None, **reading: object
) -> pd.DataFrame:
    """Runs with the columns dataset, method and test, from a file or a DataFrame.

    A wide table has a row per data set and a column per method. A long one has columns named
    like dataset and method, and `score` names its column of scores where that is in doubt.
    `attrs` of the result holds that column's name as "score", and "notes" on what was left out.
    """
    if isinstance(source, pd.DataFrame):
        named_rows = any(source.index.names) or not pd.api.types.is_integer_dtype(source.index)
        table, name = source.reset_index(drop=not named_rows), "scores"
    else:
        from svmtune.evaluation.data import read_table

        table, name = read_table(source, **reading), Path(source).stem
    notes = list(table.attrs.get("notes", []))
    table = table.rename(columns=lambda column: str(column).strip()).dropna(how="all")
    if "column 2" not in table:  # only the first lacks a name: an index, as pandas and R write it
        table = table.rename(columns={"column 1": ""})
    if table.columns.has_duplicates:
        twice = table.columns[table.columns.duplicated()][0]
        raise ValueError(f"Two columns are called {twice!r}. Give each a name of its own.")

    roles = {role: found for role in _NAMES if (found := _find(table, _NAMES[role])) is not None}
    if "method" in roles and ("dataset" in roles or score or _find(table, _SCORE_NAMES)):
        runs, score = _from_long(table, roles, score, name)
    elif score is not None:
        raise ValueError("--score is for a long table, and this one has no column called method.")
    else:
        runs = _from_wide(table, roles)

    runs = runs.assign(**{role: _names(runs[role], role) for role in ("dataset", "method")})
    summaries = [
        text
        for text in runs["dataset"].unique()
        if _key(text) and _SUMMARY_ROW.fullmatch(_key(text))
    ]
    runs = runs[~runs["dataset"].isin(summaries)].reset_index(drop=True)
    _check_size(runs)
    if summaries:
        notes.append(f"Left out as a summary of the data sets: {listing(summaries)}.")
    runs.attrs = {"score": score, "notes": notes}
    return runs


def looks_like_loss(column: str | None) -> bool:
    """Whether a column's name suggests that lower is better."""
    return bool(column and _LOSS.search(column.lower()))


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _find(table: pd.DataFrame, names: Sequence[str]) -> str | None:
    return next((column for name in names for column in table if _key(column) == name), None)


def _from_long(
    table: pd.DataFrame, roles: dict[str, str], score: str | None, name: str
) -> tuple[pd.DataFrame, str]:
    others = [
        column
        for column in table
        if column not in roles.values() and not _ROW_NUMBERS.fullmatch(_key(column))
    ]
    score = score or _find(table, _SCORE_NAMES) or (others[0] if len(others) == 1 else None)
    if score is None or score not in table:
        problem = (
            f"There is no column {score!r}" if score else "Cannot tell which column has the scores"
        )
        raise ValueError(f"{problem}. Give --score one of: {', '.join(others)}.")
    runs = pd.DataFrame({role: table[column] for role, column in roles.items()})
    # A column of text or of whole numbers, such as a metric or a budget, is no measurement.
    unexplained = [
        column
        for column in others
        if column not in (score, *_EXTRAS)
        and table[column].nunique() > 1
        and not (pd.to_numeric(table[column], errors="coerce") % 1 > 0).any()
    ]
    if unexplained and runs.duplicated().any():
        raise ValueError(
            f"A method has several rows for one data set, and the column {unexplained[0]!r} may "
            "be what tells them apart. Rename it to dataset or repeat, keep only the rows with "
            "one of its values, or remove it."
        )
    if "dataset" not in runs:
        runs["dataset"] = name
    runs["test"] = _numbers(table[score])
    for column in table.columns.intersection(_EXTRAS).drop(score, errors="ignore"):
        if column != "status":
            runs[column] = _numbers(table[column])
        elif table[column].isin(["ok", "timeout", "failed", "skipped"]).all():
            runs[column] = table[column]
    return runs, score


def _from_wide(table: pd.DataFrame, roles: dict[str, str]) -> pd.DataFrame:
    # With methods down the side, the columns are the data sets.
    rows, columns = ("method", "dataset") if "method" in roles else ("dataset", "method")
    numbering = [column for column in table if _ROW_NUMBERS.fullmatch(_key(column))]
    if rows not in roles and len(table.columns):
        first = next((column for column in table if column not in numbering), table.columns[0])
        if pd.to_numeric(table[first], errors="coerce").notna().mean() < 0.5:
            roles = {rows: first} | roles
        elif numbering:
            roles = {rows: numbering[0]} | roles
    keys = pd.DataFrame({role: table[column] for role, column in roles.items()}, index=table.index)
    if rows not in keys:
        keys[rows] = "scores" if roles else [f"row {n}" for n in range(1, len(table) + 1)]
    parts = [
        keys.assign(**{columns: column}, test=_numbers(table[column]))
        for column in table
        if column not in roles.values() and column not in numbering
    ]
    if not parts:
        raise ValueError("The table has no scores. It needs a column for each method.")
    return pd.concat(parts, ignore_index=True)


def _numbers(cells: pd.Series) -> pd.Series:
    numbers = pd.to_numeric(cells, errors="coerce").astype(float)
    bad = cells[(numbers.isna() & cells.notna()) | np.isinf(numbers)]
    if len(bad):
        raise ValueError(
            f"The column {cells.name!r} holds {str(bad.iloc[0])!r}, which is no finite number. "
            "Leave a missing score empty. A table has either a column for each method, or the "
            "columns dataset, method and score."
        )
    return numbers


def _names(cells: pd.Series, role: str) -> pd.Series:
    if cells.isna().any():
        raise ValueError(f"A row has scores but no {role}. Fill that column in on every row.")
    return cells.map(lambda cell: f"{cell:.15g}" if isinstance(cell, float) else str(cell).strip())


def _check_size(runs: pd.DataFrame) -> None:
    if runs["test"].isna().all():
        raise ValueError("The table holds no score.")
    for role, most in (("method", MOST_METHODS), ("dataset", MOST_DATASETS)):
        if (found := runs[role].nunique()) > most:
            raise ValueError(
                f"The table has {found:,} {role}s, and the limit is {most:,}. Check that it holds "
                "scores, with a row for each data set and a column for each method."
            )
