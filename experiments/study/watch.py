"""Tell a tuner that hangs from a fit that is long.

Time spent scoring points is never held against a run. Only the tuner's own silence is: the time
since it last asked for a score. The worker publishes how long a silence may last in a few bytes
of shared memory, and its parent enforces that, so it works whatever the tuner does to the
interpreter.
"""

import mmap
import struct
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from math import inf
from pathlib import Path
from typing import Any

# A slow thinker may stay silent for this many times its longest silence so far.
SLOWDOWN = 10
# Past the time limit a tuner has this many seconds, or three of its longest silences, to return.
GRACE = 1.0

_LAYOUT = struct.Struct("dd")


class Pulse:
    """A count of the worker's steps, and the seconds that the present one may take."""

    def __init__(self, path: Path) -> None:
        with path.open("r+b") as file:
            file.truncate(_LAYOUT.size)
            self._memory = mmap.mmap(file.fileno(), _LAYOUT.size)
        self._steps = 0
        self.allow(inf)

    def allow(self, seconds: float) -> None:
        self._steps += 1
        _LAYOUT.pack_into(self._memory, 0, self._steps, seconds)

    def read(self) -> tuple[float, float]:
        return _LAYOUT.unpack_from(self._memory)


class Watch:
    """The worker's side: how long the tuner may stay silent."""

    def __init__(self, pulse: Pulse) -> None:
        self._pulse = pulse
        self._patience = self._deadline = inf
        self._longest = self._silent_since = 0.0

    @contextmanager
    def searching(self, patience: float, time_limit: float | None) -> Iterator[None]:
        self._patience, self._longest = patience, 0.0
        self._deadline = time.monotonic() + (time_limit or inf)
        self._start_silence()
        try:
            yield
        finally:
            self._pulse.allow(inf)

    def score(self, scorer: Any, *arguments: Any) -> Any:
        self._longest = max(self._longest, time.monotonic() - self._silent_since)
        self._pulse.allow(inf)
        try:
            return scorer(*arguments)
        finally:
            self._start_silence()

    def _start_silence(self) -> None:
        self._silent_since = time.monotonic()
        time_left = max(self._deadline - self._silent_since, 0.0)
        patience = max(self._patience, SLOWDOWN * self._longest)
        self._pulse.allow(min(patience, time_left + max(GRACE, 3 * self._longest)))


class Watched:
    """An objective whose working time does not count as the tuner's silence."""

    def __init__(self, objective: Any, watch: Watch) -> None:
        self._objective, self._watch = objective, watch

    def __call__(self, points: Any) -> Any:
        return self._watch.score(self._objective, points)

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._objective, name)
        return partial(self._watch.score, found) if name in ("until", "evaluate") else found
