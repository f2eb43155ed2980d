"""Finding the table in rows of cells: under any title, with or without a header."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, pairwise

import numpy as np

from svmtune.evaluation.data.cells import is_number
from svmtune.evaluation.data.formats.header import is_header, names_numeric_columns
from svmtune.evaluation.data.limits import check_shape
from svmtune.evaluation.data.names import TARGET_NAMES, complete_names, match_names
from svmtune.evaluation.data.table import CELL_BREAK, FileOptions, Table
from svmtune.evaluation.data.wording import counted, listing, quoted

Row = tuple[int, list[str]]  # where it stands in the source, and its cells

ROW_NAMES = "row name"
_HEAD_ROWS = 100
_CHUNK_CELLS = 500_000
_SUMMARY_WORDS = ("total", "totals", "grand total", "sum", "mean", "average")


@dataclass(frozen=True)
class Purpose:
    """What the caller knows about the table that it wants."""

    singled_out: Sequence[str] = ()  # columns that are asked for by name
    known_names: Sequence[str] = ()  # a first row that holds any of these is the header
    every_row: bool = False  # rows of empty cells between others, and totals, count too


def table_from_rows(
    rows: Iterable[Row], options: FileOptions, purpose: Purpose, place_word: str
) -> Table:
    rows = _without_gaps(rows, purpose.every_row)
    head = list(islice(rows, _HEAD_ROWS))
    if not head:
        raise ValueError("There are no rows of data.")
    start = _table_start([cells for _, cells in head], options.header)
    titles, head = head[:start], head[start:]
    notes = [f"Skipped {counted(start, place_word)} above the table."] if titles else []
    width = _usual_width([cells for _, cells in head[1:] or head])
    has_row_names = _align_first_row(head, width)
    summary_words = set() if options.transpose or purpose.every_row else set(_SUMMARY_WORDS)
    rows = _even_rows(chain(head, rows), head, width, summary_words, place_word, notes)
    if options.header is not False and _is_plainly_header([cells for _, cells in head]):
        rows = _without_repeats_of_first(rows, place_word, notes)
    if options.transpose:
        rows = enumerate(map(list, zip(*(cells for _, cells in rows), strict=True)), 1)
        rows = _without_gaps(rows, keep_empty_rows=False)
        place_word = "column"
    places, columns = _pack_columns(rows)

    first = [" ".join(column.partition(CELL_BREAK)[0].split()) for column in columns]
    first[0] = first[0].removeprefix("# ")
    has_header = options.header
    if has_header is None and purpose.known_names:
        below = [cells for _, cells in head[1:] if not options.transpose]
        has_header = bool(match_names(purpose.known_names, first))
        has_header = has_header or names_numeric_columns(first, below)
    elif has_header is None:
        has_header = has_row_names or is_header(first, columns)
    if has_header:
        places, columns = places[1:], [column.partition(CELL_BREAK)[2] for column in columns]
    if not len(places):
        raise ValueError("There is a header, but there are no rows of data under it.")

    given = first if has_header else [""] * len(first)
    if has_row_names and not options.transpose:
        given[0] = ROW_NAMES
    # Margins go, but an empty column inside a table without a header still holds its place.
    used = [j for j, column in enumerate(columns) if given[j] or column.strip(" \t" + CELL_BREAK)]
    if not has_header and used:
        used = list(range(len(given)) if purpose.known_names else range(used[0], used[-1] + 1))
    names = complete_names([given[j] for j in used])
    unnamed = {name for name, j in zip(names, used, strict=True) if not given[j]}
    return Table(
        names, [columns[j] for j in used], places, place_word, has_header, unnamed, notes=notes
    )


def _filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def _extent(cells: list[str]) -> int:
    return next((j + 1 for j in reversed(range(len(cells))) if cells[j].strip()), 0)


def _usual_width(rows: list[list[str]]) -> int:
    counts = Counter(len(cells) for cells in rows)
    several = [width for width in counts if width > 1 and 4 * counts[width] > counts[1]]
    return max(several or counts, key=lambda width: (counts[width], width))


def _without_gaps(rows: Iterable[Row], keep_empty_rows: bool) -> Iterator[Row]:
    waiting: list[Row] | None = None
    for row in rows:
        if any(map(str.strip, row[1])):
            yield from waiting or ()
            yield row
            waiting = []
        elif keep_empty_rows and waiting is not None and len(row[1]) > 1:
            waiting.append(row)


def _table_start(head: list[list[str]], header: bool | None) -> int:
    """How many rows are a title, comments, or headings over the real header."""
    width = _usual_width(head)
    fullest = max(_filled(cells) for cells in head if len(cells) == width)
    start = 0
    for cells, following in pairwise(head):
        is_comment = cells[0].lstrip().startswith("#")
        if is_comment and cells[0].strip() == "#" and len(cells) == width + 1:
            del cells[0]  # "# a b c", as numpy.savetxt writes a header
        has_words = any(cell.strip() and not is_number(cell) for cell in cells[:50])
        header_follows = header is not False and names_numeric_columns(following, head[start + 2 :])
        if len(cells) < width - 1 or len(cells) == 1 < width:
            is_title = is_comment or not all(map(is_number, cells[1:] or cells))
            is_title = is_title and (is_comment or 2 * len(cells) <= max(width, 4))
            is_title = is_title or (header_follows and has_words)
        elif _filled(cells) == 1 < fullest and has_words and cells[0].strip():
            is_title = True
        else:
            is_sparser = _filled(cells) < _filled(following) or len(cells) > width
            is_note = len(cells) != width or (width == 1 and following[0].startswith("#"))
            is_title = (is_comment and is_note) or ((is_sparser or is_comment) and header_follows)
        if not is_title:
            break
        start += 1
    # Details of an export ("Date:, 2024") may fill several rows, but a header ends them.
    for later in range(start + 1, min(len(head), start + 30)):
        if 2 * _filled(head[later - 1]) > fullest:
            break
        if header is not False and names_numeric_columns(head[later], head[later + 1 :]):
            start = later
    return start


def _align_first_row(head: list[Row], width: int) -> bool:
    """R writes a header with no field above the row names. Mend that, and say if it was so."""
    first = head[0][1]
    body = [cells for _, cells in head[1:] if len(cells) == width]
    has_row_names = (
        len(first) == width - 1
        and not any(map(is_number, first))
        and len({cells[0] for cells in body}) == len(body)
        and any(_extent(cells) > _extent(first) for cells in body)
    )
    if has_row_names:
        first.insert(0, "")
    return has_row_names


def _is_plainly_header(head: list[list[str]]) -> bool:
    names_target = any(cell.strip().lower() in TARGET_NAMES for cell in head[0])
    names_target = names_target and not any(map(is_number, head[0]))
    return names_target or names_numeric_columns(head[0], head[1:])


def _without_repeats_of_first(
    rows: Iterator[Row], place_word: str, notes: list[str]
) -> Iterator[Row]:
    """Files that were joined end to end bring their headers along."""
    first = next(rows)
    yield first
    repeats = []
    for place, cells in rows:
        if cells == first[1]:
            repeats.append(str(place))
        else:
            yield place, cells
    if repeats:
        notes.append(f"Skipped the repeated header on {place_word} {listing(repeats)}.")


def _even_rows(
    rows: Iterable[Row],
    head: list[Row],
    width: int,
    summary_words: set[str],
    place_word: str,
    notes: list[str],
) -> Iterator[Row]:
    """Rows of one width, without comments, footnotes and a closing row of totals."""
    needed = min(width, max(_extent(cells) for _, cells in head))
    footer: list[Row] = []  # rows that are no data if nothing follows them

    def even(row: Row) -> Row:
        place, cells = row
        if len(cells) == width:
            return row
        if len(cells) < needed or _extent(cells) > width:
            raise ValueError(
                f"{place_word.capitalize()} {place} has {counted(len(cells), 'cell')}, but most "
                f"have {width}. It starts with {quoted(cells[0])}. Correct it, put quotes around "
                "text that holds the separator, or name the separator with --separator."
            )
        return place, (cells + [""] * width)[:width]

    for row in rows:
        cells = row[1]
        opening = cells[0].strip().lower().rstrip(":")
        if opening.startswith("#") and len(cells) != width:
            continue
        is_footnote = len(cells) == 1 < width and not is_number(opening)
        if row is not head[0] and (is_footnote or opening in summary_words):
            footer.append(row)
            if len(footer) < 10:
                continue
        for held in footer:
            summary_words.clear()  # they are values in this table
            if held is not row:
                yield even(held)
        footer.clear()
        yield even(row)
    if len({cells[0] for _, cells in footer}) < len(footer):
        yield from map(even, footer)
    else:
        notes.extend(
            f"Skipped {place_word} {place}, under the table: {quoted(cells[0])}."
            for place, cells in footer
        )


def _pack_columns(rows: Iterator[Row]) -> tuple[np.ndarray, list[str]]:
    """Pack a few rows at a time, since a string for each cell takes ten times the memory."""
    chunk = [next(rows)]
    width = len(chunk[0][1])
    places: list[int] = []
    pieces = []
    while chunk := chunk + list(islice(rows, max(_CHUNK_CELLS // width, 100))):
        places += [place for place, _ in chunk]
        check_shape(len(places) - 1, width)
        pieces.append(list(map(CELL_BREAK.join, zip(*(cells for _, cells in chunk), strict=True))))
        chunk = []
    return np.array(places), list(map(CELL_BREAK.join, zip(*pieces, strict=True)))
