"""Column names: matching them as people type them, and what they suggest."""

import re
import unicodedata
from collections.abc import Sequence
from difflib import get_close_matches

from svmtune.evaluation.data.wording import names_of, quoted

CLASS_NAMES = ("targetclass", "classlabel", "label", "labels", "class", "classes")
TARGET_NAMES = ("target", *CLASS_NAMES)
# A feature may well have one of these.
WEAK_TARGET_NAMES = ("outcome", "diagnosis", "survived", "species", "y")
SPLIT_NAMES = ("split", "fold", "kfold", "set", "subset", "partition", "train", "istrain", "istest")

_ID_WORDS = {"id", "uid", "uuid", "guid", "identifier", "barcode", "accession"}
_PEOPLE = (
    "subject|subj|patient|participant|person|individual|volunteer|donor|speaker|respondent|proband"
    "|animal|mouse|rat"
)
_ANIMALS = "rabbit|monkey|cow|calf|pig|sheep|horse|dog|chick|bird"
_NUMBERED = "(u?id|identifier|no|nr|nbr|num|number|name|code)?"
_UNIT_OF_STUDY = re.compile(
    f"({_PEOPLE}|sample|case|row|record|obs|observation|instance|serial|name|specimen|customer"
    f"|client|user|student|employee){_NUMBERED}"
)
_PERSON = re.compile(
    f"(study|test|unique|u|id|code)?({_PEOPLE}|{_ANIMALS})({_NUMBERED}|index|idx|key|ref|tag)"
    "|user(name)?|pid|sub|mrn|(user|customer|client|student|employee|worker|child|infant|athlete"
    "|player|driver|sub|pat|pt|ppt)(id|no|code|number)"
)
_TIME = re.compile(
    "(unix|posix|epoch|elapsed|event|utc)?(time|timestamp|datetime|date|when|t|year|month|week|day"
    "|hour|minute|second|period|step|timestep|unix|epoch|elapsed)"
    "(s|ms|sec|secs|seconds|min|minutes|h|hours|days|utc|index|no|number)?"
)
_COUNTERS = ("index", "idx", "no", "nr", "unnamed0", "")


def name_key(name: str) -> str:
    """What is left of a name without its case, spacing and word separators."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    # Between digits they count: 1.5 is not 15.
    return re.sub(r"(?<!\d)[\s_.\-]|[\s_.\-](?!\d)", "", folded)


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def named_like_id(name: str) -> bool:
    words = _words(name)
    at_an_end = {*words[:1], *words[-1:]}
    return bool(at_an_end & _ID_WORDS or _UNIT_OF_STUDY.fullmatch("".join(words)))


def named_like_counter(name: str) -> bool:
    """Names that a row number has, and so may a measurement: an index, or the gas NO."""
    return "".join(_words(name)) in _COUNTERS


def named_by_position(name: str, position: int) -> bool:
    """V7 as the seventh column, the way that prepared benchmark sets name their features."""
    return bool(re.fullmatch(rf"[A-Za-z]+{position + 1}", name))


def named_like_date(name: str) -> bool:
    words = _words(name)
    return 0 < len(words) <= 2 and words[-1] in ("date", "datetime", "timestamp", "yyyymmdd")


def named_like_person(name: str) -> bool:
    return bool(_PERSON.fullmatch("".join(_words(name))))


def named_like_time(name: str) -> bool:
    # A capital T is a temperature.
    return named_like_date(name) or (name != "T" and bool(_TIME.fullmatch("".join(_words(name)))))


def named_like_birthday(name: str) -> bool:
    """A date that describes its row, and does not say when the row was recorded."""
    return bool(re.search(r"birth|\bborn|\bdob\b|expir|death|\bdod\b", " ".join(_words(name))))


def complete_names(names: Sequence[str]) -> list[str]:
    """Give every column a name of its own: its position if it has none or shares one."""
    complete: dict[str, None] = {}
    for position, name in enumerate(names, 1):
        name = name or f"column {position}"
        while name in complete:
            name = f"{name} (column {position})"
        complete[name] = None
    return list(complete)


def match_names(wanted: Sequence[str], names: Sequence[str]) -> dict[str, int]:
    """The position of each wanted name that is there, exactly or else beyond doubt."""
    exact = {name: position for position, name in enumerate(names)}
    found = {name: exact[name] for name in wanted if name in exact}
    if len(found) == len(wanted):
        return found
    spare: dict[str, list[int]] = {}
    for name, position in exact.items():
        if name not in found:
            spare.setdefault(name_key(name), []).append(position)
    for name in wanted:
        if name not in found and len(spare.get(name_key(name), ())) == 1:
            found[name] = spare.pop(name_key(name))[0]
    return found


def find_columns(wanted: Sequence[str | int], names: Sequence[str], flag: str) -> list[str]:
    """Columns by name or number. A text that is no column may list several with commas."""
    exact, found = set(names), []
    for item in map(str, wanted):
        parts = [item] if item in exact or match_names([item], names) else item.split(",")
        found += [
            part if part in exact else names[find_column(part, names, flag)] for part in parts
        ]
    return found


def find_sheet(wanted: str | int, names: list[str]) -> str:
    text = str(wanted)
    if found := match_names([text], names):
        return names[found[text]]
    if text.isdecimal() and 1 <= int(text) <= len(names):
        return names[int(text) - 1]
    raise ValueError(f"There is no sheet {quoted(text)}. --sheet takes {names_of(names, 12)}.")


def find_column(wanted: str | int, names: Sequence[str], flag: str) -> int:
    """The position of a column given by name, by number from 1, or as `first` or `last`."""
    text = str(wanted).strip()
    if found := match_names([text], names):
        return found[text]
    number = {"first": 1, "last": len(names)}.get(text, int(text) if text.isdecimal() else 0)
    if 1 <= number <= len(names):
        return number - 1
    close = get_close_matches(text, names[:5000], n=3)
    advice = f"Did you mean {names_of(close)}?" if close else f"There are {names_of(names, 12)}."
    raise ValueError(
        f"There is no column {quoted(text)} for {flag}. {advice} "
        f"Give a name, or a number from 1 to {len(names)}."
    )
