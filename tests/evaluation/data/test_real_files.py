"""Real files against the figures that their collectors published."""

import pandas as pd
import pytest
from scipy import sparse

from svmtune.evaluation.data import find_sources, load_dataset, read_new_rows

# rows, features with the ids, columns left out, classes, missing cells, target
FORMATS = {
    "labor.arff": (57, 16, 0, 2, 326, "class"),
    "vote.arff": (435, 16, 0, 2, 392, "Class"),
    "credit-g.arff": (1000, 20, 0, 2, 0, "class"),
    "breast.cancer.arff": (286, 9, 0, 2, 9, "Class"),
    "titanic.arff": (1309, 13, 4, 2, 3855, "survived"),
    "oh5.wc.arff": (918, 3012, 0, 10, 0, "class"),
    "heart_scale": (270, 13, 0, 2, 0, "label"),
    "sample_multiclass_classification_data.txt": (150, 4, 0, 3, 0, "label"),
    "agaricus.txt.test": (1611, 126, 0, 2, 0, "label"),
    "hepatitis.data": (155, 19, 0, 2, 167, "column 1"),
    "house-votes-84.data": (435, 16, 0, 2, 392, "column 1"),
    "breast-cancer-wisconsin.data": (699, 10, 1, 2, 16, "column 11"),
    "glass.data": (214, 10, 1, 6, 0, "column 11"),
    "transfusion.data": (748, 4, 0, 2, 0, "whether he/she donated blood in March 2007"),
    "datatest.txt": (2665, 6, 2, 2, 0, "Occupancy"),
    "winequality-red.csv": (1599, 11, 0, 6, 0, "quality"),
    "bank.csv": (4521, 16, 0, 2, 0, "y"),
    "ecoli.data": (336, 8, 1, 8, 0, "column 9"),
    "seeds_dataset.txt": (210, 7, 0, 3, 0, "column 8"),
    "saheart.dat": (462, 9, 0, 2, 0, "Chd"),
    "crx.dat": (653, 15, 0, 2, 0, "Class"),
    "Raisin_Dataset.xlsx": (900, 7, 0, 2, 0, "Class"),
    "BreastTissue.xls": (106, 10, 1, 6, 0, "Class"),
}


@pytest.mark.parametrize("name", FORMATS)
def test_formats(name, data_folder):
    if ".xls" in name:
        pytest.importorskip("python_calamine")
    path = data_folder / "formats" / name
    dataset = load_dataset(path, "first" if FORMATS[name][-1] == "column 1" else None)
    summary = dataset.summary() | {"left_out": len(dataset.left_out)}
    keys = ("rows", "features", "left_out", "classes", "missing", "target")
    assert tuple(summary[key] for key in keys) == FORMATS[name]
    assert summary["features_used"] == dataset.X.shape[1]

    again = read_new_rows(path, dataset.layout)
    assert again.y.tolist() == dataset.y.tolist()
    assert again.ids.equals(dataset.ids)
    assert (
        (again.X != dataset.X).nnz == 0 if sparse.issparse(again.X) else again.X.equals(dataset.X)
    )


def test_regression_sets_need_no_flag(data_folder):
    datasets = [
        load_dataset(path, time="series") for path in find_sources(data_folder / "regression")
    ]
    assert [dataset.task for dataset in datasets] == ["regression"] * 18
    assert {
        each.name: each.left_out for each in datasets if each.left_out or each.time is not None
    } == {"bike-days": {"dteday": "the time"}}


# Series, and sets whose neighbouring rows are recordings of one speaker.
IN_ORDER = (
    "ozone",
    "wall-following",
    "parkinsons",
    "connectionist-vowel",
    "conn-bench-vowel-deterding",
)


def indexed(folder, count):
    index = pd.read_csv(folder / "index.csv", index_col="name")
    sources = find_sources(folder)
    assert len(sources) == count
    for source in sources:
        dataset = load_dataset(source, time="series")
        assert (dataset.time is not None) == (dataset.name in IN_ORDER), dataset.name
        listed = index.loc[dataset.name]
        read = (dataset.rows, dataset.features, dataset.classes, dataset.groups)
        assert read == (listed.rows, listed.features, listed.classes, None), dataset.name
        yield dataset, listed


def test_mantovani(data_folder):
    for dataset, listed in indexed(data_folder / "mantovani", 70):
        assert dataset.without_duplicates().rows == listed.distinct_rows, dataset.name
        assert (dataset.X.dtypes == "object").sum() == listed.nominal_features, dataset.name
        assert dataset.missing == listed.missing, dataset.name


def test_uci121(data_folder):
    for dataset, listed in indexed(data_folder / "uci121", 120):
        y = dataset.binarised().y
        share = (y == (1 if dataset.classes > 2 else y.min())).mean()
        assert share == pytest.approx(listed.pos_prop, abs=1e-4), dataset.name
