"""The report of a study, and of each of its kernels."""

import os
import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from svmtune.experiments.reporting.cautions import cautions, study_cautions
from svmtune.experiments.reporting.conclusion import conclusion
from svmtune.experiments.reporting.documents import (
    Place,
    Report,
    given,
    report_command,
    report_files,
    write_files,
)
from svmtune.experiments.reporting.page import PAGE_NAME, files_of_page
from svmtune.experiments.reporting.sections.baseline import baseline_sections
from svmtune.experiments.reporting.sections.columns import columns_section
from svmtune.experiments.reporting.sections.measures import measures_section, sweeps_section
from svmtune.experiments.reporting.sections.methods import methods_section, nested_design
from svmtune.experiments.reporting.sections.opening import check_section, opening, rivals_section
from svmtune.experiments.reporting.sections.ranks import ranks_section
from svmtune.experiments.reporting.sections.runs import runs_section
from svmtune.experiments.reporting.sections.scores import scores_section
from svmtune.experiments.reporting.sections.searches import searches_section
from svmtune.experiments.reporting.terminal import terminal_summary
from svmtune.experiments.reporting.text import count, metric_name
from svmtune.experiments.results.files import write_csv
from svmtune.experiments.results.folders import replacing
from svmtune.experiments.results.study import StudyResults
from svmtune.experiments.statistics import Analysis, analyse
from svmtune.experiments.statistics.analysis import usual_baseline

STUDY_OPTIONS = ("baseline", "tie", "threshold", "rank_by", "seed")


def write_report(
    results: StudyResults,
    out: Place,
    *,
    at_budget: int | None = None,
    names: Mapping[str, str] | None = None,
    show: str | None = None,
    **options: Any,
) -> Report:
    """Write a study's statistics.json and report.html. `options` are those of `analyse`."""
    if show is not None and show not in set(results.datasets["dataset"]):
        known = ", ".join(results.datasets["dataset"])
        raise ValueError(f"The study has no data set {show!r}. Give --show one of: {known}.")
    out, options, whole = Path(out), given(options), results
    at_home = out.resolve() == results.folder
    changes = given(options | {"at_budget": at_budget, "names": names, "show": show})
    commands = [results.definition["command"]] * results.definition.get("can_rerun", True)
    if changes or not at_home:
        commands.append(
            report_command(_near(results.folder), changes | {"out": None if at_home else out})
        )
    if at_budget is not None:
        results = results.at_budget(at_budget)
    if names:
        old = results.methods["method"]
        baseline = options.get("baseline") or _baseline(results)
        results = results.renamed({old: new for new, old in names.items()})
        renamed = dict(zip(old, results.methods["method"], strict=True))
        options["baseline"] = renamed.get(baseline, baseline)

    files_of_page(out)  # refuses a page that is not ours
    with replacing(out, report_files(out)) as staging:
        kernels = {}
        for kernel, part in results.by_kernel().items():
            shared = {name: value for name, value in options.items() if name != "baseline"}
            found = _write(part, staging / kernel, shared, show, commands, whole, None)
            kernels[kernel] = Report(*found, out / kernel / PAGE_NAME)
        analysis, summary = _write(results, staging, options, show, commands, whole, kernels)
        # A study's own runs.csv always lists the whole runs.
        write_csv((whole if at_home else results).runs, staging / "runs.csv")
    return Report(analysis, summary, out / PAGE_NAME, kernels)


def analyse_study(results: StudyResults, **options: Any) -> Analysis:
    """`options` take the place of the study's own."""
    definition, nested = results.definition, results.check or results
    own = given({name: definition.get(name) for name in STUDY_OPTIONS})
    own["baseline"] = _baseline(results)
    if not definition.get("objective"):
        own["relative"] = definition["metric_has_units"] or not definition["higher_is_better"]
    # A store of format 1 does not say how large the outer folds were.
    folds = re.search(r"^(\d+x)?kf(\d+)", nested.definition.get("outer") or "")
    shares = nested.datasets.set_index("dataset")["test_share"].astype(float)
    return analyse(
        results.runs,
        methods=list(results.methods["method"]),
        higher_is_better=definition["higher_is_better"],
        single_cv=definition["protocol"] == "single-cv",
        check=results.check and results.check.runs,
        test_shares=dict(shares.fillna(1 / (int(folds[2]) - 1) if folds else 1)),
        fixed_folds=list(nested.datasets.query("ordered == True")["dataset"]),
        constants=dict(nested.datasets.set_index("dataset").get("constant_score", {})),
        **own | options,
    )


