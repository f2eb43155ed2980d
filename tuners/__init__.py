"""Propose points. This layer knows nothing of SVMs or data."""

from svmtune.tuners.plugins.check import Check, TunerCheckError, check_tuner, run_checks
from svmtune.tuners.plugins.identity import (
    ship_by_value,
    tuner_fingerprint,
    tuner_identity,
    used_libraries,
)
from svmtune.tuners.plugins.lookup import TunerInfo, available_tuners, load_object, make_tuner
from svmtune.tuners.plugins.specs import split_specs
from svmtune.tuners.plugins.variants import Variant, each, read_tuners
from svmtune.tuners.result import SearchResult
from svmtune.tuners.scores import UNDEFINED
from svmtune.tuners.search import SearchOver, run_search
from svmtune.tuners.space import Space
from svmtune.tuners.tuner import Score, Tuner, tuner_name, tuner_options

__all__ = [
    "UNDEFINED",
    "Check",
    "Score",
    "SearchOver",
    "SearchResult",
    "Space",
    "Tuner",
    "TunerCheckError",
    "TunerInfo",
    "Variant",
    "available_tuners",
    "check_tuner",
    "each",
    "load_object",
    "make_tuner",
    "read_tuners",
    "run_checks",
    "run_search",
    "ship_by_value",
    "split_specs",
    "tuner_fingerprint",
    "tuner_identity",
    "tuner_name",
    "tuner_options",
    "used_libraries",
]
