"""Run settings through an engine a chunk at a time, and remember what they scored."""

import math
import time
from collections.abc import Iterator, Sequence

from svmtune.evaluation.engine.interface import (
    Engine,
    Fold,
    HeldOutPredictions,
    Predictions,
    Setting,
)
from svmtune.evaluation.held_out import HeldOutRows
from svmtune.evaluation.learner import Learner
from svmtune.evaluation.metrics import Metric

# Predictions are scored, and dropped, whenever this many bytes of them have gathered.
CHUNK_BYTES = 2**24
# Under a deadline, points are finished in chunks of about this many seconds, so that few are lost.
CHUNK_SECONDS = 0.2


class Scores:
    """A setting that uses no column has the metric's lowest score, and no predictions."""

    def __init__(self, learner: Learner, folds: list[Fold], metric: Metric, tested: bool) -> None:
        self._learner, self._folds, self._metric = learner, folds, metric
        task = learner.task
        self.validation_rows = HeldOutRows(task, folds, False, metric)
        self.test_rows = HeldOutRows(task, folds, True, metric) if tested else None
        self.by_split: dict[Setting, tuple[float, ...]] = {}
        self.on_test_rows: dict[Setting, float] = {}
        held_out = sum(len(fold.validation) + len(fold.test) for fold in folds)
        row_bytes = task.truth.itemsize + 8 * task.pairs * metric.uses_decisions
        self._chunk = max(1, CHUNK_BYTES // (held_out * row_bytes))
        self._engine: Engine | None = learner.make_engine(folds)
        self._released_unconverged, self._other_test_seconds = 0, 0.0

    @property
    def unconverged(self) -> int:
        return self._released_unconverged + (self._engine.unconverged if self._engine else 0)

    @property
    def test_seconds(self) -> float:
        return self._other_test_seconds + (self._engine.test_seconds if self._engine else 0.0)

    def release(self) -> None:
        self._released_unconverged, self._other_test_seconds = self.unconverged, self.test_seconds
        self._engine = None

    def fill(self, settings: list[Setting], test: bool, deadline: float = math.inf) -> None:
        """Score the new ones on the validation rows and, with `test`, on the test rows too."""
        known = self.on_test_rows if test else self.by_split
        waiting = [setting for setting in settings if setting not in known]
        for setting in filter(_uses_no_column, waiting):
            self.on_test_rows[setting] = worst = self._metric.bounds[0]
            self.by_split[setting] = (worst,) * len(self._folds)
        for chunk, found in self._run(waiting, test, deadline):
            scores = self.validation_rows.score(found.validation).tolist()
            for setting, by_split in zip(chunk, scores, strict=True):
                self.by_split.setdefault(setting, tuple(by_split))
            if test and self.test_rows:
                began = time.thread_time()
                means = self.test_rows.score(found.test).mean(axis=1).tolist()
                self.on_test_rows.update(zip(chunk, means, strict=True))
                self._other_test_seconds += time.thread_time() - began

    def on_folds(self, settings: list[Setting], folds: Sequence[int]) -> list[list[float]]:
        """The validation scores of these folds alone. They are not remembered."""
        chosen = [self._folds[number] for number in folds]
        rows = HeldOutRows(self._learner.task, chosen, False, self._metric)
        scores = {setting: [self._metric.bounds[0]] * len(folds) for setting in settings}
        for chunk, found in self._run(settings, False, math.inf, folds):
            scores.update(zip(chunk, rows.score(found.validation).tolist(), strict=True))
        return [scores[setting] for setting in settings]

    def predictions(self, setting: Setting, test: bool, decisions: bool) -> Predictions:
        if _uses_no_column(setting):
            raise ValueError("This point uses no column, so it has no predictions.")
        found = self._live_engine().run([setting], test, decisions, math.inf)
        assert found is not None
        return found.test if test else found.validation

    def _live_engine(self) -> Engine:
        self._engine = self._engine or self._learner.make_engine(self._folds)
        return self._engine

    def _run(
        self,
        settings: list[Setting],
        test: bool,
        deadline: float,
        folds: Sequence[int] | None = None,
    ) -> Iterator[tuple[list[Setting], HeldOutPredictions]]:
        waiting = [setting for setting in dict.fromkeys(settings) if not _uses_no_column(setting)]
        if len(waiting) > 1:
            waiting = self._live_engine().order(waiting)
        size = self._chunk if deadline == math.inf else 1
        while waiting and (began := time.monotonic()) < deadline:
            chunk, waiting = waiting[:size], waiting[size:]
            ranks = self._metric.uses_decisions
            if (found := self._live_engine().run(chunk, test, ranks, deadline, folds)) is None:
                return
            yield chunk, found
            if time.monotonic() - began < CHUNK_SECONDS / 2:
                size = min(2 * size, self._chunk)


def _uses_no_column(setting: Setting) -> bool:
    return setting.column_factors is not None and not setting.column_factors.strip(b"\0")
