"""The solver's structs, one for each job. Each thread has its own."""

import numpy as np

from svmtune.evaluation.engine.geometry.state import GROUP, MAX_CHOSEN, Geometry, Transformation
from svmtune.evaluation.engine.native.structs import (
    LINE,
    WIDTH,
    Doubles,
    Floats,
    Ints,
    Struct,
    padded,
)

TOLERANCE = 1e-3
# This share of a tolerance is set aside for the rounding errors of single precision.
NOISE_SHARE = 0.1
# The values of the stop flag. To hurry is to leave a sound solution, though not the best.
HURRY, ABANDON = 1, 2
# The most variables in a working set.
MAX_WORKING = MAX_CHOSEN
# Newton steps are for free sets up to this size; their cost grows with its cube.
MAX_FACTOR = 4096
# A thin kernel matrix keeps at most one value in so many.
THINNESS = 10
# The most held-out rows that are summed at a time.
MAX_SUMS = 512


class Dual(Struct):
    """The problem that `dual.py` states, and its current solution."""

    size: int
    rows: Ints  # each variable's training row. They rise, by 1 within each vector.
    linear: Doubles
    epsilon: float
    low: Doubles  # low is 0 or −high, unless high is 0. Both are 0 for padding.
    high: Doubles
    beta: Doubles
    residual: Doubles
    noise: Doubles  # one number: the rounding error that single precision has left in a residual
    depth: Ints  # one number: down to how many halvings its thin kernel reaches. See `thin.py`.
    is_rescaled: int  # then it may be again, which would magnify any new noise
    # What `survey` last found.
    top: float
    bottom: float
    bias: float
    norm: float  # of β


class Moves(Struct):
    """Changes to β that the residuals have yet to follow."""

    target: Doubles  # the new β
    amounts: Doubles  # old less new
    group_amounts: Doubles  # of the rows that are being added up
    moved: Ints  # the variables whose amount is not zero
    single_amounts: Floats
    single_sums: Floats
    numbers: Ints  # 0, 1, 2, ...
    all_vectors: Ints  # the first variable of each
    near_vectors: Ints  # those with a kernel value that counts


class KernelRows(Struct):
    """Rows of the problem's kernel matrix: passing ones, a working set's, and those of a working
    set that is the whole problem, which outlast the fit."""

    values: Floats
    passing_room: int
    whole_start: int
    matrix_key: int
    whole_key: int  # of the matrix whose whole rows are kept
    start_of: Ints  # of those, by variable; -1 until it is filled
    wanted: Ints  # training rows whose base values are needed


class ThinKernel(Struct):
    """A kernel matrix at large gamma as CSR, without its smallest values."""

    key: int  # of the matrix
    capacity: int
    starts: Ints
    columns: Ints
    values: Floats
    shares: Doubles  # by variable: the diagonal's share of its row's sum
    residual: Doubles  # during sweeps


class WorkingSet(Struct):
    """The variables that may move in one round. A member's number among them is its place."""

    capacity: int
    round: int  # of the current solve
    members: int
    size: int  # padded
    is_whole: int  # every variable is a member, so its kernel rows are the kept ones
    variables: Ints
    rows: Ints
    is_chosen: Ints  # by variable, while the worst violators are picked
    pieces: int  # the problem's vectors that hold a member,
    piece_rows: Ints  # the first training row of each,
    piece_places: Ints  # and the place of its first member
    lanes: Ints  # each member's lane in its vector
    beta: Doubles
    low: Doubles
    high: Doubles
    residual: Floats
    diagonal: Floats
    # Added to a residual, these give the slope of rising and of falling: ±epsilon, or at a bound
    # a value so large that it rules the variable out without a branch.
    rise_shift: Floats
    fall_shift: Floats
    visits: Ints  # how often SMO has picked each member
    own_start_of: Ints
    start_of: Ints  # where a member's kernel row starts; -1 until it is filled
    end: int  # of those rows
    churn: float  # the sum over all steps of the residuals' squared size


