import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def patients():
    rng = np.random.default_rng(0)
    ill = np.arange(120) % 3 == 0
    return pd.DataFrame(
        {
            "patient_id": [f"P{number:03}" for number in range(120)],
            "marker": rng.normal(2.0 * ill).round(4),
            "age": np.where(rng.random(120) < 0.1, np.nan, rng.normal(50, 9, 120).round(1)),
            "ward": rng.choice(["north", "south", "<b>east</b>"], 120),
            "outcome": np.where(ill, "ill", "well"),
        }
    )
