"""Drive the compiled engine: folds, memory, threads and interruption.

Each fold sees the same points in the same order whatever the threads and the memory, and what it
stores depends on the data's shape alone. So neither can change a result.
"""

import itertools
import math
import time
from collections.abc import Collection, Sequence
from functools import partial
from typing import Any

import numpy as np

from svmtune.evaluation.engine.geometry.offsets import find_offsets, slope_along, without_offsets
from svmtune.evaluation.engine.geometry.state import Geometry, given_geometry, make_geometry
from svmtune.evaluation.engine.interface import (
    Base,
    ClassPairs,
    Fold,
    FoldRows,
    Formula,
    HeldOutPredictions,
    Machine,
    Setting,
    Solution,
)
from svmtune.evaluation.engine.memory import plan_memory
from svmtune.evaluation.engine.new_rows import decide
from svmtune.evaluation.engine.problems.batch import (
    compile_engine,
    engine_is_compiled,
    make_batch,
    read_predictions,
    set_points,
)
from svmtune.evaluation.engine.problems.layout import FoldLayout, make_worker
from svmtune.evaluation.engine.problems.state import Problems
from svmtune.evaluation.engine.solver.state import HURRY
from svmtune.evaluation.engine.starts.ordering import solving_order
from svmtune.evaluation.engine.starts.state import make_archive
from svmtune.evaluation.engine.threads import Step, share_out

__all__ = ["FastEngine", "compile_engine", "decide", "engine_is_compiled"]

# Up to this many kernel values in a batch, and rows in a problem, a call ends too soon for Ctrl-C
# to be missed, and a thread would cost more than it gives.
QUICK_VALUES, QUICK_ROWS, THREADED_VALUES = 5e7, 1500, 3e6
# Threads can swap folds this many times in a batch.
PIECES = 16


