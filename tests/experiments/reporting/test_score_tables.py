import pandas as pd
import pytest

from svmtune.experiments.reporting.score_tables import read_scores
from svmtune.experiments.statistics import analyse

EXPECTED = {"ga": {"iris": 0.95, "wine": 0.81}, "pso": {"iris": 0.92, "wine": 0.85}}
LAYOUTS = {
    "wide": "dataset,ga,pso\niris,0.95,0.92\nwine,0.81,0.85\n",
    "any first name": "Benchmark,ga,pso\niris,0.95,0.92\nwine,0.81,0.85\n",
    "pandas index": ",ga,pso\niris,0.95,0.92\nwine,0.81,0.85\n",
    "row numbers": ",name,ga,pso\n0,iris,0.95,0.92\n1,wine,0.81,0.85\n",
    "spreadsheet": "\ufeffData set;ga;pso\r\niris;0,95;0,92\r\nwine;0,81;0,85\r\n;;\r\n",
    "summary row": "dataset,ga,pso\niris,0.95,0.92\nwine,0.81,0.85\nAverage,0.88,0.885\n",
    "transposed": "method,iris,wine\nga,0.95,0.81\npso,0.92,0.85\n",
    "wide repeats": "dataset,run,ga,pso\niris,1,0.9,0.92\niris,2,1,0.92\nwine,1,0.81,0.85\n",
    "long": "Algorithm,Problem,AUC\nga,iris,0.95\nga,wine,0.81\npso,iris,0.92\npso,wine,0.85\n",
    "mean(sd)": "dataset,ga,pso\niris,0.95(0.02),0.92 (0.1) +\nwine,0.81,**0.85** (2)\n",
    "plus-minus": "dataset;ga;pso\niris;0,95 ± 0,4;0,92 +/- 0,1\nwine;0,81±0,1;0,85*\n",
    "sd columns": "dataset,ga,ga_sd,pso,pso (SD)\niris,0.95,0.1,0.92,0\nwine,0.81,0.2,0.85,0\n",
    "mean column": "dataset,ga,pso,Mean\niris,0.95,0.92,0.935\nwine,0.81,0.85,0.83\n",
    "numbers and names": "Instance,name,ga,pso\n7,iris,0.95,0.92\n3,wine,0.81,0.85\n",
    "remarks": "dataset,ga,pso,Remarks\niris,0.95,0.92,checked\nwine,0.81,0.85,\n",
    "spellings": (
        "data,model,run,score\niris,ga,1,0.9\nIRIS,ga,2,1\nwine,ga,1,0.81\n"
        "iris,pso,1,0.92\nwine,pso,1,0.85\n"
    ),
    "blocks": "blocks,groups,y\niris,ga,0.95\nwine,ga,0.81\niris,pso,0.92\nwine,pso,0.85\n",
    "iterations": (
        "classifier_name,dataset_name,iteration,accuracy\n"
        "ga,iris,0,0.9\nga,iris,1,1\nga,wine,0,0.81\npso,iris,0,0.92\npso,wine,0,0.85\n"
    ),
    "long repeats": (
        "dataset,method,score\niris,ga,0.9\niris,ga,1\nwine,ga,0.81\niris,pso,0.92\nwine,pso,0.85\n"
    ),
}


def read(tmp_path, text, **options):
    path = tmp_path / "scores.csv"
    path.write_bytes(text.encode())
    return read_scores(path, **options)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_scores(tmp_path, layout):
    assert analyse(read(tmp_path, LAYOUTS[layout])).scores.to_dict() == EXPECTED


def test_a_data_frame_with_named_rows():
    assert analyse(read_scores(pd.DataFrame(EXPECTED))).scores.to_dict() == EXPECTED


@pytest.mark.parametrize(
    "text", ["ga,pso\n0.9,0.8\n0.7,0.6\n", "id,ga,pso\n3,0.9,0.8\n61,0.7,0.6\n"]
)
def test_numbers_or_nothing_for_names(tmp_path, text):
    scores = analyse(read(tmp_path, text)).scores
    assert scores.to_numpy().tolist() == [[0.9, 0.8], [0.7, 0.6]]


