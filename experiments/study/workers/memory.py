"""Share memory out among a study's workers."""

from typing import NamedTuple

INTERPRETER_BYTES = 270 * 2**20  # a worker with its libraries loaded
LEAST_OBJECTIVE_BYTES = 32 * 2**20
# By default a worker stays under 4 GB, unless its data would leave too little for a kernel cache.
DEFAULT_WORKER_BYTES = 3_500_000_000
USEFUL_OBJECTIVE_BYTES = 2**30


class Shares(NamedTuple):
    workers: int
    objective: int  # bytes for each worker's objective
    excess: int  # bytes beyond the total, where even one worker does not fit


def share_memory(total: int, workers: int, data: int, *, chosen: bool) -> Shares:
    """How many of `workers` fit in `total` bytes. Only a total that the user chose is used up."""
    fixed = INTERPRETER_BYTES + 3 * data  # the data as sent, as read, and as cut for one fold
    least = fixed + LEAST_OBJECTIVE_BYTES
    count = max(min(workers, total // least), 1)
    objective = max(total // count, least) - fixed
    if not chosen:
        objective = min(objective, max(DEFAULT_WORKER_BYTES - fixed, USEFUL_OBJECTIVE_BYTES))
    return Shares(count, objective, max(least - total, 0))
