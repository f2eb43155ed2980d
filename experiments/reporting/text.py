"""Numbers and names as they are written in sentences and tables."""

import math
import numbers
from collections.abc import Callable, Collection, Iterable
from typing import Any

import numpy as np
import pandas as pd

MISSING = "–"
Format = str | Callable[[Any], str]


def count(number: int, noun: str) -> str:
    """'1 run' or '2 runs'."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listing(names: Iterable[str], most: int = 20, last: str = "and") -> str:
    """'a, b and c', with a count in place of the names after the first `most`."""
    names = list(names)
    if len(names) > most + 1:
        names = [*names[:most], f"{len(names) - most} more"]
    return f" {last} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def not_drawn(methods: Iterable[str], drawn: Collection[Any], reason: str) -> str:
    """The sentence for the caption of a figure that lacks some methods."""
    absent = [method for method in methods if method not in drawn]
    return f" Not drawn: {listing(absent, 100)} ({reason})." if absent else ""


def cell_text(value: Any, form: Format | None, dash: str | None = None) -> str:
    """A table's cell. `dash` takes the place of the typographic minus and of `MISSING`."""
    if isinstance(value, str):
        return value
    if pd.isna(value):
        return dash or MISSING
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if callable(form):
        text = form(value)
    elif isinstance(value, numbers.Real):
        text = format(value, form or ("d" if isinstance(value, numbers.Integral) else ".4f"))
    else:
        return str(value)
    return (dash or "−") + text[1:] if text.startswith("-") else text


def p_text(p: float) -> str:
    """A p-value that never rounds to zero, or across the level of significance."""
    if p < 0.001:
        return "< 0.001"
    return "0.049" if 0.0495 <= p < 0.05 else f"{p:.3f}"


def p_clause(p: float) -> str:
    """'p = 0.031' or 'p < 0.001'."""
    text = p_text(p)
    return f"p {text}" if text.startswith("<") else f"p = {text}"


def score_text(value: float) -> str:
    """Four decimals, unless they would hide a value far from the scale of an accuracy."""
    return (
        f"{round(value, 4) + 0:.4f}" if 1e-6 < abs(value) < 100 or not value else size_text(value)
    )


def size_text(value: float) -> str:
    """Four significant digits, for a value in any units."""
    if not 1e-3 <= abs(value) < 1e9:
        return f"{value:.3e}" if value else "0"
    return f"{value:.{max(3 - math.floor(math.log10(abs(value))), 0)}f}"


def kass_raftery(two_ln_bf: float) -> str:
    """The reading of 2 ln BF on the scale of Kass and Raftery (1995)."""
    size = abs(two_ln_bf)
    if size < 2:
        return "barely worth a mention"
    strength = "positive" if size < 6 else "strong" if size < 10 else "very strong"
    return f"{strength}, for {'the same error rate' if two_ln_bf > 0 else 'different error rates'}"


def metric_name(name: str) -> str:
    """A metric as a reader would say it."""
    spelt = {
        short: short.upper() for short in ("f1", "mcc", "roc", "auc", "rmse", "mse", "mae", "mape")
    }
    return " ".join((spelt | {"r2": "R²"}).get(word, word) for word in name.split("_"))
