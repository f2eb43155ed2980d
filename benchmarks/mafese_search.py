"""A whole search over masks, against mafese with an SVM, at equal evaluations on one core.

mafese holds NumPy back, so it needs an environment of its own:

    python -m venv mafese-env && mafese-env/bin/pip install mafese 'plotly<6' kaleido==0.2.1
    python benchmarks/mafese_search.py mafese-env/bin/python DATA/uci121

Both run 30 grey wolves, and validate on one fifth of the rows. mafese keeps `SVC()` as it is,
while svmtune searches C and gamma too. Neither is charged for imports or compilation.
"""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from sklearn.model_selection import StratifiedShuffleSplit
from threadpoolctl import threadpool_limits

from svmtune.evaluation import SVMObjective
from svmtune.evaluation.data import load_dataset
from svmtune.experiments.spaces import space_of_axes
from svmtune.tuners import make_tuner, run_search

# mafese fails if its unstratified validation rows lack a class, so no set has a rare one.
SETS = (
    "wine molec-biol-promoter parkinsons conn-bench-sonar-mines-rocks ionosphere dermatology "
    "musk-1 synthetic-control breast-cancer-wisc-diag statlog-vehicle statlog-german-credit"
)
MAFESE = """
import json, sys, time
import numpy as np
from mafese import MhaSelector
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

class Counted(SVC):
    fits = 0

    def fit(self, X, y):
        Counted.fits += 1
        return super().fit(X, y)

threadpool_limits(1)
for file in sys.argv[2:]:
    data, Counted.fits = np.load(file), 0
    selector = MhaSelector(
        estimator=Counted(), optimizer="OriginalGWO", seed=0, verbose=False,
        optimizer_paras={"epoch": int(sys.argv[1]), "pop_size": 30},
    )
    start = time.process_time()
    selector.fit(data["X"], data["y"])
    print(json.dumps([time.process_time() - start, Counted.fits]))
"""


def own_seconds(X: np.ndarray, y: np.ndarray, evaluations: int) -> float:
    start = time.process_time()
    split = StratifiedShuffleSplit(1, test_size=0.2, random_state=0)
    objective = SVMObjective(X, y, split, features="mask", size_penalty=0.1)
    space = space_of_axes(objective.axes, None, "rbf")
    tuner = make_tuner("gwo(population=30)")
    run_search(tuner, objective, space, evaluations, np.random.default_rng(0))
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", type=Path, help="an interpreter that has mafese")
    parser.add_argument("folder", type=Path, help="holds NAME.csv.gz, with numeric columns")
    parser.add_argument("--sets", nargs="+", default=SETS.split())
    parser.add_argument("--generations", type=int, default=50)
    given = parser.parse_args()
    sets = [load_dataset(given.folder / f"{name}.csv.gz") for name in given.sets]
    arrays = [(data.X.to_numpy(float), np.unique(data.y, return_inverse=True)[1]) for data in sets]
    with tempfile.TemporaryDirectory() as folder:
        files = [f"{folder}/{name}.npz" for name in given.sets]
        for file, (X, y) in zip(files, arrays, strict=True):
            np.savez(file, X=X, y=y)
        command = [given.python.absolute(), "-c", MAFESE, str(given.generations - 1), *files]
        lines = subprocess.check_output(command, text=True, cwd=folder).splitlines()

    threadpool_limits(1)
    own_seconds(*arrays[0], 60)
    print("| data set | rows × columns | evaluations | mafese, s | svmtune, s | speed-up |")
    print("| --- | --: | --: | --: | --: | --: |")
    ratios = []
    for name, (X, y), line in zip(given.sets, arrays, lines[-len(sets) :], strict=True):
        theirs, evaluations = json.loads(line)
        ours = own_seconds(X, y, evaluations)
        ratios.append(theirs / ours)
        cells = f"{len(X)} × {X.shape[1]} | {evaluations} | {theirs:.2f} | {ours:.3f}"
        print(f"| {name} | {cells} | {ratios[-1]:.0f}× |")
    print(f"| geometric mean | | | | | {np.exp(np.log(ratios).mean()):.0f}× |")


if __name__ == "__main__":
    main()
