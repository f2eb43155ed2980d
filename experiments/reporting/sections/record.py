"""The record of a study: what went wrong, what each method was, and how to repeat it."""

import shlex
from collections.abc import Mapping
from typing import Any

import pandas as pd

from svmtune.experiments.reporting.cautions import stopped_early
from svmtune.experiments.reporting.page import Block, Code, Note, PageTable, Section
from svmtune.experiments.reporting.sections.scores import LONG_TABLE
from svmtune.experiments.reporting.text import count, listing
from svmtune.experiments.results.study import StudyResults
from svmtune.experiments.statistics import Analysis
from svmtune.experiments.statistics.bootstrap import REPLICATES
from svmtune.experiments.statistics.runs import CELL, SCORED

SINGLE_CV = (
    "Single cross-validation favours the tuner that searches harder, above all against default: "
    "every test row also validates in another rotation, so these test scores are optimistic. "
    "Nested cross-validation checks the result:"
)
PREPROCESSING = {
    "standard": "Imputation, one-hot coding and standardisation were",
    "no-scale": "Imputation and one-hot coding were",
}


def nested_command(definition: Mapping[str, Any]) -> str | None:
    """The study's own command under the nested protocol, if it ran under single CV."""
    if definition["protocol"] != "single-cv":
        return None
    replaced = dict.fromkeys(["--protocol", "--folds", "--repeats"], "") | {"--out": "study"}
    kept = []
    words = iter(shlex.split(definition["command"]))
    for word in words:
        flag, joined, value = word.partition("=")
        if flag in replaced:
            replaced[flag] = value if joined else next(words)
        else:
            kept.append(word)
    nested = ["--protocol", "nested", "--outer", "kf10", "--resampling", "kf3"]
    repeats, out = min(definition["repeats"], 3), replaced["--out"].rstrip("/")
    return shlex.join([*kept, *nested, "--repeats", str(repeats), "--out", f"{out}-nested"])


def conclusion_blocks(findings: list[str], notes: list[str], nested: str | None) -> list[Block]:
    """What follows the headline."""
    blocks: list[Block] = [*findings, *map(Note, notes)]
    return [*blocks, Note(SINGLE_CV), Code(nested)] if nested else blocks


def runs_section(results: StudyResults) -> Section:
    """What each method spent, and the runs that gave no full result."""
    blocks = [_effort(results), *_problems(results.runs)] if len(results.runs) else []
    return Section("Runs", blocks)


def _effort(results: StudyResults) -> PageTable:
    runs = results.runs
    events = pd.DataFrame(
        {
            "stopped early": stopped_early(results),
            "timed out": runs["status"] == "timeout",
            "failed": runs["status"] == "failed",
            "skipped": runs["status"] == "skipped",
            "fits at the iteration bound": runs["unconverged"],
            "points clipped to the box": runs["clipped"],
        }
    )
    table = runs.groupby("method", sort=False).agg(
        runs=("status", "size"), budget=("budget", "max")
    )
    searches = runs[runs["status"].isin(SCORED)].groupby("method")
    table = table.join(searches[["evaluations", "seconds"]].mean())
    table = table.join(events.loc[:, events.any()].groupby(runs["method"]).sum())
    return PageTable(
        "effort",
        "The runs of each method, with the mean evaluations spent and CPU seconds of a search.",
        table.reset_index(),
        {"evaluations": ".5g", "seconds": ".3g"},
    )


def _problems(runs: pd.DataFrame) -> list[Block]:
    troubled = runs[runs["status"] != "ok"]
    if troubled.empty:
        return []
    troubled = troubled.assign(reason=troubled["error"].fillna("the time limit ended the search"))
    cells = troubled.groupby([*CELL, "status"], sort=False)["reason"]
    table = cells.agg(runs="size", reason="first").reset_index()
    caption = "Runs that failed, were skipped or timed out, with the first reason given."
    return [PageTable("problems", caption, table, folded=len(table) > LONG_TABLE)]


def methods_section(
    analysis: Analysis, results: StudyResults | None, commands: list[str]
) -> Section:
    """Settings, a paragraph for a paper, and last of all the commands that repeat the work."""
    blocks: list[Block] = []
    paragraph = _describe_statistics(analysis)
    if results is not None:
        sets = results.datasets.filter(["dataset", "rows", "features", "classes"])
        blocks += [
            _settings(results.methods),
            PageTable("datasets", "The data sets.", sets, folded=len(sets) > LONG_TABLE),
        ]
        paragraph = f"{_describe_study(results)} {paragraph} {_describe_software(results)}"
    blocks.append(paragraph.strip())
    if commands:
        blocks += ["To repeat this:", Code("\n".join(commands))]
    return Section("Methods", blocks)


