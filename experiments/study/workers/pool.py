"""Run cells in supervised worker processes.

The ready-made pools do not fit: one run must be killed without disturbing the others, a script
needs no `__main__` guard, and the same workers must start inside Dask's daemonic processes.
"""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from svmtune.experiments.results.records import Cell, Outcome, Record
from svmtune.experiments.study.workers.watch import Pulse

TICK = 0.2  # seconds between two looks at the workers, and between two commits
LARGEST_CHUNK = 256

# Ctrl-C reaches the whole process group, and only the parent should act on it.
_BOOT = (
    "import signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN); sys.path[:] = sys.argv[3:]; "
    "from svmtune.experiments.study.workers.worker import serve; "
    "serve(int(sys.argv[1]), sys.argv[2])"
)
# One BLAS thread: the cores belong to the workers, and sums keep their order at any --jobs.
_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "PYTHONHASHSEED": "0",
    # glibc would hand each run's memory back, and the next run would fault it in again.
    "MALLOC_MMAP_THRESHOLD_": str(2**24),
    "MALLOC_TRIM_THRESHOLD_": str(2**26),
}
_KILLED_FROM_OUTSIDE = (-9, -15)
_FIRST_WORKER = threading.Lock()
COMPILED = threading.Event()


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

    def take(self, workers: int, block: bool = True) -> list[Cell]:
        """The next chunk. With `block` it is empty only when no cell can come back."""
        with self._changed:
            self._changed.wait_for(lambda: self._cells or not self._chunks_out or not block)
            size = min(1 + len(self._cells) // (4 * workers), LARGEST_CHUNK)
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


class Worker:
    """One process, which is started again whenever it dies."""

    def __init__(self, job: bytes, threads: int, memory: int) -> None:
        self._setup = (job, threads, memory)
        self._lock = threading.Lock()
        self._closed = False
        self._killers: set[str] = set()  # methods that have ended a worker: no second try for them
        self._step = self._silence = 0.0
        self._hang = ""
        # Linux ends a worker with the thread that started it, so one lasting thread does all that.
        self.thread = ThreadPoolExecutor(1)
        self.thread.submit(self._start).result()

    def run(
        self, cells: list[Cell], data: Callable[[str], bytes], seconds: float
    ) -> Iterator[Record]:
        """Run the first cell, and the next ones for as long as `seconds` lasts."""
        done, retried = 0, False
        while True:
            try:
                self._order(cells[done:], data, seconds)
                last = False
                while not last:
                    outcome, last = pickle.load(self._answers)
                    yield cells[done], Outcome(*outcome)
                    done, retried = done + 1, False
                return
            except (EOFError, BrokenPipeError, pickle.UnpicklingError):
                was_ready, hang, status = self._ready, self._hang, self._bury()
            if self._closed:
                return
            method = cells[done].method
            from_outside = status in _KILLED_FROM_OUTSIDE and not hang
            if not was_ready and (retried or not from_outside):
                raise OSError(f"A worker could not start: it {_ending(status)}. See above.")
            self._start()
            if from_outside and not retried and (method not in self._killers or not was_ready):
                retried = True
                continue
            self._killers.add(method)
            error = hang or f"The worker {_ending(status)} during this run."
            yield cells[done], Outcome("failed", error)
            return

    def check(self, elapsed: float) -> None:
        """Kill the process if its tuner has been silent for longer than it may."""
        with self._lock:
            step, allowed = self._pulse.read()
            self._silence = self._silence + elapsed if step == self._step else 0.0
            self._step = step
            if self._silence > allowed and not self._hang:
                self._hang = (
                    f"The tuner hung: it scored no new point for {allowed:.1f} s. If it only "
                    "thinks slowly, raise --patience, and --time-limit if you set one."
                )
                self._kill()

    def stop(self) -> None:
        """End the process for good, without waiting."""
        with self._lock:
            self._closed = True
            self._kill()

    def close(self) -> None:
        self.stop()
        self.thread.submit(self._bury)
        self.thread.shutdown()

    def _start(self) -> None:
        with self._lock:
            if self._closed:
                return
            handle, name = tempfile.mkstemp(prefix="svmtune-")
            os.close(handle)
            self._pulse_file, self._pulse = Path(name), Pulse(Path(name))
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _BOOT, str(os.getpid()), name, *map(str, sys.path)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | _ENVIRONMENT,
            )
            self._orders: Any = self._process.stdin
            self._answers: Any = self._process.stdout
            self._ready, self._dataset, self._hang = False, "", ""
            self._step = self._silence = 0.0

    def _order(self, cells: list[Cell], data: Callable[[str], bytes], seconds: float) -> None:
        with _FIRST_WORKER:  # it compiles the engine alone, and the others load the result
            if not COMPILED.is_set():
                self._set_up()
                COMPILED.set()
        self._set_up()
        dataset = cells[0].dataset
        self._send((None if dataset == self._dataset else data(dataset), cells, seconds))
        self._dataset = dataset

    def _set_up(self) -> None:
        if not self._ready:
            self._send(self._setup)
            self._ready = bool(pickle.load(self._answers))

    def _send(self, message: Any) -> None:
        pickle.dump(message, self._orders)
        self._orders.flush()

    def _kill(self) -> None:
        if self._process.poll() is not None:
            return
        family = []
        with suppress(psutil.Error):
            family = psutil.Process(self._process.pid).children(recursive=True)
        self._process.kill()
        for member in family:
            with suppress(psutil.Error):
                member.kill()

    def _bury(self) -> int:
        """The exit status, once nothing of the process is left."""
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        self._kill()
        with suppress(OSError):
            self._orders.close()
        self._answers.close()
        with suppress(OSError):
            self._pulse_file.unlink()
        return self._process.wait()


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
        for worker in workers:  # all at once, since one's thread may be waiting for another's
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
            worker.check(min(time.monotonic() - before, 2 * TICK))
        yield [finished.popleft() for _ in range(len(finished))]
        for stream in ended:
            stream.result()


def _ending(status: int) -> str:
    if status >= 0:
        return f"exited with status {status}"
    hint = "; if memory ran out, lower --memory or --jobs" if status == -9 else ""
    return f"was ended by signal {-status} ({signal.strsignal(-status)}{hint})"
