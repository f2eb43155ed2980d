"""Choosing the target column, and reading its cells as classes."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from svmtune.evaluation.data.cells import (
    MISSING_LABEL,
    MISSING_TEXT,
    SPREADSHEET_ERRORS,
    is_date,
    is_number,
)
from svmtune.evaluation.data.formats.header import edge_positions
from svmtune.evaluation.data.limits import check_limit
from svmtune.evaluation.data.names import TARGET_NAMES, WEAK_TARGET_NAMES, name_key
from svmtune.evaluation.data.spellings import unify_spellings
from svmtune.evaluation.data.table import Table
from svmtune.evaluation.data.wording import counted, names_of, quoted

_NAME_IT = "Name the column of classes with --target."
_WHOLE_NUMBER = re.compile(r"([-+]?(?:0|[1-9]\d{0,17}))(?:[.,]0*)?", re.A)
_SCIENTIFIC = re.compile(r"[-+]?\d\.\d+[eE][-+]\d\d", re.A)


def choose_target(table: Table, taken: Collection[int], warnings: list[str]) -> int:
    """The column that the format names, else one named like a target, else the last."""
    if table.target is not None:
        return table.names.index(table.target)
    free = [position for position in range(len(table.names)) if position not in taken]
    if not free:
        raise ValueError("No column is left to be the target. Drop fewer.")
    keys = {name_key(table.names[position]): position for position in free}
    if "x" in keys and keys.get("y") != free[-1]:
        keys.pop("y", None)  # a coordinate
    named = [keys[key] for key in TARGET_NAMES if key in keys]
    named += [keys[key] for key in WEAK_TARGET_NAMES if key in keys and _fits(table, keys[key])]
    if len(named) > 1:
        warnings.append(
            f"The target is {quoted(table.names[named[0]])}. "
            f"Also named like a target: {names_of(table.names[j] for j in named[1:])}. "
            "Use --target to take one, or --drop if it gives the answer away."
        )
    if not named and not table.has_header and len(free) > 1 and _fits(table, free[0]):
        first = sorted(set(label_cells(table, free[0], ())) - {""})
        warnings.append(
            "There is no header, so the last column was taken as the target. But the first looks "
            f"like classes too ({names_of(first)}): if they are the ones to predict, use --target "
            f"{free[0] + 1 if free[0] else 'first'}. --target {free[-1] + 1} confirms the last."
        )
    if not named and 0.5 < np.mean(label_cells(table, free[-1], ()) == "") < 1:
        raise ValueError(
            f"The last column, {quoted(table.names[free[-1]])}, is mostly empty, so it may hold "
            f"remarks and not the classes. {_advice(table, free[-1])}"
        )
    return named[0] if named else free[-1]


def label_cells(table: Table, position: int, missing: Sequence[str]) -> np.ndarray:
    """Each row's label as text, or '' where it has none."""
    cells = table.cells(position)
    others = set(cells) - MISSING_TEXT - SPREADSHEET_ERRORS
    if table.names[position] in table.declared_text:
        absent: Collection[str] = ()
    elif len(others) > 1 and all(map(is_number, others)):
        absent = MISSING_TEXT  # among numbered classes, NA is R's word for none
    else:
        absent = MISSING_LABEL
    absent = {*absent, *missing, *SPREADSHEET_ERRORS}
    return np.array(["" if cell in absent else cell for cell in cells], dtype=object)


def whole_number(label: str) -> int | None:
    """1 for '1', '+1' and '1.0'. A code such as '01' keeps its spelling, so it is no number."""
    if _SCIENTIFIC.fullmatch(label) and float(label).is_integer() and abs(float(label)) < 2**53:
        return int(float(label))  # as numpy.savetxt writes it
    found = _WHOLE_NUMBER.fullmatch(label)
    return int(found[1]) if found else None


