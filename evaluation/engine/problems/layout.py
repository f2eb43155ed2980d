"""Where a fold's rows and variables go, and the structs that are made to fit."""

import functools
import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from svmtune.evaluation.engine.geometry.state import make_transformation
from svmtune.evaluation.engine.interface import Fold, Formula, Solution
from svmtune.evaluation.engine.native.structs import WIDTH, padded
from svmtune.evaluation.engine.problems.state import Predictor, Problems, Worker
from svmtune.evaluation.engine.solver.state import MAX_SUMS, TOLERANCE, make_solver, solver_bytes
from svmtune.evaluation.engine.starts.state import make_planner

# Decision values get this much room while they are summed.
SUMS_BYTES = 2**23
# A fold keeps its sums from point to point if there are no more than this.
KEPT_SUMS = 2**21


_numbers = itertools.count()


class _Pairing(NamedTuple):
    first: np.ndarray  # by problem, its classes
    second: np.ndarray
    problem: np.ndarray  # by class and rival
    is_second: np.ndarray


@functools.lru_cache(8)
def _pairing(classes: int, is_regression: bool) -> _Pairing:
    if is_regression:
        return _Pairing(*map(np.array, ([0], [1], [[0]], [[False]])))
    first, second = np.triu_indices(classes, 1)
    own, rival = np.indices((classes, classes - 1))
    numbers = np.zeros((classes, classes), int)
    numbers[first, second] = numbers[second, first] = np.arange(len(first))
    return _Pairing(first, second, numbers[own, rival + (rival >= own)], rival < own)


class Layout:
    """Training rows that are sorted by class, then validation rows and test rows."""

    def __init__(
        self, labels: np.ndarray, sizes: np.ndarray, validation_rows: int, test_rows: int
    ) -> None:
        """Regression has no labels, and one size."""
        self.labels, self.sizes, self.widths = labels, sizes, padded(sizes)
        self.validation_rows, self.test_rows = validation_rows, test_rows
        self.pairing = _pairing(len(sizes), not len(labels))
        self.problems, self.rivals = len(self.pairing.first), self.pairing.problem.shape[1]
        widths = self.widths.tolist()
        self.training_columns = sum(widths)
        self.columns = self.training_columns + padded(validation_rows) + padded(test_rows)
        self.variables = self.training_columns * self.rivals
        self.largest_problem = sum(sorted(widths)[-2:])
        sums = self.problems * (self.columns - self.training_columns)
        self.kept_sums = sums if sums <= KEPT_SUMS else 0

    @functools.cached_property
    def training_positions(self) -> np.ndarray:
        padding = self.widths - self.sizes
        return np.arange(self.sizes.sum()) + np.repeat(np.cumsum(padding) - padding, self.sizes)

    def positions(self) -> np.ndarray:
        """The column of each row."""
        held_out = self.training_columns + np.arange(self.validation_rows + self.test_rows)
        held_out[self.validation_rows :] += -self.validation_rows % WIDTH
        return np.concatenate([self.training_positions, held_out])

    def make_problems(self) -> Problems:
        pairing, widths = self.pairing, np.append(self.widths, 0)
        heads = widths[pairing.first]
        lengths = heads + widths[pairing.second]
        starts = np.cumsum(lengths) - lengths
        problems = Problems(
            is_regression=not len(self.labels),
            classes=len(self.sizes),
            keeps_sums=self.kept_sums > 0,
            matrix_key=next(_numbers) % 2**23 << 40,
            count=self.problems,
            rivals=self.rivals,
            validation_rows=self.validation_rows,
            test_rows=self.test_rows,
            labels=self.labels,
            class_starts=np.cumsum([0, *widths]),
            class_sizes=self.sizes,
            first_class=pairing.first,
            second_class=pairing.second,
            starts=starts,
            rival_problems=pairing.problem,
            rival_starts=starts[pairing.problem] + heads[pairing.problem] * pairing.is_second,
        )
        problems.reserve(
            sums=self.kept_sums,
            **dict.fromkeys(("earlier_beta", "changes"), self.variables),
        )
        return problems.allocate(
            leaders=self.columns - self.training_columns,
            **dict.fromkeys(("weights", "targets"), self.training_columns),
            **dict.fromkeys(("beta", "residual"), self.variables),
            **dict.fromkeys(
                (
                    "bias",
                    "violation",
                    "noise",
                    "depth",
                    "rounding",
                    "peak",
                    "scales",
                    "sum_errors",
                    "has_changed",
                ),
                self.problems,
            ),
        )

    def coefficient_places(self, problems: Problems) -> np.ndarray:
        """For each rival and training row, its variable: libsvm's layout of coefficients."""
        own = np.repeat(np.arange(len(self.sizes)), self.sizes)
        return problems.rival_starts[own].T + (self.training_positions - problems.class_starts[own])


