"""From a study or a table of scores to statistics.json, report.html and a summary."""

import json
import os
import shlex
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from svmtune.experiments.reporting.cautions import cautions, study_cautions
from svmtune.experiments.reporting.conclusion import findings
from svmtune.experiments.reporting.export import as_plain_data
from svmtune.experiments.reporting.page import PAGE_NAME, Lead, Section, files_of_page, write_page
from svmtune.experiments.reporting.score_tables import looks_like_loss, read_scores
from svmtune.experiments.reporting.sections import record
from svmtune.experiments.reporting.sections.baseline import baseline_sections
from svmtune.experiments.reporting.sections.ranks import ranks_section
from svmtune.experiments.reporting.sections.scores import scores_section
from svmtune.experiments.reporting.sections.searches import searches_section
from svmtune.experiments.reporting.terminal import terminal_summary
from svmtune.experiments.reporting.text import count
from svmtune.experiments.results.files import write_atomically, write_csv
from svmtune.experiments.results.folders import check_folder, replacing
from svmtune.experiments.results.store import has_study
from svmtune.experiments.results.study import StudyResults, load_study
from svmtune.experiments.statistics import Analysis, analyse

STATISTICS_NAME = "statistics.json"
STUDY_OPTIONS = ("baseline", "tie", "threshold", "rank_by", "seed")
Place = str | os.PathLike[str]


@dataclass(frozen=True, repr=False)
class Report:
    """An analysis, its text for the terminal, and the page, if one was written."""

    analysis: Analysis
    summary: str
    page: Path | None = None
    kernels: dict[str, "Report"] = field(default_factory=dict)  # where each has its baseline

    def __repr__(self) -> str:
        return self.summary


def report(
    source: Place | pd.DataFrame | StudyResults,
    out: Place | None = None,
    *,
    baseline: str | None = None,
    tie: float | None = None,
    threshold: float | None = None,
    rank_by: str | None = None,
    seed: int | None = None,
    at_budget: int | None = None,
    show: str | None = None,
    score: str | None = None,
    higher_is_better: bool | None = None,
    **reading: Any,
) -> Report:
    """Analyse a study, or a table of scores from anywhere, and write the report into `out`.

    A study's report goes into its own folder by default, and takes the options that are not
    given from the study. For a table, nothing is written without `out`. `reading` holds the
    reader's options, such as `sheet` and `encoding`.
    """
    options = dict(zip(STUDY_OPTIONS, (baseline, tie, threshold, rank_by, seed), strict=True))
    if isinstance(source, str | os.PathLike) and Path(source).is_dir():
        source = load_study(source)
    if not isinstance(source, StudyResults):
        if at_budget is not None or show is not None:
            raise ValueError("--at-budget and --show need a study's folder, not a table of scores.")
        return _report_scores(source, out, score, higher_is_better, _given(options), reading)

    if score is not None or higher_is_better is False:
        raise ValueError("--score and --lower-is-better are for a table of scores, not a study.")
    folder = source.folder if out is None else Path(out)
    at_home = folder.resolve() == source.folder
    if not at_home:
        _check_folder(folder, "runs.csv")
    results = source if at_budget is None else source.at_budget(at_budget)
    written = write_report(results, folder, show=show, **options)
    # A study's own runs.csv always lists the whole runs.
    write_csv((source if at_home else results).runs, folder / "runs.csv")
    return written


def write_report(
    results: StudyResults, out: Place, *, show: str | None = None, **options: Any
) -> Report:
    """Write a study's statistics.json and report.html. `options` are those of `analyse`."""
    if show is not None and show not in set(results.datasets["dataset"]):
        names = ", ".join(results.datasets["dataset"])
        raise ValueError(f"The study has no data set {show!r}. Give --show one of: {names}.")
    definition, options = results.definition, _given(options)
    own = _given({name: definition.get(name) for name in STUDY_OPTIONS})
    methods = results.methods
    untuned = next(iter(methods.loc[methods["tuner"] == "default", "method"]), None)
    if untuned not in (None, "default"):  # such as "default 25", where the budget varies too
        own.setdefault("baseline", untuned)
    analysis = analyse(results.runs, methods=list(methods["method"]), **own | options)
    metric, nested = record.metric_name(definition), record.nested_command(definition)
    score, notes = f"{analysis.rank_by} {metric}", study_cautions(results, analysis)

    kernels = {}
    for kernel, part in results.by_kernel().items():
        shared = {name: value for name, value in options.items() if name != "baseline"}
        kernels[kernel] = write_report(part, Path(out) / kernel, show=show, **shared)
        conclusion = " ".join(findings(kernels[kernel].analysis))
        notes.append(f"The {kernel} kernel alone ({kernel}/{PAGE_NAME}): {conclusion}")

    changes = {name: value for name, value in options.items() if value != own.get(name)}
    changes |= _given({"at_budget": definition.get("at_budget"), "show": show})
    commands = [definition["command"]]
    if changes:
        commands.append(_report_command(os.path.relpath(results.folder), changes))
    sizes = results.datasets.set_index("dataset").filter(["rows", "features"])
    sections = [
        _conclusion(analysis, notes, nested),
        ranks_section(analysis),
        scores_section(analysis, score, untuned),
        *baseline_sections(analysis, sizes),
        searches_section(results, analysis, metric, show),
        record.runs_section(results),
        record.methods_section(analysis, results, commands),
    ]
    protocol = "Single" if nested else "Nested"
    subtitle = f"{protocol} cross-validation, {count(definition['repeats'], 'repeat')}, by {score}"
    extra = {"protocol": definition["protocol"], "at_budget": definition.get("at_budget")}
    page = _write(Path(out), analysis, sections, subtitle, notes, extra)

    summary = terminal_summary(analysis, score, [*notes, record.SINGLE_CV] if nested else notes)
    if kernels:
        summary = "\n\n".join(f"== {name} ==\n{part.summary}" for name, part in kernels.items())
    elif nested:
        summary += f"\n  {nested}"
    return Report(analysis, summary, page, kernels)


