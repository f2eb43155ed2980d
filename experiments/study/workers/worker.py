"""A worker process: it reads orders from its parent, and answers with one outcome for each run."""

import ctypes
import gc
import os
import pickle
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

import psutil

from svmtune.experiments.study.watch import Pulse, Watch

READY = "ready"
_PR_SET_PDEATHSIG = 1


def serve(parent: int, pulse_file: str) -> None:
    gc.disable()  # collecting while the libraries load is slow, and frees nothing
    _end_with(parent)
    orders, answers = _private_pipes()
    watch = Watch(Pulse(Path(pulse_file)))
    with suppress(OSError):  # Windows keeps a mapped file; the parent removes it there
        Path(pulse_file).unlink()

    from svmtune.experiments.study.protocols import Runner

    gc.freeze()
    gc.enable()

    def answer(message: Any) -> None:
        pickle.dump(message, answers)
        answers.flush()

    with suppress(EOFError, BrokenPipeError):
        job, threads, memory = pickle.load(orders)
        runner = Runner(job, threads, memory, watch)
        answer(READY)
        while True:
            data, cells, seconds = pickle.load(orders)
            if data is not None:
                runner.load(data)
            end = time.monotonic() + seconds
            for cell in cells:
                outcome = runner.run(cell)
                last = cell == cells[-1] or time.monotonic() > end
                answer((tuple(outcome), last))
                if last:
                    break
    os._exit(0)  # a thread that a tuner left behind must not keep the process alive


def _private_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Take over standard input and output, so that a tuner's `print` goes to standard error."""
    orders, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    if sys.platform != "win32":  # a tuner's fork that held the pipe open would hide our death
        os.register_at_fork(after_in_child=lambda: os.dup2(nothing, answers.fileno()))
    return orders, answers


def _end_with(parent: int) -> None:
    if sys.platform == "linux":  # the kernel does it, even while a tuner holds the interpreter
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)

    def wait_and_exit() -> None:
        with suppress(psutil.NoSuchProcess):
            watched = psutil.Process(parent)
            while watched.is_running() and watched.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=wait_and_exit, daemon=True).start()
