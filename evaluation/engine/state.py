"""What the compiled functions read and write.

A split's training rows are sorted by class, and each class is padded to whole vectors with rows of
weight zero. The problem of a pair of classes has the first class's rows, then the second's.
"""

from svmtune.evaluation.engine.native import Doubles, Floats, Ints, Longs, Struct

RBF, POLYNOMIAL = 0, 1

# Rows of the kernel matrix are computed and applied this many at a time, to share loads and stores.
GROUP = 4
# Support vectors whose kernel values are shared between the pairs of classes at one time.
VOTERS = 16
# Added to a residual, this rules a variable out without a branch.
BLOCKED = 2.0**120


class Geometry(Struct):
    """A split's preprocessed rows, and a cache of their distances or dot products.

    Columns are the training rows, the validation rows and the test rows, in that order. All of it
    can be dropped and computed again bit for bit.
    """

    kind: int
    columns: int
    training_columns: int
    features: int
    norms: Doubles
    panels: Doubles  # dense rows: [column // 16][feature][column % 16]
    is_sparse: int
    row_starts: Longs  # sparse rows, as CSR and as CSC
    row_features: Ints
    row_values: Doubles
    feature_starts: Longs
    feature_rows: Ints
    feature_values: Doubles
    stride: int
    capacity: int
    cached: int
    slot_of: Ints  # 0 for a row that is not cached; the first GROUP slots are scratch
    cache: Floats


class Split(Struct):
    """A split's classes and weights, its latest solution and an archive of earlier ones."""

    classes: int
    labels: Ints
    class_starts: Longs
    class_sizes: Longs
    weight: Doubles
    validation_rows: int
    test_rows: int
    first_validation: int  # where its rows start in a batch's output
    first_test: int

    pairs: int
    size: int  # of all pairs' problems together
    pair_starts: Longs  # [class][other class]: where that class's rows start in that pair
    beta: Doubles
    residual: Doubles
    bias: Doubles
    violation: Doubles
    has_bounded: Ints
    last_cost: float  # 0 while `beta` and `residual` hold no solution
    last_gamma: float
    last_degree: int
    unconverged: int

    slots: int
    archived: int
    neighbours: int
    archive: Floats  # [slot][size]: beta as a share of its bound
    archive_peak: Floats  # [slot][pair]: the largest of those shares
    archive_cost: Floats  # log2 C
    archive_reach: Floats  # log2 of the smallest C that has this solution; infinite if bounded
    archive_width: Floats  # log2 gamma, far apart for different degrees


class Blend(Struct):
    """The archived solutions that make a start, and their weights."""

    count: int  # -1 until it is planned for the current point
    slots: Ints
    relative_costs: Doubles
    weights: Doubles
    scaled_weights: Doubles  # for solutions that grow with C


class Work(Struct):
    """One thread's scratch memory, and the fit that it is working on."""

    stop: Ints
    clock: int
    test_seconds: float
    effort: float  # roughly in processor cycles, and the same on every machine
    effort_limit: float

    cost: float
    gamma: float
    degree: int
    coef0: float
    slope: float  # the RBF kernel is 2^(slope × squared distance)
    halving: float  # the squared distance over which it halves

    # The problem of one pair of classes.
    size: int
    positives: int  # padded
    first_positive: int
    first_negative: int
    beta: Doubles
    residual: Doubles
    low: Doubles
    high: Doubles
    target: Doubles
    listed: Ints
    changes: Doubles
    one_row: Ints
    group_rows: Ints
    wanted_rows: Ints
    row_slots: Longs
    products: Doubles

    # Its working set.
    block_capacity: int
    block_size: int  # padded
    block_members: int
    block_is_whole: int
    block_index: Ints
    block_column: Ints
    block_beta: Doubles
    block_low: Doubles
    block_high: Doubles
    block_residual: Floats
    block_diagonal: Floats
    can_rise: Floats  # 0, or -BLOCKED at the upper bound
    can_fall: Floats  # 0, or BLOCKED at the lower bound
    visits: Ints  # how often SMO has picked each variable
    block_rows: int
    block_slot: Ints  # where a variable's row starts; -1 until it is filled
    block: Floats

    # The Cholesky factor of the working set's free variables.
    ridge: float  # as a share of the diagonal
    factor_capacity: int
    factor_size: int
    factor_dropped: int
    factor_variable: Ints
    factor_place: Ints
    factor: Doubles
    pivot_inverse: Doubles  # 0 for a dropped variable
    forward_residual: Doubles
    forward_ones: Doubles
    direction: Doubles
    free_beta: Doubles
    free_low: Doubles
    free_high: Doubles
    cosines: Doubles
    sines: Doubles

    # The warm start.
    general_blend: int  # addresses of two `Blend`s
    separable_blend: int
    neighbour_distance: Floats
    spilled: Floats
    cost_offset: Doubles  # in doublings
    width_offset: Doubles
    cost_ratio: Doubles
    product_ratio: Doubles  # of C × gamma
    own_variogram: Doubles
    covariance: Doubles
    peak: float

    # Prediction.
    chunk: int
    voters: Ints
    voter_values: Doubles
    voter_beta: Doubles
    decisions: Doubles
    votes: Floats
    shaky_wins: Floats
    shaky_losses: Floats
    is_close: Ints


class Batch(Struct):
    """Points to evaluate, and where their predictions go."""

    geometries: Longs  # addresses, by split
    splits: Longs
    points: Doubles  # [point][C, gamma, degree]
    validation_width: int
    validation_labels: Ints
    test_width: int  # 0 if the test rows are not wanted
    test_labels: Ints
    decision_width: int  # 0 if decision values are not wanted
    validation_decisions: Doubles  # [point][row][pair]
    test_decisions: Doubles
