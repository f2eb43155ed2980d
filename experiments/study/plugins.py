"""Users' own code in a study: finding it, telling it apart, and packing it for workers."""

import json
import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

import cloudpickle

from svmtune.tuners import Space, load_object, ship_by_value, tuner_identity

_NAMES_CODE = re.compile(r"(.+\.py|[\w.]+):[A-Za-z_]\w*")


def describe(value: Any) -> str:
    """Text for a setting that stays the same from one process to the next."""
    return value if isinstance(value, str) else tuner_identity(value)


def text(value: Any) -> str | None:
    return None if value is None else describe(value)


def pack(value: Any, name: str) -> bytes:
    """`value`, with the code of it that a worker could not import."""
    ship_by_value(value)
    try:
        return cloudpickle.dumps(value)
    except Exception as error:
        raise ValueError(
            f"{name} cannot be sent to a worker ({error}). "
            "Create files, locks and connections inside the function that uses them."
        ) from error


def locate(spec: Any, directory: Path) -> Any:
    """FILE.py:NAME with its path starting from `directory`. Anything else stays as it is."""
    file, is_file, name = spec.partition(".py:") if isinstance(spec, str) else ("", "", "")
    return f"{directory / Path(file).expanduser()}.py:{name}" if is_file else spec


def load_function(spec: Any, directory: Path) -> Any:
    """What FILE.py:NAME or MODULE:NAME names. Anything else stays as it is."""
    if not isinstance(spec, str) or not _NAMES_CODE.fullmatch(spec.strip()):
        return spec
    home, _, name = locate(spec.strip(), directory).rpartition(":")
    return load_object(home, name)


def load_space(space: Any, directory: Path) -> Any:
    """Ranges, a `Space`, or a function of (X, y) that gives those; from a file if one is named."""
    space = load_function(os.fspath(space) if isinstance(space, os.PathLike) else space, directory)
    if not isinstance(space, str) or not is_space_file(space):
        return as_space(space)
    path = directory / Path(space).expanduser()
    if path.suffix == ".py":
        return as_space(load_object(str(path), "space"))
    ranges = path.read_text("utf-8-sig")
    readers = {".toml": tomllib.loads, ".json": json.loads}
    try:
        return (
            as_space(readers[path.suffix](ranges))
            if path.suffix in readers
            else ranges.replace("\n", ",")
        )
    except ValueError as error:
        raise ValueError(f"Cannot read the space in {path}: {error}") from None


def is_space_file(name: str) -> bool:
    return name.endswith((".py", ".toml", ".json", ".txt"))


def as_space(space: Any) -> Any:
    """A table of a `Space`'s fields, as a study file holds one, becomes that `Space`."""
    if not isinstance(space, Mapping) or not {"names", "low", "high"} <= space.keys():
        return space
    return Space(
        **{field.name: space[field.name] for field in fields(Space) if field.name in space}
    )
