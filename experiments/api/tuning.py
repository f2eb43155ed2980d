"""`tune`: read a data set, tune and assess an SVM on it, and save it with its report."""

import json
import os
import sys
import time
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from svmtune.evaluation import compile_engine, engine_is_compiled
from svmtune.evaluation.data import load_dataset
from svmtune.evaluation.preprocessing import Steps
from svmtune.experiments.model.saved import MODEL_NAME
from svmtune.experiments.model.training import deadline_of, make_recipe
from svmtune.experiments.model.workflow import Tuning, beside_ids, run_tuning
from svmtune.experiments.procedure.search import planned_evaluations
from svmtune.experiments.reporting.tune import words
from svmtune.experiments.reporting.tune.progress import TuningBar
from svmtune.experiments.reporting.tune.summary import SUMMARY_NAME, holds_summary, summarise
from svmtune.experiments.results.files import write_atomically
from svmtune.experiments.results.folders import claimed, replacing
from svmtune.experiments.spaces import SpaceLike, space_text
from svmtune.tuners import make_tuner, tuner_identity

# Writing the folder takes half as long again as the imports did, and about this long at least.
_LEAST_SAVING_SECONDS = 2.0


@dataclass(frozen=True, eq=False, repr=False)
class TuneResult(Tuning):
    """What `tune` found."""

    settings: dict[str, Any]

    def __repr__(self) -> str:
        return words.describe(self)

    @property
    def estimate(self) -> float:
        """The score to expect on new data."""
        return self.assessment.estimate.value

    @property
    def best_params(self) -> dict[str, Any]:
        return self.last.params

    @property
    def cautions(self) -> tuple[str, ...]:
        return tuple(words.notes(self))

    @property
    def summary(self) -> dict[str, Any]:
        """The content of summary.json."""
        return summarise(self, self.settings)

    @property
    def held_out(self) -> pd.DataFrame:
        """The prediction of each tested row by a tuning that never saw it, indexed by the row."""
        tuned, ids = self.tuned, self.dataset.ids
        columns = {
            "fold": tuned.fold + 1,
            "actual": self.dataset.y[tuned.rows],
            "prediction": tuned.task.labels(tuned.values),
        }
        table = beside_ids(ids.iloc[tuned.rows] if len(ids) else ids, columns)
        return table.set_axis(tuned.rows).sort_index(kind="stable")

    def save(self, out: str | os.PathLike[str]) -> None:
        """Write summary.json, model.skops and report.html: all of them, or none."""
        from svmtune.experiments.reporting.page import files_of_page
        from svmtune.experiments.reporting.tune.page import write_tune_report

        with claimed(out, holds_summary) as folder, replacing(folder, files_of_page(folder)) as new:
            write_atomically(new / SUMMARY_NAME, json.dumps(self.summary, indent=2) + "\n")
            write_atomically(new / MODEL_NAME, self.model.to_bytes())
            write_tune_report(self, self.settings, new)


def tune(
    data: Any,
    target: str | int | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    tuner: Any = "auto",
    budget: int | None = None,
    space: SpaceLike = None,
    kernel: Any = "auto",
    blend: bool = False,
    metric: str | None = None,
    resampling: str | None = None,
    folds: int | str | None = None,
    positive: Any = None,
    class_weight: str | Mapping[Any, float] | None = None,
    select: int | None = None,
    features: str | None = None,
    size_penalty: float = 0.0,
    scaling: str = "auto",
    scale: bool | None = None,
    probability: bool = False,
    time_limit: float | None = None,
    seed: int = 0,
    jobs: int = 1,
    memory: str | int | None = None,
    verbose: bool = False,
    _began: float | None = None,
    **reading: Any,
) -> TuneResult:
    """Tune an SVM on `data`, and estimate its score on new data by nested cross-validation.

    `data`, `target` and `reading` (`groups`, `time`, `task`, `lags` ...) are as for `load_dataset`;
    the rest are the flags of `svmtune tune`. With `out`, the result is saved in that folder.
    `verbose` says what was read, and shows progress on stderr.
    """
    began = time.monotonic() if _began is None else _began
    saving = max(1.5 * (time.monotonic() - began), _LEAST_SAVING_SECONDS)
    if not isinstance(metric, str | None) or (callable(kernel) and out is not None):
        raise ValueError(
            "A saved model loads no code, so name its metric and its kernel. TunedSVC and TunedSVR "
            "take functions."
        )
    scaling = scaling if scale is None else "standard" if scale else "none"
    recipe = make_recipe(
        tuner=tuner,
        budget=budget,
        space=space,
        kernel=kernel,
        blend=blend,
        metric=metric,
        resampling=resampling,
        positive=positive,
        class_weight=class_weight,
        preprocess=Steps(scaling, select),
        features=features,
        size_penalty=size_penalty,
        time_limit=time_limit,
        jobs=jobs,
        memory=memory,
        seed=seed,
    )
    tuner_name = tuner if isinstance(tuner, str) else tuner_identity(make_tuner(tuner))
    independent = isinstance(reading.get("groups"), str) and reading["groups"].lower() == "none"
    if reading.get("time") is None:
        reading["time"] = "series"
    with nullcontext() if out is None else claimed(out, holds_summary):
        dataset = load_dataset(data, target, **reading)
        if verbose:
            print(dataset.describe(), flush=True)
        taken = time.monotonic() - began + saving * (out is not None)
        if verbose and not engine_is_compiled():
            print("Compiling the engine, which only the first use does ...", file=sys.stderr)
            compile_engine()
        planned = planned_evaluations(replace(recipe, task=dataset.task))
        deadline = deadline_of(time_limit, taken)
        with TuningBar(planned, verbose) as bar:
            tuning = run_tuning(
                dataset, recipe, folds, probability, independent, deadline, bar.reach
            )
        settings = {
            "tuner": tuner_name,
            "budget": planned,
            "kernel": getattr(kernel, "__name__", kernel),
            "blend": blend,
            "space": space_text(tuning.last.chosen.space),
            "resampling": str(tuning.recipe.inner_procedure(tuning.tuned.task.problem)),
            "folds": len(tuning.folds),
            "outer": tuning.procedure,
            "class_weight": tuning.recipe.class_weight,
            "select": select,
            "features": features,
            "size_penalty": size_penalty,
            "scaling": scaling,
            "scale": scaling != "none",
            "probability": probability,
            "time_limit": time_limit,
            "seed": seed,
        }
        result = TuneResult(**vars(tuning), settings=settings)
        if verbose:
            print(f"\n{result}", flush=True)
        if out is not None:
            result.save(out)
    return result
