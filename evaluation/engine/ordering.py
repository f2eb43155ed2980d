"""The order in which a batch is solved, so that each point finds its neighbours in the archive."""

import itertools
import math
from collections.abc import Collection

from svmtune.evaluation.engine.interface import Setting

# Points of one kernel share the most, so a tile is cut across C only once it is this much taller
# than wide, in doublings.
TALLEST = 8.0


def solving_order(settings: Collection[Setting], tile_size: int) -> list[Setting]:
    """Tile by tile; within a tile the kernels from coarse to fine, and each by rising C."""
    if len(settings) < 2:
        return list(settings)
    ordered = sorted(settings, key=lambda setting: setting[2::-1])
    kernels = [list(group) for _, group in itertools.groupby(ordered, lambda setting: setting[1:])]
    if len(ordered) <= tile_size or len(kernels) == 1:
        # Between two solved kernels a start is interpolated, which beats extrapolating it.
        # Counting from 1, the middle one has the most trailing zeros.
        by_level = sorted(range(1, len(kernels) + 1), key=lambda number: -(number & -number))
        return [setting for number in by_level for setting in kernels[number - 1]]
    height = math.log2(max(ordered)[0] / min(ordered)[0])
    width = math.log2(ordered[-1][1] / ordered[0][1])
    if ordered[0][2] == ordered[-1][2] and height > TALLEST * width:
        ordered.sort()
        middle = len(ordered) // 2
    else:
        middle = sum(map(len, kernels[: len(kernels) // 2]))
    return solving_order(ordered[:middle], tile_size) + solving_order(ordered[middle:], tile_size)
