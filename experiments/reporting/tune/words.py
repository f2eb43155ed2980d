"""A tuning in sentences, for the terminal and the page."""

from typing import Any

from svmtune.evaluation.data.wording import counted, names_of, quoted
from svmtune.experiments.model.workflow import Tuning
from svmtune.experiments.reporting.tune import classification, regression
from svmtune.experiments.reporting.tune.cautions import cautions
from svmtune.experiments.reporting.tune.scores import interval_text, number_text

BY_TASK: dict[str, Any] = {"classification": classification, "regression": regression}
RIVALS = {
    "default": "the default setting",
    "guessing": "guessing",
    "last_value": "the last value",
    "mean": "the mean",
    "linear": "a linear model",
}
_SHOWN_COLUMNS = 5


def describe(tuning: Tuning) -> str:
    """The result for the terminal."""
    scores, found = tuning.assessment, tuning.last
    metric = scores.metric
    lines = [
        f"Chosen: {found.description}, after {counted(found.result.evaluations, 'evaluation')}",
        expectation(tuning),
        f"  by {method(tuning)}",
        *(f"  {other.name:<18} {interval_text(value, other)}" for other, value in scores.also),
        *(
            f"Gain over {RIVALS[name]} ({number_text(rival.score, metric)}): "
            + interval_text(rival.gain, metric)
            for name, rival in scores.rivals.items()
        ),
        *BY_TASK[tuning.dataset.task].lines(tuning),
    ]
    if kept := tuning.selected:
        lines.append(
            f"Kept {len(kept):,} of {tuning.dataset.features:,} columns: {names_of(kept, 30)}"
        )
    losses = tuning.importances["importance"].head(_SHOWN_COLUMNS)
    if len(losses := losses[losses > 0]):
        shown = (
            f"{quoted(name)} {number_text(loss, metric, loss)}" for name, loss in losses.items()
        )
        lines.append(
            f"Columns that matter most ({metric.name} lost without each): {', '.join(shown)}"
        )
    return "\n".join(lines + [f"Note: {note}" for note in notes(tuning)])


def expectation(tuning: Tuning) -> str:
    metric, estimate = tuning.assessment.metric, tuning.assessment.estimate
    direction = ", where lower is better" * metric.is_loss
    return f"Expected {metric.name} on new data: {interval_text(estimate, metric)}{direction}"


def method(tuning: Tuning) -> str:
    dataset, procedure = tuning.dataset, tuning.procedure
    clauses = [
        f"nested cross-validation of the whole tuning in {counted(len(tuning.folds), 'fold')}"
    ]
    order = quoted(dataset.time_column) if dataset.time_column else "the order of the rows"
    if procedure.startswith("forward"):
        clauses.append(f"each tested on what follows its training rows, by {order}")
    elif procedure.startswith("blocked"):
        clauses.append(f"each a stretch of time, by {order}")
    if dataset.groups is not None:
        unit = quoted(dataset.group_column) if dataset.group_column else "group"
        clauses.append(f"with the rows of each {unit} kept in one fold")
    return ", ".join(clauses)


def notes(tuning: Tuning) -> list[str]:
    """What was decided, and what a user should know before relying on the model."""
    own = list(BY_TASK[tuning.dataset.task].notes(tuning))
    _, low, high = tuning.assessment.estimate
    for name, rival in tuning.assessment.rivals.items():
        # A rival's own score can be far less sure than ours, as guessing is in time.
        is_clear = rival.gain.value > 0 and (rival.score < low or rival.score > high)
        if name in ("guessing", "mean", "last_value") and not (rival.gain.low > 0 or is_clear):
            own.append(f"These rows do not show that the model is better than {RIVALS[name]}.")
        elif name == "linear" and rival.gain.high < 0 and tuning.last.params["kernel"] != name:
            own.append("A linear model does better here. Try --kernel linear.")
    return [*own, *cautions(tuning)]