def _report_scores(
    source: Place | pd.DataFrame,
    out: Place | None,
    column: str | None,
    higher_is_better: bool | None,
    options: dict[str, Any],
    reading: dict[str, Any],
) -> Report:
    if out is not None:
        _check_folder(Path(out))
    runs = read_scores(source, column, **_given(reading))
    score, notes = runs.attrs["score"] or "score", runs.attrs["notes"]
    if higher_is_better is None and looks_like_loss(score):
        raise ValueError(
            f"The scores are called {score!r}, which sounds like a loss. Say which way is better: "
            "--lower-is-better or --higher-is-better."
        )
    analysis = analyse(runs, higher_is_better=higher_is_better is not False, **options)
    if analysis.rank_by == "validation" or score == "test":
        score = f"{analysis.rank_by} score"
    result = Report(analysis, terminal_summary(analysis, score, notes))
    if out is None:
        return result

    commands = []
    if not isinstance(source, pd.DataFrame):
        flags = options | _given({"score": column, **reading, "out": out})
        if higher_is_better is not None:
            flags[f"{'higher' if higher_is_better else 'lower'}_is_better"] = True
        commands.append(_report_command(source, flags))
    sections = [
        _conclusion(analysis, notes, None),
        ranks_section(analysis),
        scores_section(analysis, score, "default"),
        *baseline_sections(analysis, None),
        record.methods_section(analysis, None, commands),
    ]
    subtitle = f"By {score}; {'higher' if analysis.higher_is_better else 'lower'} is better"
    return replace(result, page=_write(Path(out), analysis, sections, subtitle, notes, {}))


def _conclusion(analysis: Analysis, notes: list[str], nested: str | None) -> Section:
    headline, *rest = findings(analysis)
    blocks = record.conclusion_blocks(rest, [*cautions(analysis), *notes], nested)
    return Section("Conclusion", [Lead(headline), *blocks])


def _write(
    out: Path,
    analysis: Analysis,
    sections: list[Section],
    subtitle: str,
    notes: list[str],
    extra: dict[str, Any],
) -> Path:
    content = as_plain_data(analysis) | {"cautions": [*cautions(analysis), *notes], **extra}
    title = f"{count(len(analysis.methods), 'method')} on {count(len(analysis.scores), 'data set')}"
    with replacing(out, files_of_page(out)) as staging:
        write_atomically(staging / STATISTICS_NAME, json.dumps(content, indent=1) + "\n")
        write_page(staging, title, sections, subtitle)
    return out / PAGE_NAME


def report_files(folder: Path) -> list[str]:
    """The relative names of the files of the report in `folder`, and in its kernels' folders."""
    return [
        (place / name).relative_to(folder).as_posix()
        for place in (folder, *folder.glob("*/"))
        if _is_report(place)
        for name in (STATISTICS_NAME, PAGE_NAME, *files_of_page(place))
    ]


def _is_report(folder: Path) -> bool:
    statistics = folder / STATISTICS_NAME
    return statistics.is_file() and b'"generator": "svmtune"' in statistics.read_bytes()


def _check_folder(out: Path, *also_written: str) -> None:
    if has_study(out):
        raise ValueError(f"{out} holds another study, with its own report. Choose another --out.")
    check_folder(out, _is_report, [STATISTICS_NAME, PAGE_NAME, "tables", "figures", *also_written])


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _report_command(source: Place, flags: dict[str, Any]) -> str:
    words = ["svmtune", "report", os.fspath(source)]
    for name, value in flags.items():
        flag = name.replace("_", "-")
        for each in value if isinstance(value, list) else [value]:
            if isinstance(each, bool):
                words.append(f"--{flag}" if each else f"--no-{flag}")
            else:
                words += [f"--{flag}", str(each)]
    return shlex.join(words)
