"""What one cell says: a number in some notation, a date, or that its value is missing."""

import re
import unicodedata

# Among text, a word such as "none" or a dash is a value like any other.
MISSING_TEXT = frozenset(
    ("", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "<null>", "\\N")
)
SPREADSHEET_ERRORS = frozenset(("#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"))
MISSING_LABEL = MISSING_TEXT - {"NA", "null"}
_MISSING_NUMBER = frozenset(cell.lower() for cell in MISSING_TEXT) | {
    *("none", "nil", "missing", "n.a.", "n.a", "-nan", ".", "..", "-", "--", "\u2013", "\u2014")
}


def _notation(decimal: str, thousands: str) -> str:
    groups = "|".join(rf"(?:{re.escape(mark)}\d{{3}})+" for mark in (thousands, " ", "'", "\u2019"))
    point = re.escape(decimal)
    return (
        rf"[-+]?(?:(?:[1-9]\d{{0,2}}(?:{groups})|\d+)(?:{point}\d*)?|{point}\d+)(?:[eE][-+]?\d+)?"
    )


_NOTATIONS = {
    ".": re.compile(_notation(".", ","), re.A),
    ",": re.compile(_notation(",", "."), re.A),
}
_NUMBER = "|".join(notation.pattern for notation in _NOTATIONS.values())
_DECORATED = re.compile(rf"[<>=~≤≥(\-$€£¥ ]*(?:{_NUMBER})(?:[)\-*%]| ?[$€£¥%]| [^\d\s]{{1,12}})?")
_WITH_UNIT = re.compile(
    rf"(-?)([$€£¥]?) ?({_NUMBER})( ?[$€£¥%]| ?°[CF]?| [^\W\d]\S{{0,11}}|[kcmμn]?[gmlLs])?"
)
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    rf"(?:\d{{4}}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2(?:\d\d)?\d\d"
    rf"|\d\d?[- ]{_MONTH}[- ](?:\d\d)?\d\d|{_MONTH} \d\d?,? \d{{4}})(?:[T ,]+\d\d?:\d\d.*)?",
    re.I,
)


def plain(cell: str) -> str:
    """Without full-width digits, special spaces and the typographic minus."""
    if cell.isascii():
        return cell.strip()
    folded = re.sub(
        "[\uff01-\uff5e\u00b5\\s]", lambda found: unicodedata.normalize("NFKC", found[0]), cell
    )
    return folded.replace("\u2212", "-").strip()


def is_missing_number(cell: str) -> bool:
    return cell.strip().lower() in _MISSING_NUMBER


def to_number(cell: str, decimal: str) -> float | None:
    """The value of a plain cell under this decimal mark, if it is a number there."""
    if not _NOTATIONS[decimal].fullmatch(cell):
        return None
    digits = re.sub(f"[ '\u2019{'.' if decimal == ',' else ','}]", "", cell)
    return float(digits.replace(",", "."))


def is_number(cell: str) -> bool:
    cell = plain(cell)
    return any(notation.fullmatch(cell) for notation in _NOTATIONS.values())


def resembles_number(cell: str) -> bool:
    """A number, perhaps with a bound, a unit or brackets: <0.01, 5 kg, (12.5)."""
    return bool(_DECORATED.fullmatch(plain(cell)))


def split_unit(cell: str) -> tuple[str, str]:
    """'$5' gives ('5', '$'), and '5 kg' gives ('5', 'kg'). Other cells come back with no unit."""
    found = _WITH_UNIT.fullmatch(cell)
    return (found[1] + found[3], found[2] + (found[4] or "").strip()) if found else (cell, "")


def is_date(cell: str) -> bool:
    return bool(_DATE.fullmatch(cell))
