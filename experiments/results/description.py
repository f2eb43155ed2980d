"""What a store says of its study, with all that an earlier format left unsaid."""

import json
from typing import Any

import numpy as np
import pandas as pd

METHOD_COLUMNS = ["tuner", "budget", "resampling", "kernel"]
_DEFINITION = {
    "task": "classification",
    "higher_is_better": True,
    "metric_has_units": False,
    "features": None,
    "blend": False,
    "size_penalty": 0.0,
    "also": {},
    "figures": [],
    "lags": None,
    "horizon": None,
    "libraries": {},
    "can_rerun": True,
}
_DATASET = {"spread": np.nan, "ordered": False, "time": None, "test_share": np.nan}


def described(
    study: dict[str, Any], stored: pd.DataFrame
) -> tuple[dict[str, Any], pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The definition, the data sets, the methods, and those of the stored runs that they name."""
    definition = _DEFINITION | study["definition"]
    datasets = pd.DataFrame([_DATASET | row for row in study["datasets"]])
    datasets = datasets[list(dict.fromkeys([*study["datasets"][0], *datasets.columns]))]
    methods = pd.DataFrame(
        [
            row
            | {name: row.get(name) for name in ("swept", "swept_value")}
            | {"family": row.get("family") or row["tuner"]}
            for row in study["methods"]
        ]
    )
    runs = (
        stored[stored["repeat"] < definition["repeats"]]
        .merge(datasets.filter(["dataset", "column_names", "axes"]).reset_index(names="first"))
        .merge(
            methods[["key", "method", *METHOD_COLUMNS, "axes"]].reset_index(names="second"),
            on="key",
            suffixes=("", "_shared"),  # a space that is sized for its data set comes first
        )
        .sort_values(["first", "second", "repeat", "fold"], ignore_index=True)
    )
    runs["axes"] = runs["axes"].map(tuple)
    if "procedures" in datasets:  # a number of folds is another procedure on dated rows
        named = dict(zip(datasets["dataset"], datasets.pop("procedures"), strict=True))
        runs["resampling"] = [named[name][key] for name, key in runs[["dataset", "key"]].values]
    if definition.get("objective"):
        figures = (name for each in runs["details"].dropna() for name in json.loads(each))
        definition["figures"] = list(dict.fromkeys(figures))
    return definition, datasets, methods.drop(columns="key"), runs
