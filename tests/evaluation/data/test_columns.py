"""Numbers or text, missing values, labels, the target, ids and groups."""

import numpy as np
import pandas as pd
import pytest

from svmtune.evaluation.data import load_dataset

MEASURES = [f"{value:.2f}" for value in np.linspace(1, 9, 39)]


@pytest.fixture
def load(write):
    """Load 40 rows with these columns, after a measurement and before two classes."""

    def load_columns(options=None, separator=",", **columns):
        given = {name: np.resize(np.array(cells, object), 40) for name, cells in columns.items()}
        table = pd.DataFrame({"size": np.arange(40) % 7 + 0.0, **given}).astype({"size": int})
        table["class"] = table.pop("class") if "class" in table else ["a", "b"] * 20
        return load_dataset(write(table.to_csv(index=False, sep=separator)), **options or {})

    return load_columns


@pytest.mark.parametrize("gap", ["", "?", "NA", "n/a", "NaN", "null", "None", "#N/A", "-", "."])
def test_spellings_of_a_missing_number(gap, load):
    dataset = load(x=[gap, *MEASURES])
    assert dataset.missing == 1
    assert dataset.X["x"][1:].tolist() == list(map(float, MEASURES))


def test_none_is_a_level_but_na_is_missing(load):
    dataset = load(x=["None", "some", "NA", "?"])
    assert (set(dataset.X["x"].dropna()), dataset.missing) == ({"None", "some"}, 20)


@pytest.mark.parametrize("cell", ["<0.01", "#DIV/0!", "about 3", "inf", "1_0", "1.2.3", "(2.5)"])
def test_a_mostly_numeric_column_never_becomes_text(cell, load):
    cells = [*MEASURES, cell]
    with pytest.raises(ValueError, match=r"Column 'x' holds numbers.*line 41") as error:
        load(x=cells)
    assert repr(cell) in str(error.value)
    assert load({"missing": cell}, x=cells).missing == 1
    assert load({"text": "x", "keep": "x"}, x=cells).X["x"].tolist() == cells


@pytest.mark.parametrize(
    "cells",
    [
        ["<0.01"] * 30 + MEASURES[:10],
        ["1", "2", "3"] * 13 + ["x"],
        ["1", "2", "#VALUE!"],
        [f"{value} {'kg' if index % 2 else 'lb'}" for index, value in enumerate(MEASURES)],
    ],
)
def test_numbers_gone_wrong_are_not_levels(cells, load):
    with pytest.raises(ValueError, match="holds numbers, except"):
        load(x=cells)


def test_levels_among_numbers_are_text_and_named(load):
    dataset = load(doors=["2", "3", "4", "5more"])
    assert set(dataset.X["doors"]) == {"2", "3", "4", "5more"}
    assert "'5more' (line 5)" in dataset.notes[0]


def test_a_number_can_be_called_missing(load):
    assert load({"missing": ["-999"]}, x=["-999.0", *MEASURES]).missing == 1


@pytest.mark.parametrize(("cell", "separator"), [("1,234", ","), ("1,234", ";"), ("1.234", ";")])
def test_an_ambiguous_mark_is_asked_about(cell, separator, load):
    with pytest.raises(ValueError, match="--decimal"):
        load(separator=separator, x=[cell, "987"])
    read = {mark: load({"decimal": mark}, separator, x=[cell, "987"]).X["x"][0] for mark in ".,"}
    assert (read.pop(cell[1]), *read.values()) == (1.234, 1234)


@pytest.mark.parametrize("label", ["NA", "None"])
def test_a_class_called_na_stays(label, load):
    assert load(**{"class": [label, "EU"]}).class_counts == {label: 20, "EU": 20}


@pytest.mark.parametrize("labels", [["a", "b", "", "?"], ["0", "1", "NA", "#REF!"]])
def test_rows_without_a_label_are_counted_and_dropped(labels, load):
    dataset = load(**{"class": labels})
    assert (dataset.rows, dataset.classes) == (20, 2)
    assert "Dropped 20 rows without a label (line 4, 5, 8" in dataset.notes[0]


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["yes", "yes", "Yes", " YES ", "no"], ["no", "yes"]),
        (["type A", "type A", "typeA", "type B", "type B"], ["type A", "type B"]),
        (["<=50K", "<=50K", "<=50K.", ">50K"], ["<=50K", ">50K"]),
        (["+1", "1.0", "-1", "1"], [-1, 1]),
        (["01", "02"], ["01", "02"]),
        (["1.1", "1.10"], ["1.1", "1.10"]),
        (["+", "-"], ["+", "-"]),
    ],
)
def test_labels(labels, classes, load):
    assert list(load(**{"class": labels}).class_counts) == classes


@pytest.mark.parametrize("labels", [["AA", "Aa", "aa", "bb"], ["m", "M", "f", "F"]])
def test_case_that_may_matter_is_asked_about(labels, load):
    with pytest.raises(ValueError, match="--letter-case"):
        load(**{"class": labels})
    classes = [load({"letter_case": how}, **{"class": labels}).classes for how in ("merge", "keep")]
    assert classes == [2, 4]


def test_one_class(load):
    with pytest.raises(ValueError, match="only one class"):
        load(**{"class": ["a"]})


