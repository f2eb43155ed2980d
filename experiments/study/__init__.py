"""Studies: data sets × methods × repeats under one protocol, stored as they run."""

from importlib import import_module
from typing import Any

# Loaded on first use: a worker needs neither the store nor the report.
_HOMES = {
    "compare": "svmtune.experiments.study.api",
    "load_study": "svmtune.experiments.study.results",
    "StudyResults": "svmtune.experiments.study.results",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
