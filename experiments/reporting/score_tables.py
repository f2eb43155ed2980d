"""Tables of scores from anywhere, wide or long, as runs."""

import os
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from svmtune.experiments.reporting.score_columns import (
    ROLE_NAMES,
    check_header,
    count_numbers,
    counts_rows,
    find_role,
    is_derived,
    is_text,
    is_whole,
    looks_like_loss,
    mean_of,
    name_key,
    off_scale,
)
from svmtune.experiments.reporting.text import listing
from svmtune.experiments.statistics.runs import has_values

MOST_METHODS = 100
MOST_DATASETS = 2000

_EXTRAS = ("validation", "seconds", "correct", "wrong", "status")
_ROW_NUMBERS = re.compile(r"(unnamed\d*|id|index|no|nr|)")
_SUMMARY = re.compile(r"(mean|average|avg|median|total|sum|sd|std)?(ranks?)?|wtl|wintieloss")
_SPREAD = re.compile(r".+[\W_](sd|std|stdev|se|sem|var|variance)\W?", re.I)


def read_scores(
    source: str | os.PathLike[str] | pd.DataFrame,
    score: str | None = None,
    *,
    dataset: str | None = None,
    method: str | None = None,
    repeat: str | None = None,
    drop: Sequence[str] = (),
    keep: Sequence[str] = (),
    **reading: Any,
) -> pd.DataFrame:
    """Runs with the columns dataset, method and test, from a file or a DataFrame.

    A wide table has a row per data set and a column per method, and a long one a row per score.
    `attrs` of the result holds the name of a long table's "score", whether it "may_be_loss",
    "notes" on what was left out, and "design": what `analyse` must know of a study's runs.csv.
    """
    table, notes = _open(source, reading)
    named = {"dataset": dataset, "method": method, "repeat": repeat, "score": score}
    drop, keep = ([names] if isinstance(names, str) else list(names) for names in (drop, keep))
    if absent := [name for name in (*named.values(), *drop, *keep) if name and name not in table]:
        raise ValueError(f"There is no column {absent[0]!r}. Choose from: {', '.join(table)}.")
    table = table.drop(columns=drop)
    free = [name for name in table if name not in (*named.values(), *keep)]
    roles = {
        role: found for role in ROLE_NAMES if (found := named.get(role) or find_role(free, role))
    }
    score = roles.pop("score", None)

    design: dict[str, Any] = {}
    may_be_loss = False
    if "method" in roles and ("dataset" in roles or score):
        name = "scores" if isinstance(source, pd.DataFrame) else Path(source).stem
        runs, score = _from_long(table, roles, score, name)
        may_be_loss = looks_like_loss(score)
        if {"tuner", "resampling", "best_evaluation"} <= set(table):
            may_be_loss |= score == "test" and not has_values(table, "correct")
            # The file does not say how large the outer folds were, so assume the worst.
            shares = dict.fromkeys(runs["dataset"].astype(str), 1.0)
            design = {"single_cv": bool(table["resampling"].isna().all()), "test_shares": shares}
    elif named["score"]:
        raise ValueError("--score is for a long table. Name its column of methods with --method.")
    else:
        spreads = [name for name in free if _SPREAD.fullmatch(name)]
        notes += [f"Left out as a spread: {listing(spreads)}."] if spreads else []
        runs, score = _from_wide(table.drop(columns=spreads), roles, keep, notes), None

    for role, kind in (("dataset", "data sets"), ("method", "methods")):
        runs[role] = _names(runs[role], role)
        runs[role] = _one_spelling(runs, role, notes)
        names = [name for name in runs[role].unique() if name not in keep and name_key(name)]
        # A method may well be called mean or median, if others are not derived from it.
        summaries = [name for name in names if _SUMMARY.fullmatch(name_key(name))]
        if role == "method":
            summaries = [name for name in summaries if is_derived(runs, name)]
        if summaries:
            runs = runs[~runs[role].isin(summaries)].reset_index(drop=True)
            notes.append(f"Left out as a summary of the {kind}: {listing(summaries)}.")
    _check_size(runs)
    runs.attrs = {"score": score, "notes": notes, "design": design, "may_be_loss": may_be_loss}
    return runs


def _open(source: Any, reading: dict[str, Any]) -> tuple[pd.DataFrame, list[str]]:
    if isinstance(source, pd.DataFrame):
        named_rows = any(source.index.names) or not pd.api.types.is_integer_dtype(source.index)
        table = source.reset_index(drop=not named_rows).map(mean_of)
    else:
        from svmtune.evaluation.data import read_table

        table = read_table(source, tidy=mean_of, **{"header": True} | reading)
    notes = list(table.attrs.get("notes", []))
    table = table.rename(columns=lambda column: str(column).strip()).dropna(how="all")
    if "column 2" not in table:  # only the first lacks a name: an index, as pandas and R write it
        table = table.rename(columns={"column 1": ""})
    if table.columns.has_duplicates:
        twice = table.columns[table.columns.duplicated()][0]
        raise ValueError(f"Two columns are called {twice!r}. Give each a name of its own.")
    if "header" not in reading and not isinstance(source, pd.DataFrame):
        check_header(table)
    return table, notes


