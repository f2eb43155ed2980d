"""`report`, for a study or a table of scores."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from svmtune.experiments.reporting.cautions import cautions
from svmtune.experiments.reporting.documents import (
    Place,
    Report,
    check_out,
    given,
    report_command,
    report_files,
    write_files,
)
from svmtune.experiments.reporting.page import PAGE_NAME
from svmtune.experiments.reporting.score_columns import has_units
from svmtune.experiments.reporting.score_tables import read_scores
from svmtune.experiments.reporting.sections.baseline import baseline_sections
from svmtune.experiments.reporting.sections.methods import methods_section
from svmtune.experiments.reporting.sections.opening import opening
from svmtune.experiments.reporting.sections.ranks import ranks_section
from svmtune.experiments.reporting.sections.scores import scores_section
from svmtune.experiments.reporting.study_report import write_report
from svmtune.experiments.reporting.terminal import terminal_summary
from svmtune.experiments.results.folders import replacing
from svmtune.experiments.results.study import StudyResults, load_study
from svmtune.experiments.statistics import analyse
from svmtune.experiments.statistics.analysis import usual_baseline


def report(
    source: Place | pd.DataFrame | StudyResults,
    out: Place | None = None,
    *,
    baseline: str | None = None,
    names: Mapping[str, str] | None = None,
    tie: float | None = None,
    threshold: float | None = None,
    relative: bool | None = None,
    rank_by: str | None = None,
    seed: int | None = None,
    at_budget: int | None = None,
    show: str | None = None,
    higher_is_better: bool | None = None,
    score: str | None = None,
    dataset: str | None = None,
    method: str | None = None,
    repeat: str | None = None,
    drop: Sequence[str] = (),
    keep: Sequence[str] = (),
    **reading: Any,
) -> Report:
    """Analyse a study, or a table of scores from anywhere, and write the report into `out`.

    A study's report goes into its own folder by default, and takes the options that are not
    given from the study. For a table, nothing is written without `out`. `names` maps display
    names to methods. From `score` on, the arguments say how a table is read; `reading` holds the
    file's options, such as `sheet` and `encoding`.
    """
    options: dict[str, Any] = {
        "baseline": baseline,
        "names": names,
        "tie": tie,
        "threshold": threshold,
    }
    options = given(options | {"relative": relative, "rank_by": rank_by, "seed": seed})
    columns = {"score": score, "dataset": dataset, "method": method, "repeat": repeat}
    layout = given(columns | {"drop": drop, "keep": keep})
    if isinstance(source, str | os.PathLike) and Path(source).expanduser().is_dir():
        source = load_study(source)
    if not isinstance(source, StudyResults):
        if at_budget is not None or show is not None:
            raise ValueError("--at-budget and --show need a study's folder, not a table of scores.")
        return _report_scores(source, out, higher_is_better, options, layout | given(reading))

    if higher_is_better not in (None, source.definition["higher_is_better"]):
        raise ValueError("A study knows which way is better. That flag is for a table of scores.")
    if layout:
        raise ValueError(f"--{next(iter(layout))} is for a table of scores, not a study.")
    if out is not None and Path(out).expanduser().resolve() != source.folder:
        out = check_out(out, "runs.csv")
    return write_report(source, out or source.folder, at_budget=at_budget, show=show, **options)


def _report_scores(
    source: Place | pd.DataFrame,
    out: Place | None,
    higher_is_better: bool | None,
    options: dict[str, Any],
    reading: dict[str, Any],
) -> Report:
    folder = None if out is None else check_out(out)
    runs = read_scores(source, **reading)
    score, notes, design = runs.attrs["score"] or "score", runs.attrs["notes"], runs.attrs["design"]
    if higher_is_better is None and runs.attrs["may_be_loss"]:
        raise ValueError(
            f"The scores are called {score!r}, which may be a loss. Say which way is better: "
            "--lower-is-better or --higher-is-better."
        )
    settings = dict(options)
    if has_units(score) and not settings.keys() & {"tie", "threshold"}:
        settings.setdefault("relative", True)
    methods = list(runs["method"].unique())
    names = {old: new for new, old in settings.pop("names", {}).items()}
    if unknown := [name for name in names if name not in methods]:
        raise ValueError(f"There is no method {unknown[0]!r}. Choose from: {', '.join(methods)}.")
    if len({names.get(name, name) for name in methods}) < len(methods):
        raise ValueError("Two methods would have one name. Give each its own.")
    if names:
        baseline = settings.get("baseline", usual_baseline(methods))
        settings["baseline"] = names.get(baseline, baseline)
        runs["method"] = runs["method"].replace(names)

    analysis = analyse(runs, higher_is_better=higher_is_better is not False, **design, **settings)
    if analysis.rank_by == "validation" or score == "test":
        score = f"{analysis.rank_by} score"
    notes = [*cautions(analysis), *notes]
    remedy = ["Report on the study's folder instead."] if analysis.single_cv else []
    summary = terminal_summary(analysis, score, notes, remedy)
    if folder is None:
        return Report(analysis, summary)

    flags = options | reading | {"out": out, "higher_is_better": higher_is_better}
    commands = [] if isinstance(source, pd.DataFrame) else [report_command(source, flags)]
    sections = [
        opening(analysis, score, notes, remedy),
        scores_section(analysis, score, names.get("default", "default")),
        ranks_section(analysis),
        *baseline_sections(analysis, None),
        methods_section(analysis, None, commands),
    ]
    subtitle = f"By {score}; {'lower' if higher_is_better is False else 'higher'} is better"
    with replacing(folder, report_files(folder)) as staging:
        write_files(staging, analysis, sections, subtitle, cautions=notes)
    return Report(analysis, summary, folder / PAGE_NAME)