def check_classes(table: Table, position: int, labels: np.ndarray) -> None:
    """Refuse labels that look like anything but classes."""
    name = table.names[position]
    if fault := _fault(labels, is_named=name_key(name) in TARGET_NAMES):
        override = f" If these are classes after all, use --text {quoted(name)}." * bool(
            len(labels)
        )
        raise ValueError(
            f"The target, column {quoted(name)}, {fault}. svmtune classifies: it needs a column "
            f"of a few classes, each on several rows. {_advice(table, position)}{override}"
        )


def read_classes(
    table: Table, position: int, labels: np.ndarray, letter_case: str | None, notes: list[str]
) -> np.ndarray:
    """Whole numbers where every label is one, else text."""
    name = table.names[position]
    numbers = {label: whole_number(label) for label in set(labels)}
    if name in table.booleans:
        y = np.asarray(labels == "True")
    elif None not in numbers.values():
        y = np.array([numbers[label] for label in labels], dtype=np.int64)
    else:
        y = unify_spellings(_one_spelling(labels, numbers), name, letter_case, notes)
    classes = set(y.tolist())
    if len(classes) == 1:
        raise ValueError(
            f"The target, column {quoted(name)}, has only one class, {names_of(classes)}, and "
            f"classifying needs two. {_advice(table, position)}"
        )
    check_limit("classes", len(classes), f"Column {quoted(name)}", _NAME_IT)
    for label in sorted(classes & {"NA", "null", "None"}):
        notes.append(f"{quoted(label)} is a class. If it means no label, use --missing {label}.")
    return y


def own_spellings(labels: np.ndarray, y: np.ndarray) -> dict[str, str]:
    """How the source mostly writes each class, where that is not how Python does: +1, or 2.0."""
    pairs = Counter(zip(map(str, y.tolist()), labels, strict=True)).most_common()
    usual = dict(pair for pair, _ in reversed(pairs))
    return {name: cell for name, cell in usual.items() if cell != name and is_number(name)}


def _one_spelling(labels: np.ndarray, numbers: dict[str, int | None]) -> np.ndarray:
    """Beside classes that are words, '1' and '1.0' are still one class."""
    spelt = {label: label if number is None else str(number) for label, number in numbers.items()}
    return np.array([spelt[label] for label in labels], dtype=object)


def _fault(labels: np.ndarray, is_named: bool = False) -> str | None:
    """Why these labels are not classes, if they are not."""
    counts = Counter(labels)
    rows, values = len(labels), len(counts)
    if not rows:
        return "is empty"
    amount = f"({counted(values, 'different value')} in {counted(rows, 'row')})"
    mostly_single = values > max(rows / 2, 3)
    if values > 10 and all(map(is_date, counts)):
        return f"holds dates {amount}"
    numeric = [label for label in counts if is_number(label)]
    if len(numeric) < 0.8 * values:
        return f"looks like an id or free text {amount}" if mostly_single else None
    whole = [int(label) if label.isdecimal() else whole_number(label) for label in numeric]
    numbers = [number for number in whole if number is not None]
    if len(numbers) < len(whole):
        is_measurement = values > 10 or mostly_single
    else:
        # Classes may be many, but then they are numbered from the start, and few are very rare.
        is_numbered = min(numbers) in (0, 1) and max(numbers) < 1.1 * values
        rare = sum(count < 3 for count in counts.values())
        is_scattered = values > (50 if is_named else 20) and (not is_numbered or rare > values / 3)
        is_measurement = mostly_single or is_scattered
    return f"looks like a measurement or an id {amount}" if is_measurement else None


def _fits(table: Table, position: int) -> bool:
    labels = label_cells(table, position, ())
    labels = labels[labels != ""]
    return 1 < len(set(labels)) <= 30 and _fault(labels) is None


def _advice(table: Table, target: int) -> str:
    if table.names and any(name_key(cell) in TARGET_NAMES for cell in table.cells(0)[:100_000]):
        return "If each column is a sample, use --transpose."
    likelier = [j for j in edge_positions(len(table.names)) if j != target and _fits(table, j)]
    likelier.sort(key=lambda position: len(set(table.cells(position))))
    if not likelier:
        return f"No other column looks like classes. {_NAME_IT}"
    return f"Likelier: {names_of(table.names[j] for j in likelier)}. {_NAME_IT}"
