"""Run cells in supervised worker processes.

The ready-made pools do not fit: one run must be killed without disturbing the others, a script
needs no `__main__` guard, and the same workers must start inside Dask's daemonic processes.
"""

import math
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait

from svmtune.experiments.results.records import Cell, Record
from svmtune.experiments.study.workers.process import Worker

TICK = 0.2  # seconds between two looks at the workers, and between two commits
_LARGEST_CHUNK = 256


def chunk_size(cells: int, workers: int) -> int:
    return min(1 + cells // (4 * workers), _LARGEST_CHUNK)


def run_on_workers(
    workers: Sequence[Worker],
    cells: Iterable[Cell],
    data: Callable[[str], bytes],
    seconds: float = math.inf,
) -> Generator[list[Record], None, None]:
    """Yield what has finished at each tick. After `seconds`, hand out no more cells.

    A worker gives back the rest of its chunk after a tick. So short runs travel in bulk, and long
    ones are shared out one by one.
    """
    waiting, idle = deque(cells), deque(workers)
    finished: deque[Record] = deque()
    running: dict[Future[list[Cell]], Worker] = {}

    def run(worker: Worker, chunk: list[Cell]) -> list[Cell]:
        done = 0
        for record in worker.run(chunk, data, TICK):
            finished.append(record)
            done += 1
        return chunk[done:]

    start = last_tick = time.monotonic()
    while True:
        while waiting and idle and time.monotonic() < start + seconds:
            worker = idle.popleft()
            running[worker.thread.submit(run, worker, _take(waiting, len(workers)))] = worker
        if (elapsed := time.monotonic() - last_tick) >= TICK or not running:
            last_tick += elapsed
            for worker in workers:
                # Capped, so that a suspended study does not wake to find every tuner overdue.
                worker.kill_if_hung(min(elapsed, 2 * TICK))
            yield [finished.popleft() for _ in range(len(finished))]
        if not running:
            return
        for ended in wait(running, TICK, FIRST_COMPLETED).done:
            idle.append(running.pop(ended))
            waiting.extendleft(reversed(ended.result()))


def _take(waiting: deque[Cell], workers: int) -> list[Cell]:
    """The next chunk, from one data set."""
    size, chunk = chunk_size(len(waiting), workers), [waiting.popleft()]
    while waiting and len(chunk) < size and waiting[0].dataset == chunk[0].dataset:
        chunk.append(waiting.popleft())
    return chunk
