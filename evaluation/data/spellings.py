"""Text values that differ only in letter case, spacing or a final full stop."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

import numpy as np

from svmtune.evaluation.data.wording import listing, names_of, quoted

LETTER_CASES = ("merge", "keep")


def _bare(value: str) -> str:
    value = unicodedata.normalize("NFKC", value)
    return re.sub(r"(?<!\d) | (?!\d)|(?<=\w)\.$", "", value)


def _case_may_matter(spellings: list[str]) -> bool:
    """Case tells 'a' from 'A' and the genotype 'Aa' from 'aa', but not 'Yes' from 'yes'."""
    bare = {_bare(spelling) for spelling in spellings}
    letters = [letter for letter in min(bare).casefold() if letter.isalpha()]
    is_word = len(set(letters)) > 2 or "".join(letters) in ("no", "on", "off", "ok")
    is_genotype = letters[::2] == letters[1::2]
    return len(bare) > 1 and (is_genotype or not is_word)


def unify_spellings(
    values: np.ndarray, column: str, letter_case: str | None, notes: list[str]
) -> np.ndarray:
    """Give each value its commonest spelling, or ask where case may carry meaning."""
    counts = Counter(value for value in values if isinstance(value, str))
    families: dict[str, list[str]] = {}
    for value in sorted(counts, key=lambda value: (-counts[value], value)):
        key = _bare(value) if letter_case == "keep" else _bare(value).casefold()
        families.setdefault(key, []).append(value)
    usual = {}
    for family in families.values():
        if len(family) > 1 and letter_case is None and _case_may_matter(family):
            raise ValueError(
                f"In column {quoted(column)}, {names_of(family)} differ only in letter case. Use "
                "--letter-case merge if they are one value, or --letter-case keep if they are not."
            )
        usual.update(dict.fromkeys(family[1:], family[0]))
    if not usual:
        return values
    changes = listing(f"{quoted(old)} as {quoted(new)}" for old, new in usual.items())
    notes.append(f"In column {quoted(column)}, read {changes}.")
    return np.array([usual.get(value, value) for value in values], dtype=object)


def respell(values: np.ndarray, known: Iterable[str]) -> np.ndarray:
    """Spell values as the known ones that they stand for; leave those that stand for none."""

    def key(value: str) -> str:
        # A spreadsheet or pandas turns the levels 01 and 1 into 1 and 1.0.
        return re.sub(r"^\+?0*(\d+)(\.0*)?$", r"\1", _bare(value).casefold())

    known = set(known)
    families: dict[str, list[str]] = {}
    for level in known:
        families.setdefault(key(level), []).append(level)
    changes = {
        value: families[key(value)][0]
        for value in set(values) - known
        if isinstance(value, str) and len(families.get(key(value), ())) == 1
    }
    return np.array([changes.get(value, value) for value in values], dtype=object)
