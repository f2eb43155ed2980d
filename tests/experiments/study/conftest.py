import textwrap

import numpy as np
import pytest


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty working directory, and a function that writes a file into it."""
    monkeypatch.chdir(tmp_path)

    def write(name, text):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(textwrap.dedent(text))

    return write


@pytest.fixture
def blobs():
    def make(rows=60, features=3, seed=0, classes=2):
        y = np.arange(rows) % classes
        return np.random.default_rng(seed).normal(size=(rows, features)) + y[:, None], y

    return make


@pytest.fixture
def results_of():
    """The part of a study's runs that must be the same however it was run."""
    return lambda study: study.runs.drop(columns="seconds")
