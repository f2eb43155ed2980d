import numpy as np
import pytest

from svmtune.experiments.spaces import (
    make_space,
    own_space,
    plain_values,
    space_text,
)


@pytest.mark.parametrize(
    "space", ["C=0.125:1024", " C = 2^-3 : 2**10 ", "log2_C=-3:10", {"C": (0.125, 1024)}]
)
def test_each_spelling_of_a_range_replaces_that_axis_alone(space):
    box = make_space("rbf", space)
    assert (box.low.tolist(), box.high.tolist()) == ([-3, -15], [10, 3])


@pytest.mark.parametrize(
    ("kernel", "space", "message"),
    [
        ("rbf", "C=0:1", "above 0"),
        ("rbf", "C=9:1", "downwards"),
        ("rbf", "C", "Cannot read"),
        ("rbf", "C=1:inf", "Cannot read"),
        ("rbf", "log2_C=1:1000", "exponent"),
        ("linear", "gamma=1:2", "no parameter 'gamma'"),
        ("poly", "degree=1.5:3", "whole numbers"),
    ],
)
def test_a_bad_range_is_explained(kernel, space, message):
    with pytest.raises(ValueError, match=message):
        make_space(kernel, space)


def test_any_space_survives_being_written_as_text():
    rng = np.random.default_rng(0)
    for _ in range(20):
        space = own_space({"a": np.sort(rng.normal(size=2)), "b": "1:9:int", "c": 3})
        assert own_space(space_text(space)) == space


def test_plain_values_sizes_and_weights():
    assert plain_values(["log2_C", "degree"], [3, 2]) == {"C": 8, "degree": 2}
