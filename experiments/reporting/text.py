"""Numbers and names as they are written in sentences and tables."""

from collections.abc import Iterable


def count(number: int, noun: str) -> str:
    """'1 run' or '2 runs'."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listing(names: Iterable[str], most: int = 20, last: str = "and") -> str:
    """'a, b and c', with a count in place of the names after the first `most`."""
    names = list(names)
    if len(names) > most + 1:
        names = [*names[:most], f"{len(names) - most} more"]
    return f" {last} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def p_text(p: float) -> str:
    """A p-value that never rounds to zero, or across the level of significance."""
    if p < 0.001:
        return "< 0.001"
    return "0.049" if 0.0495 <= p < 0.05 else f"{p:.3f}"


def p_clause(p: float) -> str:
    """'p = 0.031' or 'p < 0.001'."""
    text = p_text(p)
    return f"p {text}" if text.startswith("<") else f"p = {text}"


def score_text(value: float) -> str:
    """Four decimals, unless they would hide a value far from the scale of an accuracy."""
    text = f"{value:.4f}" if abs(value) < 1e6 and not 0 < abs(value) < 1e-6 else f"{value:.2e}"
    return "0.0000" if text == "-0.0000" else text


def kass_raftery(two_ln_bf: float) -> str:
    """The reading of 2 ln BF on the scale of Kass and Raftery (1995)."""
    size = abs(two_ln_bf)
    if size < 2:
        return "barely worth a mention"
    strength = "positive" if size < 6 else "strong" if size < 10 else "very strong"
    return f"{strength}, for {'the same error rate' if two_ln_bf > 0 else 'different error rates'}"
