"""The progress bar of `tune`."""

import sys

from tqdm import tqdm


class TuningBar(tqdm):
    """One bar for all tunings. In a log it is redrawn seldom."""

    monitor_interval = 0  # no watcher thread that outlives the bar

    def __init__(self, evaluations: int, shown: bool) -> None:
        self._planned = evaluations
        super().__init__(
            desc="Tuning",
            total=100,
            disable=not shown,
            mininterval=0.1 if sys.stderr.isatty() else 10,
            miniters=0,
            bar_format="{l_bar}{bar:20}| {elapsed}{postfix}",
        )

    def reach(self, stage: str, finished: int, tunings: int, evaluations: int) -> None:
        share = (finished + 0.9 * min(evaluations / self._planned, 1)) / tunings
        doing = f"{stage}, {evaluations} evaluations" if evaluations else stage
        self.set_postfix_str(doing, refresh=not evaluations and sys.stderr.isatty())
        self.update(max(int(100 * share) - self.n, 0))
