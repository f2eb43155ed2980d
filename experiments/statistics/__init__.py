"""Statistics that compare methods over data sets, from a table of runs. Numbers only."""

from svmtune.experiments.statistics.analysis import Analysis, analyse

__all__ = ["Analysis", "analyse"]
