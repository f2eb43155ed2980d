"""Finding the column that dates the rows, and reading it as numbers."""

import re
import warnings
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from svmtune.evaluation.data import names
from svmtune.evaluation.data.cells import is_date, is_missing_number
from svmtune.evaluation.data.columns import ColumnReader
from svmtune.evaluation.data.wording import names_of, quoted

Order = str | None  # day-first or month-first, where the year comes last

_PERIOD = re.compile(
    r"[12]\d{3}(?:[-/M](?:0?[1-9]|1[0-2])|[- ]?Q[1-4])|(?:0?[1-9]|1[0-2])[-/][12]\d{3}"
    r"|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[- ][12]\d{3}"
    r"|\d\d?:\d\d:\d\d(?:\.\d+)?",
    re.I,
)
_DAY_AND_MONTH = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)\b(.*)")
_PLAIN_NUMBERS = re.compile(r"(?:-?\d+(?:\.\d+)?\0){20}")
_COMPACT = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d")
_EPOCH = pd.Timestamp(0, tz="UTC").as_unit("s")
_DAY = 86_400
_MOST_UNDATED = 0.1  # of the rows
_FEWEST_DATES, _FEWEST_NUMBERS = 3, 10


def are_dates(cells: Sequence[str], share: float = 0.9) -> bool:
    """Days, or months, quarters or times of day."""
    return sum(is_date(cell) or bool(_PERIOD.fullmatch(cell)) for cell in cells) > share * len(
        cells
    )


def find_time(
    reader: ColumnReader, free: Iterable[str], series: np.ndarray | None = None
) -> str | None:
    """Dates, or numbers that are named like a time and never fall, within each of the `series`.

    Of several, the finest that the rows are sorted by, or else the first.
    """
    table, found = reader.table, {}
    positions = {name: position for position, name in enumerate(table.names)}
    for name in free:
        column = table.columns[positions[name]]
        head = column[:2000] if isinstance(column, str) else ""
        opening = [] if _PLAIN_NUMBERS.match(head) else head.split("\0")[:20]
        opening = [cell.strip() for cell in opening if not is_missing_number(cell)]
        is_dated = are_dates(opening[:-1] or opening, share=0.5)
        if not (is_dated or names.named_like_time(name)) or names.named_like_birthday(name):
            continue
        try:
            time, has_dates = read_time(reader, positions[name])
        except ValueError:
            if is_dated:
                raise
            continue
        known = pd.Series(time).dropna()
        steps = known.diff() if series is None else known.groupby(series[known.index]).diff()
        is_sorted = not (steps < 0).any() or (has_dates and not (steps > 0).any())
        # Times of day come round again, so they date the rows only where those are sorted.
        has_dates = has_dates and not 0 <= known.min() <= known.max() < _DAY
        has_dates = has_dates or (
            not is_dated and names.named_like_date(name) and known.min() > 20_000
        )
        are_years = names.name_key(name) == "year" and known.between(1800, 2200).all()
        is_varied = known.nunique() >= (
            _FEWEST_DATES if has_dates or are_years else _FEWEST_NUMBERS
        )
        if is_varied and np.isnan(time).mean() <= _MOST_UNDATED and (has_dates or is_sorted):
            found[name] = (has_dates and is_dated, is_sorted, is_sorted * known.nunique())
    return max(found, key=found.__getitem__, default=None)


def read_time(reader: ColumnReader, position: int, usual: Order = None) -> tuple[np.ndarray, bool]:
    """Each row's time, NaN where it has none, and whether these are dates, as seconds."""
    text, name = reader.text(position), reader.table.names[position]
    sample = [cell for cell in pd.unique(text[pd.notna(text)])[:200] if not is_missing_number(cell)]
    if not sample or not (are_dates(sample, share=0.5) or all(map(_COMPACT.fullmatch, sample))):
        return reader.numbers(position), False
    seconds, reader.date_order = read_dates(text, name, reader.options.date_order, usual)
    return seconds, True


def read_dates(
    text: np.ndarray, name: str, asked: Order = None, usual: Order = None
) -> tuple[np.ndarray, Order]:
    """Each cell's seconds, NaN where it has none, and the order in which they were read."""
    codes, cells = pd.factorize(text)
    spellings = _year_first(cells, asked)
    readings = {order: _seconds(spelt) for order, spelt in spellings.items()}
    fewest = min(np.isnan(seconds).sum() for seconds in readings.values())
    readings = {order: each for order, each in readings.items() if np.isnan(each).sum() == fewest}
    chosen = usual if usual in readings else _settle(readings, name, cells[0])
    seconds = readings[chosen]
    unread = [cell for cell in cells[np.isnan(seconds)] if not is_missing_number(cell)]
    if np.isin(codes, np.flatnonzero(pd.Index(cells).isin(unread))).mean() > _MOST_UNDATED:
        raise ValueError(
            f"Column {quoted(name)} holds dates, except for {names_of(unread, 3)}. Correct those, "
            "or use --time none."
        )
    return np.append(seconds, np.nan)[codes], chosen


