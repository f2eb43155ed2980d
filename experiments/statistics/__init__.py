"""Statistics that compare methods over data sets, from a table of runs."""

from svmtune.experiments.statistics.analysis import Analysis, analyse
from svmtune.experiments.statistics.reading import read_scores
from svmtune.experiments.statistics.terminal import terminal_summary

__all__ = ["Analysis", "analyse", "read_scores", "terminal_summary"]
