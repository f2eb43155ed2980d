"""The page that `tune` writes."""

from functools import partial
from pathlib import Path
from typing import Any

from svmtune.evaluation.data.wording import counted, names_of, quoted
from svmtune.experiments.model.workflow import Tuning
from svmtune.experiments.reporting.page import (
    Block,
    Chart,
    Lead,
    Note,
    PageTable,
    Section,
    write_page,
)
from svmtune.experiments.reporting.style import COLUMN
from svmtune.experiments.reporting.tune import class_sections, number_sections, words
from svmtune.experiments.reporting.tune.figures import (
    draw_importances,
    draw_surface,
    interval_table,
)
from svmtune.experiments.reporting.tune.scores import amount_text, number_text

_BY_TASK = {"classification": class_sections.sections, "regression": number_sections.sections}
_PARAMETERS = dict.fromkeys(("C", "gamma", "epsilon"), ".4g")
_DRAWN_COLUMNS = 15


def write_tune_report(tuning: Tuning, settings: dict[str, Any], out: Path) -> Path:
    dataset = tuning.dataset
    sections = [
        Section("Result", _result(tuning)),
        *_BY_TASK[dataset.task](tuning),
        Section("Columns", _columns(tuning)),
        Section("Search", _search(tuning, settings)),
        Section("Data", dataset.describe().splitlines()),
    ]
    subtitle = f"Predicting {quoted(dataset.target)} with {tuning.last.description}"
    return write_page(out, f"A tuned SVM for {dataset.name}", sections, subtitle)


def _in_units(tuning: Tuning, *columns: str) -> dict[str, Any]:
    return dict.fromkeys(columns, amount_text) if tuning.assessment.metric.has_units else {}


def _result(tuning: Tuning) -> list[Block]:
    scores, metric = tuning.assessment, tuning.assessment.metric
    rivals = {words.RIVALS[name]: rival for name, rival in scores.rivals.items()}
    table = interval_table(
        {
            "Tuned": scores.estimate,
            **{name.capitalize(): rival.score for name, rival in rivals.items()},
            **{f"Gain over {name}": rival.gain for name, rival in rivals.items()},
        },
        metric.name,
    )
    caption = f"Scores of held-out rows. {words.BY_TASK[tuning.dataset.task].RIVALS_EXPLAINED}"
    others = interval_table({other.name: value for other, value in scores.also}, "value")
    return [
        Lead(f"{words.expectation(tuning)}."),
        f"The estimate comes from {words.method(tuning)}. No row was predicted by a search or a "
        "fit that had seen it. The saved model was then tuned and fitted on all rows. Its "
        f"validation score, {number_text(tuning.last.validation, tuning.last.metric)} by "
        f"{tuning.last.metric.name}, guided that search and is no estimate.",
        *map(Note, words.notes(tuning)),
        PageTable("estimate", caption, table, _in_units(tuning, *table)),
        PageTable(
            "also", "The tuned model by other metrics.", others, dict.fromkeys(others, amount_text)
        ),
    ]


def _columns(tuning: Tuning) -> list[Block]:
    importances, metric, blocks = tuning.importances, tuning.assessment.metric.name, list[Block]()
    if kept := tuning.selected:
        blocks.append(
            f"The saved model uses {counted(len(kept), 'column')}: {names_of(kept, 200)}."
        )
    if not len(importances):
        return blocks
    drawn, table = importances.head(_DRAWN_COLUMNS), importances.rename_axis("column").reset_index()
    which = "every column"
    if len(importances) < tuning.dataset.features:
        which = "the columns that were strongest in some fold's training rows"
    return [
        *blocks,
        Chart(
            "importances",
            f"The {metric} that held-out rows lose when one column is shuffled, with the standard "
            "deviation over the folds. Columns that stand in for each other share the loss.",
            partial(draw_importances, drawn, metric),
            (4.6, 0.7 + 0.17 * len(drawn)),
        ),
        PageTable(
            "importances",
            f"The importances of {which}.",
            table,
            _in_units(tuning, *table),
            folded=True,
        ),
    ]


def _search(tuning: Tuning, settings: dict[str, Any]) -> list[Block]:
    result, metric, history = tuning.last.result, tuning.last.metric, tuning.history
    weights = f" Class weights: {settings['class_weight']}." if settings["class_weight"] else ""
    formats = _PARAMETERS | _in_units(tuning, "validation", "test")
    return [
        f"The tuner {settings['tuner']} spent {counted(result.evaluations, 'evaluation')} under "
        f"{settings['resampling']}, with seed {settings['seed']}. Missing numbers were filled in, "
        "text was coded, and any scaling, selection or weighting of columns was learnt, from each "
        f"split's training rows alone.{weights}",
        Chart(
            "surface",
            "The chosen kernel's search surface on all rows. Dots are the points scored, and the "
            "star is the one chosen. Any shading is the validation score of the nearest dot.",
            partial(draw_surface, history, result.best, metric.name, metric.is_loss),
            (COLUMN + 1.15, 3.2),
        ),
        PageTable(
            "folds",
            "What each outer fold's search chose. Very different values often score alike, since "
            "a larger C makes up for a smaller gamma.",
            tuning.folds,
            formats,
        ),
        PageTable("search", "Every point scored on all rows.", history, formats, folded=True),
    ]
