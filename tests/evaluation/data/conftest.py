import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def write(tmp_path):
    """Save text or bytes, and give the file's path."""

    def save(content, name="data.csv", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return save


@pytest.fixture
def frame():
    """A clean table: two measurements, a count, a text column and the class."""
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "weight": rng.normal(70, 9, 40).round(1),
            "cost": rng.normal(3000, 2000, 40).round(2),
            "count": rng.integers(200, 4000, 40),
            "site": rng.choice(["north", "south", "São Paulo"], 40),
            "result": rng.choice(["benign", "malignant"], 40),
        }
    )


@pytest.fixture
def check_read():
    """Assert that a data set holds a table's values, with its last column as the labels."""

    def check(dataset, table):
        assert dataset.X.to_numpy().tolist() == table.iloc[:, :-1].to_numpy().tolist()
        assert dataset.y.tolist() == table.iloc[:, -1].tolist()

    return check
