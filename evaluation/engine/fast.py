"""Drive the compiled engine: the order of points, memory, threads and interruption.

Each fold sees the same points in the same order whatever the threads and the memory, and what it
stores depends on the data's shape alone. So neither can change a result.
"""

import functools
import math
import time
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import psutil
from scipy import sparse
from scipy.spatial.distance import cdist

from svmtune.evaluation.engine.allocation import Layout, make_work, work_bytes
from svmtune.evaluation.engine.fits import compile_engine
from svmtune.evaluation.engine.interface import (
    Base,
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
from svmtune.evaluation.engine.ordering import solving_order
from svmtune.evaluation.engine.state import GROUP, POLYNOMIAL, RBF, Batch, Geometry, Split
from svmtune.evaluation.engine.threads import share_out

ARCHIVE_BYTES = 2**27
MAX_SLOTS = 512
# With fewer slots than this for each fold, a fold keeps its solutions during a batch only.
MIN_SLOTS = 3
# A fold's double-precision solution and residual take the room of this many slots.
CURRENT_SLOTS = 4
DEFAULT_MEMORY = 3 * 2**30
# Up to this many kernel values in a batch, and rows in a pair, a call ends too soon for Ctrl-C to
# be missed, and a thread would cost more than it gives.
QUICK_VALUES, QUICK_ROWS, THREADED_VALUES = 5e7, 1500, 3e6


@functools.cache
def _default_memory() -> int:
    return min(DEFAULT_MEMORY, psutil.virtual_memory().total // 4)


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
        if not isinstance(machine, ClassPairs) or formula.base not in (
            Base.SQUARED_DISTANCE,
            Base.DOT_PRODUCT,
        ):
            raise NotImplementedError(
                "The fast engine has classes, with RBF, linear and polynomial kernels."
            )
        self._arguments = folds, rows, formula, machine, jobs, memory
        self._preprocessor, self._kind = (
            rows,
            RBF if formula.transform is Transform.DECAY else POLYNOMIAL,
        )
        row_kinds = rows.row_kinds()
        self._layouts = layouts = [Layout(fold, row_kinds) for fold in folds]
        self._validation_starts = np.cumsum([0] + [len(fold.validation) for fold in folds]).tolist()
        self._test_starts = np.cumsum([0] + [len(fold.test) for fold in folds]).tolist()
        self._pairs = math.comb(machine.classes, 2)
        self._values = sum(layout.size * layout.largest_pair for layout in layouts)
        self._features = rows.width(folds[0])
        self._largest_pair = max(layout.largest_pair for layout in layouts)

        slot_bytes = [4 * (layout.size + layout.pairs + 1) for layout in layouts]
        slots = ARCHIVE_BYTES // sum(slot_bytes) - CURRENT_SLOTS
        self._keeps_solutions = slots >= MIN_SLOTS
        if not self._keeps_solutions:
            slots = max(ARCHIVE_BYTES // 2 // max(slot_bytes), MIN_SLOTS)
        self._slots = min(slots, MAX_SLOTS)
        archive = (self._slots + CURRENT_SLOTS) * sum(
            slot_bytes[: None if self._keeps_solutions else 2 * jobs]
        )
        jobs = min(jobs, len(folds))
        self._plan_memory(
            (memory or _default_memory()) - archive - jobs * work_bytes(self._largest_pair), jobs
        )

        self._stop = np.zeros(1, np.int32)
        self._works = [make_work(layouts, self._stop, formula.coef0) for _ in range(jobs)]
        self._splits: dict[int, Split] = {}
        self._geometries: dict[int, Geometry] = {}
        self._batch = Batch(validation_width=self._validation_starts[-1])
        self._batch.allocate(geometries=len(folds), splits=len(folds))
        self._batch_shape = (0, False, False)
        self._retired_unconverged: list[int] = []
        self._evaluate = compile_engine()

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        """A copy starts afresh, since addresses mean nothing to it."""
        return FastEngine, self._arguments

    def _plan_memory(self, spare: int, jobs: int) -> None:
        """Keep whole caches for as many folds as fit. The others take turns in what is left."""
        stride = max(layout.stride(self._kind) for layout in self._layouts)
        rows = max(layout.training_columns for layout in self._layouts)
        table_bytes, folds, visitors = 8 * self._features * stride, len(self._layouts), 2 * jobs - 1
        whole = table_bytes + 4 * stride * (rows + GROUP)
        spare -= 3 * jobs * table_bytes  # copies made while a fold is being prepared
        self._residents = folds if spare >= folds * whole else max(spare // whole - visitors, 0)
        room = spare // min(visitors, folds) - table_bytes
        self._capacity = rows if self._residents else max(room // (4 * stride), 0)

    @property
    def unconverged(self) -> int:
        return sum(self._retired_unconverged) + sum(s.unconverged for s in self._splits.values())

    @property
    def test_seconds(self) -> float:
        return sum(work.test_seconds for work in self._works)

    def order(self, settings: Collection[Setting]) -> list[Setting]:
        return solving_order(settings, self._slots // 2)

    def run(
        self,
        settings: Sequence[Setting],
        test: bool,
        decisions: bool,
        deadline: float,
        folds: Sequence[int] | None = None,
    ) -> HeldOutPredictions | None:
        """Every point's predictions, valid until the next call; None if time ran out."""
        count, chosen = len(settings), range(len(self._layouts)) if folds is None else folds
        self._size_batch(count, test, decisions)
        self._points[:count] = [setting[:3] for setting in settings]
        is_prepared = len(self._geometries) == len(self._layouts)
        # A distance costs as much as a kernel value for every few features.
        values = self._values * (count + (0 if is_prepared else self._features // 8))
        limit = THREADED_VALUES if len(self._works) > 1 else QUICK_VALUES
        is_quick = values < limit and self._largest_pair <= QUICK_ROWS
        if is_quick and is_prepared and folds is None:
            self._evaluate(self._works[0].address, self._batch.address, 0, len(chosen), 0, count)
        elif is_quick:
            for fold in chosen:
                self._run_piece(0, fold, 0, count, True)
        elif not self._run_in_threads(chosen, count, deadline):
            return None
        parts = []
        for part, starts in zip(
            self._outcome, (self._validation_starts, self._test_starts), strict=True
        ):
            rows: Any = slice(None)
            if folds is not None and part.values.shape[1]:
                rows = np.concatenate([np.arange(starts[fold], starts[fold + 1]) for fold in folds])
            parts.append(Predictions(part.values[:count, rows], part.decisions[:count, rows]))
        return HeldOutPredictions(*parts)

    def solve(self, setting: Setting, deadline: float) -> Solution:
        keeps, self._keeps_solutions = self._keeps_solutions, True
        self._splits.setdefault(0, self._layouts[0].make_split(self._slots, 0, 0))
        self._batch.splits[0] = self._splits[0].address
        is_done = self.run([setting], False, False, deadline, [0]) is not None
        self._keeps_solutions = keeps
        solution = self._layouts[0].solution(self._splits[0])
        return solution._replace(converged=solution.converged and is_done)

    def _run_in_threads(self, folds: Sequence[int], count: int, deadline: float) -> bool:
        try:
            share_out(
                self._run_piece,
                len(self._works),
                folds,
                count,
                self._stop,
                deadline - time.monotonic(),
            )
            return not self._stop[0]
        finally:
            self._stop[0] = 0
            for fold in list(self._geometries):
                self._leave(fold)

    def _run_piece(self, thread: int, fold: int, first: int, last: int, is_final: bool) -> None:
        layout = self._layouts[fold]
        if fold not in self._splits:
            starts = self._validation_starts[fold], self._test_starts[fold]
            self._splits[fold] = layout.make_split(self._slots, *starts)
            self._batch.splits[fold] = self._splits[fold].address
        if fold not in self._geometries:
            rows, places = layout.rows_and_places()
            table = self._preprocessor.prepare(layout.fold, rows)
            self._geometries[fold] = layout.make_geometry(table, places, self._kind, self._capacity)
            self._batch.geometries[fold] = self._geometries[fold].address
        self._evaluate(
            self._works[thread].address, self._batch.address, fold, fold + 1, first, last
        )
        if is_final:
            self._leave(fold)

    def _leave(self, fold: int) -> None:
        if fold >= self._residents or not self._keeps_solutions:
            del self._geometries[fold]
        if not self._keeps_solutions:
            self._retired_unconverged.append(self._splits.pop(fold).unconverged)

    def _size_batch(self, count: int, test: bool, decisions: bool) -> None:
        if count <= self._batch_shape[0] and (test, decisions) == self._batch_shape[1:]:
            return
        batch, pairs = self._batch, self._pairs * decisions
        validated, tested = self._validation_starts[-1], self._test_starts[-1] * test
        batch.test_width, batch.decision_width = tested, pairs
        batch.points = self._points = np.empty((count, 3))
        batch.validation_labels = np.empty((count, validated), np.int32)
        batch.test_labels = np.empty((count, tested), np.int32)
        batch.validation_decisions = np.zeros((count, validated, pairs))
        batch.test_decisions = np.zeros((count, tested, pairs))
        self._outcome = HeldOutPredictions(
            Predictions(batch.validation_labels, batch.validation_decisions),
            Predictions(batch.test_labels, batch.test_decisions),
        )
        self._batch_shape = count, test, decisions


def decide(
    solution: Solution, vectors: Any, rows: Any, formula: Formula, setting: Setting, decisions: bool
) -> Predictions:
    """One point's predictions of new prepared rows, from a fitted SVM's plain arrays."""
    classes, starts = len(solution.classes), np.cumsum([0, *solution.class_sizes])
    first, second = np.triu_indices(classes, 1)
    sums = np.zeros((rows.shape[0], len(first)))
    vectors = vectors.toarray() if sparse.issparse(vectors) else vectors
    for top in range(0, rows.shape[0], 256):
        part = rows[top : top + 256]
        part = part.toarray() if sparse.issparse(part) else part
        if formula.transform is Transform.DECAY:
            values = np.exp(-setting.gamma * cdist(part, vectors, "sqeuclidean"))
        else:
            values = (setting.gamma * part @ vectors.T + formula.coef0) ** setting.degree
        for pair, (a, b) in enumerate(zip(first, second, strict=True)):
            for own, row in ((a, b - 1), (b, a)):
                span = slice(starts[own], starts[own + 1])
                sums[top : top + 256, pair] += values[:, span] @ solution.coefficients[row, span]
    sums += solution.intercepts
    winners = np.where(sums > 0, first, second)
    votes = np.stack([(winners == own).sum(axis=1) for own in range(classes)], axis=1)
    return Predictions(
        solution.classes[votes.argmax(axis=1)][None], sums[None, :, : None if decisions else 0]
    )
