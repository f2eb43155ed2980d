"""Drive the compiled engine: folds, memory, threads and interruption.

Each fold sees the same points in the same order whatever the threads and the memory, and what it
stores depends on the data's shape alone. So neither can change a result.
"""

import itertools
import math
import time
from collections.abc import Collection, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np

from svmtune.evaluation.engine.geometry.offsets import slope_along
from svmtune.evaluation.engine.interface import (
    ClassPairs,
    Fold,
    FoldRows,
    Formula,
    HeldOutPredictions,
    Machine,
    Predictions,
    Setting,
    Solution,
    Transform,
)
from svmtune.evaluation.engine.memory import FoldMemory, plan_memory
from svmtune.evaluation.engine.new_rows import decide
from svmtune.evaluation.engine.problems.batch import (
    compile_engine,
    engine_is_compiled,
    make_batch,
    read_predictions,
    set_points,
)
from svmtune.evaluation.engine.problems.layout import FoldLayout, make_worker
from svmtune.evaluation.engine.problems.state import Output
from svmtune.evaluation.engine.solver.state import HURRY
from svmtune.evaluation.engine.starts.ordering import solving_order
from svmtune.evaluation.engine.streams import MIN_VALUES, STREAMS, Dealer
from svmtune.evaluation.engine.threads import Step, share_out

__all__ = ["FastEngine", "compile_engine", "decide", "engine_is_compiled"]

# Up to this many kernel values in a batch, and rows in a problem, a call ends too soon for Ctrl-C
# to be missed, and a thread would cost more than it gives.
QUICK_VALUES, QUICK_ROWS, THREADED_VALUES = 5e7, 1500, 3e6
# Threads can swap folds this many times in a batch.
PIECES = 16
Chain = tuple[int, int, int, int]  # a fold, a stream, and its first and last place in the batch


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
        self._rows = rows
        self._pairs = math.comb(machine.classes, 2) if isinstance(machine, ClassPairs) else 0
        self._is_regression, row_kinds = not isinstance(machine, ClassPairs), rows.row_kinds()
        self._layouts = layouts = [
            FoldLayout(fold, row_kinds, self._is_regression) for fold in folds
        ]
        self._values = sum(layout.variables * layout.largest_problem for layout in layouts)
        self._largest_problem = max(layout.largest_problem for layout in layouts)
        self._features, self._dealer = rows.width(folds[0]), None
        if len(folds) == 1 and len(folds[0].validation) and self._values >= MIN_VALUES:
            self._dealer = Dealer(formula.transform is not Transform.IDENTITY)
        streams = STREAMS if self._dealer else 1
        plan = plan_memory(layouts, streams, formula.base, self._features, jobs, memory)
        self._memory = FoldMemory(layouts, rows, formula, plan)
        self._stop, self._seconds = np.zeros(1, np.int32), [0.0] * plan.threads
        self._workers = [make_worker(layouts, formula, self._stop) for _ in range(plan.threads)]
        self._batch_shape: tuple[int, bool, bool] = (-1, False, False)
        self._evaluate = compile_engine()

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        """A copy starts afresh, since addresses mean nothing to it."""
        return FastEngine, self._arguments

    @property
    def unconverged(self) -> int:
        return self._memory.unconverged

    @property
    def test_seconds(self) -> float:
        """The test rows' share of the work, as a share of the CPU time."""
        effort = sum(worker.solver.effort for worker in self._workers)
        return (
            sum(self._seconds) * sum(worker.test_effort for worker in self._workers) / (effort or 1)
        )

    def order(self, settings: Collection[Setting]) -> list[Setting]:
        if self._dealer:
            self._dealer.expect(settings)
        return solving_order(settings, self._memory.plan.slots // 2)

    def run(
        self,
        settings: Sequence[Setting],
        test: bool,
        decisions: bool,
        deadline: float,
        folds: Sequence[int] | None = None,
    ) -> HeldOutPredictions | None:
        self._set_points(settings, test, decisions)
        chains = self._chains(
            settings, range(len(self._layouts)) if folds is None else dict.fromkeys(folds)
        )
        try:
            if deadline == math.inf and self._is_quick(len(settings)):
                for chain in chains:
                    self._run_piece(*chain, 0)
                    self._memory.leave(*chain[:2])
            else:
                at_once = (
                    STREAMS
                    if self._dealer and self._memory.plan.keeps_solutions
                    else 2 * len(self._workers) - 1
                )
                steps = [self._steps(*chain) for chain in chains]
                if not share_out(steps, len(self._workers), at_once, self._stop, deadline):
                    return None
        finally:
            for chain in chains:
                self._memory.leave(*chain[:2])
        return HeldOutPredictions(
            self._read(
                self._batch.validation, self._memory.validation_starts, len(settings), folds
            ),
            self._read(self._batch.test, self._memory.test_starts, len(settings), folds),
        )

    def solve(self, setting: Setting, deadline: float) -> Solution:
        self._set_points([setting], False, False)
        layout, (chain,) = self._layouts[0], self._chains([setting], [0])
        try:
            share_out([[partial(self._run_piece, *chain)]], 1, 1, self._stop, deadline, HURRY)
            solution = layout.solution(self._memory.problems(*chain[:2]))
        finally:
            self._memory.leave(*chain[:2])
        if (offsets := self._memory.offsets.get(0)) is None:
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
            validated, tested = self._memory.validation_starts[-1], self._memory.test_starts[-1]
            width = 1 if self._is_regression else self._pairs * decisions
            self._batch = make_batch(len(settings), validated, tested * test, width)
        if set_points(self._batch, settings):
            self._memory.allow_factors()

    def _chains(self, settings: Sequence[Setting], folds: Iterable[int]) -> list[Chain]:
        if not self._dealer:
            return [(fold, 0, 0, len(settings)) for fold in folds]
        chains, first = [], 0
        for stream, numbers in self._dealer.deal(settings).items():
            self._batch.order[first : first + len(numbers)] = numbers
            chains.append((0, stream, first, first := first + len(numbers)))
        return chains

    def _is_quick(self, points: int) -> bool:
        # A base value costs as much as a kernel value for every few features.
        matrices = points if self._memory.has_factors else not self._memory.is_prepared
        values = self._values * (points + matrices * self._features // 8)
        limit = THREADED_VALUES if len(self._workers) > 1 else QUICK_VALUES
        return values < limit and self._largest_problem <= QUICK_ROWS

    def _steps(self, fold: int, stream: int, first: int, last: int) -> list[Step]:
        pieces = min(PIECES, last - first) if len(self._workers) > 1 else 1
        bounds = (first + (last - first) * piece // pieces for piece in range(pieces + 1))
        steps = (
            partial(self._run_piece, fold, stream, *span) for span in itertools.pairwise(bounds)
        )
        return [*steps, lambda _: self._memory.leave(fold, stream)]

    def _run_piece(self, fold: int, stream: int, first: int, last: int, thread: int) -> None:
        geometry, problems = (
            self._memory.geometry(fold, thread),
            self._memory.problems(fold, stream),
        )
        worker, began = self._workers[thread], time.thread_time()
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

    def _read(
        self, output: Output, starts: list[int], points: int, folds: Sequence[int] | None
    ) -> Predictions:
        if folds is None or not output.rows:
            return read_predictions(output, self._is_regression, points)
        rows = np.concatenate([np.arange(starts[fold], starts[fold + 1]) for fold in folds])
        return read_predictions(output, self._is_regression, points, rows)
