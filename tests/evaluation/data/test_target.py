"""Which column is the target, and whether it is classes or a quantity."""

import numpy as np
import pandas as pd
import pytest

from svmtune.evaluation.data import load_dataset, read_new_rows

ROWS = 600
RNG = np.random.default_rng(0)
MEASURES = RNG.normal(size=(8, ROWS)).round(3)
SICK = RNG.integers(0, 2, ROWS)


def table(**columns):
    return pd.DataFrame({"weight": MEASURES[0], "height": MEASURES[1], **columns})


def test_choosing_the_target(frame):
    assert load_dataset(frame).target == "result"
    assert load_dataset(frame.rename(columns={"site": "Label"})).target == "Label"
    assert load_dataset(frame.rename(columns={"weight": "y"})).target == "result"
    assert load_dataset(frame, groups="result", target="SITE").target == "site"
    assert load_dataset(frame, target=4).target == "site"
    assert load_dataset(frame, drop="result").target == "site"
    with pytest.raises(ValueError, match=r"no column 'reslt' for --target. Did you mean 'result'"):
        load_dataset(frame, target="reslt")
    with pytest.raises(ValueError, match="both the target and"):
        load_dataset(frame, target="site", drop="site")


@pytest.mark.parametrize(
    "last",
    [
        {"id": np.arange(ROWS) + 1},
        {"n": np.arange(ROWS)},
        {"Sample ID": [f"s{row}" for row in range(ROWS)]},
        {"seen": pd.date_range("2020", periods=ROWS), "record": RNG.permutation(ROWS) * 7},
    ],
)
def test_what_only_marks_rows_is_passed_over(last):
    assert load_dataset(table(ill=SICK, **last)).target == "ill"


@pytest.mark.parametrize(
    ("data", "header", "reason"),
    [
        (table(label=SICK, outcome=1 - SICK), True, "Several columns"),
        (table(flag=SICK)[["flag", "weight"]].assign(b=1 - SICK), False, "--target first"),
        (table(id=np.arange(ROWS), flag=SICK)[["id", "flag", "weight"]], False, "--target 2"),
        (table(sick=SICK, ch1=MEASURES[2], ch2=MEASURES[3]), True, "numbered run"),
        (table(sick=SICK, spare=np.arange(ROWS) == 0), True, "every row but one"),
        (table(activity=SICK, subject=np.arange(ROWS) % 9), True, "whose row"),
        (table(sick=SICK, fold=np.arange(ROWS) % 5), True, "how the rows were split"),
        (
            pd.DataFrame({"cultivar": SICK, **dict(zip("abcdefgh", MEASURES, strict=True))}),
            True,
            "cultivar",
        ),
    ],
)
def test_a_doubtful_target_is_asked_about(data, header, reason, write):
    path = write(data.to_csv(index=False, header=header))
    with pytest.raises(ValueError, match=reason) as question:
        load_dataset(path)
    assert "--target" in str(question.value)
    assert load_dataset(path, "last").rows == ROWS


def test_a_numeric_y_is_the_target_unless_the_last_column_is_classes():
    data = table(y=MEASURES[2], age=MEASURES[3])
    assert load_dataset(data).target == "y"
    assert load_dataset(data.assign(sick=SICK)).target == "sick"
    assert load_dataset(data.assign(sick=SICK), task="regression").target == "y"


@pytest.mark.parametrize(
    ("name", "values", "task"),
    [
        ("quality", RNG.integers(3, 9, ROWS), "classification"),
        ("letter", np.arange(ROWS) % 26, "classification"),
        ("plant", np.arange(ROWS) % 100 + 1, "classification"),
        ("class", RNG.integers(101, 113, ROWS), "classification"),
        ("fat", MEASURES[2], "regression"),
        ("claim", np.where(np.arange(ROWS) < 6, MEASURES[2], 0), "regression"),
        ("target", RNG.integers(0, 5000, ROWS), "regression"),
        ("load", RNG.normal(80, 15, ROWS).round(), "regression"),
        ("price", [f"${value:,.2f}" for value in 5000 + 900 * MEASURES[2]], "regression"),
        ("protein", RNG.integers(11, 23, ROWS), None),
        ("visits", RNG.negative_binomial(4, 0.5, ROWS), None),
        ("age", np.arange(ROWS) % 60 + 18, None),
    ],
)
def test_the_task(name, values, task):
    data = table(**{name: values})
    if task:
        assert load_dataset(data).task == task
    else:
        with pytest.raises(ValueError, match="--task classification or --task regression"):
            load_dataset(data)
        assert load_dataset(data, task="classification").classes == len(set(values))
    assert load_dataset(data, task="regression").y.dtype == float


@pytest.mark.parametrize(
    ("values", "task", "message"),
    [
        ([f"k{row}" for row in range(ROWS)], None, "an id or free text.*Likelier: 'sick'"),
        (np.array(["a", "b"])[SICK], "regression", "regression needs numbers"),
        (MEASURES[2], "classification", "holds a quantity.*--text"),
        (np.full(ROWS, 2.5), "regression", "only one"),
        ([*MEASURES[2, 1:], "<0.01"], None, "'<0.01'"),
        (np.resize(["yes", "no", "NA"], ROWS), None, "--missing NA"),
    ],
)
def test_a_target_that_cannot_serve(values, task, message):
    with pytest.raises(ValueError, match=message):
        load_dataset(table(sick=SICK, last=values), "last", task=task)


def test_a_numeric_target_is_read_as_any_column_of_numbers(write):
    lines = [f"{row % 7}.5;{row},25" for row in range(30)]
    lines = [line.replace(".", ",") for line in lines]
    path = write("\n".join(["size;cost", *lines, "1,5;NA", "2,5;-"]))
    dataset = load_dataset(path)
    assert dataset.y.tolist() == [row + 0.25 for row in range(30)]
    assert "Dropped 2 rows" in dataset.describe()
    assert "min 0.25, max 29.25" in dataset.describe()
    assert read_new_rows(path, dataset.layout).y.tolist() == [*dataset.y, None, None]
