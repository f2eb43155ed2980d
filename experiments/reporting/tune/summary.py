"""summary.json."""

import json
import math
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from svmtune.experiments.model.intervals import LEVEL, Interval
from svmtune.experiments.model.workflow import Tuning
from svmtune.experiments.reporting.tune.words import BY_TASK, notes

SUMMARY_NAME = "summary.json"
SUMMARY_FORMAT = "svmtune-tune"
SUMMARY_VERSION = 2


def summarise(tuning: Tuning, settings: dict[str, Any]) -> dict[str, Any]:
    scores, found = tuning.assessment, tuning.last
    summary = {
        "format": SUMMARY_FORMAT,
        "format_version": SUMMARY_VERSION,
        "task": tuning.dataset.task,
        **found.params,
        "description": found.description,
        "metric": scores.metric.name,
        "higher_is_better": not scores.metric.is_loss,
        "validation": tuning.last.validation,
        "interval_level": LEVEL,
    }
    intervals = {"estimate": scores.estimate, scores.metric.name: scores.estimate}
    intervals |= {metric.name: interval for metric, interval in scores.also}
    for name, interval in (intervals | tuning.details.measures).items():
        summary |= _with_interval(name, interval)
    for name, rival in scores.rivals.items():
        summary |= {name: rival.score, **_with_interval(f"gain_over_{name}", rival.gain)}
    summary |= BY_TASK[tuning.dataset.task].summary(tuning) | {
        "importances": tuning.importances["importance"].to_dict(),
        "importance_spreads": tuning.importances["spread"].to_dict(),
        "selected": tuning.selected,
        "evaluations": found.result.evaluations,
        "cautions": notes(tuning),
        "data": tuning.dataset.summary(),
        "settings": settings,
        "versions": {name: version(name) for name in ("svmtune", "scikit-learn", "skops")},
    }
    return _for_json(summary)


def holds_summary(folder: Path) -> bool:
    """Whether the folder is that of an earlier tuning."""
    try:
        return json.loads((folder / SUMMARY_NAME).read_bytes())["format"] == SUMMARY_FORMAT
    except (OSError, ValueError, LookupError, TypeError):
        return False


def _with_interval(name: str, interval: Interval) -> dict[str, Any]:
    ends = None if math.isnan(interval.low) else [interval.low, interval.high]
    return {name: interval.value, f"{name}_interval": ends}


def _for_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _for_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_for_json(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
