"""The order in which a batch is solved, so that each point finds its neighbours in the archive."""

import itertools
import math
from collections.abc import Collection
from operator import itemgetter

from svmtune.evaluation.engine.interface import Setting

# Points of one kernel share the most, so a tile is cut across C only once it is this much taller
# than wide, in doublings.
TALLEST = 8.0


def solving_order(settings: Collection[Setting], tile_size: int) -> list[Setting]:
    """Those with the same column factors stay together, since they share a base matrix."""
    by_factors: dict[bytes | None, list[Setting]] = {}
    for setting in settings:
        by_factors.setdefault(setting.column_factors, []).append(setting)
    if len(by_factors) == 1:
        return _by_tiles(list(settings), tile_size)
    groups = sorted(by_factors.values(), key=lambda group: group[0].gamma)
    return [
        setting
        for group in groups
        for setting in (_by_tiles(group, tile_size) if group[1:] else group)
    ]


def _by_tiles(settings: list[Setting], tile_size: int) -> list[Setting]:
    """Tile by tile; within a tile the kernels from coarse to fine, and each by rising C."""
    ordered = sorted(settings, key=itemgetter(2, 1, 0, 3))
    kernels = [list(group) for _, group in itertools.groupby(ordered, itemgetter(1, 2))]
    if len(ordered) <= tile_size or len(kernels) == 1:
        # Between two solved kernels a start is interpolated, which beats extrapolating it.
        # Counting from 1, the middle one has the most trailing zeros.
        by_level = sorted(range(1, len(kernels) + 1), key=lambda number: -(number & -number))
        return [setting for number in by_level for setting in _to_and_fro(kernels[number - 1])]
    costs = [setting.C for setting in ordered]
    height, width = (
        math.log2(max(costs) / min(costs)),
        math.log2(ordered[-1].gamma / ordered[0].gamma),
    )
    if ordered[0].degree == ordered[-1].degree and height > TALLEST * width:
        ordered.sort(key=itemgetter(0))
        middle = len(ordered) // 2
    else:
        middle = sum(map(len, kernels[: len(kernels) // 2]))
    return _by_tiles(ordered[:middle], tile_size) + _by_tiles(ordered[middle:], tile_size)


def _to_and_fro(kernel: list[Setting]) -> list[Setting]:
    """At each C, epsilon goes on from where it stopped."""
    if len(kernel) < 2:
        return kernel
    costs = [list(group) for _, group in itertools.groupby(kernel, itemgetter(0))]
    return [
        setting for turn, group in enumerate(costs) for setting in group[:: 1 if turn % 2 else -1]
    ]