def without_gaps(reader: ColumnReader, column: str, time: np.ndarray, may_fill: bool) -> np.ndarray:
    absent = np.isnan(time)
    if absent.mean() > _MOST_UNDATED * may_fill:
        raise ValueError(
            f"Column {quoted(column)} gives no time on {reader.places(absent)}. "
            "Fill those cells in, or use --time rows."
        )
    if absent.any():
        reader.notes.append(f"An undated row ({reader.places(absent)}) goes with the one above.")
    return pd.Series(time).ffill().bfill().to_numpy()


def _year_first(cells: np.ndarray, order: str | None) -> dict[Order, list[str]]:
    """The cells with the year in front, once for each way in which 01/02/2024 may be meant."""
    parts = [_DAY_AND_MONTH.fullmatch(cell) for cell in cells]
    if not any(parts):
        return {None: [re.sub(r"(?i)^(\d{4})(?:M|[- ](?=Q))", r"\1-", cell) for cell in cells]}

    def spell(found: re.Match[str], day: int, month: int) -> str:
        century = "" if len(found[3]) == 4 else "19" if found[3] >= "69" else "20"
        if not 0 < int(found[month]) <= 12:
            return ""
        return f"{century}{found[3]}-{found[month]:0>2}-{found[day]:0>2}{found[4]}"

    orders = {"day-first": (1, 2), "month-first": (2, 1)}
    pairs = list(zip(parts, cells, strict=True))
    return {
        key: [spell(found, *places) if found else cell for found, cell in pairs]
        for key, places in orders.items()
        if order in (None, key)
    }


def _seconds(cells: list[str]) -> np.ndarray:
    seconds = np.full(len(cells), np.nan)
    for notation in ("ISO8601", "mixed"):  # the second is far slower
        left = [row for row in np.flatnonzero(np.isnan(seconds)) if cells[row]]
        with warnings.catch_warnings(action="ignore"):  # of time zones given by their names
            stamps = pd.to_datetime(
                # A time of day alone would be given today's date.
                [re.sub(r"^(?=\d\d?:)", "1970-01-01 ", cells[row]) for row in left],
                format=notation,
                errors="coerce",
                utc=True,
            )
        seconds[left] = (stamps - _EPOCH).total_seconds()
    return seconds


def _settle(readings: dict[Order, np.ndarray], name: str, example: str) -> Order:
    """Of two readings, the one that the rows are sorted by; if both agree, the more even."""
    steps = {order: np.diff(seconds[~np.isnan(seconds)]) for order, seconds in readings.items()}
    if len({np.argsort(seconds).tobytes() for seconds in readings.values()}) == 1:
        return min(steps, key=lambda order: np.abs(steps[order]).max(initial=0))
    for order, step in steps.items():
        if (step >= 0).all() or (step <= 0).all():
            return order
    raise ValueError(
        f"In column {quoted(name)}, dates such as {quoted(example)} could begin with the day or "
        "the month. Use --date-order day-first or --date-order month-first, or --time none."
    )


def later_times(times: np.ndarray, count: int, are_seconds: bool) -> np.ndarray:
    """The times that follow these at their own pace, which may be months or working days."""
    if are_seconds and len(times) >= 3:
        stamps = _stamps(times[-30:])
        with warnings.catch_warnings(action="ignore"):  # that it will give an offset, not its name
            pace = pd.infer_freq(stamps)
        if pace:
            ahead = pd.date_range(stamps[-1], periods=count + 1, freq=pace)[1:]
            return (ahead - _EPOCH).total_seconds().to_numpy()
    step = np.median(np.diff(times[-30:])) if len(times) > 1 else 1
    return times[-1] + step * np.arange(1, count + 1)


def spell_times(times: np.ndarray, are_seconds: bool) -> list[str]:
    if not are_seconds:
        return [f"{time:.15g}" for time in times]
    notation = "%Y-%m-%d %H:%M:%S" if (times % _DAY).any() else "%Y-%m-%d"
    return list(_stamps(times).strftime(notation))


def _stamps(seconds: np.ndarray) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(np.round(seconds * 1e6).astype("datetime64[us]"), tz="UTC")