def _settings(methods: pd.DataFrame) -> PageTable:
    table = methods[["method", "tuner", "budget", "resampling", "kernel"]].assign(
        space=[
            ", ".join(
                f"{name} in [{low:g}, {high:g}]"
                for name, low, high in zip(row.axes, row.low, row.high, strict=True)
            )
            for row in methods.itertuples()
        ],
        options=methods["options"].map(_options_text),
    )
    caption = (
        "The settings of every method. An option shown as auto follows the budget or the data."
    )
    return PageTable("settings", caption, table.dropna(axis="columns", how="all"))


def _options_text(options: Mapping[str, Any]) -> str:
    def shown(value: Any) -> Any:
        return "auto" if value is None else f"{value:g}" if isinstance(value, float) else value

    return ", ".join(f"{name}={shown(value)}" for name, value in options.items())


def _describe_study(results: StudyResults) -> str:
    definition, methods = results.definition, results.methods
    subject = (
        "an objective of the user's own"
        if definition.get("objective")
        else f"support vector machines ({listing(methods['kernel'].unique())} kernel) for "
        f"{metric_name(definition)}"
    )
    sentences = [
        f"We compared {count(len(methods), 'method')} ({listing(methods['method'])}) of tuning "
        f"{subject} on {count(len(results.datasets), 'data set')}, with "
        f"{count(definition['repeats'], 'repeat')} and seed {definition['seed']}."
    ]
    if definition["protocol"] == "single-cv":
        sentences.append(
            f"We used stratified single cross-validation with {definition['folds']} folds "
            "(Mantovani et al. 2015): in each rotation one fold tests, the next validates and the "
            "rest train. A tuner maximised the mean validation score, and we report the mean "
            "test score at the point that it chose."
        )
    else:
        sentences.append(
            f"We used nested cross-validation with {definition['outer']} as the outer procedure. "
            f"Each search saw the outer training rows alone, resampled by "
            f"{listing(map(str, methods['resampling'].unique()), last='or')}. The chosen point "
            "was refitted on those rows and scored on the outer test rows."
        )
    sentences.append("All methods had the same test rows.")
    if not definition.get("objective") and definition.get("preprocess") in PREPROCESSING:
        sentences.append(
            f"{PREPROCESSING[definition['preprocess']]} fitted on training rows alone."
        )
    if definition.get("drop_duplicates"):
        sentences.append("Repeated rows were dropped first.")
    if definition.get("binarise"):
        sentences.append("Classes were merged into two, in alternation.")
    if limit := definition.get("time_limit"):
        sentences.append(f"A search was limited to {limit:g} seconds.")
    return " ".join([*sentences, "Times are the CPU time of the search alone."])


def _describe_statistics(analysis: Analysis) -> str:
    sentences = []
    if analysis.friedman:
        sentences.append(
            "We ranked one mean score for each data set and method, and compared the ranks by the "
            "tests of Friedman and Nemenyi (Demšar 2006)."
        )
    if analysis.wilcoxon is not None and len(analysis.scores) > 1:
        sentences.append(
            f"Each method was compared with {analysis.baseline} by Wilcoxon's signed-rank test "
            "with Holm's correction, and by its mean excess loss with a 95% BCa interval from "
            f"{REPLICATES} replicates and a threshold of equivalence of "
            f"{analysis.threshold.value:.2g} (Wainer and Cawley 2017). Tests are two-sided, at 5%."
        )
    if analysis.signed_rank is not None:
        sentences.append("The Bayesian signed-rank test follows Benavoli et al. (2017).")
    return " ".join(sentences) or "The scores allow no test across data sets."


def _describe_software(results: StudyResults) -> str:
    versions = results.definition.get("versions", {})
    named = [f"{name} {version}" for name, version in versions.items()]
    return f"Software: {listing(named)}." if named else ""


def metric_name(definition: Mapping[str, Any]) -> str:
    """The study's metric as a reader would say it."""
    if definition.get("objective"):
        return "score"
    name = str(definition["metric"])
    return {"f1": "F1", "mcc": "MCC", "roc_auc": "ROC AUC"}.get(name, name.replace("_", " "))
