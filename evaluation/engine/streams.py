"""Let threads share the points of a procedure that has only one fold.

The points are dealt into streams, each with solutions of its own. They are dealt in the same way
with one thread as with many, and however a batch is cut up, so the results are the same.
"""

import math
from collections import Counter
from collections.abc import Collection, Sequence

from svmtune.evaluation.engine.interface import Setting

# Neighbours should stay together, so the streams are bands of gamma, this many doublings wide.
BANDS, BAND_WIDTH = 7, 2.0
# A band that has over this share of a batch gets a second stream, and the two take turns.
CROWDED = 0.45
STREAMS = 2 * BANDS
# With fewer kernel values than this, a fit is too quick to gain from threads.
MIN_VALUES = 250_000


class Dealer:
    def __init__(self, has_gamma: bool) -> None:
        self._has_gamma = has_gamma
        self._crowded: set[int] = set()
        self._turns = [0] * BANDS
        self._kernels: list[object] = [None] * BANDS

    def _varied(self, setting: Setting) -> float:
        return setting.gamma if self._has_gamma else setting.C

    def _band(self, setting: Setting) -> int:
        return math.floor(math.log2(self._varied(setting)) / BAND_WIDTH) % BANDS

    def expect(self, batch: Collection[Setting]) -> None:
        counts = Counter(map(self._band, batch))
        self._crowded = {
            band for band, count in counts.items() if count > max(CROWDED * len(batch), 1)
        }

    def deal(self, settings: Sequence[Setting]) -> dict[int, list[int]]:
        """For each stream, the numbers of its settings, which may be a part of the batch."""
        streams: dict[int, list[int]] = {}
        for number, setting in enumerate(settings):
            band, kernel = self._band(setting), (self._varied(setting), setting.column_factors)
            if band in self._crowded and kernel != self._kernels[band]:
                self._turns[band], self._kernels[band] = 1 - self._turns[band], kernel
            streams.setdefault(2 * band + self._turns[band], []).append(number)
        return streams
