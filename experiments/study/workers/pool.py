"""Run cells in supervised worker processes.

The ready-made pools do not fit: one run must be killed without disturbing the others, a script
needs no `__main__` guard, and the same workers must start inside Dask's daemonic processes.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, wait

from svmtune.experiments.results.records import Cell, Record
from svmtune.experiments.study.workers.process import Worker

TICK = 0.2  # seconds between two looks at the workers, and between two commits
_LARGEST_CHUNK = 256


def chunk_size(cells: int, workers: int) -> int:
    return min(1 + cells // (4 * workers), _LARGEST_CHUNK)


class Backlog:
    """The cells still to run, handed out in chunks from one data set.

    A worker gives back the rest of its chunk after a short time. So short runs travel in bulk, and
    long ones are shared out one by one.
    """

    def __init__(self, cells: Iterable[Cell]) -> None:
        self._cells = deque(cells)
        self._chunks_out = 0
        self._abandoned = False
        self._changed = threading.Condition()

    def take(self, workers: int) -> list[Cell]:
        """The next chunk. It is empty only when no cell can come back."""
        with self._changed:
            self._changed.wait_for(lambda: self._cells or not self._chunks_out)
            size = chunk_size(len(self._cells), workers)
            chunk: list[Cell] = []
            while self._cells and len(chunk) < size:
                if chunk and self._cells[0].dataset != chunk[0].dataset:
                    break
                chunk.append(self._cells.popleft())
            self._chunks_out += bool(chunk)
            return chunk

    def finish(self, not_run: Sequence[Cell]) -> None:
        with self._changed:
            if not self._abandoned:
                self._cells.extendleft(reversed(not_run))
            self._chunks_out -= 1
            self._changed.notify_all()

    def abandon(self) -> None:
        with self._changed:
            self._abandoned = True
            self._cells.clear()


def run_on_workers(
    workers: Sequence[Worker], cells: Iterable[Cell], data: Callable[[str], bytes]
) -> Generator[list[Record], None, None]:
    """Run every cell, and yield what has finished at each tick."""
    backlog = Backlog(cells)

    def drive(worker: Worker) -> Iterator[Record]:
        while chunk := backlog.take(len(workers)):
            done = 0
            try:
                for record in worker.run(chunk, data, TICK):
                    done += 1
                    yield record
            finally:
                backlog.finish(chunk[done:])

    try:
        yield from supervise(workers, [drive(worker) for worker in workers])
    finally:
        backlog.abandon()
        for worker in workers:  # all at once, since closing one waits for it
            worker.stop()


def supervise(
    workers: Sequence[Worker], streams: Sequence[Iterator[Record]]
) -> Generator[list[Record], None, None]:
    """Drain each worker's stream in that worker's thread, and watch for hangs meanwhile."""
    finished: deque[Record] = deque()

    def drain(stream: Iterator[Record]) -> None:
        for record in stream:
            finished.append(record)

    running = {w.thread.submit(drain, stream) for w, stream in zip(workers, streams, strict=True)}
    while running:
        before = time.monotonic()
        ended, running = wait(running, TICK, FIRST_EXCEPTION)
        for worker in workers:
            # Capped, so that a study that was suspended does not wake to find every tuner overdue.
            worker.kill_if_hung(min(time.monotonic() - before, 2 * TICK))
        yield [finished.popleft() for _ in range(len(finished))]
        for stream in ended:
            stream.result()
