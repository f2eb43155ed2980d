"""Put results beside the ids of their rows."""

from collections.abc import Mapping
from typing import Any

import pandas as pd


def beside_ids(ids: pd.DataFrame, columns: Mapping[str, Any]) -> pd.DataFrame:
    """The ids, then `columns`. An id column with one of those names gets the prefix input_."""
    renamed = ids.rename(columns={name: f"input_{name}" for name in columns})
    return pd.concat([renamed.reset_index(drop=True), pd.DataFrame(columns)], axis=1)
