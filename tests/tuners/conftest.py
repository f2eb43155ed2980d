import subprocess
import sys

import numpy as np
import pytest
from numpy.random import default_rng

from svmtune.tuners import Space, Tuner, make_tuner, run_search


@pytest.fixture(scope="session")
def box():
    hints = {"rows": 200, "features": 8, "log2_gamma_scale": -4.0}
    return Space(("log2_C", "log2_gamma"), (-2, -15), (15, 3), default=(0, -3), hints=hints)


@pytest.fixture(scope="session")
def bowl():
    """Highest, at 0, in (5, -6)."""
    return lambda points: -np.sum((points - (5, -6)) ** 2, axis=1)


@pytest.fixture(scope="session")
def search(box, bowl):
    """Run a tuner, given as a spec or as a function with the arguments of `search`."""

    class FromFunction(Tuner):
        def __init__(self, function):
            self.function = function

        def search(self, score, space, budget, rng):
            return self.function(score, space, budget, rng)

    def run(tuner, budget=100, *, objective=bowl, space=box, seed=0, **options):
        is_function = callable(tuner) and not isinstance(tuner, type)
        made = FromFunction(tuner) if is_function else make_tuner(tuner)
        return run_search(made, objective, space, budget, default_rng(seed), **options)

    return run


@pytest.fixture(scope="session")
def python():
    """Run code in a fresh process, and give what it printed."""

    def run(code, **options):
        done = subprocess.run(
            [sys.executable, "-c", code], capture_output=True, text=True, check=False, **options
        )
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout.strip()

    return run
