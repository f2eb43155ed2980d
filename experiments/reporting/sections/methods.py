"""What each method was, a paragraph for a paper, and how to repeat the work."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from svmtune.experiments.reporting.conclusion import margin_text, test_name
from svmtune.experiments.reporting.page import Block, Code, PageTable, Section
from svmtune.experiments.reporting.sections.scores import LONG_TABLE
from svmtune.experiments.reporting.text import count, listing, metric_name, size_text
from svmtune.experiments.results.study import StudyResults
from svmtune.experiments.statistics import Analysis
from svmtune.experiments.statistics.bootstrap import REPLICATES

MOST_AXES = 8
PREPROCESSING = {
    "standard": "Imputation, one-hot coding and standardisation",
    "ranks": "Imputation, one-hot coding and the transformation to ranks",
    "no-scale": "Imputation and one-hot coding",
}
SOFTWARE = {"python": "Python", "numpy": "NumPy", "scipy": "SciPy", "numba": "Numba"}


def methods_section(
    analysis: Analysis, results: StudyResults | None, commands: list[str]
) -> Section:
    """Settings, a paragraph for a paper, and last of all the commands that repeat the work."""
    blocks: list[Block] = []
    paragraph = _describe_statistics(analysis)
    if results is not None:
        sets = results.datasets.filter(["dataset", "rows", "features", "classes", "spread"])
        sets = sets.dropna(axis="columns", how="all").rename(columns={"spread": "sd of the target"})
        blocks += [
            _settings(results.methods),
            PageTable(
                "datasets",
                "The data sets.",
                sets,
                {"classes": ".0f", "sd of the target": size_text},
                folded=len(sets) > LONG_TABLE,
            ),
        ]
        paragraph = f"{_describe_study(results)} {paragraph} {_describe_software(results)}"
    blocks.append(paragraph.strip())
    if commands:
        blocks += ["To repeat this:", Code("\n".join(commands))]
    return Section("Methods", blocks)


def _settings(methods: pd.DataFrame) -> PageTable:
    table = methods[["method", "tuner", "budget", "resampling", "kernel"]].assign(
        space=[_space_text(row) for row in methods.itertuples()],
        options=methods["options"].map(_options_text),
    )
    caption = (
        "The settings of every method. An option shown as auto follows the budget or the data."
    )
    return PageTable(
        "settings", caption, table.mask(table == "").dropna(axis="columns", how="all").fillna("")
    )


def _space_text(method: Any) -> str:
    ranges = zip(method.axes, method.low, method.high, strict=True)
    return listing((f"{name} in [{low:g}, {high:g}]" for name, low, high in ranges), MOST_AXES)


def _options_text(options: Mapping[str, Any]) -> str:
    def shown(value: Any) -> Any:
        return "auto" if value is None else f"{value:g}" if isinstance(value, float) else value

    return ", ".join(f"{name}={shown(value)}" for name, value in options.items())


def nested_design(results: StudyResults) -> str:
    """How a nested study, or a check, was run."""
    inner = listing(map(str, results.methods["resampling"].unique()), last="or")
    return (
        f"under nested cross-validation, with {count(results.definition['repeats'], 'repeat')} of "
        f"{results.definition.get('outer')} as the outer procedure and {inner} as the inner"
    )


def _describe_study(results: StudyResults) -> str:
    definition, methods = results.definition, results.methods
    subject = "an objective of the user's own"
    if not definition.get("objective"):
        machine = "regression" if definition["task"] == "regression" else "machines"
        subject = (
            f"support vector {machine} ({listing(methods['kernel'].unique(), last='or')} kernel) "
            f"for {metric_name(definition['metric'])}"
        )
    sentences = [
        f"We compared {count(len(methods), 'method')} ({listing(methods['method'], 100)}) of "
        f"tuning {subject} on {count(len(results.datasets), 'data set')}, with seed "
        f"{definition['seed']}."
    ]
    nested = (
        "Each search saw the outer training rows alone, and its choice was refitted on them and "
        "scored on the outer test rows."
    )
    if definition["protocol"] == "single-cv":
        turns = (
            "each split trains on the past, validates on the next fold and tests on the one after"
        )
        if not definition["lags"]:
            turns = "in each rotation one fold tests, the next validates and the rest train"
        sentences.append(
            f"We used {count(definition['repeats'], 'repeat')} of single cross-validation with "
            f"{definition['folds']} folds (Mantovani et al. 2015): {turns}. A tuner optimised the "
            "mean validation score, and we report the mean test score at the point that it chose."
        )
        if results.check:
            sentences += [
                f"For the verdicts, all ran again {nested_design(results.check)}.",
                nested,
            ]
    else:
        sentences += [f"They ran {nested_design(results)}.", nested]
    return " ".join([*sentences, *_describe_data(results), "Times are the search's CPU time."])


def _describe_data(results: StudyResults) -> list[str]:
    definition, sets = results.definition, results.datasets
    built_in, penalty = not definition.get("objective"), definition["size_penalty"]
    ordered = sets.loc[sets["ordered"].astype(bool), "dataset"]
    steps = PREPROCESSING.get(definition.get("preprocess") or "", "All steps of preprocessing")
    facts = {
        "All methods had the same test rows.": True,
        f"Folds followed time on {listing(ordered, 8)}.": len(ordered),
        f"Each value was forecast {count(definition['horizon'] or 1, 'step')} ahead, from the last "
        f"{definition['lags']}.": definition["lags"],
        f"{steps} were fitted on training rows alone.": built_in and definition.get("preprocess"),
        "With the kernel auto, each search also chose the kernel, the scaling and whether to learn "
        "column weights, from its validation scores.": (results.methods["kernel"] == "auto").any(),
        "The target was standardised on training rows, and errors are in its own units.": (
            built_in and definition["task"] == "regression"
        ),
        f"Searches also chose {'a weight' if definition['features'] == 'weights' else 'a switch'} "
        f"for each column; the share of columns left out had a weight of {penalty or 0:g} in the "
        "fitness.": definition["features"],
        "Repeated rows were dropped first.": definition.get("drop_duplicates"),
        "Classes were merged into two, in alternation.": definition.get("binarise"),
        f"A search was limited to {definition.get('time_limit') or 0:g} seconds.": (
            definition.get("time_limit")
        ),
    }
    return [sentence for sentence, holds in facts.items() if holds]


def _describe_statistics(analysis: Analysis) -> str:
    sentences, scale, verdicts = [], analysis.scale, analysis.verdicts
    if scale.relative:
        sentences.append("A difference of two scores was taken as a share of their mean.")
    if verdicts and verdicts.basis in ("datasets", "folds"):
        source = "Nadeau and Bengio 2003" if verdicts.basis == "folds" else "Demšar 2006"
        sentences.append(
            f"Each method was compared with {analysis.baseline} by {test_name(verdicts)} "
            f"({source}), two-sided at 5% with Holm's correction, and called equivalent if the 95% "
            f"interval of its mean gain lay within ±{margin_text(scale.threshold, scale)}."
        )
    if analysis.friedman:
        sentences.append(
            "Mean ranks were compared by the tests of Friedman and Nemenyi. Excess loss has a 95% "
            f"BCa interval from {REPLICATES} replicates (Wainer and Cawley 2017)."
        )
    if analysis.signed_rank is not None:
        sentences.append("The Bayesian signed-rank test follows Benavoli et al. (2017).")
    return " ".join(sentences) or "The scores allow no test."


def _describe_software(results: StudyResults) -> str:
    versions = results.definition.get("versions", {})
    named = [f"{SOFTWARE.get(name, name)} {version}" for name, version in versions.items()]
    return f"Software: {listing(named, 100)}." if named else ""
