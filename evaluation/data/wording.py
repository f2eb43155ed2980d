"""Small pieces of the reader's messages."""

from collections.abc import Iterable


def quoted(value: object) -> str:
    """A user's value, shortened, with control characters made visible."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listing(items: Iterable[str], most: int = 6) -> str:
    items = list(items)
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more


def names_of(values: Iterable[object], most: int = 6) -> str:
    return listing(map(quoted, values), most)


def counted(number: int, noun: str) -> str:
    ending = "" if number == 1 else "es" if noun.endswith("s") else "s"
    return f"{number:,} {noun}{ending}"
