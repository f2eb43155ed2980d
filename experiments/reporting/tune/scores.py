"""Scores and intervals as text."""

import math

from svmtune.evaluation.metrics import Metric
from svmtune.experiments.model.intervals import LEVEL, Interval


def number_text(value: float, metric: Metric | None = None, step: float = 1.0) -> str:
    """Three decimals, or enough to show `step`; for a metric in the target's units, four digits."""
    decimals = min(max(3, -math.floor(math.log10(step))), 6) if 0 < step < 1 else 3
    is_amount = (metric and metric.has_units) or abs(value) >= 1000
    return amount_text(value) if is_amount else f"{value:z.{decimals}f}"


def amount_text(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.4g}"


def interval_text(interval: Interval, metric: Metric | None = None) -> str:
    value, low, high = (
        number_text(end, metric, (interval.high - interval.low) / 3) for end in interval
    )
    if math.isnan(interval.low):
        return f"{value} (too few rows for an interval)"
    return f"{value} ({LEVEL:.0%} interval {low} to {high})"
