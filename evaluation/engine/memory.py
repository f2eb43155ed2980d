"""How the engine's memory is shared out between stored solutions and base matrices."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

from svmtune.evaluation.engine.geometry.state import GROUP, stride_of
from svmtune.evaluation.engine.interface import Base
from svmtune.evaluation.engine.problems.layout import Layout, worker_bytes

DEFAULT_MEMORY = 3 * 2**30
ARCHIVE_BYTES = 2**27
MAX_SLOTS = 512
# With fewer slots than this for each fold, a fold keeps its solutions during a batch only.
MIN_SLOTS = 3
# A fold's double-precision solution and residual take the room of this many slots.
CURRENT_SLOTS = 4


class MemoryPlan(NamedTuple):
    slots: int  # of each fold's archive. This and the next follow from the data's shape alone.
    keeps_solutions: bool
    residents: int  # how many base matrices are kept whole. The others take turns in what is left,
    capacity: int  # with room for this many rows.


@functools.cache
def _default_memory() -> int:
    import psutil

    return min(DEFAULT_MEMORY, psutil.virtual_memory().total // 4)


def plan_memory(
    layouts: Sequence[Layout], base: Base, features: int, jobs: int, memory: int | None
) -> MemoryPlan:
    slot_bytes = [4 * (layout.variables + layout.problems + 1) for layout in layouts]
    slots = ARCHIVE_BYTES // sum(slot_bytes) - CURRENT_SLOTS
    if not (keeps_solutions := slots >= MIN_SLOTS):
        slots = max(ARCHIVE_BYTES // 2 // max(slot_bytes), MIN_SLOTS)
    slots = min(slots, MAX_SLOTS)
    archives = (slots + CURRENT_SLOTS) * sum(slot_bytes[: None if keeps_solutions else 2 * jobs])

    stride = max(stride_of(base, layout.training_columns, layout.columns) for layout in layouts)
    rows = max(layout.training_columns for layout in layouts)
    table_bytes, matrices, visitors = 8 * features * stride, max(len(layouts), jobs), 2 * jobs - 1
    spare = (memory or _default_memory()) - archives - jobs * worker_bytes(layouts)
    spare -= 3 * jobs * table_bytes  # copies made while a fold is being prepared
    whole = table_bytes + 4 * stride * (rows + GROUP)
    residents = matrices if spare >= matrices * whole else max(spare // whole - visitors, 0)
    room = spare // min(visitors, matrices) - table_bytes
    return MemoryPlan(
        slots, keeps_solutions, residents, rows if residents else max(room // (4 * stride), 0)
    )
