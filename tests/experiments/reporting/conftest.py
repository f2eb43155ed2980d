import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.datasets import make_classification

from svmtune import Tuner, compare
from svmtune.experiments.cli import main
from svmtune.experiments.reporting import write_report

AWKWARD = [
    "<script>alert(1)</script>",
    "=HYPERLINK(1)",
    r"$\frac{$ 50% & #1 ~^_",
    "[x] *y* -- `z`",
    "_数据 é α",
    r"\input{missing}",
]


@pytest.fixture(scope="session")
def awkward_names():
    return AWKWARD


@pytest.fixture(scope="session")
def tiny_sets():
    return {
        f"set{n}": make_classification(40 + 10 * n, 4 + n, flip_y=0.2, random_state=n)
        for n in range(3)
    }


@pytest.fixture(scope="session")
def study(tmp_path_factory, tiny_sets):
    """A study with a tuner that stops early and one that fails, and its report."""

    class Lazy(Tuner):
        def search(self, score, space, budget, rng):
            score(rng.uniform(space.low, space.high, (3, 2)))

    class Broken(Tuner):
        def search(self, score, space, budget, rng):
            raise RuntimeError("<b>out of ideas</b>")

    folder = tmp_path_factory.mktemp("study")
    tuners = ["ga", "default", Lazy, Broken]
    results = compare(
        tiny_sets,
        tuners,
        budget=30,
        repeats=2,
        folds=4,
        jobs=1,
        out=folder,
        report=False,
        quiet=True,
    )
    return results, write_report(results, folder)


@pytest.fixture(scope="session")
def awkward_report(tmp_path_factory):
    """The report of a table in which every name could be mistaken for code."""
    from svmtune.experiments.reporting import report

    methods = [*AWKWARD, "default", "dataset"]
    runs = pd.DataFrame(
        [
            (dataset, method, repeat, (d * 7 + m * m * 3 + d * m + repeat) % 11 / 11, 1.0 + m)
            for d, dataset in enumerate(AWKWARD)
            for m, method in enumerate(methods)
            for repeat in range(2)
        ],
        columns=["dataset", "method", "repeat", "score", "seconds"],
    )
    return report(runs, tmp_path_factory.mktemp("awkward"), baseline=AWKWARD[2])


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run the command line in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


@pytest.fixture
def without_figures(monkeypatch):
    """For tests of text and tables, which need not wait for drawing."""
    monkeypatch.setattr("svmtune.experiments.reporting.page.render", lambda *_: (b"", b"", set()))
