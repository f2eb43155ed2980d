"""Any NiaPy algorithm as a tuner: --tuners "niapy_tuner.py:Niapy(algorithm=BatAlgorithm)"."""

from niapy.problems import Problem
from niapy.task import Task
from niapy.util.factory import get_algorithm

from svmtune import Tuner


class Cost(Problem):
    """NiaPy minimises, here over the unit cube."""

    def __init__(self, score, space):
        super().__init__(space.dimensions, lower=0, upper=1)
        self.score, self.space = score, space

    def _evaluate(self, unit):
        return 1 - self.score(self.space.from_unit(unit))


class Niapy(Tuner):
    """An algorithm from NiaPy, by the name of its class, with its own options."""

    def __init__(self, algorithm="GreyWolfOptimizer", population=10, **options):
        self.algorithm = algorithm
        self.options = {"population_size": population, **options}
        get_algorithm(algorithm, **self.options)  # an unknown name fails here, before any work

    def search(self, score, space, budget, rng):
        algorithm = get_algorithm(self.algorithm, seed=int(rng.integers(2**31)), **self.options)
        algorithm.run(Task(Cost(score, space), max_evals=budget))
        # Outside the main thread of the main process, NiaPy stores an error instead of raising it.
        if algorithm.bad_run():
            raise algorithm.exception
