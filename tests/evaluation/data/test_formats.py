"""ARFF, KEEL, LIBSVM, workbooks, Parquet, OpenML and tables in memory."""

import gzip
import hashlib
import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import savemat
from sklearn.datasets import _openml, dump_svmlight_file
from sklearn.svm import SVC

from svmtune.evaluation.data import load_dataset, read_new_rows

ARFF = """% a comment
@RELATION 'a set'
@ATTRIBUTE 'leaf size'\tREAL
@attribute grade {1, 2, NA}
@attribute note string
@attribute kind {'a b', c}
@DATA
1.5, 1, "it's, so", 'a b'
% another
?,NA,'say \\'x\\'',c
2.5,2,?,c
"""


def test_arff_keeps_declared_levels(write):
    dataset = load_dataset(write(ARFF, "set.arff"))
    assert dataset.X.fillna(-1).to_dict("list") == {
        "leaf size": [1.5, -1, 2.5],
        "grade": ["1", "NA", "2"],
        "note": ["it's, so", "say 'x'", -1],
    }
    assert dataset.y.tolist() == ["a b", "c", "c"]


@pytest.mark.parametrize("row", ["1,1,x", "1,7,x,c", "5%,1,x,c", "1,1,'x,c"])
def test_a_bad_arff_row_is_named(row, write):
    with pytest.raises(ValueError, match="Line 12"):
        load_dataset(write(ARFF + row, "set.arff"))


def test_keel_names_its_target(write):
    header = (
        "@relation k\n@attribute Out{p, q}\n@attribute A integer[0, 9]\n@inputs A\n@outputs Out"
    )
    dataset = load_dataset(write(header + "\n@data\np, 1\nq, <null>\n", "k.dat"))
    assert (dataset.target, dataset.X["A"].fillna(-1).tolist()) == ("Out", [1, -1])


@pytest.mark.parametrize(
    "rows",
    ["1.5\t'5% a'\tp\n2 b q", "1.5,'5% a',p % a note, it's so\n2,b,q", "1.5,'5% a',p,{2}\n2,b,q"],
)
def test_arff_with_tabs_comments_and_weights(rows, write):
    header = "@relation r\n@attribute a real % cm\n@attribute b string\n@attribute c {p,q}\n@data\n"
    dataset = load_dataset(write(header + rows))
    assert (dataset.X.to_numpy().tolist(), [*dataset.y]) == ([[1.5, "5% a"], [2, "b"]], ["p", "q"])
    assert np.array_equal(dataset.weights, [2, 1] if "{" in rows else None)


@pytest.mark.parametrize(
    "roles", ["@inputs x\n@outputs Class", "@outputs leak, Class", "@inputs x"]
)
def test_only_keel_inputs_are_features(roles, write):
    header = "@relation k\n@attribute Class {p,q}\n@attribute leak {p,q}\n@attribute x real\n"
    path = write(f"{header}{roles}\n@data\np,p,1.5\nq,q,2.5\n")
    assert (load_dataset(path).target, list(load_dataset(path).X)) == ("Class", ["x"])
    assert list(load_dataset(path, "leak").X) == ["x"]
    with pytest.raises(ValueError, match="--target"):
        load_dataset(
            write(path.read_text().replace("Class", "other").replace("@outputs other", ""))
        )


def test_libsvm_queries_are_groups(write):
    dataset = load_dataset(write("0 qid:4 1:2\n1 qid:4 2:3\n1 qid:9 1:1\n"))
    assert (dataset.groups.tolist(), dataset.features) == (["4", "4", "9"], 2)


def test_a_million_empty_columns_cost_nothing(write):
    dataset = load_dataset(write("0 1:2 900000:1\n1 1999999:3\n"))
    assert dataset.X.toarray().tolist() == [[2, 1, 0], [0, 0, 3]]
    assert dataset.summary()["features"] == 1_999_999
    rows = read_new_rows(write("0 5:1 1999999:4\n"), dataset.layout)
    assert rows.X.toarray().tolist() == [[0, 0, 4]]


def test_a_libsvm_kernel_loses_its_row_numbers(write):
    dataset = load_dataset(write("0 0:1 1:4 2:1\n1 0:2 1:1 2:5\n"))
    assert dataset.X.toarray().tolist() == [[4, 1], [1, 5]]


@pytest.mark.parametrize("store", [np.array, np.transpose, sparse.csc_matrix])
@pytest.mark.parametrize("labels", [np.arange(12) % 3, np.array(["a", "bb"] * 6, object)])
def test_matlab(store, labels, tmp_path):
    X = np.arange(36.0).reshape(3, 12).T
    savemat(tmp_path / "set.mat", {"fea": store(X), "gnd": labels, "about": "a test"})
    dataset = load_dataset(tmp_path / "set.mat")
    assert sparse.csr_matrix(dataset.X).toarray().tolist() == X.tolist()
    assert dataset.y.tolist() == labels.tolist()
    assert read_new_rows(tmp_path / "set.mat", dataset.layout).y.tolist() == labels.tolist()


