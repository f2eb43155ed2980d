"""The sizes past which input is refused."""

LIMITS = {
    "bytes unpacked": 2_000_000_000,
    "rows": 2_000_000,
    "columns": 2_000_000,
    "cells": 250_000_000,
    "levels": 5_000,
    "classes": 1_000,
    "times its packed size": 200,
}
# Below this many unpacked bytes, a file may be packed as tightly as it likes.
_HARMLESS_BYTES = 100_000_000


def check_limit(
    unit: str, count: int, subject: str = "The data", cure: str = "Use a part of it."
) -> None:
    if count > LIMITS[unit]:
        raise ValueError(f"{subject} has more than the limit of {LIMITS[unit]:,} {unit}. {cure}")


def check_unpacking(unpacked: int, packed: int) -> None:
    check_limit("bytes unpacked", unpacked, "The file")
    if unpacked > _HARMLESS_BYTES:
        cure = "If it really is data, unpack it first."
        check_limit("times its packed size", unpacked // packed, "Unpacked, the file", cure)


def check_shape(rows: int, columns: int, *, dense: bool = True) -> None:
    check_limit("rows", rows)
    check_limit("columns", columns)
    if dense:
        check_limit("cells", rows * columns)