def _from_long(
    table: pd.DataFrame, roles: dict[str, str], score: str | None, name: str
) -> tuple[pd.DataFrame, str]:
    others = [
        c for c in table if c not in roles.values() and not _ROW_NUMBERS.fullmatch(name_key(c))
    ]
    if score is None and len(others) != 1:
        raise ValueError(
            f"Cannot tell which column has the scores. Give --score one of: {', '.join(others)}."
        )
    score = score or others[0]
    runs = pd.DataFrame({role: table[column] for role, column in roles.items()})
    # A column of text or of whole numbers, such as a metric or a budget, is no measurement.
    unexplained = [
        column
        for column in others
        if column not in (score, *_EXTRAS)
        and table[column].nunique() > 1
        and is_whole(table[column])
    ]
    if unexplained and runs.duplicated().any():
        raise ValueError(
            f"A method has several rows for one data set, and the column {unexplained[0]!r} may "
            "be what tells them apart. Name it with --dataset or --repeat, leave it out with "
            "--drop, or keep only the rows with one of its values."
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


def _from_wide(
    table: pd.DataFrame, roles: dict[str, str], keep: Sequence[str], notes: list[str]
) -> pd.DataFrame:
    # With methods down the side, the columns are the data sets.
    rows, columns = ("method", "dataset") if "method" in roles else ("dataset", "method")
    free = [name for name in table if name not in roles.values()]
    counting = [
        name
        for name in free
        if name not in keep and (_ROW_NUMBERS.fullmatch(name_key(name)) or counts_rows(table[name]))
    ]
    free = [name for name in free if name not in counting]
    labels = [roles.pop(rows)] if rows in roles else []
    # Names are preferred to numbers.
    if free and is_text(table[free[0]]) and not (labels and is_text(table[labels[0]])):
        labels = [free.pop(0)]
    keys = pd.DataFrame({role: table[column] for role, column in roles.items()}, index=table.index)
    numbered = "scores" if roles else [f"row {n}" for n in range(1, len(table) + 1)]
    keys[rows] = table[[*labels, *counting][0]] if labels or counting else numbered
    # Where names repeat, a column of text may be what tells their rows apart.
    remarks = [name for name in free if table[name].count() and not count_numbers(table[name])]
    if remarks and not keys.duplicated().any():
        free = [name for name in free if name not in remarks]
        notes.append(f"Left out as text: {listing(remarks)}.")
    scores = pd.DataFrame({name: _numbers(table[name]) for name in free}).dropna(axis=1, how="all")
    if scores.empty:
        raise ValueError("The table has no scores. It needs a column for each method.")
    if columns == "method" and (odd := [name for name in off_scale(scores) if name not in keep]):
        raise ValueError(
            f"The column {odd[0]!r} is unlike the other scores, as a size would be. Leave it out "
            f"with --drop, or call it a method with --keep. In doubt: {listing(odd)}."
        )
    parts = [keys.assign(**{columns: name}, test=scores[name]) for name in scores]
    return pd.concat(parts, ignore_index=True)


def _numbers(cells: pd.Series) -> pd.Series:
    numbers = pd.to_numeric(cells, errors="coerce").astype(float)
    bad = cells[(numbers.isna() & cells.notna()) | np.isinf(numbers)]
    if len(bad):
        raise ValueError(
            f"The column {cells.name!r} holds {str(bad.iloc[0])!r}, which is no finite number. "
            "Leave a missing score empty, or the column out with --drop. If the table has a row "
            "for each score, name its columns with --dataset, --method and --score."
        )
    return numbers


def _names(cells: pd.Series, role: str) -> pd.Series:
    if cells.isna().any():
        raise ValueError(f"A row has scores but no {role}. Fill that column in on every row.")
    return cells.map(lambda cell: f"{cell:.15g}" if isinstance(cell, float) else str(cell).strip())


def _one_spelling(runs: pd.DataFrame, role: str, notes: list[str]) -> pd.Series:
    """IRIS and iris are one name, unless each has a score of its own for the same run."""
    names = runs[role].copy()
    plain = {
        name: unicodedata.normalize("NFKC", name).casefold().rstrip(".") for name in set(names)
    }
    others = runs.filter(["dataset", "method", "repeat", "fold"]).drop(columns=role)
    for _, spellings in names.groupby(names.map(plain)):
        if spellings.nunique() > 1 and not others.loc[spellings.index].duplicated().any():
            names[spellings.index] = spellings.mode()[0]
            notes.append(f"Read as one name: {listing(spellings.unique())}.")
    return names


def _check_size(runs: pd.DataFrame) -> None:
    if runs["test"].isna().all():
        raise ValueError("The table holds no score.")
    for role, most in (("method", MOST_METHODS), ("dataset", MOST_DATASETS)):
        if (found := runs[role].nunique()) > most:
            raise ValueError(
                f"The table has {found:,} {role}s, and the limit is {most:,}. Check that it holds "
                "scores, with a row for each data set and a column for each method."
            )