def test_matlab_labels_may_be_one_hot(tmp_path):
    savemat(tmp_path / "set.mat", {"X": np.arange(8.0).reshape(4, 2), "Y": np.eye(2)[[0, 1, 1, 0]]})
    assert load_dataset(tmp_path / "set.mat").y.tolist() == [1, 2, 2, 1]


def test_matlab_with_two_matrices(tmp_path):
    X, y = np.arange(36.0).reshape(12, 3), np.arange(12) % 2
    savemat(tmp_path / "set.mat", {"train": X, "ytrain": y, "test": X[:6], "ytest": y[:6]})
    with pytest.raises(ValueError, match="--sheet"):
        load_dataset(tmp_path / "set.mat")
    assert load_dataset(tmp_path / "set.mat", sheet="test").target == "ytest"


def test_lists_of_one_length_are_columns(frame):
    vectors = np.random.default_rng(0).normal(size=(40, 3))
    frame.insert(1, "embedding", [None, *vectors[1:]])
    X = load_dataset(frame).X
    assert list(X)[:5] == ["weight", "embedding 1", "embedding 2", "embedding 3", "cost"]
    assert X.iloc[1:, 1:4].to_numpy().tolist() == vectors[1:].tolist()


def test_sparse_arff_omits_zeros_and_the_first_class(write):
    header = "@relation s\n@attribute a real\n@attribute b {0,1}\n@attribute kind {p,q}\n@data\n"
    path = write(header + "{0 2.5}\n{1 1, 2 q}\n{}\n", "s.arff")
    dataset = load_dataset(path)
    assert dataset.X.toarray().tolist() == [[2.5, 0], [0, 1], [0, 0]]
    assert dataset.y.tolist() == ["p", "q", "p"]
    assert load_dataset(path, drop="a").X.toarray().tolist() == [[0], [1], [0]]
    assert load_dataset(path, target="b").X.to_dict("list") == {"a": [2.5, 0, 0], "kind": [*"pqp"]}


@pytest.mark.parametrize("zero_based", [True, False])
def test_libsvm(zero_based, tmp_path):
    X, y = np.array([[1, 0, 2.5], [0, 0, 0], [0, -3, 0], [4, 0, 0]]), [1, -1, 1, -1]
    dump_svmlight_file(X, y, str(tmp_path / "set"), zero_based=zero_based, comment="ours")
    dataset = load_dataset(tmp_path / "set")
    assert (dataset.X.toarray().tolist(), dataset.y.tolist()) == (X.tolist(), y)
    assert len(SVC().fit(dataset.X, dataset.y).predict(dataset.X)) == 4


@pytest.mark.parametrize(
    ("row", "message"), [("1 3:1 2:1", "rising indices"), ("1 99999999:1", "limit")]
)
def test_bad_libsvm(row, message, write):
    with pytest.raises(ValueError, match=message):
        load_dataset(write(f"0 1:1\n{row}\n"))


@pytest.fixture
def workbook(tmp_path):
    pytest.importorskip("python_calamine")
    pytest.importorskip("openpyxl")

    def save(**sheets):
        with pd.ExcelWriter(tmp_path / "book.xlsx") as writer:
            for name, table in sheets.items():
                table.to_excel(writer, sheet_name=name, index=False, startrow=2, startcol=1)
        return tmp_path / "book.xlsx"

    return save


def test_the_sheet_with_the_table_is_found(workbook, frame, check_read):
    dataset = load_dataset(workbook(About=pd.DataFrame({"Notes": ["by the lab"]}), Data=frame))
    check_read(dataset, frame)
    assert "'Data'" in dataset.notes[0]


def test_two_tables_need_a_sheet(workbook, frame, check_read):
    path = workbook(train=frame, test=frame[:10])
    with pytest.raises(ValueError, match=r"'train', 'test'. Name one with --sheet"):
        load_dataset(path)
    check_read(load_dataset(path, sheet="Test"), frame[:10])
    check_read(load_dataset(path, sheet="1"), frame)
    with pytest.raises(ValueError, match="no sheet 'other'"):
        load_dataset(path, sheet="other")


def test_merged_cells_and_hidden_sheets(workbook, frame, check_read):
    frame["result"] = np.repeat(["a", "b"] * 5, 4)
    path = workbook(Old=frame[:30], Data=frame)
    book = pytest.importorskip("openpyxl").load_workbook(path)
    book["Old"].sheet_state, book.active = "hidden", 1
    book["Data"]["B1"] = "A title"
    for cells in ["B1:F1", *(f"F{row}:F{row + 3}" for row in range(4, 44, 4))]:
        book["Data"].merge_cells(cells)
    book.save(path)
    check_read(load_dataset(path), frame)
    assert load_dataset(path, sheet="Old").rows == 30


