from itertools import product

import numpy as np
import pytest

from svmtune.tuners import Space

LIBSVM_C = [2.0**k for k in range(-5, 16, 2)]
LIBSVM_GAMMA = [2.0**k for k in range(3, -16, -2)]


def total(points):
    return points.sum(axis=1)


def nodes(points):
    return sorted(map(tuple, np.round(points, 9).tolist()))


def test_2500_evaluations_are_50_by_50(search):
    expected = list(product(np.linspace(-2, 15, 50), np.linspace(-15, 3, 50)))
    assert nodes(search("grid", 2500).points) == nodes(expected)


@pytest.mark.parametrize(("count", "cells"), [(9, 3), (25, 5), (81, 7), (150, 7), (400, 15)])
def test_any_start_of_the_grid_covers_the_box(search, box, count, cells):
    unit = box.to_unit(search("grid", 2500).points[:count])
    assert len(np.unique(np.minimum(unit * cells // 1, cells - 1), axis=0)) == cells**2


@pytest.mark.parametrize("dimensions", [1, 2, 3, 6, 25])
@pytest.mark.parametrize("budget", [7, 101, 1000])
def test_the_budget_goes_to_distinct_points_that_vary_every_axis(search, dimensions, budget):
    space = Space([f"x{axis}" for axis in range(dimensions)], [0] * dimensions, [1] * dimensions)
    points = search("grid", budget, objective=total, space=space).points
    assert len(np.unique(points, axis=0)) == budget
    assert budget == 7 or np.ptp(points, axis=0).min() > 0


def test_an_integer_axis_leaves_its_share_to_the_others(search):
    space = Space(("x", "degree"), (0, 2), (1, 4), integer=(False, True))
    points = search("grid", 300, space=space).points
    assert nodes(points) == nodes(list(product(np.linspace(0, 1, 100), (2, 3, 4))))


@pytest.mark.parametrize(
    "spec",
    [
        f"grid(C={LIBSVM_C}, gamma={LIBSVM_GAMMA})",
        "grid(log2_C=range(-5, 16, 2), log2_gamma=range(-15, 4, 2))",
    ],
)
def test_libsvms_grid_sets_its_own_box(search, spec):
    result = search(spec, 2500)
    assert nodes(result.points) == nodes(list(product(range(-5, 16, 2), range(-15, 4, 2))))
    assert (result.clipped, result.space.low.tolist()) == (0, [-5, -15])


def test_an_axis_without_a_list_takes_the_rest_of_the_budget(search):
    points = search("grid(C=[2**20, 1, 1])", 20).points
    assert nodes(points) == nodes(list(product((0, 20), np.linspace(-15, 3, 10))))


def test_a_huge_listed_grid_is_sampled(search):
    result = search("grid(C=range(1, 50000), gamma=range(1, 50000))", 50)
    assert len(np.unique(result.points, axis=0)) == 50


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("cost=[1]", "the axes are C, degree"),
        ("C=[-5, 1]", "log2_C"),
        ("C=[]", "list of finite numbers"),
        ("C=[1, scale]", "list of finite numbers"),
        ("C=[1], log2_C=[1]", "twice"),
        ("degree=[2.5]", "whole numbers"),
    ],
)
def test_a_bad_list_is_refused(search, options, message):
    space = Space(("log2_C", "degree"), (0, 2), (1, 4), integer=(False, True))
    with pytest.raises(ValueError, match=message):
        search(f"grid({options})", space=space)


def test_epsilon_is_listed_like_any_other_axis(search):
    space = Space(("log2_C", "log2_gamma", "log2_epsilon"), (-2, -15, -8), (15, 3, 0))
    result = search(
        "grid(C=[1], epsilon=[0.125, 2])", 20, objective=lambda p: -p[:, 2], space=space
    )
    assert [len(set(axis)) for axis in result.points.T] == [1, 10, 2]
    assert (set(result.points[:, 2]), result.clipped) == ({-3, 1}, 0)
