"""A text table, however it was saved, reads as the clean one or gives the cause."""

import bz2
import csv
import gzip
import io
import lzma
import tracemalloc
import unicodedata
import zipfile

import numpy as np
import pandas as pd
import pytest

from svmtune.evaluation.data import load_dataset, read_table
from svmtune.evaluation.data.limits import LIMITS


def as_csv(frame, **options):
    return frame.to_csv(**{"index": False, "lineterminator": "\n", **options})


def with_line(frame, position, line):
    lines = as_csv(frame).splitlines()
    return "\n".join([*lines[:position], line, *lines[position:]])


def grouped(frame, thousands, decimal):
    marks = str.maketrans({",": thousands, ".": decimal})
    numbers = frame.select_dtypes("number").map(lambda value: f"{value:,}".translate(marks))
    return frame.assign(**numbers)


SAVINGS = {
    "clean": as_csv,
    "no header": lambda f: as_csv(f, header=False),
    "tabs": lambda f: as_csv(f, sep="\t"),
    "bars": lambda f: as_csv(f, sep="|"),
    "spaces": lambda f: as_csv(f, sep=" "),
    "decimal commas": lambda f: as_csv(f, sep=";", decimal=","),
    "decimal commas, no header": lambda f: as_csv(f, sep=";", decimal=",", header=False),
    "quoted decimal commas": lambda f: as_csv(f, decimal=","),
    "thousands commas": lambda f: as_csv(grouped(f, ",", ".")),
    "thousands points": lambda f: as_csv(grouped(f, ".", ","), sep=";"),
    "thousands spaces": lambda f: as_csv(grouped(f, "\u00a0", ","), sep=";"),
    "spaces and decimal commas": lambda f: as_csv(f, sep=" ", decimal=",", header=False),
    "commas and tabs": lambda f: as_csv(f).replace(",", ",\t"),
    "joined files": lambda f: as_csv(f[:25]) + as_csv(f[25:]),
    "CRLF": lambda f: as_csv(f, lineterminator="\r\n"),
    "CR": lambda f: as_csv(f, lineterminator="\r"),
    "all quoted": lambda f: as_csv(f, quoting=csv.QUOTE_ALL),
    "stray spaces": lambda f: as_csv(f).replace(",", " , ").replace("\n", " \n"),
    "trailing separator": lambda f: as_csv(f, lineterminator="\n").replace("\n", ",\n"),
    "margin": lambda f: ",,,,,\n" + "".join(f",{line}\n" for line in as_csv(f).splitlines()),
    "title": lambda f: "Study of 2024, second part\n\n" + as_csv(f),
    "padded title": lambda f: "Study,,,,\n,,,,\n" + as_csv(f),
    "title, no header": lambda f: "Study\n" + as_csv(f, header=False),
    "details": lambda f: "Year:,2024,,,\nBy:,lab,,,\n" + as_csv(f),
    "comments": lambda f: "# one\n# two, three\n" + as_csv(f) + "# end\n",
    "commented header": lambda f: "# " + as_csv(f),
    "headings": lambda f: "Measures,,,Other,\n" + as_csv(f),
    "excel hint": lambda f: "sep=;\n" + as_csv(f, sep=";"),
    "empty rows": lambda f: with_line(f, 3, "\n,,,,\n  ") + "\n,,,,\n\n",
    "units row": lambda f: with_line(f, 1, "kg,EUR,-,,"),
    "totals": lambda f: as_csv(f) + "Total,1,2,,3\n",
    "footnote": lambda f: as_csv(f) + "Source: our own\n",
    "decomposed accents": lambda f: unicodedata.normalize("NFD", as_csv(f)),
    "typographic minus": lambda f: as_csv(f).replace("-", "−"),
    "units in cells": lambda f: as_csv(f.assign(weight=f.weight.map("{} kg".format))),
    "pandas index": lambda f: as_csv(f, index=True),
    "R row names": lambda f: as_csv(f, index=True, index_label=False),
    "constant remark": lambda f: as_csv(f.assign(remark="seen")[["remark", *f]]),
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_every_way_of_saving_reads_the_same(saving, frame, write, check_read):
    check_read(load_dataset(write(SAVINGS[saving](frame))), frame)


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
)
@pytest.mark.parametrize("word", ["é", "ÅÄÖ", "Größe µg", "“5 €” – café"])
def test_small_files_need_no_encoding_flag(encoding, word, write):
    dataset = load_dataset(write(f"a,class\n1.5,{word}\n2.5,x\n", encoding=encoding))
    assert (list(dataset.X), dataset.y.tolist()) == (["a"], [word, "x"])


def test_one_accent_at_the_end_of_a_long_file(write):
    path = write("a,class\n" + "1.5,plain\n" * 30_000 + "2,café\n", encoding="cp1252")
    assert load_dataset(path).y[-1] == "café"


