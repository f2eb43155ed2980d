"""An analysis as the plain data of statistics.json."""

import math
from typing import Any

import numpy as np
import pandas as pd

from svmtune.experiments.reporting.cautions import cautions
from svmtune.experiments.reporting.conclusion import findings
from svmtune.experiments.reporting.text import kass_raftery
from svmtune.experiments.statistics.analysis import Analysis
from svmtune.experiments.statistics.ranks import ALPHA, cliques

FORMAT_VERSION = 1


def as_plain_data(analysis: Analysis) -> dict[str, Any]:
    """Every key is always there; its value is null or empty where the statistic is not."""
    pairwise: dict[str, dict[str, Any]] = {}
    for row in _records(analysis.pairwise):
        pairwise.setdefault(row.pop("method"), {})[row.pop("against")] = row
    data = {
        "generator": "svmtune",
        "format_version": FORMAT_VERSION,
        "conclusion": " ".join(findings(analysis)),
        "cautions": cautions(analysis),
        "methods": analysis.methods,
        "datasets": analysis.datasets,
        "rank_by": analysis.rank_by,
        "higher_is_better": analysis.higher_is_better,
        "alpha": ALPHA,
        "tie": analysis.tie,
        "baseline": analysis.baseline,
        "threshold": {"value": analysis.threshold.value, "source": analysis.threshold.source},
        "ranked_datasets": analysis.ranked_datasets,
        "mean_ranks": {} if analysis.mean_ranks is None else analysis.mean_ranks.to_dict(),
        **_rank_tests(analysis),
        "win_tie_loss": _by_method(analysis.win_tie_loss),
        "pairwise_win_tie_loss": pairwise,
        "wilcoxon": _by_method(analysis.wilcoxon),
        "excess_loss": _by_method(analysis.excess_loss),
        "bayesian_signed_rank": _by_method(analysis.signed_rank),
        "bayes_factor": {
            method: row | {"reading": kass_raftery(row["mean"])}
            for method, row in _by_method(analysis.bayes_factor).items()
        },
        "bayes_factor_marks": analysis.bayes_factor_marks,
        "time_ratio": _by_method(analysis.time_ratio),
        "left_out": left_out(analysis),
        "summary": _records(analysis.summary),
        "per_dataset_tests": _records(analysis.per_dataset),
    }
    return _strict(data)


def left_out(analysis: Analysis) -> dict[str, dict[str, list[str]]]:
    """By statistic and method, the data sets that a comparison with the baseline lacks."""
    everything = analysis.datasets
    return {
        statistic: {
            method: list(pd.Index(everything).difference(column.dropna().index, sort=False))
            for method, column in values.items()
            if column.count() < len(everything)
        }
        for statistic, values in analysis.by_dataset.items()
    }


def _rank_tests(analysis: Analysis) -> dict[str, Any]:
    friedman, nemenyi = analysis.friedman, analysis.nemenyi
    return {
        "friedman": {name: getattr(friedman, name, None) for name in ("chi2", "df", "p")},
        "iman_davenport": {
            "f": friedman and friedman.f,
            "df": friedman and friedman.f_df,
            "p": friedman and friedman.f_p,
        },
        "nemenyi": {
            "q": nemenyi and nemenyi.q,
            "critical_difference": nemenyi and nemenyi.critical_difference,
            "p": _by_method(nemenyi.p) if nemenyi else {},
            "cliques": cliques(analysis.mean_ranks, nemenyi) if nemenyi else [],
        },
    }


def _by_method(table: pd.DataFrame | None) -> dict[str, Any]:
    return {} if table is None else table.to_dict(orient="index")


def _records(table: pd.DataFrame | None) -> list[dict[str, Any]]:
    return [] if table is None else table.to_dict(orient="records")


def _strict(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(item) for item in value]
    if isinstance(value, np.generic):
        value = value.item()
    return None if isinstance(value, float) and not math.isfinite(value) else value
