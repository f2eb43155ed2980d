"""The structs of stored solutions, and of the starts that are blended from them."""

import numpy as np

from svmtune.evaluation.engine.native.structs import WIDTH, Doubles, Floats, Ints, Struct, padded

MAX_NEIGHBOURS, MAX_SLOTS = WIDTH, 512
# What an archive knows of each slot's point.
PLACES = ("cost", "reach", "width", "tube", "factors")


class Point(Struct):
    C: float
    gamma: float
    degree: int
    epsilon: float
    factors_key: int
    # Its place among the others, in doublings.
    cost: float  # log2 C
    width: float  # log2 gamma, allowing for column factors, and far apart for different degrees
    tube: float  # rises with epsilon
    factors: float  # differs between sets of column factors


class Archive(Struct):
    """A fold's earlier solutions, in a ring of slots. Each holds those of all its problems."""

    slots: int
    size: int  # of one slot
    problems: int
    stored: int
    neighbours: int  # how many to blend
    solutions: Floats  # [slot][variable]
    peaks: Floats  # [slot][problem]: the largest share of its bound that a β has
    cost: Floats
    reach: Floats  # log2 of the smallest C that has this solution; infinite if a β is bounded
    width: Floats  # infinite for a slot that holds nothing
    tube: Floats
    factors: Floats


class Blend(Struct):
    """The archived solutions that make a start, and their weights."""

    count: int  # -1 until it is planned for the current point
    slots: Ints
    cost_ratios: Doubles  # the new C over each one's
    weights: Doubles
    scaled_weights: Doubles  # for solutions that grow with C


class Planner(Struct):
    """One thread's scratch memory for choosing starts."""

    point: Point
    general: Blend
    separable: Blend  # for problems with no β at a bound, whose solution is free of C
    distances: Floats  # squared, of the neighbours
    cost_offsets: Doubles
    width_offsets: Doubles
    tube_offsets: Doubles
    growths: Doubles  # what each is scaled by to reach the new C
    stretches: Doubles  # the same for C × gamma
    own_variograms: Doubles
    covariance: Doubles


def make_archive(slots: int, size: int, problems: int, neighbours: int) -> Archive:
    archive = Archive(slots=slots, size=size, problems=problems, neighbours=min(slots, neighbours))
    archive.allocate(**dict.fromkeys(PLACES, padded(slots))).width[:] = np.inf
    return archive.reserve(solutions=slots * size, peaks=slots * problems)


def make_planner() -> Planner:
    def blend() -> Blend:
        return Blend().allocate(**dict.fromkeys(Blend.elements, MAX_NEIGHBOURS))

    lengths = dict.fromkeys(Planner.elements, MAX_NEIGHBOURS) | {"covariance": MAX_NEIGHBOURS**2}
    return Planner(point=Point(), general=blend(), separable=blend()).allocate(**lengths)
