import random
import textwrap

import numpy as np
import pytest

from svmtune.experiments.study import execution
from svmtune.experiments.study.protocols import Runner
from svmtune.experiments.study.watch import Pulse, Watch


@pytest.fixture
def ran(monkeypatch, tmp_path_factory):
    """Do a study's runs in this process, which saves starting workers, and list them."""
    pulse_file = tmp_path_factory.mktemp("pulse") / "pulse"
    pulse_file.touch()
    cells_run = []

    class InProcess:
        def __init__(self, job, threads, memory):
            self.runner = Runner(job, threads, memory, Watch(Pulse(pulse_file)))

        def close(self):
            pass

    def run_here(workers, cells, data):
        runner = workers[0].runner
        for cell in cells:
            runner.load(data(cell.dataset))
            cells_run.append(cell)
            yield [(cell, runner.run(cell))]

    monkeypatch.setattr(execution, "Worker", InProcess)
    monkeypatch.setattr(execution, "run_on_workers", run_here)
    states = random.getstate(), np.random.get_state()  # noqa: NPY002
    yield cells_run
    random.setstate(states[0])
    np.random.set_state(states[1])  # noqa: NPY002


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
