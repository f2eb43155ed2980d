"""What the columns of a table of scores are, by their names and their values."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from svmtune.experiments.reporting.text import listing

ROLE_NAMES = {
    "dataset": "dataset|data|problem|task|function|db|instance|benchmark|set|block",
    "method": "method|algorithm|algo|classifier|regressor|estimator|model|learner|tuner"
    "|optimi[sz]er|procedure|group",
    "repeat": "repeat|repetition|rep|run|seed|trial|iteration|iter|resample",
    "fold": "fold|split",
    "score": "test|score|accuracy|value",
}
_SIZE = re.compile(r"(n|no|num|numberof)?(row|sample|instance|feature|attribute|classe|size|dim)s?")
_WITH_UNITS = "r?mse|mae|regret|cost"
_NUMBER = r"[-+−]?[\d.,]*\d(?:[eE][-+−]?\d+)?(?: ?%)?"
_PLUS_MINUS = r"(?:±|\+/?-|\$?\\pm\$?)"
# A mean, then its spread, its rank or a test's marks: 97.5 ± 0.4, 73.9(2.0), 0.95*, 0.8 (3) +
_ANNOTATED = re.compile(
    rf"\**({_NUMBER})\**(?:\s*(?:{_PLUS_MINUS}\s*{_NUMBER}"
    rf"|[(\[]\s*{_PLUS_MINUS}?\s*(?:{_NUMBER}|[-+−=≈])\s*[)\]]|[*†‡•◦+=≈−-]))*"
)


def looks_like_loss(column: str) -> bool:
    """Whether a column's name suggests that lower is better."""
    return has_units(column) or _mentions(column, "err|errors?|loss|logloss|mape")


def has_units(column: str) -> bool:
    """Whether a column's name suggests an error in the target's units."""
    return _mentions(column, _WITH_UNITS)


def _mentions(column: str, words: str) -> bool:
    return bool(re.search(f"(?<![a-z])({words})(?![a-z])", column.lower()))


def name_key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def find_role(columns: Sequence[str], role: str) -> str | None:
    patterns = (f"{word}s?(name|id|no|number)?" for word in ROLE_NAMES[role].split("|"))
    return next(
        (name for p in patterns for name in columns if re.fullmatch(p, name_key(name))), None
    )


def mean_of(cell: Any) -> Any:
    found = isinstance(cell, str) and _ANNOTATED.fullmatch(cell.strip().strip("$"))
    return found[1] if found else cell


def check_header(table: pd.DataFrame) -> None:
    """Methods may be called 25, 50 and 100. But names that could be scores need a question."""
    first, scores = table.columns[0], table.iloc[:, 1:].select_dtypes("number")
    names = pd.to_numeric(scores.columns.map(mean_of).str.replace(",", "."), errors="coerce")
    if scores.empty or names.isna().any() or not first or find_role([first], "dataset"):
        return
    least, most = scores.min(axis=None), scores.max(axis=None)
    if ((least - (most - least) <= names) & (names <= most + (most - least))).all():
        raise ValueError(
            f"The first row ({listing(table.columns, 4)}) could be names or scores. "
            "Say which with --header or --no-header."
        )


def count_numbers(cells: pd.Series) -> int:
    return pd.to_numeric(cells, errors="coerce").count()


def is_text(cells: pd.Series) -> bool:
    return count_numbers(cells) < cells.count() / 2


def is_whole(cells: pd.Series) -> bool:
    return not (pd.to_numeric(cells, errors="coerce") % 1 > 0).any()


def counts_rows(cells: pd.Series) -> bool:
    numbers = pd.to_numeric(cells, errors="coerce").dropna()
    return len(numbers) > 2 and numbers.iloc[0] in (0, 1) and (numbers.diff()[1:] == 1).all()


def off_scale(scores: pd.DataFrame) -> list[str]:
    """Optimisers' errors may differ by any factor, so that alone is odd only if the rest agree."""
    whole = scores.apply(is_whole)
    logs = np.log(scores.abs().where(scores != 0))
    usual = scores.columns if whole.all() else scores.columns[~whole]
    factors = np.exp(logs.sub(logs[usual].median(axis=1), axis=0).median().abs())
    top = scores[usual].max().median()
    beyond = scores.median() > (1 if top <= 1 else 100 if top <= 100 else np.inf)
    odd = whole & ~whole.all() & ((factors > 1.5) | beyond)
    odd |= (factors > 4) & ((factors[usual].median() < 1.5) | (len(usual) == 2 and whole.all()))
    return [name for name in scores if odd[name] or _SIZE.fullmatch(name_key(name))]


def is_derived(runs: pd.DataFrame, method: str) -> bool:
    """Whether a column lies within the range of the others on every row, as their mean would."""
    means = runs.pivot_table("test", "dataset", "method").reindex(columns=runs["method"].unique())
    others = means.drop(columns=method)
    return (
        others.shape[1] > 1 and means[method].between(others.min(axis=1), others.max(axis=1)).all()
    )
