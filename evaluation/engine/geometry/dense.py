"""Sums over the features of dense rows.

Distances are summed from differences. Dot products would be no faster, and they cancel wherever
rows lie far from the origin.
"""

from svmtune.evaluation.engine.geometry.state import (
    DOT_PRODUCT,
    L1_DISTANCE,
    LINE,
    STRETCH,
    TANIMOTO,
    Geometry,
)
from svmtune.evaluation.engine.native.compiler import compiled, inlined
from svmtune.evaluation.engine.native.lanes import (
    absolute,
    fma,
    load,
    load_line,
    minimum,
    narrow,
    repeat,
    store,
    widen,
    zeros_like,
)
from svmtune.evaluation.engine.native.pointers import at, vectors
from svmtune.evaluation.engine.native.structs import WIDTH, Doubles, Floats, Ints


@inlined
def _features_of(
    panels: Doubles | Floats, width: int, features: int, column: int
) -> Doubles | Floats:
    return at(panels, (column & -width) * features + (column & (width - 1)))


@compiled
def scale_features(geometry: Geometry) -> None:
    """Make panels of the features whose factor is not zero, and find the norms."""
    dense, factors, used = geometry.dense, geometry.factors, 0
    dense.used, dense.in_use = geometry.features, dense.panels
    if geometry.factors_key:
        for feature in range(geometry.features):
            dense.used_features[used] = feature
            used += factors[feature] != 0.0
        dense.used, dense.in_use = used, dense.scaled
        for column in vectors(0, (geometry.columns + LINE - 1) & -LINE):
            panel = _features_of(dense.panels, WIDTH, geometry.features, column)
            doubles = _features_of(dense.scaled, WIDTH, used, column)
            singles = _features_of(dense.scaled_singles, LINE, used, column)
            for place in range(used):
                source = dense.used_features[place]
                values, factor = load(panel, source * WIDTH), factors[source]
                if geometry.is_single:
                    store(singles, place * LINE, narrow((values - dense.centre[source]) * factor))
                else:
                    store(doubles, place * WIDTH, values * factor)
    if geometry.error_offset:
        for column in vectors(0, geometry.columns):
            norms = repeat(0.0)
            for offset in vectors(column * dense.used, (column + WIDTH) * dense.used):
                norms = fma(load(dense.in_use, offset), load(dense.in_use, offset), norms)
            store(geometry.norms, column, norms)


@inlined
def _sum_features(
    geometry: Geometry,
    rows: Doubles | Floats,
    columns: Doubles | Floats,
    width: int,
    first: int,
    last: int,
) -> None:
    features, wanted, sums = geometry.dense.used, geometry.wanted_rows, at(geometry.sums, -first)
    x_a = _features_of(rows, width, features, wanted[0])
    x_b = _features_of(rows, width, features, wanted[1])
    x_c = _features_of(rows, width, features, wanted[2])
    x_d = _features_of(rows, width, features, wanted[3])
    for column in range(first, last, width):
        panel = at(columns, column * features)
        a = b = c = d = zeros_like(load_line(panel, 0))
        if geometry.base == L1_DISTANCE:
            for feature in range(features):
                z, here = load_line(panel, feature * width), feature * width
                a, b = a + absolute(z - x_a[here]), b + absolute(z - x_b[here])
                c, d = c + absolute(z - x_c[here]), d + absolute(z - x_d[here])
        elif geometry.base == DOT_PRODUCT or geometry.base == TANIMOTO:
            for feature in range(features):
                z, here = load_line(panel, feature * width), feature * width
                a, b = fma(z, x_a[here], a), fma(z, x_b[here], b)
                c, d = fma(z, x_c[here], c), fma(z, x_d[here], d)
        else:
            for feature in range(features):
                z, here = load_line(panel, feature * width), feature * width
                to_a, to_b, to_c, to_d = z - x_a[here], z - x_b[here], z - x_c[here], z - x_d[here]
                a, b = fma(to_a, to_a, a), fma(to_b, to_b, b)
                c, d = fma(to_c, to_c, c), fma(to_d, to_d, d)
        store(sums, column, widen(a))
        store(sums, column + STRETCH, widen(b))
        store(sums, column + 2 * STRETCH, widen(c))
        store(sums, column + 3 * STRETCH, widen(d))


@compiled
def sum_dense(geometry: Geometry, of_chosen: bool, first: int, last: int) -> None:
    """Fill `sums` for the wanted rows and one stretch of all columns, or of the chosen ones."""
    dense = geometry.dense
    if geometry.is_single:
        singles = dense.chosen_singles if of_chosen else dense.scaled_singles
        _sum_features(geometry, dense.scaled_singles, singles, LINE, first, last)
    else:
        doubles = dense.chosen if of_chosen else dense.in_use
        _sum_features(geometry, dense.in_use, doubles, WIDTH, first, last)


@inlined
def _copy_columns(
    source: Doubles | Floats,
    target: Doubles | Floats,
    width: int,
    features: int,
    columns: Ints,
    count: int,
) -> None:
    for place in range((count + LINE - 1) & -LINE):
        given = _features_of(source, width, features, columns[minimum(place, count - 1)])
        copied = _features_of(target, width, features, place)
        for feature in range(features):
            copied[feature * width] = given[feature * width]


@compiled
def choose_columns(geometry: Geometry, columns: Ints, count: int) -> None:
    dense = geometry.dense
    if geometry.is_single:
        _copy_columns(dense.scaled_singles, dense.chosen_singles, LINE, dense.used, columns, count)
    else:
        _copy_columns(dense.in_use, dense.chosen, WIDTH, dense.used, columns, count)
