"""Rows to predict are read as the training rows were."""

import json

import numpy as np
import pandas as pd
import pytest

from svmtune.evaluation.data import load_dataset, read_new_rows


def layout_of(source, **options):
    return json.loads(json.dumps(load_dataset(source, **options).layout))


@pytest.fixture
def layout(frame):
    return layout_of(frame.assign(id=[f"k{row}" for row in range(40)]), target="result")


def test_columns_are_matched_by_name(frame, layout, write):
    new = frame.assign(extra=1, id=[f"{row:03}" for row in range(40)]).iloc[:, ::-1]
    rows = read_new_rows(write(new.rename(columns=str.upper).to_csv(index=False)), layout)
    pd.testing.assert_frame_equal(rows.X, load_dataset(frame).X)
    assert rows.ids.to_dict("list") == {"ID": new.id.tolist()}
    assert rows.y.tolist() == frame.result.tolist()
    assert "'EXTRA'" in rows.notes[0]


def test_one_row_out_for_each_row_in(layout, write):
    text = (
        "site,weight,cost,count,result\nNorth,1,2,3,Benign\n,,,,\neast,?,2,3,\naverage,1,2,3,odd\n"
    )
    rows = read_new_rows(write(text), layout)
    assert rows.X["site"].fillna("").tolist() == ["north", "", "east", "average"]
    assert rows.X["weight"].fillna(-1).tolist() == [1, -1, -1, 1]
    assert rows.y.tolist() == ["benign", None, None, "odd"]
    assert "'average', 'east'" in rows.notes[0]


def test_a_single_row_with_empty_cells_keeps_the_types(layout, write):
    rows = read_new_rows(write("weight,cost,count,site\n,2,3,\n"), layout)
    assert (rows.X.dtypes.tolist(), rows.y) == ([float, float, float, object], None)


def test_levels_that_look_like_numbers_stay_levels(write):
    layout = layout_of(write("doors,class\n" + "02,0\n4,1\n5more,0\n" * 9))
    rows = read_new_rows(write("doors,class\n2,1.0\n4.0,NA\n"), layout)
    assert (rows.X["doors"].tolist(), rows.y.tolist()) == (["02", "4"], [1, None])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("weight,site,count\n1,north,2\n", "lacks: 'cost'"),
        ("a,b,c,d\n1,2,3,north\n", "lacks: 'weight', 'cost', 'count', 'site'"),
        ("weight,cost,count,site\nheavy,2,3,north\n", r"'heavy' \(line 2\)"),
        ("weight,cost,count,site\n150 lb,2,3,north\n", "is in 'lb'"),
        ("1,2,3,north\n", "--no-header"),
    ],
)
def test_what_cannot_be_matched_is_named(text, message, layout, write):
    with pytest.raises(ValueError, match=message):
        read_new_rows(write(text), layout)


@pytest.mark.parametrize("text", ["a,1.5,2\n", "1.5,2\n", "1.5,2,\n", "p,q\n1.5,2\n"])
def test_without_a_header_columns_go_by_order(text, write):
    layout = layout_of(write("a,0.5,3\nb,0.7,4\n" * 5), target="first")
    assert read_new_rows(write(text), layout).X.to_numpy().tolist() == [[1.5, 2]]


def test_training_on_decimal_commas_casts_doubt_on_points(write):
    layout = layout_of(write("x;class\n" + "1,5;a\n2,5;b\n" * 5))
    with pytest.raises(ValueError, match="--decimal"):
        read_new_rows(write("x\n1.234\n"), layout)


@pytest.mark.parametrize(
    ("text", "expected"),
    [("1 2:5\n", [0, 5, 0]), ("1:7 9:1\n", [7, 0, 0]), ("1 0:4 3:2\n", [0, 0, 2])],
)
def test_libsvm_indices_keep_their_columns(text, expected, write):
    layout = layout_of(write("1 1:1 3:1\n-1 2:1\n"))
    assert read_new_rows(write(text), layout).X.toarray().tolist() == [expected]


def test_arrays():
    X = np.random.default_rng(0).normal(size=(10, 3))
    layout = layout_of((X, [0, 1] * 5))
    assert read_new_rows(X, layout).X.to_numpy().tolist() == X.tolist()
    assert read_new_rows((X, [1, 0] * 5), layout).y.tolist() == [1, 0] * 5


def test_the_first_version_of_a_layout_still_reads(frame, layout):
    first = {key: value for key, value in layout.items() if key != "task"} | {"version": 1}
    assert read_new_rows(frame, first).y.tolist() == frame.result.tolist()


def test_a_later_version_is_refused(frame, layout):
    with pytest.raises(ValueError, match="newer"):
        read_new_rows(frame, {**layout, "version": 99})


def test_a_forgotten_transpose_is_named(write):
    path = write("gene,s1,s2,s3,s4\nclass,a,b,a,b\ng1,1.5,2.5,1.1,2.2\ng2,3.5,1.5,3.1,1.2\n")
    with pytest.raises(ValueError, match="Use --transpose"):
        read_new_rows(path, load_dataset(path, transpose=True).layout)
