"""A worker process as its parent sees it: given orders, watched, and replaced when it dies."""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from svmtune.experiments.results.records import Cell, Outcome, Record
from svmtune.experiments.study.watch import Pulse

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


class _WorkerDied(Exception):
    pass


class Worker:
    """One process, which is started again whenever it dies."""

    def __init__(self, job: bytes, threads: int, memory: int) -> None:
        self._setup = (job, threads, memory)
        self._lock = threading.Lock()
        self._stopped = False
        self._hang, self._step, self._silence = "", 0.0, 0.0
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
                    outcome, last = self._answer()
                    yield cells[done], Outcome(*outcome)
                    done, retried = done + 1, False
                return
            except _WorkerDied:
                was_ready, hang, status = self._ready, self._hang, self._clean_up()
            if self._stopped:
                return
            self._start()
            if status in _KILLED_FROM_OUTSIDE and not hang and not retried:
                retried = True
            elif was_ready:
                error = hang or f"The worker {_ending(status)} during this run."
                yield cells[done], Outcome("failed", error)
                return
            else:
                raise OSError(f"A worker could not start: it {_ending(status)}. See above.")

    def kill_if_hung(self, elapsed: float) -> None:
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

    def close(self) -> None:
        with self._lock:
            self._stopped = True
            self._kill()
        self.thread.submit(self._clean_up)
        self.thread.shutdown()

    def _start(self) -> None:
        with self._lock:
            if self._stopped:
                return
            handle, name = tempfile.mkstemp(prefix="svmtune-")
            os.close(handle)
            self._pulse_file, self._pulse = Path(name), Pulse(Path(name))
            self._process: Any = subprocess.Popen(
                [sys.executable, "-P", "-c", _BOOT, str(os.getpid()), name, *map(str, sys.path)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | _ENVIRONMENT,
            )
            self._ready, self._dataset, self._hang = False, "", ""
            self._step = self._silence = 0.0

    def _order(self, cells: list[Cell], data: Callable[[str], bytes], seconds: float) -> None:
        if not self._ready:
            self._send(self._setup)
            self._ready = bool(self._answer())
        dataset = cells[0].dataset
        self._send((None if dataset == self._dataset else data(dataset), cells, seconds))
        self._dataset = dataset

    def _send(self, message: Any) -> None:
        try:
            pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()
        except OSError as error:  # a broken pipe, which Windows reports as EINVAL
            raise _WorkerDied from error

    def _answer(self) -> Any:
        try:
            return pickle.load(self._process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            raise _WorkerDied from error

    def _kill(self) -> None:
        if self._process.poll() is not None:
            return
        family = [self._process]
        with suppress(psutil.Error):
            family += psutil.Process(self._process.pid).children(recursive=True)
        for member in family:
            with suppress(psutil.Error):
                member.kill()

    def _clean_up(self) -> int:
        """The exit status, once nothing of the process is left."""
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        self._kill()
        for release in (
            self._process.stdin.close,
            self._process.stdout.close,
            self._pulse_file.unlink,
        ):
            with suppress(OSError):
                release()
        return self._process.wait()


def _ending(status: int) -> str:
    if status >= 0:
        return f"exited with status {status}"
    hint = "; if memory ran out, lower --memory or --jobs" if status == -9 else ""
    return f"was ended by signal {-status} ({signal.strsignal(-status)}{hint})"