@pytest.mark.parametrize(
    ("name", "cells", "role"),
    [
        ("n", range(1, 41), "a row number"),
        ("PatientID", [7 * n % 41 + 900 for n in range(40)], "an id"),
        ("id", [*range(39), "38b"], "an id"),
        ("code", [f"k{n}" for n in range(40)], "an id"),
        ("remark", [f"seen on ward {n} today" for n in range(40)], "free text"),
        ("when", ["2024-01-03", "2024-02-01 10:00", "3/1/2024"], "the time"),
        ("nothing", [""], "empty"),
    ],
)
def test_what_is_no_feature_is_left_out_and_named(name, cells, role, load):
    dataset = load(**{name: list(cells)})
    assert (list(dataset.X), dataset.left_out) == (["size"], {name: role})
    assert name in dataset.describe()
    assert name in load({"keep": name, "text": name}, **{name: list(cells)}).X


@pytest.mark.parametrize("name", ["area", "uric acid", "NO", "index"])
def test_a_count_is_no_id(name, load):
    dataset = load(**{name: [n * n % 1009 for n in range(39)]})
    assert (name in dataset.X, dataset.groups) == (True, None)


def replicated(name, animals, shuffled=False):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({name: np.repeat(animals, 3), "x": rng.normal(size=60)})
    table["class"] = np.repeat(rng.permutation(20) % 2, 3)
    return table.sample(frac=1, random_state=0) if shuffled else table


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize("name", ["animal", "fish"])
@pytest.mark.parametrize("animals", [range(20), range(500, 640, 7), [f"{n}_1" for n in range(20)]])
def test_replicates_become_the_groups(name, animals, shuffled):
    table = replicated(name, list(animals), shuffled)
    dataset = load_dataset(table, groups="auto")
    assert dataset.groups.tolist() == table[name].astype(str).tolist()
    assert list(dataset.X) == ["x"]
    assert "--groups none" in dataset.describe()
    assert load_dataset(table).group_column == name
    ungrouped = load_dataset(table, groups="none")
    assert (ungrouped.groups, ungrouped.replicates, list(ungrouped.X)) == (None, name, ["x"])


def test_values_with_mixed_classes_are_no_replicates():
    table = replicated("dose", range(20)).assign(**{"class": [0, 1] * 30})
    assert (load_dataset(table).groups, load_dataset(table).features) == (None, 2)


def test_given_groups(frame):
    dataset = load_dataset(frame, groups="site", drop=["cost,count"])
    assert (dataset.groups.tolist(), list(dataset.X)) == (frame.site.tolist(), ["weight"])
    assert load_dataset(frame, groups=frame.site.tolist()).groups.tolist() == frame.site.tolist()
    frame.loc[2, "site"] = None
    with pytest.raises(ValueError, match="no group on row 3"):
        load_dataset(frame, groups="site")


@pytest.mark.parametrize("pattern", ["M{}_r{}", "mouse {}-{}", "S{}rep{}", "P.{}.Rep_{}"])
def test_replicates_are_found_inside_ids(pattern, write):
    animals = np.repeat(np.arange(20), 3)
    names = [pattern.format(animal, row % 3 + 1) for row, animal in enumerate(animals)]
    table = pd.DataFrame({"sample": names, "x": np.sin(np.arange(60)), "class": animals % 2})
    path = write(table.to_csv(index=False))
    dataset = load_dataset(path)
    assert pd.factorize(dataset.groups)[0].tolist() == animals.tolist()
    assert dataset.ids["sample"].tolist() == names
    assert load_dataset(path, groups="none").groups is None
    assert load_dataset(table.assign(**{"class": np.arange(60) % 2})).groups is None


def test_ids_that_count_within_a_class_are_no_replicates():
    labels = np.repeat(list("abcdefghij"), 6)
    names = [f"{label}_{row % 6}" for row, label in enumerate(labels)]
    table = pd.DataFrame({"sample": names, "x": np.sin(np.arange(60)), "class": labels})
    assert load_dataset(table).groups is None


@pytest.mark.parametrize("cells", [["0"] * 30 + ["1"] * 7 + ["3+"] * 3, ["0", "1"] * 20 + [">2"]])
def test_an_open_ended_level_makes_levels(cells, load):
    assert set(load(children=cells[::-1]).X["children"]) == set(cells)


@pytest.mark.parametrize(
    "name", ["subject", "Patient ID", "patient_nbr", "animal", "userId", "test_subject", "cow_id"]
)
@pytest.mark.parametrize("people", [[f"S{n}" for n in range(4)], range(101, 111), [1, 2, "2b"]])
def test_people_give_the_groups_whatever_their_classes(name, people, load):
    columns = {name: [person for person in people for _ in range(2)]}
    dataset = load(**columns)
    assert (dataset.group_column, list(dataset.X)) == (name, ["size"])
    assert len(set(dataset.groups)) == len(people)
    assert load({"groups": "none"}, **columns).groups is None


def test_a_flag_named_patient_is_a_feature(load):
    assert load(patient=["yes", "no", "no"]).features == 2


def test_counts_of_the_word_patient_are_a_feature(load):
    assert load(patient=[0] * 14 + [1, 1, 1, 2, 2, 5]).groups is None


def test_groups_never_part_a_person(load):
    dataset = load(subject=np.repeat(range(20), 2), batch_id=[f"b{n}" for n in range(8)])
    assert dataset.group_column == "subject"
    assert load(visit_id=np.repeat(range(50, 60), 4)).group_column == "visit_id"


@pytest.mark.parametrize("names", ["k{}".format, "sample {} id".format, str])
def test_a_kernel_matrix_keeps_every_column(names, write):
    counts = np.arange(1, 31)
    kernel = pd.DataFrame(np.minimum.outer(counts, counts)).rename(columns=names)
    kernel = kernel.assign(label=counts > 15)
    dataset = load_dataset(write(kernel.to_csv()))
    assert dataset.X.to_numpy().tolist() == kernel.iloc[:, :-1].to_numpy().tolist()
