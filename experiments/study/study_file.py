"""Write the study file that repeats a study."""

import os
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w

from svmtune.experiments.study import plugins
from svmtune.experiments.study.datasets import portable_sources
from svmtune.experiments.study.settings import FILE_FORMAT, KEYS, Settings
from svmtune.tuners import Space, Tuner, Variant, read_tuners, tuner_fingerprint

STUDY_FILE_NAME = "study.toml"

_HEADER = "# Run with: svmtune compare --study FILE. Paths start from `directory`.\n"
_OBJECTS = "# Python objects stand here by name only; replace them to run from this file: {}.\n"


def study_toml(settings: Settings, out: Path) -> tuple[str, bool]:
    """The file, and whether it can run as it is."""
    # Tuners keep their spelling, since it is their name; so paths start where theirs do.
    directory = settings.directory("tuners").resolve()
    unused = ["folds", "check"] if settings.nested else ["outer", "resampling"]
    unused += [] if settings.features else ["size_penalty"]
    own = [settings.per_kernel.get(str(kernel), {}) for kernel in settings.kernel]
    unused += [key for key in ("budget", "space") if all(key in each for each in own)]
    values = {key: getattr(settings, key) for key in KEYS if key not in unused} | settings.reading
    values |= {
        "tuners": [
            each
            for given in settings.tuners
            for each in ([given] if isinstance(given, str) else read_tuners(given, directory))
        ],
        "data": portable_sources(settings, directory),
        "preprocess": "none" if settings.preprocess is None else settings.preprocess,
        "per_kernel": {name: each for name, each in zip(settings.kernel, own, strict=True) if each},
    }
    for key in ("objective", "kernel", "space"):
        if key in values and (source := settings.directory(key).resolve()) != directory:
            values[key] = _located(values[key], source)

    objects: list[str] = []
    table = {"format": FILE_FORMAT, "directory": os.path.relpath(directory, out.resolve())}
    table |= {"preset": settings.preset} if settings.preset else {}
    for key, value in values.items():
        if value is not None and (plain := _plain(value, objects)) not in ({}, []):
            table[key] = plain
    if settings.baseline_is_optional:
        table.pop("baseline", None)  # the preset supplies it again, where it applies
    note = _OBJECTS.format(" ".join(", ".join(objects).split())) if objects else ""
    return _HEADER + note + tomli_w.dumps(table), not objects


def _located(value: Any, directory: Path) -> Any:
    if isinstance(value, list):
        return [_located(each, directory) for each in value]
    if isinstance(value, os.PathLike) or (isinstance(value, str) and plugins.is_space_file(value)):
        return directory / Path(value).expanduser()
    return plugins.locate(value, directory)


def _plain(value: Any, objects: list[str]) -> Any:
    """The value as TOML can hold it. What it cannot hold is named, and added to `objects`."""
    match value:
        case np.generic() | np.ndarray():
            return _plain(value.tolist(), objects)
        case str() | int() | float():
            return value
        case os.PathLike():
            return os.fspath(value)
        case Space():
            return _plain(
                {field.name: getattr(value, field.name) for field in fields(value)}, objects
            )
        case Variant():
            return _plain(
                {value.name: value.spec} if value.named or value.swept else value.spec, objects
            )
        case Tuner() if not tuner_fingerprint(value):  # a built-in one, which its name rebuilds
            return plugins.describe(value)
        case Mapping():
            return {str(key): _plain(each, objects) for key, each in value.items()}
        case list() | tuple():
            return [_plain(each, objects) for each in value]
    objects.append(plugins.describe(value))
    return objects[-1]