def _baseline(results: StudyResults) -> str | None:
    """The study's own, else the method that does least."""
    names = list(results.methods["method"])
    plain = [_method_of(results, tuner) for tuner in ("last-value", "default")]
    usual = "kf5" if "kf5" in names else next(filter(None, plain), usual_baseline(names))
    scored = set(results.runs.dropna(subset="test")["method"])
    return results.definition.get("baseline") or (usual if usual in scored else None)


def _method_of(results: StudyResults, tuner: str) -> str | None:
    methods = results.methods
    return next(iter(methods.loc[methods["tuner"] == tuner, "method"]), None)


def _rivals(results: StudyResults) -> list[str]:
    """The simple methods of a study of features or forecasts."""
    if not (results.definition["features"] or results.definition["lags"]):
        return []
    tuners = ["default", "last-value"] + ["all-columns", "filter", "random"] * bool(
        results.definition["features"]
    )
    return [name for tuner in tuners if (name := _method_of(results, tuner))]


def _near(folder: Path) -> Path:
    """Relative, if it lies under the working directory."""
    return Path(os.path.relpath(folder)) if folder.is_relative_to(Path.cwd()) else folder


def _remedy(whole: StudyResults, analysis: Analysis) -> list[str]:
    """For a design that cannot decide, a sentence and the command of one that can."""
    basis, folder = analysis.verdicts and analysis.verdicts.basis, _near(whole.folder)
    if basis == "unchecked" and whole.check and len(whole.check.runs):
        cuts = ", ".join(map(str, whole.check.definition["checkpoints"][:5]))
        return [f"The check can be cut only after such numbers of evaluations as {cuts}."]
    if basis == "unchecked":
        aim, flags, keyword = "add the check", ["--out", str(folder), "--check"], "check=True"
    elif basis == "too small" and not analysis.single_cv and analysis.all_runs["fold"].max() < 4:
        aim, keyword = "have ten outer folds", "outer=10"
        flags = ["--out", f"{folder}-10-folds", "--outer", "10"]
    else:
        return []
    if not whole.definition.get("can_rerun", True):
        return [f"To {aim}, repeat the Python call with {keyword}."]
    command = ["svmtune", "compare", "--study", str(folder / "study.toml"), *flags]
    return [f"To {aim}:", shlex.join(command)]


def _write(
    results: StudyResults,
    folder: Path,
    options: dict[str, Any],
    show: str | None,
    commands: list[str],
    whole: StudyResults,
    kernels: dict[str, Report] | None,
) -> tuple[Analysis, str]:
    """`whole` is the study before any cut. `kernels` is None for the report of one kernel alone."""
    definition, analysis = results.definition, analyse_study(results, **options)
    metric = metric_name("score" if definition.get("objective") else definition["metric"])
    score, remedy = f"{analysis.rank_by} {metric}", _remedy(whole, analysis)
    notes = [*cautions(analysis), *study_cautions(results, analysis)] + [
        f"Within the {kernel} kernel alone ({kernel}/{PAGE_NAME}): "
        + conclusion(part.analysis, brief=True)
        for kernel, part in (kernels or {}).items()
    ]
    sizes = results.datasets.set_index("dataset")[["rows", "features"]]
    rivals, against = rivals_section(analysis, _rivals(results))
    measures, measured = measures_section(results, analysis)
    columns, chosen = columns_section(results, analysis, metric)
    sections = [
        opening(analysis, f"test {metric}", notes, remedy),
        check_section(analysis, f"test {metric}", nested_design(results.check or results)),
        rivals,
        scores_section(analysis, score, _method_of(results, "default")),
        measures,
        columns,
        sweeps_section(results, analysis, score),
        ranks_section(analysis),
        *baseline_sections(analysis, sizes),
        searches_section(results, analysis, metric, show),
        runs_section(results),
        methods_section(analysis, results, commands),
    ]
    subtitle = (
        f"{'Single' if analysis.single_cv else 'Nested'} cross-validation"
        f"{' with a nested check' if analysis.check else ''}, "
        f"{count(definition['repeats'], 'repeat')}, by {score}"
        f"{'' if definition['higher_is_better'] else ' (lower is better)'}"
    )
    extra = {name: definition.get(name) for name in ("protocol", "task", "metric", "at_budget")}
    extra |= {"rivals": against, "measures": measured, "columns": chosen}
    write_files(
        folder, analysis, sections, subtitle, cautions=notes, kernel_alone=kernels is None, **extra
    )
    return analysis, terminal_summary(analysis, score, notes, remedy)
