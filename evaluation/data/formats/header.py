"""Telling a row of names from a row of data."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import median_low

from svmtune.evaluation.data.cells import is_missing_number, resembles_number, to_number
from svmtune.evaluation.data.names import TARGET_NAMES, name_key
from svmtune.evaluation.data.table import CELL_BREAK
from svmtune.evaluation.data.wording import names_of

_EDGE = 40


def edge_positions(width: int) -> list[int]:
    """The first and last columns, which is where ids and labels stand in a wide table."""
    return [*range(min(width, _EDGE)), *range(max(_EDGE, width - _EDGE), width)]


def _mostly_numbers(cells: Sequence[str]) -> bool:
    present = [cell for cell in cells if not is_missing_number(cell)]
    return 2 * sum(map(resembles_number, present)) > len(present)


def _is_word(cell: str) -> bool:
    return not resembles_number(cell) and not is_missing_number(cell) and cell.strip()[0] != "#"


def names_numeric_columns(row: list[str], below: list[list[str]]) -> bool:
    """Whether a row has words above most of the columns of numbers under it."""
    below = [cells for cells in below[:20] if len(cells) == len(row)]
    above_numbers = [
        row[j] for j in edge_positions(len(row)) if _mostly_numbers([cells[j] for cells in below])
    ]
    return 2 * sum(map(_is_word, above_numbers)) > len(above_numbers)


def is_header(first: list[str], columns: list[str]) -> bool:
    """Whether the first cells of these packed columns are names; ValueError if that is in doubt."""
    above_numbers, above_text = [], []
    recurring = 0  # text that turns up again in its column, as a name would not
    one_offs = 0  # text that does not, though the rest of its column repeats
    beyond = []  # how far numbers lie outside the rest of their column, in its spans
    all_numbers_recur = True
    for position in edge_positions(len(first)):
        cell = first[position]
        below = [value.strip() for value in columns[position].split(CELL_BREAK, 5000)[1:5000]]
        recurs = cell in below
        if name_key(cell) in (*TARGET_NAMES, "id") and not recurs:
            return True
        if _mostly_numbers(below[:100]):
            above_numbers.append(cell)
            all_numbers_recur &= recurs
            beyond.append(0 if recurs else _excess(cell, below[:100]))
        elif cell:
            above_text.append(cell)
            recurring += recurs
            one_offs += not recurs and 4 * len(set(below)) <= len(below)
    if not above_numbers:
        return 2 * recurring < len(above_text) and len(set(above_text)) > len(above_text) / 2
    words = sum(map(_is_word, above_numbers))
    if words > sum(map(resembles_number, above_numbers)) and not (recurring and words == 1):
        return True
    # Names can be numbers: wavelengths, years, or the 0, 1, 2 that pandas writes.
    numbers = _values(above_numbers)
    if len(numbers) > 2 and not recurring:
        counts_up = numbers in ([*range(start, start + len(numbers))] for start in (0, 1))
        is_scale = len({a < b for a, b in pairwise(numbers)}) == 1 and median_low(beyond) > 0
        stands_apart = words or one_offs or (above_text and min(beyond) > 10)
        if (counts_up and not all_numbers_recur) or (is_scale and stands_apart):
            return True
    if (words or one_offs) and not recurring:
        raise ValueError(
            f"The first row ({names_of(first)}) could be names or data. "
            "Say which with --header or --no-header."
        )
    return False


def _values(cells: Sequence[str]) -> list[float]:
    """Of the cells that are numbers, whichever decimal mark they have."""
    values = (to_number(cell.replace(",", "."), ".") for cell in cells)
    return [value for value in values if value is not None]


def _excess(cell: str, below: Sequence[str]) -> float:
    value, others = _values([cell]), _values(below)
    if not (value and others):
        return 0
    low, high = min(others), max(others)
    return max(low - value[0], value[0] - high, 0) / (high - low or abs(high) or 1)