class Factor(Struct):
    """The Cholesky factor of the working set's free variables."""

    capacity: int
    size: int
    dropped: int
    ridge: float  # as a share of the diagonal,
    least_diagonal: float  # which is taken to be at least this: a row of zeros has none
    members: Ints  # the working set's place of each of its rows
    row_of: Ints  # the reverse, or -1
    panels: Floats
    pivot_inverse: Floats  # 0 for a dropped variable
    residual: Floats  # U⁻ᵀ × the residuals
    ones: Floats  # U⁻ᵀ × ones
    direction: Floats
    cosines: Floats  # of the rotations that drop a variable
    shares: Floats
    multiples: Floats
    spilled: Floats  # a vector whose lanes are read one by one


class NewtonStep(Struct):
    """The free variables, in the factor's order."""

    beta: Doubles
    low: Doubles
    high: Doubles
    direction: Doubles
    limits: Doubles  # the length of step that takes each to a bound
    moved: Ints  # places in the working set
    amounts: Doubles  # by place: the old β less the new
    residual: Doubles  # by place, while they are updated


class Replay(Struct):
    scores: Doubles
    first_row: Doubles
    second_row: Doubles


class Solver(Struct):
    geometry: Geometry
    transformation: Transformation
    dual: Dual
    moves: Moves
    rows: KernelRows
    thin: ThinKernel
    working: WorkingSet
    factor: Factor
    newton: NewtonStep
    replay: Replay
    stop: Ints
    effort: float  # roughly in processor cycles, and the same on every machine
    effort_limit: float
    hurried_limit: float
    noise_limit: float
    looks: int  # for negligible kernel values


def _lengths(size: int) -> tuple[int, int, int]:
    working, factor = min(size, MAX_WORKING), min(size, MAX_FACTOR)
    passing = padded(GROUP * size, LINE)
    return (
        passing,
        passing + 2 * working**2 + 3 * LINE,
        (factor + LINE) * (factor + 2 * LINE) // 2,
    )


def _thin_values(size: int) -> int:
    return min(size * size // THINNESS, 2**23)


def solver_bytes(size: int) -> int:
    _, values, panels = _lengths(size)
    return 4 * (values + panels) + 8 * _thin_values(size) + 160 * size


def make_solver(transformation: Transformation, size: int, stop: np.ndarray) -> Solver:
    """For problems of up to `size` variables."""
    working, factor = min(size, MAX_WORKING), min(size, MAX_FACTOR)
    passing, values, panels = _lengths(size)

    numbers = np.arange(max(size, MAX_SUMS) + 2 * LINE)

    def each(names: str, length: int) -> dict[str, int]:
        return dict.fromkeys(names.split(), length + 2 * WIDTH)

    return Solver(
        transformation=transformation,
        dual=Dual().allocate(**each("rows linear low high", size), noise=1, depth=1),
        moves=Moves(numbers=numbers, all_vectors=numbers[::WIDTH]).allocate(
            **each("target amounts moved single_amounts", size),
            single_sums=len(numbers),
            near_vectors=size // WIDTH + 2,
            group_amounts=GROUP,
        ),
        rows=KernelRows(passing_room=passing, whole_start=values - working**2 - LINE, whole_key=-1)
        .allocate(**each("start_of", size), wanted=GROUP)
        .allocate(values=values),
        thin=ThinKernel(key=-1, capacity=_thin_values(size))
        .allocate(**each("starts shares residual", size))
        .reserve(**each("columns values", _thin_values(size) + size)),
        working=WorkingSet(capacity=working).allocate(
            **each("variables is_chosen", size),
            **each("rows piece_rows piece_places lanes beta low high", working),
            **each("residual diagonal rise_shift fall_shift visits own_start_of", working),
        ),
        factor=Factor(capacity=factor)
        .allocate(
            **each(
                "members pivot_inverse residual ones direction cosines shares multiples", factor
            ),
            row_of=working,
            spilled=LINE,
        )
        .reserve(panels=panels),
        newton=NewtonStep().allocate(
            **each("beta low high direction limits moved", factor),
            **each("amounts residual", working),
        ),
        replay=Replay().reserve(**each("scores first_row second_row", size)),
        stop=stop,
    )
