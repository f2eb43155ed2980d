"""Time a search, and tell a tuner that hangs from a fit that is long.

Time spent scoring points is never held against a run. Only the tuner's own silence is: the time
since it last asked for a score. The worker publishes how long a silence may last in a few bytes
of shared memory, and its parent enforces that, so it works whatever the tuner does to the
interpreter.
"""

import importlib
import mmap
import struct
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

# A slow thinker may stay silent for this many times its longest silence so far.
SLOWDOWN = 10
# Past the time limit a tuner has this many seconds, or three of its longest silences, to return.
GRACE = 1.0
SLOWEST_IMPORT = 60.0
FOREVER = float("inf")

_LAYOUT = struct.Struct("dd")


class Pulse:
    """A count of the worker's steps, and the seconds that the present one may take."""

    def __init__(self, path: Path) -> None:
        with path.open("r+b") as file:
            file.truncate(_LAYOUT.size)
            self._memory = mmap.mmap(file.fileno(), _LAYOUT.size)
        self._steps = 0
        self.allow(FOREVER)

    def allow(self, seconds: float) -> None:
        self._steps += 1
        _LAYOUT.pack_into(self._memory, 0, self._steps, seconds)

    def read(self) -> tuple[float, float]:
        return _LAYOUT.unpack_from(self._memory)


class Watch:
    """The worker's side: a CPU clock that stops during imports, and the rule on silence."""

    def __init__(self, pulse: Pulse) -> None:
        self._pulse = pulse
        self._importing = False
        self._allowed = self._patience = self._deadline = FOREVER
        self._longest = self._silent_since = 0.0
        self.import_seconds = 0.0

    def cpu(self) -> float:
        return time.process_time() - self.import_seconds

    def pause_during_imports(self) -> None:
        """Keep a lazy import out of the `seconds` of whichever run happens to meet it first.

        Every import of a new module, by statement or by importlib, goes through this one
        function. It is replaced only in a worker, which is svmtune's own process.
        """
        bootstrap: Any = importlib._bootstrap
        load = bootstrap._find_and_load

        def timed_load(*arguments: Any, **options: Any) -> Any:
            if self._importing or threading.current_thread() is not threading.main_thread():
                return load(*arguments, **options)
            self._importing, start = True, time.process_time()
            self._pulse.allow(max(self._allowed, self._patience, SLOWEST_IMPORT))
            try:
                return load(*arguments, **options)
            finally:
                self._importing = False
                self.import_seconds += time.process_time() - start
                self._pulse.allow(self._allowed)

        bootstrap._find_and_load = timed_load

    @contextmanager
    def searching(self, patience: float, time_limit: float | None) -> Iterator[None]:
        self._patience, self._longest = patience, 0.0
        self._deadline = time.monotonic() + (time_limit or FOREVER)
        self.tuner_has_control()
        try:
            yield
        finally:
            self.objective_has_control()

    def tuner_has_control(self) -> None:
        self._silent_since = time.monotonic()
        time_left = max(self._deadline - self._silent_since, 0.0)
        self._allowed = min(
            max(self._patience, SLOWDOWN * self._longest),
            time_left + max(GRACE, 3 * self._longest),
        )
        self._pulse.allow(self._allowed)

    def objective_has_control(self) -> None:
        self._longest = max(self._longest, time.monotonic() - self._silent_since)
        self._allowed = FOREVER
        self._pulse.allow(FOREVER)


class Watched:
    """An objective that tells the watch when it works, and when the tuner does."""

    def __init__(self, objective: Any, watch: Watch) -> None:
        self._objective = objective
        self._watch = watch

    def __call__(self, points: Any) -> Any:
        return self._score(self._objective, points)

    def until(self, points: Any, deadline: float) -> Any:
        return self._score(self._objective.until, points, deadline)

    def _score(self, scorer: Any, *arguments: Any) -> Any:
        self._watch.objective_has_control()
        try:
            return scorer(*arguments)
        finally:
            self._watch.tuner_has_control()
