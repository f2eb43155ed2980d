"""What a study costs beyond its searches: storage, memory, the nested check and a second core.

    python benchmarks/study_overhead.py [--runs 4000] [--repeats 6]

It uses built-in data sets, and needs an idle machine with two cores.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import psutil
from threadpoolctl import threadpool_limits

from svmtune import load_study
from svmtune.experiments.study.plan import make_plan
from svmtune.experiments.study.protocols import Runner
from svmtune.experiments.study.settings import gather_settings
from svmtune.experiments.study.watch import Pulse, Watch

# Runs of a few milliseconds, as in Wainer and Cawley's study: the hardest case for overhead.
SHORT_RUNS = {"tuners": "grid", "budget": 110, "resampling": "kf5", "outer": "kf2"}
SETS = ("wine", "monks-2", "balance-scale")
SAMPLE_EVERY = 0.25


class Measured(NamedTuple):
    wall: float
    cpu: float  # of the command and its workers
    megabytes: list[float]  # of all its processes, over time


def run_study(out: Path, *data: str, **settings: Any) -> Measured:
    flags = [f"--{key}={value}" for key, value in settings.items()]
    line = [sys.executable, "-m", "svmtune", "compare", *data, *flags, f"--out={out}"]
    cpu, start, megabytes = children_cpu(), time.perf_counter(), []
    process = psutil.Popen([*line, "--quiet", "--no-report"], stdin=subprocess.DEVNULL)
    next_sample = start
    while process.status() != psutil.STATUS_ZOMBIE:
        if time.perf_counter() > next_sample:
            next_sample += SAMPLE_EVERY
            try:
                if workers := process.children():
                    family = [process, *workers]
                    megabytes.append(sum(each.memory_info().rss for each in family) / 2**20)
            except psutil.NoSuchProcess:
                pass
        time.sleep(0.02)
    wall = time.perf_counter() - start
    if process.wait():
        sys.exit(f"The study in {out} failed.")
    return Measured(wall, children_cpu() - cpu, megabytes)


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def bare_loop(folder: Path, repeats: int) -> float:
    """CPU seconds of the same runs in one plain loop, with no worker, pipe or store."""
    settings = gather_settings({"data": "wine", "repeats": repeats, **SHORT_RUNS}, None, None)
    plan = make_plan(settings, patience=60, say=lambda _: None)
    (folder / "pulse").touch()
    runner = Runner(plan.packed_job, 1, 2**30, Watch(Pulse(folder / "pulse")))
    runner.load(plan.data("wine"))
    with threadpool_limits(1):
        start = time.process_time()
        for cell in plan.cells:
            runner.run(cell)
        return time.process_time() - start


def measure_overhead(folder: Path, runs: int, start_up: Measured) -> None:
    # At the same time, and in a fresh process as a worker is: a machine's speed drifts by more
    # than the overhead.
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        loop = pool.submit(bare_loop, folder, runs // 2)
        study = run_study(folder / "many", "wine", repeats=runs // 2, jobs=1, **SHORT_RUNS)
        bare = loop.result()
    cpu, size = study.cpu - start_up.cpu, (folder / "many" / "study.sqlite").stat().st_size
    first, *_, last = [np.median(part) for part in np.array_split(study.megabytes, 5) if len(part)]
    work = f"{runs:,} runs of {1000 * bare / runs:.0f} ms, against a plain loop"
    print(f"| Orchestration and storage | {work} | {1 - bare / cpu:.0%} of the CPU time |")
    print(
        f"| Memory of all processes | the same | {first:.0f} MB at first, {last:.0f} at the end |"
    )
    print(f"| The store | the same | {size / runs / 1000:.1f} kB a run |")


def measure_check(folder: Path, start_up: Measured) -> None:
    alone, check = (
        run_study(folder / "checked", *SETS, flag, budget=250, jobs=1).cpu - start_up.cpu
        for flag in ("--no-check", "--check")
    )
    work = f"{len(SETS)} sets, 30 repeats, 250 evaluations"
    print(f"| The nested check | {work} | {check / alone:.0%} more time |")


def measure_speed_up(folder: Path, repeats: int, budget: int) -> None:
    one, two = (
        run_study(folder / f"jobs-{n}", *SETS, "--no-check", repeats=repeats, budget=budget, jobs=n)
        for n in (1, 2)
    )
    first, second = (load_study(folder / f"jobs-{n}").runs.drop(columns="seconds") for n in (1, 2))
    if not first.equals(second):
        sys.exit("Two cores gave other results than one.")
    work = f"{len(first)} runs of {budget} evaluations, with start-up"
    print(f"| Two cores against one | {work} | {one.wall / two.wall:.2f}× |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--runs", type=int, default=4000, help="short runs, for the overhead")
    parser.add_argument("--repeats", type=int, default=6, help="of the study for the speed-up")
    parser.add_argument("--budget", type=int, default=2500, help="of the study for the speed-up")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        start_up = run_study(Path(folder, "one"), "wine", repeats=1, jobs=1, **SHORT_RUNS)
        print("| Measure | Study | Result |\n| --- | --- | --: |")
        measure_overhead(Path(folder), options.runs, start_up)
        measure_check(Path(folder), start_up)
        measure_speed_up(Path(folder), options.repeats, options.budget)


if __name__ == "__main__":
    main()
