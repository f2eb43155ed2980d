"""Text tables: finding the separator, and splitting lines into cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from svmtune.evaluation.data.cells import is_number
from svmtune.evaluation.data.files import Text
from svmtune.evaluation.data.formats.grid import Purpose, Row, table_from_rows
from svmtune.evaluation.data.limits import check_limit
from svmtune.evaluation.data.table import FileOptions, Table
from svmtune.evaluation.data.wording import quoted

# The comma is last, so it loses a tie: it also turns up inside numbers and text.
_SEPARATORS = ("\t", ";", "|", ",")
_SPELT_OUT = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.I)


def read_delimited(text: Text, options: FileOptions, purpose: Purpose) -> Table:
    check_limit("rows", text.content.count(b"\n") - 1)
    sample = _sample(text)
    hint = _EXCEL_HINT.fullmatch(sample[0]) if sample else None
    separator = options.separator or (hint[1] if hint else _find_separator(sample))
    separator = _SPELT_OUT.get(separator, separator)
    if len(separator) != 1 or separator in '"\r\n':
        raise ValueError(f"--separator is one character, tab or space, not {quoted(separator)}.")
    rows = _split(text, separator)
    if hint:
        rows = (row for row in rows if not _EXCEL_HINT.fullmatch(separator.join(row[1])))
    if separator == "\t" and _tabs_only_align(text):
        rows = ((line, [cell for cell in cells if cell.strip()]) for line, cells in rows)
    table = table_from_rows(rows, options, purpose, "line")
    table.separator = separator
    return table


def _sample(text: Text) -> list[str]:
    """The first lines: fewer of them where they are very long."""
    lines: list[str] = []
    size = 0
    for line in islice((line for line in text if line.strip()), 200):
        lines.append(line)
        size += len(line)
        if size > 500_000 and sum(len(line) > size / 50 for line in lines) > 5:
            break
    return lines


def _split(lines: Iterable[str], separator: str) -> Iterator[Row]:
    if separator == " ":
        lines = (line.strip().replace("\t", " ") + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    start = 1
    try:
        for cells in reader:
            if reader.line_num > start and _swallowed_rows(cells, separator):
                raise csv.Error("a quotation mark is never closed")
            yield start, cells
            start = reader.line_num + 1
    except csv.Error as why:
        raise ValueError(f"Line {start} cannot be read ({why}). Check its quotes.") from why


def _swallowed_rows(cells: list[str], separator: str) -> bool:
    """Whether a cell of several lines is really the rows that follow a stray quote."""
    for cell in cells:
        later = cell.strip().split("\n")[1:-1] or cell.strip().split("\n")[1:]
        counts = {line.count(separator) for line in later}
        if separator != " " and len(counts) == 1 and counts.pop() >= max(len(cells) - 1, 1):
            return True
    return False


def _regularity(sample: list[str], separator: str) -> tuple[int, int]:
    """How many rows have the commonest number of cells, and that number."""
    widths: Counter[int] = Counter()
    with suppress(ValueError):  # the sample may end inside quotes
        for _, cells in _split(sample, separator):
            widths[len(cells)] += 1
    del widths[0], widths[1]
    return max(((rows, width) for width, rows in widths.items()), default=(0, 0))


def _find_separator(sample: list[str]) -> str:
    sample = [line for line in sample if not line.startswith("#")] or sample
    found = {separator: _regularity(sample, separator) for separator in _SEPARATORS}
    best = max(found, key=lambda separator: found[separator][0])
    rows, width = found[best]
    spaced_rows, spaced_width = _regularity(sample, " ")
    if 2 * rows < len(sample):
        return " " if 2 * spaced_rows > len(sample) else best if rows else ","
    lines = "".join(sample)
    if best == "\t" and lines.count(",\t") == lines.count("\t"):
        return ","
    if spaced_rows < rows or re.search(r"[,;|] |\t", lines):
        return best
    if best == "," and all(is_number(word) for word in lines.split() if "," in word):
        return " " if spaced_rows else best  # 1,5 2,5
    return " " if spaced_rows > rows and spaced_width >= width else best


def _tabs_only_align(text: Text) -> bool:
    """Whether doubled tabs are padding: rows differ in length, but all hold as many values."""
    widths, filled = set(), set()
    for line in text:
        if "\t" in line.strip():
            widths.add(line.count("\t"))
            padded = "\t\t" in line or line[0] == "\t" or line.rstrip("\n")[-1] == "\t"
            filled.add(
                sum(bool(cell.strip()) for cell in line.split("\t"))
                if padded
                else line.count("\t") + 1
            )
            if len(filled) > 1:
                return False
    return len(widths) > 1
