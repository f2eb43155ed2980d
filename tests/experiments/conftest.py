import random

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