def test_an_error_cell_in_a_workbook_is_named(workbook, frame):
    frame["weight"] = [*frame.weight[:-1], "#DIV/0!"]
    with pytest.raises(ValueError, match=r"'#DIV/0!' \(row 43\)"):
        load_dataset(workbook(Data=frame))


def test_a_missing_extra_is_named(workbook, frame, monkeypatch):
    path = workbook(Data=frame)
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    with pytest.raises(ValueError, match=r"\.\[excel\]"):
        load_dataset(path)


def test_parquet(frame, tmp_path, check_read):
    pytest.importorskip("pyarrow")
    stored = frame.astype({"count": "Int64", "site": "category"})
    stored.index = pd.Index(2**60 + 3 * np.arange(40), name="id")
    stored.to_parquet(tmp_path / "set.parquet")
    dataset = load_dataset(tmp_path / "set.parquet")
    check_read(dataset, frame)
    assert dataset.ids["id"].tolist() == [str(value) for value in stored.index]


def test_tables_in_memory(frame, check_read):
    original = frame.copy()
    check_read(load_dataset(frame), frame)
    check_read(load_dataset((frame.iloc[:, :-1], frame.result)), frame)
    pd.testing.assert_frame_equal(frame, original)
    X, y = np.arange(40.0).reshape(-1, 1), np.arange(40) % 2
    assert load_dataset((X, y)).X.to_numpy().tolist() == X.tolist()
    assert load_dataset((sparse.coo_array(X), y)).X.toarray().tolist() == X.tolist()
    with pytest.raises(ValueError, match="X has 40 rows"):
        load_dataset((X, y[1:]))


@pytest.fixture
def openml(monkeypatch, tmp_path):
    """OpenML's interface on loopback, with one data set, number 7, whose target comes first."""
    arff = b"@relation r\n@attribute kind {p,q}\n@attribute x numeric\n@data\np,1.5\nq,?\np,2.5\n"
    pages = {"/file": arff}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path in pages else 412)
            self.send_header("Content-Encoding", "gzip")
            self.end_headers()
            self.wfile.write(gzip.compress(pages.get(self.path, b"")))

        def log_message(self, *arguments):
            pass

    server = HTTPServer(("127.0.0.1", 0), Handler)
    address = f"http://127.0.0.1:{server.server_port}"
    description = {"id": "7", "name": "r", "version": "1", "status": "active", "format": "ARFF"}
    description |= {"description": "", "file_id": "7", "url": f"{address}/file"}
    description["md5_checksum"] = hashlib.md5(arff).hexdigest()
    unused = {"is_ignore": "false", "is_row_identifier": "false", "number_of_missing_values": "0"}
    features = [
        {"index": "0", "name": "kind", "data_type": "nominal", "is_target": "true", **unused},
        {"index": "1", "name": "x", "data_type": "numeric", "is_target": "false", **unused},
    ]
    answers = {
        "_DATA_INFO": {"data_set_description": description},
        "_DATA_FEATURES": {"data_features": {"feature": features}},
        "_DATA_QUALITIES": {"data_qualities": {"quality": []}},
    }
    # scikit-learn 1.6 joins relative paths to a prefix; later releases hold whole addresses.
    has_prefix = hasattr(_openml, "_OPENML_PREFIX")
    if has_prefix:
        monkeypatch.setattr(_openml, "_OPENML_PREFIX", f"{address}/")
        monkeypatch.setattr(_openml, "_DATA_FILE", "file")
    for name, answer in answers.items():
        pages[f"/{name}/7"] = json.dumps(answer).encode()
        monkeypatch.setattr(_openml, name, ("" if has_prefix else f"{address}/") + name + "/{}")
    real_open = _openml.urlopen

    def open_on_loopback(request, *arguments, **options):
        assert request.full_url.startswith(address)
        return real_open(request, *arguments, **options)

    monkeypatch.setattr(_openml, "urlopen", open_on_loopback)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield
    server.shutdown()
    server.server_close()


def test_openml(openml):
    dataset = load_dataset("openml:7")
    assert (dataset.name, dataset.target, dataset.y.tolist()) == ("openml:7", "kind", [*"pqp"])
    assert dataset.X["x"].fillna(-1).tolist() == [1.5, -1, 2.5]
    with pytest.raises(OSError, match="openml:8 could not be fetched"):
        load_dataset("openml:8")
    with pytest.raises(ValueError, match="number"):
        load_dataset("openml:iris")
