"""How often a study calls a method better on random labels, and how often on real gains.

    python benchmarks/false_verdicts.py [--sets 240] [--out DIR] [--jobs N]

Each protocol runs once on many data sets of 100 rows, and small studies are drawn from its runs:
every data set alone, and random draws of 3 and of 12. With --out the runs are kept.
"""

import argparse
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import svmtune
from svmtune.experiments.statistics.runs import normalise
from svmtune.experiments.statistics.scale import Scale
from svmtune.experiments.statistics.verdicts import Judge

TUNERS, BUDGET, ROWS, COLUMNS = "random,pso,default", 50, 100, 8
DRAWS = 300
MANY_REPEATS = 10


def random_labels(count: int) -> dict[str, Any]:
    rngs = map(np.random.default_rng, range(count))
    return {
        f"noise-{n}": (rng.normal(size=(ROWS, COLUMNS)), rng.integers(2, size=ROWS))
        for n, rng in enumerate(rngs)
    }


def samples_of(name: str, count: int, rows: int) -> dict[str, Any]:
    data, rng = svmtune.load_dataset(name), np.random.default_rng(0)
    picks = (rng.permutation(len(data.y))[:rows] for _ in range(count))
    return {f"{name}-{n}": (data.X.iloc[at], data.y[at]) for n, at in enumerate(picks)}


def share_called_better(
    unseen: pd.DataFrame, single_cv: pd.DataFrame | None, test_share: float, size: int
) -> float:
    """Of the studies of `size` data sets, those in which some method is better than default."""
    names, rng = np.array(unseen["dataset"].unique()), np.random.default_rng(0)
    draws = names[:, None] if size == 1 else [rng.choice(names, size, False) for _ in range(DRAWS)]
    called = []
    for draw in draws:
        own, single = (
            None if runs is None else runs[runs["dataset"].isin(draw)]
            for runs in (unseen, single_cv)
        )
        judge = Judge(own, single, Scale(), dict.fromkeys(draw, test_share), seed=0)
        verdicts = judge.against("default")
        called.append(bool(verdicts and verdicts.named("better")))
    return float(np.mean(called))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sets", type=int, default=240)
    parser.add_argument("--out", type=Path)
    parser.add_argument("--jobs", type=int)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:

        def study(name: str, data: dict[str, Any], **settings: Any) -> Any:
            out = (given.out or Path(scratch)) / name
            shared = {"budget": BUDGET, "jobs": given.jobs, "report": False, "quiet": True}
            return svmtune.compare(data, TUNERS, out=out, **shared, **settings)

        noise = study("noise", random_labels(given.sets), repeats=1)
        nested = {"protocol": "nested", "outer": "kf5", "resampling": "kf3"}
        repeated = study("repeated", random_labels(given.sets // 3), repeats=MANY_REPEATS, **nested)
        gains = study("gains", samples_of("monks-2", given.sets // 12, 300), repeats=1)
        # However many repeats single CV has, the most that it can do is to agree with the check.
        designs = {
            "Random labels: single CV, 1 repeat": (noise.check, noise),
            "Random labels: single CV at its worst, always agreeing": (noise.check, None),
            f"Random labels: nested, {MANY_REPEATS} repeats of kf5": (repeated, None),
            "300 rows of monks-2: single CV, 1 repeat": (gains.check, gains),
        }
        print("| Studies that call some method better | 1 data set | 3 | 12 |")
        print("| --- | --: | --: | --: |")
        for title, (unseen, single) in designs.items():
            runs = normalise(unseen.runs), single and normalise(single.runs)
            share = unseen.datasets["test_share"].mean()
            rates = (f"{share_called_better(*runs, share, size):.1%}" for size in (1, 3, 12))
            print(f"| {title} | {' | '.join(rates)} |", flush=True)


if __name__ == "__main__":
    main()
