"""What the held-out predictions say: the estimate, and the gain over each rival."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from svmtune.evaluation.metrics import Metric
from svmtune.experiments.model.held_out import HeldOut
from svmtune.experiments.model.intervals import Interval


class Rival(NamedTuple):
    score: float
    gain: Interval  # above 0 where the tuned model is better


@dataclass(frozen=True)
class Assessment:
    """Scores have the sign that users know."""

    metric: Metric
    estimate: Interval
    rivals: dict[str, Rival]
    also: list[tuple[Metric, Interval]]  # the estimate by other metrics


def assess(
    tuned: HeldOut, rivals: Mapping[str, HeldOut], metric: Metric, others: Sequence[Metric]
) -> Assessment:
    jackknife = tuned.jackknife()
    own = jackknife.scores(tuned.scorer(metric))
    theirs = {name: jackknife.scores(rival.scorer(metric)) for name, rival in rivals.items()}
    return Assessment(
        metric,
        tuned.interval(metric, own),
        {
            name: Rival(float(metric.shown(scores[0])), jackknife.interval(own - scores))
            for name, scores in theirs.items()
        },
        [(other, tuned.interval(other)) for other in others if other.name != metric.name],
    )
