"""The structs of a fold's problems, of their predictions, and of a batch of points."""

from svmtune.evaluation.engine.native.structs import Doubles, Floats, Ints, Longs, Struct
from svmtune.evaluation.engine.solver.state import Solver
from svmtune.evaluation.engine.starts.state import Archive, Planner


class Problems(Struct):
    """A fold's duals, one for each pair of classes or one for regression, and their solutions.

    The training rows are sorted by class, and each class is padded to whole vectors with rows of
    weight zero. Regression has one class of all rows, and is paired with an empty one.
    """

    is_regression: int
    classes: int
    labels: Ints
    class_starts: Longs
    class_sizes: Longs  # without the padding
    weights: Doubles  # by training row
    targets: Doubles  # 1 for classes
    count: int
    first_class: Ints  # by problem
    second_class: Ints
    starts: Longs  # of its variables
    rivals: int  # the problems that each class is in
    rival_problems: Ints  # [class][rival]
    rival_starts: Longs  # [class][rival]: where the class's variables start in that problem

    beta: Doubles
    residual: Doubles
    earlier_beta: Doubles  # the solution before, while the kernel stays the same
    bias: Doubles  # by problem
    violation: Doubles
    noise: Doubles
    depth: Ints
    rounding: Floats  # the error of predicting in single precision; 0 where that will not do
    peak: Floats  # the largest share of its bound that a β has
    # The point of these solutions. C is 0 while there are none.
    last_C: float
    last_gamma: float
    last_degree: int
    last_epsilon: float
    last_factors_key: int
    matrix_key: int  # differs between folds and kernels, with room for each problem
    support: int  # how many rows were support vectors there
    unconverged: int
    archive: Archive

    validation_rows: int
    test_rows: int
    first_validation: int  # where its rows start in a batch's output
    first_test: int
    leaders: Ints  # by held-out row: its class at the last point, where there are many
    # While the kernel stays the same, the held-out rows' sums are kept, and only corrected:
    # β = scale × the earlier β + changes.
    keeps_sums: int
    summed_rows: int  # how many held-out rows have the sums of the latest solution
    sums: Doubles  # [chunk][problem][row]
    scales: Doubles  # by problem
    sum_errors: Doubles
    has_changed: Ints
    changes: Doubles


class Predictor(Struct):
    """One thread's scratch memory for predictions."""

    chunk: int  # held-out rows are predicted this many at a time,
    tile: int  # with the kernel values of this many support vectors
    support: Ints
    values: Doubles  # [support vector][row]
    start_of: Ints  # by training row: where its values start
    listed: Ints  # those with a coefficient in one problem
    sums: Doubles  # [problem][row], where the fold does not keep its own
    rivals: Ints  # those of a class whose problem has changed
    votes: Doubles  # [class][lane]
    doubtful_wins: Doubles  # the votes that the solver's tolerance could turn
    doubtful_losses: Doubles
    leaders: Ints  # by row
    has_played: Ints  # by class
    is_doubtful: Ints  # by problem


class Output(Struct):
    rows: int  # for each point; 0 if these rows are not wanted
    labels: Ints  # [point][row]
    width: int  # of a row's decision values; 0 if they are not wanted
    decisions: Doubles  # [point][row][problem]


class Batch(Struct):
    """Points to evaluate, and where their predictions go."""

    numbers: Doubles  # [point][C, gamma, degree, epsilon]
    factors: Longs  # [point][key, address]
    order: Ints  # of the points
    validation: Output
    test: Output


class Worker(Struct):
    """One thread's scratch memory."""

    solver: Solver
    planner: Planner
    predictor: Predictor
    test_effort: float
