"""One run, under single or nested cross-validation. This is what a worker does."""

import pickle
import random
import time
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import svmtune.evaluation as evaluation  # its names load on first use, so only a worker loads Numba
from svmtune.evaluation.problem import take_rows
from svmtune.evaluation.resampling import UnsuitableProcedure, derive_seed, make_splits, single_cv
from svmtune.experiments.results.records import Cell, Outcome, pack_floats, pack_history
from svmtune.experiments.spaces import informed_space
from svmtune.experiments.study.workers.watch import Watch, Watched
from svmtune.tuners import SearchResult, Space, run_search

# A nested run needs a refit for each test score, so it takes them after these evaluations only.
CHECKPOINTS = (10, 25, 50, 100, 250, 500, 1000, 2500, 5000)


class Problem(NamedTuple):
    X: Any
    y: np.ndarray
    groups: np.ndarray | None

    def rows(self, rows: np.ndarray) -> "Problem":
        X = take_rows(self.X, rows)
        return Problem(X, self.y[rows], None if self.groups is None else self.groups[rows])


@dataclass(frozen=True)
class Method:
    """A tuner with a budget, a space and, under the nested protocol, a resampling procedure."""

    tuner_name: str
    name: str
    identity: str
    tuner: bytes  # unpickled for each run, so that no state passes from one run to the next
    budget: int
    kernel: str
    space: Space
    resampling: Any


@dataclass(frozen=True)
class Job:
    """All that a worker must know about a study, apart from its data."""

    methods: dict[str, Method]
    seed: int
    folds: int
    outer: Any  # None under single cross-validation
    scoring: dict[str, Any]  # arguments of SVMObjective
    objective: bytes | None  # a user's own, in place of SVMObjective
    time_limit: float | None
    patience: float

    def scoring_for(self, problem: Problem) -> dict[str, Any]:
        """`scoring`, with the classes that it names as text spelt as this data set has them."""
        scoring = dict(self.scoring)
        labels = {str(label): label for label in pd.unique(problem.y).tolist()}
        scoring["positive"] = labels.get(scoring["positive"], scoring["positive"])
        if isinstance(weights := scoring["class_weight"], Mapping):
            scoring["class_weight"] = {labels.get(key, key): weights[key] for key in weights}
        return scoring

    def outer_splits(self, problem: Problem, repeat: int) -> list[Any]:
        """What every method shares in one repeat: the rotations, or the outer folds."""
        seed = derive_seed(self.seed, "outer", repeat)
        if self.outer is None:
            return single_cv(problem.y, self.folds, groups=problem.groups, seed=seed)
        return make_splits(self.outer, problem.y, groups=problem.groups, seed=seed)


class OwnObjective:
    """A user's function of one point, with what a study asks of an objective."""

    test_seconds = 0.0
    unconverged = 0

    def __init__(self, make: Callable[..., Any], problem: Problem, splits: Any, test: Any) -> None:
        self._make, self._problem, self._splits, self._test = make, problem, splits, test
        self._score = make(problem.X, problem.y, splits)

    def __call__(self, points: np.ndarray) -> np.ndarray:
        return np.array([float(self._score(point)) for point in points.copy()])

    def until(self, points: np.ndarray, deadline: float) -> tuple[np.ndarray, np.ndarray]:
        scores, finished = np.full(len(points), np.nan), np.zeros(len(points), dtype=bool)
        for at in range(len(points)):
            if time.monotonic() < deadline:
                scores[at], finished[at] = self(points[at : at + 1])[0], True
        return scores, finished

    def test_scores(self, points: np.ndarray) -> np.ndarray:
        splits = [(train, test) for (train, _), test in zip(self._splits, self._test, strict=True)]
        distinct, places = np.unique(points, axis=0, return_inverse=True)
        return OwnObjective(self._make, self._problem, splits, None)(distinct)[places.ravel()]


class Search(NamedTuple):
    result: SearchResult
    seconds: float
    leader_seconds: np.ndarray


