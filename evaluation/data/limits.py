"""The sizes past which input is refused."""

LIMITS = {
    "bytes unpacked": 2_000_000_000,
    "rows": 2_000_000,
    "columns": 2_000_000,
    "cells": 250_000_000,
    "levels": 5_000,
    "classes": 1_000,
}


def check_limit(
    unit: str, count: int, subject: str = "The data", cure: str = "Use a part of it."
) -> None:
    if count > LIMITS[unit]:
        raise ValueError(f"{subject} has more than the limit of {LIMITS[unit]:,} {unit}. {cure}")


def check_shape(rows: int, columns: int, *, dense: bool = True) -> None:
    check_limit("rows", rows)
    check_limit("columns", columns)
    if dense:
        check_limit("cells", rows * columns)
