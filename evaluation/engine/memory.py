"""What each fold keeps in memory: its solutions, and its base matrix."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from svmtune.evaluation.engine.geometry.offsets import find_offsets, without_offsets
from svmtune.evaluation.engine.geometry.state import (
    GROUP,
    LARGE_COLUMNS,
    MAX_CHOSEN,
    Geometry,
    given_geometry,
    make_geometry,
    stride_of,
)
from svmtune.evaluation.engine.interface import Base, FoldRows, Formula
from svmtune.evaluation.engine.problems.layout import FoldLayout, Layout, worker_bytes
from svmtune.evaluation.engine.problems.state import Problems
from svmtune.evaluation.engine.starts.state import MAX_SLOTS, make_archive

DEFAULT_MEMORY = 3 * 2**30
ARCHIVE_BYTES = 2**27
# With fewer slots than this for each fold, a fold keeps its solutions during a batch only.
MIN_SLOTS = 3
# A fold's latest solution, with its residuals and changes, takes the room of this many slots.
CURRENT_SLOTS = 8


# With so few features, a row of a large matrix is computed sooner than it is read from memory.
# A final fit reads few rows twice, so there a smaller matrix is not worth keeping either.
FEW_FEATURES = 24


class Plan(NamedTuple):
    slots: int  # of each archive. This and the next follow from the data's shape alone.
    keeps_solutions: bool
    threads: int
    residents: int  # how many base matrices are kept. The others take turns in what is left.
    capacity: int  # the rows that each has room for


@functools.cache
def _default_memory() -> int:
    import psutil

    return min(DEFAULT_MEMORY, psutil.virtual_memory().total // 4)


def plan_memory(
    layouts: Sequence[Layout],
    streams: int,
    base: Base,
    features: int,
    jobs: int,
    memory: int | None,
) -> Plan:
    slot_bytes = [4 * (layout.variables + layout.problems + 1) for layout in layouts] * streams
    slots = ARCHIVE_BYTES // sum(slot_bytes) - CURRENT_SLOTS
    if not (keeps_solutions := slots >= MIN_SLOTS):
        slots = max(ARCHIVE_BYTES // 2 // max(slot_bytes), MIN_SLOTS)
    slots, threads = min(slots, MAX_SLOTS), min(jobs, len(slot_bytes))
    kept = [(slots + CURRENT_SLOTS) * size for size in slot_bytes]
    kept = [
        size + 8 * layout.kept_sums for size, layout in zip(kept, [*layouts] * streams, strict=True)
    ]
    spare = (memory or _default_memory()) - sum(kept[: None if keeps_solutions else 2 * threads])

    stride = max(stride_of(base, layout.training_columns, layout.columns) for layout in layouts)
    rows = max(layout.training_columns for layout in layouts)
    table = 8 * features * stride
    whole = table + 4 * stride * (rows + GROUP)
    scratch = worker_bytes(layouts) + 3 * table  # with the copies made while a fold is prepared
    if streams > 1:
        # Each thread has a matrix, and many with little room would be slower than few.
        threads = min(threads, max(spare // (whole + scratch), 2))
    spare -= threads * scratch
    matrices = threads if streams > 1 else len(layouts)
    at_once = min(2 * threads - 1, matrices)
    capacity = min(max((spare // at_once - table) // (4 * stride), 0), rows)
    is_final_fit = not layouts[0].validation_rows
    if features <= FEW_FEATURES and stride > (MAX_CHOSEN if is_final_fit else LARGE_COLUMNS):
        capacity, whole = 0, table
    residents = (
        matrices if spare >= matrices * whole or at_once == matrices else spare // whole - at_once
    )
    return Plan(slots, keeps_solutions, threads, max(residents, 0), capacity)


class FoldMemory:
    """Makes a fold's structs when they are needed, and drops those that have no room."""

    def __init__(
        self, layouts: Sequence[FoldLayout], rows: FoldRows, formula: Formula, plan: Plan
    ) -> None:
        self._layouts, self._rows, self._formula, self.plan = layouts, rows, formula, plan
        self.validation_starts = np.cumsum(
            [0] + [layout.validation_rows for layout in layouts]
        ).tolist()
        self.test_starts = np.cumsum([0] + [layout.test_rows for layout in layouts]).tolist()
        self._problems: dict[tuple[int, int], Problems] = {}
        self._geometries: dict[int, Geometry] = {}
        self._dropped_unconverged: list[int] = []
        self.offsets: dict[int, np.ndarray | None] = {}
        self.has_factors = False

    @property
    def unconverged(self) -> int:
        return sum(self._dropped_unconverged) + sum(p.unconverged for p in self._problems.values())

    @property
    def is_prepared(self) -> bool:
        return len(self._geometries) >= len(self._layouts)

    def allow_factors(self) -> None:
        if not self.has_factors:
            self.has_factors = True
            self._geometries.clear()

    def problems(self, fold: int, stream: int) -> Problems:
        if (fold, stream) not in self._problems:
            layout = self._layouts[fold]
            self._problems[fold, stream] = problems = layout.make_problems()
            neighbours = 6 if layout.largest_problem > 512 else 4
            problems.archive = make_archive(
                self.plan.slots, layout.variables, layout.problems, neighbours
            )
            problems.first_validation, problems.first_test = (
                self.validation_starts[fold],
                self.test_starts[fold],
            )
        return self._problems[fold, stream]

    def geometry(self, fold: int, thread: int) -> Geometry:
        key = thread if len(self._layouts) == 1 else fold
        if key not in self._geometries:
            self._geometries[key] = geometry = self._make_geometry(fold)
            is_fixed = not self.has_factors and geometry.columns <= LARGE_COLUMNS
            if key != fold and is_fixed and geometry.capacity == geometry.training_columns:
                # Threads that fill the same row write the same bits.
                geometry.cache = self._geometries.get(0, geometry).cache
        return self._geometries[key]

    def _make_geometry(self, fold: int) -> Geometry:
        layout, base = self._layouts[fold], self._formula.base
        table, shape = (
            self._rows.prepare(layout.fold, layout.rows()),
            (layout.training_columns, layout.columns),
        )
        if base is Base.GIVEN:
            return given_geometry(
                table[:, layout.picks], layout.training_positions, layout.positions(), *shape
            )
        self.offsets[fold] = offsets = find_offsets(self._formula, table[: len(layout.picks)])
        origins = self._rows.origins(layout.fold) if self.has_factors else None
        table = without_offsets(table, offsets)
        return make_geometry(base, table, layout.positions(), *shape, self.plan.capacity, origins)

    def leave(self, fold: int, stream: int) -> None:
        if len(self._layouts) > 1 and (
            fold >= self.plan.residents or not self.plan.keeps_solutions
        ):
            self._geometries.pop(fold, None)
        if not self.plan.keeps_solutions and (fold, stream) in self._problems:
            self._dropped_unconverged.append(self._problems.pop((fold, stream)).unconverged)
