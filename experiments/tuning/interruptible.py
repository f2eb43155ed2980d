"""Keep Ctrl-C working while libsvm runs."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from threading import Thread
from typing import Any

_POLL_SECONDS = 0.1  # an endless wait cannot be interrupted on Windows


def interruptibly(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a function that releases the GIL but never looks at signals, as `SVC.fit` does.

    libsvm cannot be stopped, so after Ctrl-C its thread runs on until it is done or Python exits.
    """
    outcome: Future[Any] = Future()

    def run() -> None:
        try:
            outcome.set_result(function(*arguments))
        except BaseException as error:
            outcome.set_exception(error)

    # An executor's thread would be waited for at exit.
    Thread(target=run, name="svmtune-libsvm", daemon=True).start()
    while not outcome.done():
        wait([outcome], _POLL_SECONDS)
    return outcome.result()
