"""Data sets, where they come from, and `svmtune inspect`."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import sparse

from svmtune.evaluation.data import BUILT_IN, find_sources, load_dataset
from svmtune.experiments.cli import main
from svmtune.experiments.cli.inspect import command


def test_built_in_sets_are_small_and_read_without_remark():
    assert find_sources() + find_sources(task="regression") == list(BUILT_IN)
    assert (len(find_sources()), len(BUILT_IN)) == (18, 28)
    for name in BUILT_IN:
        dataset = load_dataset(name, time="series")
        assert (dataset.name, dataset.notes) == (name, ())
        assert name in find_sources(task=dataset.task)
        assert 100 <= dataset.rows <= 650
        assert dataset.fingerprint() == load_dataset(name).fingerprint()


def test_rules_give_the_published_class_sizes():
    assert load_dataset("tic-tac-toe").rows == 958 // 2
    assert load_dataset("monks-1").class_counts == {0: 216, 1: 216}
    assert load_dataset("monks-2").class_counts == {0: 290, 1: 142}
    assert load_dataset("balance-scale").class_counts == {"balanced": 49, "left": 288, "right": 288}


def test_a_folder_gives_its_data_and_says_what_it_passed_over(write, tmp_path):
    for name in ("b.csv", "a.data", "heart_scale", "people.csv"):
        write("name,x,class\nann,1,p\n", name)
    for name in ("README.md", "index.csv", "a.names", ".hidden.csv"):
        write("words", name)
    write("name,score\nb,0.9\nelsewhere,0.8\n", "published.csv")
    said = []
    found = find_sources(tmp_path, "iris", tmp_path / "b.csv", say=said.append)
    assert [Path(source).name for source in found] == [
        *("a.data", "b.csv", "heart_scale", "people.csv", "iris")
    ]
    assert "'README.md', 'a.names', 'index.csv', 'published.csv'" in said[0]


def test_bad_sources(write, tmp_path):
    with pytest.raises(ValueError, match="no data files"):
        find_sources(tmp_path)
    with pytest.raises(FileNotFoundError, match="Did you mean 'iris'"):
        find_sources("irs")
    with pytest.raises(ValueError, match="both be called 'a'"):
        find_sources(write("", "a.csv"), write("", "a.arff"))
    with pytest.raises(ValueError, match="folder"):
        load_dataset(tmp_path)


def test_duplicates_are_judged_on_features_and_class(frame):
    frame.loc[0, "weight"] = np.nan
    table = pd.concat([frame, frame[:5], frame[:1].assign(result="other")])
    table.insert(0, "id", range(len(table)))
    assert load_dataset(table).duplicates == 5
    dataset = load_dataset(table, groups="site", drop_duplicates=True)
    assert dataset.y.tolist() == [*frame.result, "other"]
    assert dataset.ids["id"].tolist() == [*map(str, range(40)), "45"]
    assert dataset.groups.tolist() == [*frame.site, frame.site[0]]
    pair = sparse.csr_matrix([[1, 0], [0, 1], [1, 0], [1, 0]]), [0, 1, 0, 1]
    assert load_dataset(pair, drop_duplicates=True).y.tolist() == [0, 1, 1]


@pytest.mark.parametrize("labels", [[1, 2, 10, 11], ["1.5", "2.5", "10.5", "11.5"], [*"abcd"]])
def test_binarising_alternates_in_order(labels):
    dataset = load_dataset((np.arange(8.0).reshape(-1, 1), labels * 2))
    assert dataset.binarised().y.tolist() == [1, 0] * 4


def test_the_fingerprint_follows_the_values_alone(frame, write):
    fingerprint = load_dataset(frame).fingerprint()
    resaved = frame.rename(columns=str.upper).to_csv(sep=";", decimal=",")
    assert load_dataset(write(resaved, "other.txt", "cp1252")).fingerprint() == fingerprint
    for column, value in {"weight": 1.0, "site": "east", "result": "odd"}.items():
        changed = frame.copy()
        changed.loc[3, column] = value
        assert load_dataset(changed).fingerprint() != fingerprint
    assert load_dataset(frame, groups=np.arange(40) // 2).fingerprint() != fingerprint


def test_inspect(frame, write):
    frame.loc[0, "cost"] = np.nan
    path = str(write(frame.to_csv()))
    flags = ["--json", "--target", "site", "--drop", "count", "--header"]
    summary = json.loads(CliRunner().invoke(command, [path, *flags]).stdout)
    facts = [summary[key] for key in ("rows", "features", "classes", "missing", "target")]
    assert facts == [40, 4, 3, 1, "site"]
    shown = CliRunner().invoke(command, [path]).stdout
    assert "Target: 'result'" in shown
    assert "'column 1' (a row number)" in shown


def test_inspect_goes_on_past_a_bad_file_in_a_folder(frame, write, tmp_path):
    write("", "a.csv")
    write(frame.to_csv(), "b.csv")
    result = CliRunner().invoke(main, ["inspect", str(tmp_path)])
    assert result.exit_code == 2
    assert "b: 40 rows" in result.output
    assert "a.csv: The file is empty" in result.output
