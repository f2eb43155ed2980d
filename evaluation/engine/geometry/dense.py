"""Sums over the features of dense rows.

Distances are summed from differences. Dot products would be no faster, and they cancel wherever
rows lie far from the origin.
"""

from svmtune.evaluation.engine.geometry.state import (
    L1_DISTANCE,
    STRETCH,
    Geometry,
)
from svmtune.evaluation.engine.native.compiler import compiled, inlined
from svmtune.evaluation.engine.native.lanes import (
    Lanes,
    absolute,
    fma,
    load,
    load_line,
    minimum,
    repeat,
    store,
    zeros_like,
)
from svmtune.evaluation.engine.native.pointers import at, vectors
from svmtune.evaluation.engine.native.structs import LINE, WIDTH, Doubles, Floats, Ints


@inlined
def _features_of(
    panels: Doubles | Floats, width: int, features: int, place: int
) -> Doubles | Floats:
    return at(panels, (place & -width) * features + (place & (width - 1)))


@inlined
def _scale(
    geometry: Geometry, source: Doubles | Floats, target: Doubles | Floats, width: int
) -> None:
    dense = geometry.dense
    for place in range(0, geometry.places, width):
        given, scaled = at(source, place * geometry.features), at(target, place * dense.used)
        for index in range(dense.used):
            feature = dense.used_features[index]
            store(
                scaled, index * width, load_line(given, feature * width) * geometry.factors[feature]
            )


@compiled
def scale_features(geometry: Geometry) -> None:
    """Make panels of the features whose factor is not zero, and find the norms."""
    dense, used = geometry.dense, 0
    dense.used, dense.in_use = geometry.features, dense.panels
    if geometry.factors_key or geometry.is_single:
        for feature in range(geometry.features):
            dense.used_features[used] = feature
            used += geometry.factors[feature] != 0.0
        dense.used, dense.in_use = used, dense.scaled
        if geometry.is_single:
            _scale(geometry, dense.singles, dense.scaled_singles, LINE)
        else:
            _scale(geometry, dense.panels, dense.scaled, WIDTH)
    for place in vectors(0, geometry.places if geometry.is_product else 0):
        norms = repeat(0.0)
        for offset in vectors(place * dense.used, (place + WIDTH) * dense.used):
            norms = fma(load(dense.in_use, offset), load(dense.in_use, offset), norms)
        store(geometry.norms, place, norms)


@inlined
def _plus_square(sums: Lanes, difference: Lanes) -> Lanes:
    return fma(difference, difference, sums)


@inlined
def _sum_features(
    geometry: Geometry,
    rows: Doubles | Floats,
    columns: Doubles | Floats,
    sums: Doubles | Floats,
    width: int,
    first: int,
    last: int,
) -> None:
    features, wanted, sums = geometry.dense.used, geometry.wanted_rows, at(sums, -first)
    x_a = _features_of(rows, width, features, geometry.place_of[wanted[0]])
    x_b = _features_of(rows, width, features, geometry.place_of[wanted[1]])
    x_c = _features_of(rows, width, features, geometry.place_of[wanted[2]])
    x_d = _features_of(rows, width, features, geometry.place_of[wanted[3]])
    for column in range(first, last, width):
        panel = at(columns, column * features)
        a = b = c = d = zeros_like(load_line(panel, 0))
        if geometry.base == L1_DISTANCE:
            for feature in range(features):
                z, here = load_line(panel, feature * width), feature * width
                a, b = a + absolute(z - x_a[here]), b + absolute(z - x_b[here])
                c, d = c + absolute(z - x_c[here]), d + absolute(z - x_d[here])
        elif geometry.is_product:
            for feature in range(features):
                z, here = load_line(panel, feature * width), feature * width
                a, b = fma(z, x_a[here], a), fma(z, x_b[here], b)
                c, d = fma(z, x_c[here], c), fma(z, x_d[here], d)
        else:
            for feature in range(features):
                z, here = load_line(panel, feature * width), feature * width
                a, b = _plus_square(a, z - x_a[here]), _plus_square(b, z - x_b[here])
                c, d = _plus_square(c, z - x_c[here]), _plus_square(d, z - x_d[here])
        store(sums, column, a)
        store(sums, column + STRETCH, b)
        store(sums, column + 2 * STRETCH, c)
        store(sums, column + 3 * STRETCH, d)


@compiled
def sum_dense(geometry: Geometry, of_chosen: bool, first: int, last: int) -> None:
    """Fill the sums for the wanted rows and one stretch of all places, or of the chosen ones."""
    dense = geometry.dense
    if geometry.is_single:
        singles = dense.chosen_singles if of_chosen else dense.scaled_singles
        _sum_features(
            geometry, dense.scaled_singles, singles, geometry.single_sums, LINE, first, last
        )
    else:
        doubles = dense.chosen if of_chosen else dense.in_use
        _sum_features(geometry, dense.in_use, doubles, geometry.sums, WIDTH, first, last)


@inlined
def _copy_columns(
    source: Doubles | Floats,
    target: Doubles | Floats,
    width: int,
    features: int,
    places: Ints,
    count: int,
) -> None:
    for place in range(count):
        given = _features_of(source, width, features, places[place])
        copied = _features_of(target, width, features, place)
        for feature in range(features):
            copied[feature * width] = given[feature * width]


@compiled
def choose_columns(geometry: Geometry, columns: Ints, count: int) -> None:
    dense, places, whole = geometry.dense, geometry.dense.chosen_places, (count + LINE - 1) & -LINE
    for index in range(whole):
        places[index] = geometry.place_of[columns[minimum(index, count - 1)]]
    if geometry.is_single:
        _copy_columns(dense.scaled_singles, dense.chosen_singles, LINE, dense.used, places, whole)
    else:
        _copy_columns(dense.in_use, dense.chosen, WIDTH, dense.used, places, whole)
