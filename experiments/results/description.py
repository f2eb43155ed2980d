"""What a store says of its study, with all that an earlier format left unsaid."""

from typing import Any

import numpy as np
import pandas as pd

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


def read_description(study: dict[str, Any]) -> tuple[dict[str, Any], pd.DataFrame, pd.DataFrame]:
    """The definition, the data sets and the methods."""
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
    return _DEFINITION | study["definition"], datasets, methods