def test_a_gap_is_a_missing_score(tmp_path):
    runs = read(tmp_path, "dataset,ga,pso\niris,0.95,\nwine,NA,0.85\nglass,0.6,0.7\n")
    assert analyse(runs).ranked_datasets == ["glass"]


def test_the_score_column_is_named_where_in_doubt(tmp_path):
    text = "dataset,method,auc,f1\niris,ga,0.9,0.5\niris,pso,0.8,0.6\n"
    with pytest.raises(ValueError, match="--score one of: auc, f1"):
        read(tmp_path, text)
    assert list(read(tmp_path, text, score="f1")["test"]) == [0.5, 0.6]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dataset,n,ga,pso\niris,150,0.95,0.9\nwine,178,0.81,0.8\n", "'n'.*--drop.*--keep"),
        ("dataset,n,ga,pso\niris,110,95.1,90.2\nwine,108,81.5,80\n", "'n'.*--drop"),
        ("dataset,ga,pso,wait\niris,0.95,0.9,15.2\nwine,0.81,0.8,9.1\n", "'wait'.*--drop"),
        ("iris,0.95,0.92\nwine,0.81,0.85\nglass,0.6,0.7\n", "--no-header"),
        ("a,b,c\niris,ga,0.95\niris,pso,0.92\n", "--dataset, --method and --score"),
        ("dataset,ga,pso\niris,0.95,inf\nwine,0.81,0.8\n", "pso.*inf"),
        ("dataset,ga,pso\niris,0.95,0.9\n,0.81,0.8\n", "no dataset"),
        ("dataset,method,metric,value\niris,ga,auc,0.9\niris,ga,f1,0.5\n", "'metric'"),
        ("dataset,method,budget,score\niris,ga,10,0.9\niris,ga,100,0.5\n", "'budget'"),
        ("dataset,method,repeat,score\niris,ga,1,0.9\niris,ga,1,0.5\n", "two scores"),
        (",".join(f"m{n}" for n in range(101)) + "\n" + ",".join(["0.5"] * 101), "limit is 100"),
    ],
)
def test_doubtful_tables_are_refused(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        analyse(read(tmp_path, text))


@pytest.mark.parametrize("first", ["Instance", "Nr.", "anything"])
def test_a_column_that_counts_the_rows_is_no_method(tmp_path, first):
    runs = read(tmp_path, f"{first},ga,pso\n1,0.9,0.8\n2,0.7,0.6\n3,0.5,0.6\n")
    assert analyse(runs).scores.to_dict("index")["2"] == {"ga": 0.7, "pso": 0.6}


@pytest.mark.parametrize("header", ["dataset,25,50", "budget,25,50", "dataset,0.8,0.9", ",0.8,0.9"])
def test_methods_may_have_numbers_for_names(tmp_path, header):
    runs = read(tmp_path, f"{header}\niris,0.95,0.92\nwine,0.81,0.85\n")
    assert list(runs["method"].unique()) == header.split(",")[1:]


def test_flags_answer_the_questions(tmp_path):
    text = "dataset,n,ga,pso\niris,150,0.95,0.92\nwine,178,0.81,0.85\n"
    assert analyse(read(tmp_path, text, drop=["n"])).scores.to_dict() == EXPECTED
    assert analyse(read(tmp_path, text, keep=["n"])).methods == ["n", "ga", "pso"]
    text = "a,b,c\niris,ga,0.95\nwine,ga,0.81\niris,pso,0.92\nwine,pso,0.85\n"
    assert analyse(read(tmp_path, text, dataset="a", method="b")).scores.to_dict() == EXPECTED


def test_optimisers_errors_may_differ_by_any_factor(tmp_path):
    text = "function,ga,pso,de,gwo\nF1,1.5e-3,2.5e-9,0,4e-30\nF2,12.5,3e-4,0,2e-11\n"
    assert analyse(read(tmp_path, text), higher_is_better=False).mean_ranks.idxmin() == "de"
