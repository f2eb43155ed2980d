"""Text tables: from lines to rows of cells."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice

from svmtune.evaluation.data.cells import is_number
from svmtune.evaluation.data.formats.grid import Purpose, Row, table_from_rows
from svmtune.evaluation.data.limits import check_limit
from svmtune.evaluation.data.table import FileOptions, Table
from svmtune.evaluation.data.wording import quoted

_SPELT_OUT = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.I)


def read_delimited(lines: list[str], options: FileOptions, purpose: Purpose) -> Table:
    check_limit("rows", len(lines) - 1)
    if hint := _EXCEL_HINT.fullmatch(lines[0]):
        lines[0] = "\n"
    separator = options.separator or (hint[1] if hint else _find_separator(lines))
    separator = _SPELT_OUT.get(separator, separator)
    if len(separator) != 1 or separator in '"\r\n':
        raise ValueError(f"--separator is one character, tab or space, not {quoted(separator)}.")
    rows = _split(lines, separator)
    if separator == "\t" and _tabs_only_align(lines):
        rows = ((line, [cell for cell in cells if cell.strip()]) for line, cells in rows)
    table = table_from_rows(rows, options, purpose, "line")
    table.separator = separator
    return table


def _find_separator(lines: list[str]) -> str:
    """CleverCSV chooses among the marks that most lines have."""
    sample = list(islice((line for line in lines if line.strip() and line[0] != "#"), 50))
    sample = sample[-max(3, 20_000 // max(map(len, sample), default=1)) :]
    marks = [mark for mark in "\t;|, " if 2 * sum(mark in line for line in sample) > len(sample)]
    # Text is full of spaces, so they count only if the other marks are inside numbers: 1,5 2,5.
    words = re.split("[ \n]", re.sub('".*?"', "", "".join(sample)))
    if any(set(word) & set(marks) and not is_number(word) for word in words):
        marks = [mark for mark in marks if mark != " "]
    if marks == [","] and "," not in sample[0] and all(map(is_number, sample[1:])):
        return ";"  # one name above one column of numbers such as 1,5
    if len(marks) < 2:
        return marks[0] if marks else ","
    from clevercsv import Detector

    dialect = Detector().detect("".join(sample), delimiters=marks)
    return (dialect and dialect.delimiter) or marks[0]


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


def _tabs_only_align(lines: list[str]) -> bool:
    """Whether doubled tabs are padding: rows differ in length, but all hold as many values."""
    rows = [line for line in lines if "\t" in line.strip()]
    filled = (sum(bool(cell.strip()) for cell in line.split("\t")) for line in rows)
    return len({line.count("\t") for line in rows}) > 1 and len(set(filled)) == 1
