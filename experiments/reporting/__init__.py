"""Reports: one offline HTML page, with each table and figure as a file of its own."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from svmtune.experiments.reporting.build import Report, report, write_report

__all__ = ["Report", "report", "write_report"]


def __getattr__(name: str) -> Any:
    # Lazy, so that writing a CSV file loads neither matplotlib nor the statistics.
    if name in __all__:
        return getattr(import_module("svmtune.experiments.reporting.build"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
