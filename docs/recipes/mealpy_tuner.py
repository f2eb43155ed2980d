"""Any mealpy optimiser as a tuner: --tuners "mealpy_tuner.py:Mealpy(algorithm=OriginalWOA)"."""

import math

import mealpy

from svmtune import Tuner


class Mealpy(Tuner):
    """An optimiser from mealpy, by the name of its class, with its own options."""

    def __init__(self, algorithm="OriginalGWO", population=10, **options):
        # mealpy keeps each class in a module of its own, and exports the modules.
        homes = [home for home in vars(mealpy).values() if hasattr(home, algorithm)]
        if not homes:
            raise ValueError(f"mealpy has no {algorithm}. Try OriginalGWO or OriginalWOA.")
        self.algorithm = getattr(homes[0], algorithm)
        self.options = {"pop_size": population, **options}

    def search(self, score, space, budget, rng):
        # Most of these algorithms narrow their search as the epochs run out, so the epochs must
        # end with the budget. An epoch costs one population or more: measure it, for free.
        first, later = (self.count_evaluations(space, epochs) for epochs in (2, 6))
        epochs = max(2, 2 + math.ceil((budget - first) / ((later - first) / 4)))
        while True:  # until score raises SearchOver
            self.solve(
                lambda unit: score(space.from_unit(unit)), space, epochs, rng.integers(2**31)
            )

    def count_evaluations(self, space, epochs):
        calls = []

        def slope(unit):
            calls.append(unit)
            return 1 + unit.mean()

        self.solve(slope, space, epochs, seed=0)
        return len(calls)

    def solve(self, function, space, epochs, seed):
        problem = {
            "obj_func": function,
            "bounds": mealpy.FloatVar(lb=[0] * space.dimensions, ub=[1] * space.dimensions),
            "minmax": "max",
            "log_to": None,
        }
        self.algorithm(epoch=epochs, **self.options).solve(problem, seed=int(seed))
