"""An analysis as the plain data of statistics.json."""

import json
import math
from typing import Any

import numpy as np
import pandas as pd

from svmtune.experiments.reporting.conclusion import THRESHOLD_SOURCES, conclusion
from svmtune.experiments.reporting.text import kass_raftery
from svmtune.experiments.statistics import Analysis
from svmtune.experiments.statistics.ranks import cliques
from svmtune.experiments.statistics.wilcoxon import ALPHA

FORMAT_VERSION = 1


def statistics_json(analysis: Analysis, **extra: Any) -> str:
    """Every key is always there; its value is null or empty where the statistic is not."""
    scale, verdicts = analysis.scale, analysis.verdicts
    tests = verdicts.table if verdicts else pd.DataFrame(columns=["verdict", "direction"])
    rivals = [method for method in analysis.methods if method != analysis.baseline]
    data = {
        "generator": "svmtune",
        "format_version": FORMAT_VERSION,
        "conclusion": conclusion(analysis),
        "verdicts": {method: tests["verdict"].get(method, "undecided") for method in rivals},
        "best": analysis.best,
        "evidence": verdicts
        and {
            "basis": verdicts.basis,
            "fewest_datasets": verdicts.fewest_datasets,
            "tests": by_method(tests.drop(columns=["verdict", "direction"])),
        },
        "higher_is_better": scale.higher_is_better,
        "relative": scale.relative,
        "alpha": ALPHA,
        "tie": scale.tie,
        "baseline": analysis.baseline,
        "threshold": {
            "value": scale.threshold,
            "source": THRESHOLD_SOURCES[scale.threshold_source],
        },
        **_tables(analysis),
        "per_dataset_tests": records(analysis.per_dataset),
        "check": analysis.check and _tables(analysis.check),
    }
    return json.dumps(_strict(data | extra), indent=1, allow_nan=False) + "\n"


def _tables(analysis: Analysis) -> dict[str, Any]:
    friedman, nemenyi, factors = analysis.friedman, analysis.nemenyi, analysis.bayes_factor
    pairwise: dict[str, dict[str, Any]] = {}
    for row in records(analysis.pairwise):
        pairwise.setdefault(row.pop("method"), {})[row.pop("against")] = row
    if factors is not None:
        factors = factors.assign(reading=factors["mean"].map(kass_raftery))
    everything = pd.Index(analysis.datasets)
    return {
        "methods": analysis.methods,
        "datasets": analysis.datasets,
        "rank_by": analysis.rank_by,
        "ranked_datasets": analysis.ranked_datasets,
        "mean_ranks": {} if analysis.mean_ranks is None else analysis.mean_ranks.to_dict(),
        "friedman": {name: getattr(friedman, name, None) for name in ("chi2", "df", "p")},
        "iman_davenport": {
            "f": friedman and friedman.f,
            "df": friedman and friedman.f_df,
            "p": friedman and friedman.f_p,
        },
        "nemenyi": {
            "q": nemenyi and nemenyi.q,
            "critical_difference": nemenyi and nemenyi.critical_difference,
            "p": by_method(nemenyi.p) if nemenyi else {},
            "cliques": cliques(analysis.mean_ranks, nemenyi) if nemenyi else [],
        },
        "win_tie_loss": by_method(analysis.win_tie_loss),
        "pairwise_win_tie_loss": pairwise,
        "wilcoxon": by_method(analysis.wilcoxon),
        "excess_loss": by_method(analysis.excess_loss),
        "bayesian_signed_rank": by_method(analysis.signed_rank),
        "bayes_factor": by_method(factors),
        "bayes_factor_marks": analysis.bayes_factor_marks,
        "time_ratio": by_method(analysis.time_ratio),
        "left_out": {
            statistic: {
                method: list(everything.difference(column.dropna().index, sort=False))
                for method, column in values.items()
                if column.count() < len(everything)
            }
            for statistic, values in analysis.by_dataset.items()
        },
        "summary": records(analysis.summary),
    }


def by_method(table: pd.DataFrame | None) -> dict[str, Any]:
    """The rows, by their names."""
    return {} if table is None else table.to_dict(orient="index")


def records(table: pd.DataFrame | None) -> list[dict[str, Any]]:
    """The rows, in order."""
    return [] if table is None else table.to_dict(orient="records")


def _strict(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(item) for item in value]
    if isinstance(value, np.generic):
        value = value.item()
    return None if isinstance(value, float) and not math.isfinite(value) else value
