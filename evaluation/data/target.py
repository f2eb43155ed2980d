"""Choosing the target column and the task, or asking where either is in doubt."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from svmtune.evaluation.data import names
from svmtune.evaluation.data.cells import resembles_number
from svmtune.evaluation.data.formats.header import edge_positions
from svmtune.evaluation.data.labels import (
    FEW_CLASSES,
    Holds,
    is_fraction,
    label_cells,
    what_it_holds,
)
from svmtune.evaluation.data.table import Table
from svmtune.evaluation.data.wording import counted, names_of, quoted

CLASSIFICATION, REGRESSION = TASKS = ("classification", "regression")
_NAME_IT = "Name the column to predict with --target."


class Candidates:
    """A table's columns, each judged as the target of a task, or of either task if None."""

    def __init__(self, table: Table, task: str | None, missing: Sequence[str]) -> None:
        self.table = table
        self.task = task
        self.missing = missing
        self._judged: dict[int, tuple[np.ndarray, Holds]] = {}

    def labels(self, position: int) -> np.ndarray:
        return self._judge(position)[0]

    def choose(self, taken: Collection[str]) -> int:
        """The column that the format names, else one named like a target, else the last."""
        table = self.table
        if table.target is not None:
            return table.names.index(table.target)
        allowed = set(table.outputs or table.names) - set(taken)
        free = [position for position, name in enumerate(table.names) if name in allowed]
        if not free:
            raise ValueError("No column is left to be the target. Drop fewer.")
        while len(free) > 1 and self._only_marks_rows(free[-1]):
            free.pop()
        named = self._named(free) or (free if table.outputs else [])
        if len(named) > 1:
            raise ValueError(
                f"Several columns could be the target: {self._names(named)}. {_NAME_IT} "
                "If another gives the answer away, leave it out with --drop."
            )
        if not named and (doubt := self._doubt(free)):
            raise ValueError(
                f"The last column, {self._names(free[-1:])}, may not be the target: {doubt}. "
                f"{_NAME_IT} --target {free[-1] + 1} confirms the last."
            )
        return (named or free)[-1]

    def task_of(self, position: int, is_text: bool) -> str:
        """The task that was asked for, if the column can serve it, or else the one it suggests."""
        holds, name = self._holds(position), self.table.names[position]
        labels = self.labels(position)[self.labels(position) != ""]
        values = len(set(labels))
        amount = f"({counted(values, 'different value')} in {counted(len(labels), 'row')})"
        if values < 2:
            fault = f"has only one class or value, {quoted(labels[0])}" if values else holds.value
        elif self.task == REGRESSION and not self._is_numeric(position):
            fault = f"holds text such as {quoted(labels[0])}, and regression needs numbers"
        elif self.task == REGRESSION or is_text:
            return self.task or CLASSIFICATION
        elif self.task and (values <= len(labels) / 2 or holds is Holds.CLASSES):
            return self.task
        elif holds is Holds.EITHER:
            raise ValueError(
                f"The target, column {quoted(name)}, {holds.value} {amount}. Say which with "
                "--task classification or --task regression, or name another with --target."
            )
        elif self.task or holds in (Holds.DATES, Holds.NAMES):
            fault = f"{holds.value} {amount}; --text {quoted(name)} would take them as classes"
        else:
            return CLASSIFICATION if holds is Holds.CLASSES else REGRESSION
        raise ValueError(f"The target, column {quoted(name)}, {fault}. {self._advice(position)}")

    def _judge(self, position: int) -> tuple[np.ndarray, Holds]:
        if position not in self._judged:
            labels = label_cells(self.table, position, self.missing)
            self._judged[position] = labels, what_it_holds(self.table, position, labels)
        return self._judged[position]

    def _holds(self, position: int) -> Holds:
        return self._judge(position)[1]

    def _values(self, position: int) -> set[str]:
        return set(self.labels(position)) - {""}

    def _is_numeric(self, position: int) -> bool:
        labels = self.labels(position)
        sample = labels[labels != ""][:1000]
        return 2 * sum(map(resembles_number, sample)) > len(sample)

    def _has_classes(self, position: int, most: int = 30) -> bool:
        return self._holds(position) is Holds.CLASSES and 1 < len(self._values(position)) <= most

    def _names(self, positions: Sequence[int]) -> str:
        return names_of(self.table.names[position] for position in positions)

    def _only_marks_rows(self, position: int) -> bool:
        """Whether a column is plainly a date, an id or a row number."""
        name, holds = self.table.names[position], self._holds(position)
        labels = self.labels(position)
        if holds is Holds.CLASSES or names.name_key(name) in names.TARGET_NAMES:
            return False
        if holds is Holds.DATES or names.named_like_date(name) or names.name_key(name) == "year":
            return True
        is_whole = all(label.isdecimal() for label in labels[:1000])
        if names.named_like_id(name):
            return is_whole or not self._is_numeric(position)
        if not is_whole or len(set(labels)) < len(labels):
            return False
        counts_up = labels[0] in "01" and labels[-1] == str(int(labels[0]) + len(labels) - 1)
        return names.named_like_counter(name) or (counts_up and position > 1)

    def _named(self, free: list[int]) -> list[int]:
        keys = {position: names.name_key(self.table.names[position]) for position in free}
        if "x" in keys.values():  # then y is a coordinate
            keys = {j: key for j, key in keys.items() if key != "y" or j == free[-1]}
        strong = [j for j, key in keys.items() if key in names.TARGET_NAMES]
        weak = [j for j, key in keys.items() if key in names.WEAK_TARGET_NAMES]
        if self.task == REGRESSION:
            return [j for j in strong + weak if self._is_numeric(j)]
        usable = [j for j in strong if self._is_usable(j)]
        named = usable + [j for j in weak if self._has_classes(j)] or strong[:1]
        if named or self.task or self._holds(free[-1]) is Holds.CLASSES:
            return named
        return [j for j in weak if self._is_numeric(j)]

    def _doubt(self, free: list[int]) -> str | None:
        """Why the last column may be something else, if there is a reason."""
        *others, last = free
        name, labels = self.table.names[last], self.labels(last)
        if not others:
            return None
        if self._is_on_its_side():
            return "if each column is a sample, use --transpose"
        if 0.5 < np.mean(labels == "") < 1:
            return f"it is mostly empty, as remarks are{self._likelier(last)}"
        if len(labels) >= 10 and sorted(Counter(labels).values()) == [1, len(labels) - 1]:
            return f"it is the same in every row but one{self._likelier(last)}"
        if names.named_like_person(name) and (likelier := self._likelier(last)):
            return f"it may say whose row it is{likelier}"
        if names.name_key(name) in names.SPLIT_NAMES:
            return f"it may say how the rows were split{self._likelier(last)}"
        stem = _stem(name)
        if self.table.has_header and stem is not None and stem == _stem(self.table.names[last - 1]):
            apart = [j for j in others if _stem(self.table.names[j]) != stem][:100]
            if apart := [j for j in apart if self._is_usable(j) and not self._only_marks_rows(j)]:
                return f"it is one of a numbered run, unlike {self._names(apart)}"
        if (first := self._classes_in_front(others, last)) is not None:
            return (
                f"{self._names([first])} holds classes ({names_of(sorted(self._values(first)))}), "
                f"which --target {first + 1 if first else 'first'} predicts"
            )
        return None

    def _is_on_its_side(self) -> bool:
        """Whether the first column names the rows, and one of them like a target."""
        return self._holds(0) is Holds.NAMES and any(
            names.name_key(cell) in names.TARGET_NAMES for cell in self.labels(0)[:100_000]
        )

    def _is_usable(self, position: int) -> bool:
        return self._holds(position) not in (Holds.NAMES, Holds.NOTHING)

    def _classes_in_front(self, others: list[int], last: int) -> int | None:
        """Many files put the classes first, or after an id, and end with a measurement."""
        if self.task == REGRESSION:
            return None
        if self._holds(last) is Holds.CLASSES:
            is_rival = not self.table.has_header and self._is_rival(others[0], 30)
            return others[0] if is_rival else None
        if not self.table.has_header:
            return next((j for j in others[:2] if self._is_rival(j, FEW_CLASSES)), None)
        front = [j for j in others[:20] if self._is_usable(j) and not self._only_marks_rows(j)]
        few = [j for j in front if self._is_rival(j, FEW_CLASSES)]
        return few[0] if len(front) > 5 and few == front[:1] else None

    def _is_rival(self, position: int, most: int) -> bool:
        return self._has_classes(position, most) and not any(
            map(is_fraction, self._values(position))
        )

    def _likelier(self, target: int) -> str:
        edges = edge_positions(len(self.table.names))
        fits = self._is_numeric if self.task == REGRESSION else self._has_classes
        found = [position for position in edges if position != target and fits(position)]
        found.sort(key=lambda position: len(self._values(position)))
        return f". Likelier: {self._names(found)}" if found else ""

    def _advice(self, target: int) -> str:
        if self._is_on_its_side():
            return "If each column is a sample, use --transpose."
        return f"{self._likelier(target)}. {_NAME_IT}".removeprefix(". ")


def _stem(name: str) -> str | None:
    """'ch' for ch31, '' for a wavelength, and None for a name that ends in no number."""
    found = re.fullmatch(r"(.*?)\d+(?:[.,]\d+)?", name)
    return found[1] if found else None