class FoldLayout(Layout):
    """Equal training rows become one, of their summed weight."""

    def __init__(self, fold: Fold, row_kinds: np.ndarray, is_regression: bool) -> None:
        self.fold, picks, weights = fold, np.arange(len(fold.train)), fold.weights
        if np.bincount(kinds := row_kinds[fold.train]).max() > 1:
            keys = kinds * len(picks) + np.unique(fold.targets, return_inverse=True)[1]
            _, first, merged = np.unique(keys, return_index=True, return_inverse=True)
            picks = np.sort(first)
            weights = np.bincount(merged, weights)[merged[picks]]
        classes = np.zeros(len(picks), int) if is_regression else fold.targets[picks]
        order, counts = np.argsort(classes, kind="stable"), np.bincount(classes)
        self.picks, self._weights = picks[order], weights[order]
        labels = np.flatnonzero(counts)
        super().__init__(
            labels[:0] if is_regression else labels,
            counts[labels],
            len(fold.validation),
            len(fold.test),
        )

    def rows(self) -> np.ndarray:
        """Which of the fold's prepared rows are needed, in the order of `positions`."""
        held_out = len(self.fold.train) + np.arange(self.validation_rows + self.test_rows)
        return np.concatenate([self.picks, held_out])

    def make_problems(self) -> Problems:
        problems = super().make_problems()
        problems.weights[self.training_positions] = self._weights
        problems.targets[self.training_positions] = (
            1 if len(self.labels) else self.fold.targets[self.picks]
        )
        return problems

    def solution(self, problems: Problems) -> Solution:
        beta = problems.beta[self.coefficient_places(problems)]
        used = beta.any(axis=0)
        own = np.repeat(np.arange(len(self.sizes)), self.sizes)[used]
        sizes = np.bincount(own, minlength=len(self.sizes))[: len(self.labels)]
        converged = bool((problems.violation <= TOLERANCE).all())
        return Solution(
            self.picks[used], beta[:, used], problems.bias.copy(), self.labels, sizes, converged
        )


def worker_bytes(layouts: Sequence[Layout]) -> int:
    size = max(layout.largest_problem for layout in layouts)
    return solver_bytes(size) + 2 * SUMS_BYTES


def make_worker(layouts: Sequence[Layout], formula: Formula, stop: np.ndarray) -> Worker:
    """Scratch memory for one thread, large enough for any of the layouts."""

    def most(name: str) -> Any:
        return max(getattr(layout, name) for layout in layouts)

    problems, rows, classes = most("problems"), most("training_columns"), most("rivals") + 1
    # A tile of kernel values stays in the first-level cache.
    tile, chunk = (32, 128) if problems > 1 else (8, MAX_SUMS)
    chunk = min(chunk, padded(SUMS_BYTES // (8 * problems + 1) + 1, 4 * WIDTH))
    predictor = Predictor(tile=tile, chunk=chunk).allocate(
        listed=tile + 1,
        start_of=rows,
        **dict.fromkeys(("votes", "doubtful_wins", "doubtful_losses"), classes * chunk),
        leaders=chunk,
        has_played=padded(classes),
        rivals=classes,
        support=rows + 2 * WIDTH,
        is_doubtful=problems,
    )
    transformation = make_transformation(formula.transform.value, formula.coef0)
    return Worker(
        solver=make_solver(transformation, most("largest_problem"), stop),
        planner=make_planner(),
        predictor=predictor.reserve(
            values=max(tile * chunk, rows * WIDTH) + WIDTH, sums=problems * chunk
        ),
    )
