"""A stored run as it would be, had it ended early."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from svmtune.experiments.results.records import LEADER_COLUMNS

# Only the chosen point has these.
_OF_THE_CHOICE = ("correct", "wrong", "details")


class NoTestScores(ValueError):
    """A nested study was not tested after this many evaluations."""


def cut_run(
    run: Any, leaders: np.ndarray, evaluations: int, checkpoints: Sequence[int] | None
) -> dict[str, Any]:
    """The columns of a run that change when it ends after `evaluations` points."""
    cut = dict.fromkeys(["point", "best_evaluation", "best_batch", *_OF_THE_CHOICE])
    cut |= dict.fromkeys(["validation", "test", "seconds"], np.nan)
    cut["evaluations"] = evaluations
    if not len(leaders):
        return cut
    number, batch, seconds, validation, test = leaders[-1, : len(LEADER_COLUMNS)]
    if checkpoints and evaluations not in checkpoints and np.isnan(test):
        stored = ", ".join(str(n) for n in checkpoints if n < run.stored)
        raise NoTestScores(
            f"A nested study has no test scores after {evaluations} evaluations. "
            f"It has them after {stored or 'the whole budget only'}."
        )
    if number == run.best_evaluation:
        cut |= {name: getattr(run, name) for name in _OF_THE_CHOICE}
    return cut | {
        "point": leaders[-1, len(LEADER_COLUMNS) :].tobytes(),
        "best_evaluation": int(number),
        "best_batch": int(batch),
        "validation": validation,
        "test": test,
        "seconds": np.interp(evaluations, [number, run.evaluations], [seconds, run.seconds]),
    }