def test_encoding_flag(write):
    path = write("a,class\n1,да\n2,нет\n", encoding="cp1251")
    assert load_dataset(path, encoding="cp1251").y.tolist() == ["да", "нет"]
    for wrong in ("utf-8", "no-such"):
        with pytest.raises(ValueError, match="--encoding"):
            load_dataset(path, encoding=wrong)


def zipped(content, names=("data.csv", "README.txt")):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, content)
    return buffer.getvalue()


PACKERS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zip": zipped}


@pytest.mark.parametrize("ending", PACKERS)
def test_compressed_files(ending, frame, write, check_read, monkeypatch):
    packed = PACKERS[ending](as_csv(frame).encode())
    path = write(packed, f"my.set.CSV.{ending}")
    monkeypatch.setattr("svmtune.evaluation.data.files._CHUNK", 100)
    check_read(load_dataset(path), frame)
    assert load_dataset(path).name == "my.set"
    with pytest.raises(ValueError, match="cannot be unpacked"):
        load_dataset(write(packed[:-40], f"cut.{ending}"))
    monkeypatch.setitem(LIMITS, "bytes unpacked", len(packed) + 1)
    with pytest.raises(ValueError, match="bytes unpacked"):
        load_dataset(path)


@pytest.mark.parametrize("ending", ["gz", "bz2", "xz"])
@pytest.mark.parametrize("megabytes", [500, 5000])
def test_a_bomb_is_refused_early_and_in_little_memory(ending, megabytes, write):
    # Its end is damaged, so unpacking all of it would give another error.
    bomb = (PACKERS[ending](b"0" * 5_000_000) * (megabytes // 5))[:-10]
    path = write(bomb, f"bomb.csv.{ending}")
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match="more than the limit"):
            load_dataset(path)
        assert tracemalloc.get_traced_memory()[1] < 100_000_000
    finally:
        tracemalloc.stop()


def test_a_zip_bomb_is_refused_by_its_declared_size(write, monkeypatch):
    monkeypatch.setattr("svmtune.evaluation.data.limits._HARMLESS_BYTES", 1000)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("data.csv", b"0" * 1_000_000)
    for content in (buffer.getvalue(), gzip.compress(buffer.getvalue())):
        with pytest.raises(ValueError, match="times its packed size"):
            load_dataset(write(content, "bomb.zip"))


@pytest.mark.parametrize("unit", ["rows", "columns", "cells", "levels", "classes"])
def test_limits(unit, frame, write, monkeypatch):
    monkeypatch.setitem(LIMITS, unit, 1)
    with pytest.raises(ValueError, match=f"limit of 1 {unit}"):
        load_dataset(write(as_csv(frame)))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda f: "", "empty"),
        (lambda f: "\n\n", "no rows"),
        (lambda f: "a,b,class\n", "no rows"),
        (lambda f: with_line(f, 5, "1,2,3,north,benign,6"), "Line 6 has 6 cells"),
        (lambda f: with_line(f, 1, "1,2"), "Line 2 has 2 cells"),
        (lambda f: as_csv(f) + "70.1,30", "Line 42 has 2 cells"),
        (lambda f: with_line(f, 5, '1,2,3,north,"benign'), "Line 6 .* never closed"),
        (lambda f: with_line(f, 1, "kg,EUR,items,place,type"), "second header"),
        (lambda f: as_csv(f.assign(remark=["odd", "late"] + [""] * 38)), "mostly empty.*'result'"),
        (lambda f: f.to_json(orient="records"), "JSON"),
        (lambda f: bytes(range(256)) * 9, "not text"),
        (lambda f: zipped("1,a", ["a.csv", "b.csv"]), "holds 2 files"),
        (lambda f: "class\na\nb\na\n", "no features"),
    ],
)
def test_bad_files_name_the_cause(make, message, frame, write):
    with pytest.raises(ValueError, match=rf"data\.csv: .*{message}"):
        load_dataset(write(make(frame)))


@pytest.mark.parametrize("names", [[0, 1, 2, 3], [400, 402.5, 405, "kind"], [9, 2, 5, "class"]])
def test_a_header_of_numbers_is_no_row(names, write):
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.normal(size=(30, 3))).assign(y=np.arange(30) % 2)
    assert load_dataset(write(as_csv(table.set_axis(names, axis=1)))).rows == 30


def test_spaces_inside_cells_do_not_part_them(write):
    rows = "".join(f"{day} Jan 2024 07:00:00,{day}.5\n" for day in range(1, 30))
    assert read_table(write("when,load\n" + rows)).shape == (29, 2)


def test_one_column_with_decimal_commas(write):
    assert read_table(write("load\n10,5\n11,25\n12\n9,5\n")).load.tolist() == [10.5, 11.25, 12, 9.5]