class FastEngine:
    def __init__(
        self,
        folds: Sequence[Fold],
        rows: FoldRows,
        formula: Formula,
        machine: Machine,
        jobs: int,
        memory: int | None,
    ) -> None:
        if jobs < 1:
            raise ValueError(f"jobs must be 1 or more, not {jobs}.")
        self._arguments = folds, rows, formula, machine, jobs, memory
        self._rows, self._formula = rows, formula
        self._pairs = math.comb(machine.classes, 2) if isinstance(machine, ClassPairs) else 0
        self._is_regression, row_kinds = not isinstance(machine, ClassPairs), rows.row_kinds()
        self._layouts = layouts = [
            FoldLayout(fold, row_kinds, self._is_regression) for fold in folds
        ]
        self._validation_starts = [0, *itertools.accumulate(len(fold.validation) for fold in folds)]
        self._test_starts = [0, *itertools.accumulate(len(fold.test) for fold in folds)]
        self._values = sum(layout.variables * layout.largest_problem for layout in layouts)
        self._largest_problem = max(layout.largest_problem for layout in layouts)
        self._features = rows.width(folds[0])
        jobs = min(jobs, len(folds))
        self._plan = plan_memory(layouts, formula.base, self._features, jobs, memory)

        self._stop = np.zeros(1, np.int32)
        self._workers = [make_worker(layouts, formula, self._stop) for _ in range(jobs)]
        self._problems: dict[int, Problems] = {}
        self._geometries: dict[int, Geometry] = {}
        self._offsets: dict[int, np.ndarray | None] = {}
        self._batch_shape: tuple[int, bool, bool] = (-1, False, False)
        self._has_factors = False
        self._seconds, self._retired_unconverged = [0.0] * jobs, [0]
        self._evaluate = compile_engine()

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        """A copy starts afresh, since addresses mean nothing to it."""
        return FastEngine, self._arguments

    @property
    def unconverged(self) -> int:
        return sum(self._retired_unconverged) + sum(p.unconverged for p in self._problems.values())

    @property
    def test_seconds(self) -> float:
        """The test rows' share of the work, as a share of the CPU time."""
        effort = sum(worker.solver.effort for worker in self._workers)
        return (
            sum(self._seconds) * sum(worker.test_effort for worker in self._workers) / (effort or 1)
        )

    def order(self, settings: Collection[Setting]) -> list[Setting]:
        return solving_order(settings, self._plan.slots // 2)

    def run(
        self,
        settings: Sequence[Setting],
        test: bool,
        decisions: bool,
        deadline: float,
        folds: Sequence[int] | None = None,
    ) -> HeldOutPredictions | None:
        count, chosen = len(settings), range(len(self._layouts)) if folds is None else folds
        self._set_points(settings, test, decisions)
        try:
            if self._is_quick(count):
                for fold in chosen:
                    self._run_piece(fold, 0, count, 0)
                    self._leave(fold)
            elif not share_out(
                [self._steps(fold, count) for fold in dict.fromkeys(chosen)],
                len(self._workers),
                self._stop,
                deadline,
            ):
                return None
        finally:
            for fold in list(self._geometries):
                self._leave(fold)
        parts = []
        for output, starts in (
            (self._batch.validation, self._validation_starts),
            (self._batch.test, self._test_starts),
        ):
            rows: Any = slice(None)
            if folds is not None and output.rows:
                rows = np.concatenate([np.arange(starts[fold], starts[fold + 1]) for fold in folds])
            parts.append(read_predictions(output, self._is_regression, count, rows))
        return HeldOutPredictions(*parts)

    def solve(self, setting: Setting, deadline: float) -> Solution:
        self._set_points([setting], False, False)
        layout = self._layouts[0]
        try:
            share_out([[partial(self._run_piece, 0, 0, 1)]], 1, self._stop, deadline, HURRY)
            solution = layout.solution(self._problems[0])
        finally:
            self._leave(0)
        if (offsets := self._offsets.get(0)) is None:
            return solution
        if setting.column_factors:
            offsets = (
                offsets
                * np.frombuffer(setting.column_factors)[self._rows.origins(layout.fold)] ** 2
            )
        slopes = slope_along(solution, self._rows.prepare(layout.fold, solution.support), offsets)
        return solution._replace(intercepts=solution.intercepts - slopes)

    def _set_points(self, settings: Sequence[Setting], test: bool, decisions: bool) -> None:
        if len(settings) > self._batch_shape[0] or (test, decisions) != self._batch_shape[1:]:
            self._batch_shape = len(settings), test, decisions
            width = self._is_regression or self._pairs * decisions
            self._batch = make_batch(
                len(settings), self._validation_starts[-1], self._test_starts[-1] * test, int(width)
            )
        if set_points(self._batch, settings) and not self._has_factors:
            self._has_factors = True
            self._geometries.clear()

    def _is_quick(self, points: int) -> bool:
        # A base value costs as much as a kernel value for every few features.
        matrices = points if self._has_factors else len(self._geometries) < len(self._layouts)
        values = self._values * (points + matrices * self._features // 8)
        limit = THREADED_VALUES if len(self._workers) > 1 else QUICK_VALUES
        return values < limit and self._largest_problem <= QUICK_ROWS

    def _steps(self, fold: int, points: int) -> list[Step]:
        pieces = min(PIECES, points) if len(self._workers) > 1 else 1
        bounds = itertools.pairwise(points * piece // pieces for piece in range(pieces + 1))
        return [
            *(partial(self._run_piece, fold, *span) for span in bounds),
            lambda _: self._leave(fold),
        ]

    def _run_piece(self, fold: int, first: int, last: int, thread: int) -> None:
        if fold not in self._problems:
            self._problems[fold] = self._make_problems(fold)
        if fold not in self._geometries:
            self._geometries[fold] = self._make_geometry(fold)
        worker, geometry, problems = (
            self._workers[thread],
            self._geometries[fold],
            self._problems[fold],
        )
        began = time.thread_time()
        self._evaluate(
            worker.address,
            self._batch.address,
            geometry.address,
            problems.address,
            first,
            last,
            False,
        )
        self._seconds[thread] += time.thread_time() - began

    def _make_problems(self, fold: int) -> Problems:
        layout = self._layouts[fold]
        problems, neighbours = layout.make_problems(), 6 if layout.largest_problem > 512 else 4
        problems.archive = make_archive(
            self._plan.slots, layout.variables, layout.problems, neighbours
        )
        problems.first_validation = self._validation_starts[fold]
        problems.first_test = self._test_starts[fold]
        return problems

    def _make_geometry(self, fold: int) -> Geometry:
        layout, base = self._layouts[fold], self._formula.base
        table, shape = (
            self._rows.prepare(layout.fold, layout.rows()),
            (layout.training_columns, layout.columns),
        )
        if base is Base.GIVEN:
            return given_geometry(
                table[:, layout.picks], layout.training_places, layout.places(), *shape
            )
        self._offsets[fold] = offsets = find_offsets(self._formula, table[: len(layout.picks)])
        origins = self._rows.origins(layout.fold) if self._has_factors else None
        table = without_offsets(table, offsets)
        return make_geometry(base, table, layout.places(), *shape, self._plan.capacity, origins)

    def _leave(self, fold: int) -> None:
        if fold >= self._plan.residents or not self._plan.keeps_solutions:
            self._geometries.pop(fold, None)
        if not self._plan.keeps_solutions and fold in self._problems:
            self._retired_unconverged.append(self._problems.pop(fold).unconverged)
