import pickle
from dataclasses import FrozenInstanceError, replace

import numpy as np
import pytest

from svmtune.tuners import Space


def test_default_is_the_centre_and_whole_on_integer_axes():
    assert Space(("a", "b"), (0, 1), (1, 4), integer=(False, True)).default.tolist() == [0.5, 2]


def test_a_space_stays_read_only_after_pickling(box):
    copy = pickle.loads(pickle.dumps(box))
    assert copy == box != replace(box, high=(16, 3))
    with pytest.raises(ValueError, match="read-only"):
        copy.low[0] = 1
    with pytest.raises(TypeError):
        copy.hints["rows"] = 1
    with pytest.raises(FrozenInstanceError):
        copy.low = copy.high


def test_the_callers_arrays_stay_writable_and_separate():
    low = np.zeros(1)
    space = Space(("a",), low, (1,))
    low[0] = -1
    assert space.low[0] == 0


def test_every_value_of_an_integer_axis_gets_an_equal_share():
    space = Space(("degree",), (2,), (5,), integer=(True,))
    unit = (np.arange(400)[:, None] + 0.5) / 400
    values, counts = np.unique(space.from_unit(unit), return_counts=True)
    assert (values.tolist(), counts.tolist()) == ([2, 3, 4, 5], [100] * 4)


def test_the_unit_cube_maps_into_the_box_and_back():
    rng = np.random.default_rng(0)
    for _ in range(50):
        low = np.append(rng.normal(0, 100, 2), (3, 7))
        space = Space(
            ["a", "b", "whole", "fixed"],
            low,
            np.add(low, (*rng.random(2), 4, 0)),
            None,
            (0, 0, 1, 0),
        )
        points = space.from_unit(np.vstack([np.zeros(4), np.ones(4), rng.random((5, 4))]))
        assert np.all((space.low <= points) & (points <= space.high))
        np.testing.assert_allclose(space.from_unit(space.to_unit(points)), points)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (((), (), ()), "at least one axis"),
        ((("a", "a"), (0, 0), (1, 1)), "its own name"),
        ((("a", "b"), (0,), (1, 1)), "low needs one finite value"),
        ((("a",), (0,), (np.inf,)), "high needs one finite value"),
        ((("a",), ("x",), (1,)), "low needs one finite value"),
        ((("a",), (2,), (1,)), "swap"),
        ((("a",), (0,), (1.5,), None, (True,)), "whole bounds"),
        ((("a",), (0,), (1,), None, (3,)), "True or False"),
    ],
)
def test_a_bad_space_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        Space(*arguments)