def test_numbers_far_from_their_columns_are_a_header(write):
    path = write("dataset,25,50,100\na,0.73,0.75,0.81\nb,0.77,0.84,0.82\nc,0.74,0.82,0.70\n")
    assert list(read_table(path)) == ["dataset", "25", "50", "100"]


def test_a_header_with_repeated_names_is_no_row(write):
    path = write(
        "probe,1,flag,3,flag\n" + "".join(f"p{n},{n % 7},on,{n % 5},off\n" for n in range(20))
    )
    with pytest.raises(ValueError, match="--header"):
        load_dataset(path)


def test_a_doubtful_first_row_is_asked_about(write):
    path = write("7,3,kind\n" + "1.5,2,a\n2.5,4,b\n" * 10)
    with pytest.raises(ValueError, match="--header or --no-header"):
        load_dataset(path)
    assert [load_dataset(path, header=header).rows for header in (True, False)] == [20, 21]


@pytest.mark.parametrize("first", ["about 5,3.5,1.4,0", "about 5,0"])
def test_a_bad_cell_does_not_make_the_first_row_a_header(first, write):
    rows = "4.9,3.7,1.5,0\n5.2,3.0,1.3,1\n" if first.count(",") > 1 else "4.9,0\n5.2,1\n"
    with pytest.raises(ValueError, match="'about 5'"):
        load_dataset(write(f"{first}\n{rows * 10}"))


@pytest.mark.parametrize("header", ["", "colour,size,kind\n"])
def test_all_text_with_and_without_a_header(header, write):
    assert load_dataset(write(header + "red,big,a\nblue,small,b\n" * 5), "last").rows == 10


def test_empty_fields_between_tabs_are_missing_but_padding_is_not(write):
    padded = load_dataset(write("1.5\t2.5\ta\n3.5\t\t4.5\tb\n5.5\t6.5\ta\n"))
    assert padded.X.to_numpy().tolist() == [[1.5, 2.5], [3.5, 4.5], [5.5, 6.5]]
    assert load_dataset(write("1.5\t2.5\ta\n3.5\t\tb\n5.5\t6.5\ta\n")).missing == 1


def test_a_class_called_average_is_no_summary_row(write):
    path = write("class,x\n" + "good,1.5\naverage,2.5\n" * 5)
    assert load_dataset(path).class_counts == {"average": 5, "good": 5}


def test_numpy_savetxt(tmp_path):
    table = np.column_stack([np.random.default_rng(0).normal(size=(20, 2)), np.arange(20) % 2])
    np.savetxt(tmp_path / "data.txt", table, header="a b kind")
    dataset = load_dataset(tmp_path / "data.txt")
    assert (list(dataset.X), dataset.y.tolist()) == (["a", "b"], [0, 1] * 10)
    assert (dataset.X.to_numpy() == table[:, :2]).all()


@pytest.mark.parametrize("index_label", [None, False])
def test_transpose(index_label, frame, write, check_read):
    table = frame.rename(columns={"result": "class"}, index="s{}".format)
    table = table.assign(mean=table.weight)
    path = write(as_csv(table.T, index=True, index_label=index_label))
    with pytest.raises(ValueError, match="--transpose"):
        load_dataset(path)
    dataset = load_dataset(path, transpose=True)
    check_read(dataset, table[["weight", "cost", "count", "site", "mean", "class"]])
    assert dataset.ids.iloc[:, 0].tolist() == list(table.index)


@pytest.mark.parametrize("seed", range(30))
def test_random_tables_come_back_exactly(seed, write, check_read, monkeypatch):
    monkeypatch.setattr("svmtune.evaluation.data.formats.grid._CHUNK_CELLS", 1)
    rng = np.random.default_rng(seed)
    rows = rng.integers(30, 260)
    makers = [
        lambda: rng.normal(size=rows) * 10.0 ** rng.integers(-9, 9),
        lambda: rng.integers(-5, 50, rows),
        lambda: rng.choice(["a b", "c,d", 'say "e"', "f;g", "it's"], rows),
    ]
    table = pd.DataFrame({f"x{j}": makers[j and rng.integers(3)]() for j in range(seed % 7 + 1)})
    table["kind"] = rng.choice(["p", "q", "r"], rows) if seed % 2 else rng.integers(0, 3, rows)
    separator = rng.choice(list(",;\t|"))
    decimal = rng.choice(list(".,")) if separator == ";" else "."
    text = as_csv(table, sep=str(separator), decimal=str(decimal), header=bool(rng.integers(2)))
    check_read(load_dataset(write(text)), table)


def test_read_table_keeps_every_column(write):
    table = read_table(
        write("Scores\ndataset;ga;pso\niris;0,95;0,9\nwine;0,8;NA\nMean;0,875;0,9\n")
    )
    assert table.fillna(-1).to_dict("list") == {
        "dataset": ["iris", "wine"],
        "ga": [0.95, 0.8],
        "pso": [0.9, -1],
    }
    assert "'Mean'" in table.attrs["notes"][1]
