"""What a target's cells are, classes or a quantity, and reading them as classes."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import Enum
from itertools import islice

import numpy as np
import pandas as pd

from svmtune.evaluation.data.cells import (
    MISSING_LABEL,
    MISSING_TEXT,
    SPREADSHEET_ERRORS,
    is_number,
    resembles_number,
)
from svmtune.evaluation.data.dates import are_dates
from svmtune.evaluation.data.names import CLASS_NAMES, name_key
from svmtune.evaluation.data.spellings import unify_spellings
from svmtune.evaluation.data.table import Table
from svmtune.evaluation.data.wording import quoted

FEW_CLASSES = 10
_MANY_CLASSES = 50
_SAMPLE = 1000  # of different values, which is enough to tell what they are
_WHOLE_NUMBER = re.compile(r"([-+]?(?:0|[1-9]\d{0,17}))(?:[.,]0*)?", re.A)
_SCIENTIFIC = re.compile(r"[-+]?\d\.\d+[eE][-+]\d\d", re.A)


class Holds(Enum):
    """What a column holds, worded to follow its name."""

    CLASSES = "holds classes"
    QUANTITY = "holds a quantity"
    EITHER = "holds whole numbers that could be classes or a quantity"
    DATES = "holds dates"
    NAMES = "looks like an id or free text"
    NOTHING = "is empty"


def label_cells(table: Table, position: int, missing: Sequence[str] = ()) -> np.ndarray:
    """Each row's label as text, or '' where it has none."""
    cells = table.cells(position)
    absent = {*missing, *SPREADSHEET_ERRORS}
    if table.names[position] not in table.declared_text:
        others = [cell for cell in pd.unique(cells)[:_SAMPLE] if cell not in absent | MISSING_TEXT]
        # Among numbered classes, NA is R's word for none.
        absent |= MISSING_TEXT if others[1:] and all(map(is_number, others)) else MISSING_LABEL
    return np.array(["" if cell in absent else cell for cell in cells], dtype=object)


def whole_number(label: str) -> int | None:
    """1 for '1', '+1' and '1.0'. A code such as '01' keeps its spelling, so it is no number."""
    if _SCIENTIFIC.fullmatch(label) and float(label).is_integer() and abs(float(label)) < 2**53:
        return int(float(label))  # as numpy.savetxt writes it
    found = _WHOLE_NUMBER.fullmatch(label)
    return int(found[1]) if found else None


def is_fraction(label: str) -> bool:
    return bool(re.fullmatch(r"-?\d*[.,]\d*[1-9]\d*", label))


def what_it_holds(table: Table, position: int, labels: np.ndarray) -> Holds:
    name = table.names[position]
    counts = Counter(labels[labels != ""])
    if not counts:
        return Holds.NOTHING
    sample = list(islice(counts, _SAMPLE))
    mostly_single = len(counts) > max(counts.total() / 2, 3)
    lone_fractions = sum(counts[label] == 1 and is_fraction(label) for label in sample[:20])
    if len(counts) <= FEW_CLASSES and not mostly_single and lone_fractions < 3:
        return Holds.CLASSES
    if are_dates(sample):
        return Holds.DATES
    numeric = [label for label in sample if resembles_number(label)]
    if name in table.declared_text or len(numeric) < 0.8 * len(sample):
        return Holds.NAMES if mostly_single else Holds.CLASSES
    if mostly_single:
        return Holds.QUANTITY
    numbers = [int(label) if label.isdecimal() else whole_number(label) for label in numeric]
    if None in numbers:
        is_bare = any(map(is_number, numeric))  # else "5 mg" or "3 stars", which may be levels
        return Holds.QUANTITY if is_bare or len(counts) > _MANY_CLASSES else Holds.EITHER
    sizes = dict(sorted(zip(numbers, map(counts.get, numeric), strict=True)))
    return _whole_numbers(sizes, name_key(name) in CLASS_NAMES and name not in table.unnamed)


def _whole_numbers(rows_of: dict, is_named_class: bool) -> Holds:
    """Classes may be many, but then they are numbered from the start, and few are very rare."""
    sizes = np.array(list(rows_of.values()))
    is_numbered = min(rows_of) in (0, 1) and max(rows_of) < 1.25 * len(sizes)
    rare_share = np.mean(sizes < 3)
    if is_named_class and (len(sizes) <= _MANY_CLASSES or (is_numbered and rare_share <= 1 / 3)):
        return Holds.CLASSES
    if len(sizes) > _MANY_CLASSES and rare_share > (1 / 3 if is_numbered else 0):
        return Holds.QUANTITY
    # Neighbouring values of a count are about as common as each other; codes have no neighbours.
    logs = np.log(sizes) - np.log(sizes).mean()
    tapers = sizes.max() > 3 * sizes.min() and logs[1:] @ logs[:-1] > 0.4 * logs @ logs
    return Holds.CLASSES if is_numbered and rare_share <= 1 / 3 and not tapers else Holds.EITHER


def read_classes(
    table: Table, position: int, labels: np.ndarray, letter_case: str | None, notes: list[str]
) -> np.ndarray:
    """Whole numbers where every label is one, else text."""
    name = table.names[position]
    if name in table.booleans:
        return np.asarray(labels == "True")
    numbers = {label: whole_number(label) for label in set(labels)}
    if None not in numbers.values():
        return np.array([numbers[label] for label in labels], dtype=np.int64)
    for mark in sorted(numbers.keys() & (MISSING_TEXT - MISSING_LABEL)):
        others = numbers.keys() - {mark}
        are_codes = all(re.fullmatch("(?!YES|NO$|TRUE|FALSE)[A-Z]{2,}", code) for code in others)
        if len(others) > 1 and not are_codes and name not in table.declared_text:
            raise ValueError(
                f"In the target, column {quoted(name)}, {quoted(mark)} could be a class or mean "
                f"that a row has none. Use --missing {mark}, or --text {quoted(name)} for a class."
            )
    # Beside classes that are words, '1' and '1.0' are still one class.
    spelt = [label if numbers[label] is None else str(numbers[label]) for label in labels]
    return unify_spellings(np.array(spelt, dtype=object), name, letter_case, notes)


def own_spellings(labels: np.ndarray, y: np.ndarray) -> dict[str, str]:
    """How the source mostly writes each class, where that is not how Python does: +1, or 2.0."""
    pairs = Counter(zip(map(str, y.tolist()), labels, strict=True)).most_common()
    usual = dict(pair for pair, _ in reversed(pairs))
    return {name: cell for name, cell in usual.items() if cell != name and is_number(name)}
