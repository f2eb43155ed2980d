"""Keep Ctrl-C working while libsvm runs."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

_THREAD_NAME = "svmtune-libsvm"
_POLL_SECONDS = 0.1  # an endless wait cannot be interrupted on Windows


def interruptibly(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a function that releases the GIL but never looks at signals, as `SVC.fit` does.

    libsvm cannot be stopped, so after Ctrl-C its thread runs on, and Python waits for it at exit.
    A daemon thread would crash instead, when BLAS is unloaded under it.
    """
    executor = ThreadPoolExecutor(1, _THREAD_NAME)
    try:
        outcome = executor.submit(function, *arguments)
        while not outcome.done():
            wait([outcome], _POLL_SECONDS)
        executor.shutdown()
    finally:
        executor.shutdown(wait=False)
    return outcome.result()


def is_still_running() -> bool:
    """Whether an interrupted call would hold up the exit."""
    return any(thread.name.startswith(_THREAD_NAME) for thread in threading.enumerate())
