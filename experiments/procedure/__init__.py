"""The one way to tune: a recipe, its search, its final fit, and nested cross-validation."""

from svmtune.experiments.procedure.found import Choice, Found
from svmtune.experiments.procedure.nested import OuterFold, outer_fold
from svmtune.experiments.procedure.recipe import COMPARE, TUNE, Recipe, read_class_weight
from svmtune.experiments.procedure.search import fit, planned_evaluations, search

__all__ = [
    "COMPARE",
    "TUNE",
    "Choice",
    "Found",
    "OuterFold",
    "Recipe",
    "fit",
    "outer_fold",
    "planned_evaluations",
    "read_class_weight",
    "search",
]
