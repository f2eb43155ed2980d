"""Telling a row of names from a row of data."""

from collections.abc import Sequence
from itertools import pairwise

from svmtune.evaluation.data.cells import is_missing_number, is_number, resembles_number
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
    above_numbers, above_text, strangers, recurring = [], [], 0, 0
    fits_in = True
    for position in edge_positions(len(first)):
        cell = first[position]
        below = [value.strip() for value in columns[position].split(CELL_BREAK, 5000)[1:5000]]
        recurs = cell in below
        if name_key(cell) in (*TARGET_NAMES, "id") and not recurs:
            return True
        if _mostly_numbers(below[:100]):
            above_numbers.append(cell)
            fits_in &= recurs
        elif cell:
            above_text.append(cell)
            recurring += recurs
            strangers += not recurs and 4 * len(set(below)) <= len(below)
    words = [cell for cell in above_numbers if _is_word(cell)]
    if not above_numbers:
        return 2 * recurring < len(above_text) and len(set(above_text)) > len(above_text) / 2
    if words and 2 * len(words) >= len(above_numbers) and not (recurring and len(words) == 1):
        return True
    # Names can be numbers: wavelengths, years, or the 0, 1, 2 that pandas writes.
    numbers = [cell for cell in above_numbers if is_number(cell)]
    counts_up = numbers in ([str(n + start) for n in range(len(numbers))] for start in (0, 1))
    if len(numbers) > 2 and not fits_in and not recurring:
        steps = {_size(a) < _size(b) for a, b in pairwise(numbers)}
        if counts_up or (len(steps) == 1 and (words or strangers)):
            return True
    if (words or strangers) and not recurring and len(set(first)) == len(first):
        raise ValueError(
            f"The first row ({names_of(first)}) could be names or data. "
            "Say which with --header or --no-header."
        )
    return False


def _size(number: str) -> tuple[int, str]:
    """Orders positive numbers, whichever decimal mark they have."""
    return len(number.replace(",", ".").partition(".")[0]), number