class Runner:
    """Runs the cells of one study, on one data set at a time."""

    def __init__(self, job: bytes, threads: int, memory: int, watch: Watch) -> None:
        self.job: Job = pickle.loads(job)
        self._resources = {"jobs": threads, "memory": memory}
        self._watch = watch
        if self.job.scoring["engine"] == "fast":
            evaluation.compile_engine()
        # First calls are slow in every library, and no run's `seconds` should pay for that.
        toy = np.arange(8.0)[:, None], np.arange(8) % 2
        evaluation.SVMObjective(*toy, "kf2", engine=self.job.scoring["engine"])([0.0, 0.0])

    def load(self, problem: bytes) -> None:
        self._problem: Problem = pickle.loads(problem)
        self._scoring = self.job.scoring_for(self._problem)
        self._labels = derive_seed(pd.factorize(self._problem.y)[0])
        self._outer: dict[int, list[Any]] = {}

    def run(self, cell: Cell) -> Outcome:
        method = self.job.methods[cell.method]
        try:
            if cell.repeat not in self._outer:
                self._outer = {cell.repeat: self.job.outer_splits(self._problem, cell.repeat)}
            protocol = self._single_cv if self.job.outer is None else self._nested
            return protocol(cell, method, self._outer[cell.repeat])
        except UnsuitableProcedure as reason:
            return Outcome("skipped", str(reason))
        except BaseException as error:  # a tuner's sys.exit too
            if isinstance(error, TimeoutError) and self.job.time_limit:
                return Outcome("timeout", str(error))
            return Outcome("failed", _describe(error))

    def _single_cv(self, cell: Cell, method: Method, rotations: list[Any]) -> Outcome:
        splits = [(train, validation) for train, validation, _ in rotations]
        test_rows = [test for _, _, test in rotations]
        # Under a time limit there is no time to solve the leaders again afterwards.
        record_test = cell.repeat == 0 or self.job.time_limit is not None
        objective, search = self._search(
            cell, method, self._problem, splits, test=test_rows, record_test=record_test
        )
        result = search.result
        wanted = np.union1d(result.leaders, result.best)
        if cell.repeat == 0:
            wanted = np.arange(result.evaluations)
        tests = np.full(result.evaluations, np.nan)
        tests[wanted] = objective.test_scores(result.points[wanted])
        counts = self._count_predictions(objective, result.best_point, test_rows, test=True)
        return _outcome(search, tests, cell.repeat == 0, objective.unconverged, *counts)

    def _nested(self, cell: Cell, method: Method, outer: list[Any]) -> Outcome:
        train, test = outer[cell.fold]
        inner = self._problem.rows(train)
        seed = derive_seed(self.job.seed, "inner", cell.repeat, cell.fold)
        splits = make_splits(method.resampling, inner.y, groups=inner.groups, seed=seed)
        objective, search = self._search(cell, method, inner, splits)
        result, unconverged = search.result, objective.unconverged
        del objective  # its memory is the refit's now

        refit = self._objective(method, self._problem, [(train, test)])
        tests = np.full(result.evaluations, np.nan)
        tests[result.best] = refit(result.best_point[None])[0]
        counts = self._count_predictions(refit, result.best_point, [test], test=False)
        cuts = [count for count in CHECKPOINTS if result.leaders[0] < count < result.evaluations]
        earlier = np.setdiff1d(result.leaders[result.leaders.searchsorted(cuts) - 1], result.best)
        if len(earlier) and not result.timed_out:
            tests[earlier] = refit(result.points[earlier])
        return _outcome(search, tests, False, unconverged + refit.unconverged, *counts)

    def _objective(self, method: Method, problem: Problem, splits: Any, **testing: Any) -> Any:
        if self.job.objective is not None:
            make = pickle.loads(self.job.objective)
            return OwnObjective(make, problem, splits, testing.get("test"))
        options: dict[str, Any] = self._scoring | self._resources | testing
        return evaluation.SVMObjective(
            problem.X, problem.y, splits, kernel=method.kernel, **options
        )

    def _search(
        self, cell: Cell, method: Method, problem: Problem, splits: Any, **testing: Any
    ) -> tuple[Any, Search]:
        watch, limit = self._watch, self.job.time_limit
        tuner = pickle.loads(method.tuner)
        seed = derive_seed(self.job.seed, self._labels, cell.repeat, cell.fold, method.identity)
        # A plug-in that draws from the global generators must not depend on the runs before it.
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002

        start = time.process_time()
        objective = self._objective(method, problem, splits, **testing)
        space = method.space if self.job.objective else informed_space(method.space, objective)

        def clock() -> float:
            return max(time.process_time() - start - objective.test_seconds, 0.0)

        marks = [(0, clock())]
        with watch.searching(self.job.patience, limit):
            result = run_search(
                tuner,
                Watched(objective, watch),
                space,
                method.budget,
                np.random.default_rng(seed),
                time_limit=limit,
                name=method.tuner_name,
                on_progress=lambda spent: marks.append((spent, clock())),
            )
        seconds = clock()
        spent, times = np.array(marks).T
        return objective, Search(result, seconds, np.interp(result.leaders + 1, spent, times))

    def _count_predictions(
        self, objective: Any, point: np.ndarray, rows: list[np.ndarray], test: bool
    ) -> tuple[int | None, int | None]:
        """How many test predictions are correct, and how many wrong."""
        if isinstance(objective, OwnObjective):
            return None, None
        truth = self._problem.y[np.concatenate(rows)]
        correct = int((np.concatenate(objective.predict(point, test=test)) == truth).sum())
        return correct, len(truth) - correct


def _outcome(
    search: Search,
    tests: np.ndarray,
    all_tests: bool,
    unconverged: int,
    correct: int | None,
    wrong: int | None,
) -> Outcome:
    result, at = search.result, search.result.leaders
    tests = tests.round(12)  # as validation scores are, so that ties stay ties
    batch_ends = np.cumsum(result.batch_sizes)
    leaders = [
        at + 1,
        batch_ends.searchsorted(at + 1) + 1,
        search.leader_seconds,
        result.scores[at],
        tests[at],
        result.points[at],
    ]
    return Outcome(
        status="timeout" if result.timed_out else "ok",
        validation=result.best_score,
        test=float(tests[result.best]),
        evaluations=result.evaluations,
        seconds=search.seconds,
        correct=correct,
        wrong=wrong,
        unconverged=int(unconverged),
        clipped=result.clipped,
        best_evaluation=result.best + 1,
        best_batch=int(batch_ends.searchsorted(result.best + 1)) + 1,
        point=pack_floats(result.best_point),
        leaders=pack_floats(np.column_stack(leaders)),
        history=pack_history(result.points, result.scores, tests if all_tests else None),
    )


def _describe(error: BaseException) -> str:
    """The error, and the last line of the user's code that it passed through."""
    place = ""
    for frame, line in traceback.walk_tb(error.__traceback__):
        # Code that was pickled by value has lost its file's name; its module still knows it.
        module, file = frame.f_globals.get("__name__", ""), frame.f_globals.get("__file__", "")
        if not module.startswith("svmtune.") and "site-packages" not in str(file):
            place = f" ({file or frame.f_code.co_name}, line {line})"
    return f"{type(error).__name__}: {error}"[:2000] + place
