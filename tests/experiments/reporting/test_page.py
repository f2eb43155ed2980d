import csv
import re
import shutil
import subprocess

import matplotlib
import pandas as pd
import pytest
from matplotlib.figure import Figure

from svmtune.experiments.reporting import report
from svmtune.experiments.reporting.charts.baseline import excess_loss
from svmtune.experiments.reporting.charts.layout import label
from svmtune.experiments.reporting.charts.ranks import critical_difference
from svmtune.experiments.reporting.page import Chart, PageTable, Section, write_page
from svmtune.experiments.reporting.style import series_style, short_labels
from svmtune.experiments.results.files import write_csv
from svmtune.experiments.statistics.scale import Scale


def test_formulas_become_text_and_labels_stay_as_they_are(tmp_path):
    formulas = ["=1+1", "+SUM(A1)", "-2+3", "@x", "\t=1", " =1", "\r=1"]
    labels = ["-1", "+1", "+", "-", "-0.5e3", "a=b", "two\nlines", "a\r=1"]
    write_csv(pd.DataFrame({"=name": formulas + labels, "n": -1.5}), tmp_path / "t.csv")
    with (tmp_path / "t.csv").open(newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["'=name", "n"]
    assert rows == [[cell, "-1.5"] for cell in ["'" + text for text in formulas] + labels]
    assert [path.name for path in tmp_path.iterdir()] == ["t.csv"]


def test_a_new_report_removes_only_the_files_of_the_old_one(tmp_path, without_figures):
    scores = pd.DataFrame({"a": [0.5, 0.6], "b": [0.7, 0.5]}, index=["x", "y"])
    report(scores, tmp_path)
    assert (tmp_path / "tables/wilcoxon.csv").exists()
    (tmp_path / "tables/mine.csv").write_text("a")
    report(scores[["a"]], tmp_path)
    assert {path.stem for path in tmp_path.glob("*/*")} == {"mine", "scores"}

    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(ValueError, match="not written by svmtune"):
        report(scores, tmp_path)
    assert (tmp_path / "report.html").read_text() == "mine"


def test_figures_neither_follow_nor_change_the_users_settings(tmp_path):
    page = [Section("s", [Chart("c", "c", lambda figure: figure.subplots().plot([1, 2]))])]
    write_page(tmp_path / "plain", "t", page)
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        write_page(tmp_path / "styled", "t", page)
        assert matplotlib.rcParams["font.size"] == 30
        assert matplotlib.rcParams["text.parse_math"]
    for name in ("c.png", "c.pdf"):
        plain, styled = (tmp_path / each / "figures" / name for each in ("plain", "styled"))
        assert plain.read_bytes() == styled.read_bytes()


def test_twenty_lines_differ_without_colour_and_cut_names_stay_apart():
    looks = {(style["marker"], style["linestyle"]) for style in map(series_style, range(20))}
    assert len(looks) == 20
    assert len(set(short_labels([f"{'a' * 20}{n}{'b' * 20}" for n in range(3)]))) == 3


def test_tied_methods_each_keep_a_row_and_share_a_visible_bar():
    figure = Figure()
    critical_difference(figure, pd.Series({"c": 3.0, "a": 1.5, "b": 1.5}), [["a", "b"]], 1.0)
    axes = figure.axes[0]
    assert [label.get_text() for label in axes.get_yticklabels()] == [
        "a  1.50",
        "b  1.50",
        "c  3.00",
    ]
    assert [list(line.get_xdata()) for line in axes.lines if line.get_marker() == "s"] == [
        [1.5, 1.5]
    ]


def test_a_far_outlier_is_named_and_does_not_squash_the_rest():
    means = pd.Series([0.001, -0.002, 0.003, 0.002, 0.135], index=[*"abcd", "resub"])
    figure = Figure()
    table = pd.DataFrame({"mean": means, "low": means - 0.002, "high": means + 0.002})
    excess_loss(figure, table, None, Scale())
    assert figure.axes[0].get_xlim()[1] < 0.01
    assert [text.get_text() for text in figure.axes[0].texts] == ["0.135 →"]


def test_names_stay_text_in_html_and_csv(awkward_report):
    html = awkward_report.page.read_text(encoding="utf-8")
    assert "<script" not in html
    assert "&lt;script&gt;alert(1)" in html
    for path in awkward_report.page.parent.glob("tables/*.csv"):
        with path.open(newline="", encoding="utf-8") as file:
            assert not [cell for row in csv.reader(file) for cell in row if cell.startswith("=H")]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_every_table_compiles(awkward_report, study, tmp_path):
    large = pd.DataFrame(0.5, index=range(120), columns=[f"m{n}" for n in range(21)])
    wordy = pd.DataFrame({"method": ["ga"], "reason": ["it went on " * 500]})
    write_page(
        tmp_path,
        "t",
        [Section("s", [PageTable("large", "c", large), PageTable("long", "c", wordy)])],
    )
    folders = (awkward_report.page.parent, study[1].page.parent, tmp_path)
    tables = [path.read_text("utf-8") for folder in folders for path in folder.glob("tables/*.tex")]
    assert len(tables) > 20
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage[T1]{fontenc}\usepackage{booktabs,graphicx}"
        "\\begin{document}\n" + "\\clearpage\n".join(tables) + r"\end{document}",
        encoding="utf-8",
    )
    command = [
        "pdflatex",
        "-interaction=nonstopmode",
        "-halt-on-error",
        "-no-shell-escape",
        "paper",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    assert "Float too large" not in done.stdout
    assert "Overfull" not in done.stdout


def test_a_label_is_the_whole_name_on_short_lines(awkward_names):
    for name in ["igwo.py:ImprovedGreyWolf(levy=0.1, population=30)", "x" * 70, *awkward_names]:
        assert "".join(label(name).split()) == "".join(name.split())
        assert max(map(len, label(name).splitlines())) <= 22


def test_a_figure_borrows_a_font_or_says_which_script_is_missing(tmp_path, capsys):
    def page(title):
        chart = Chart("c", "c", lambda figure: figure.subplots().set_title(title))
        return write_page(tmp_path, "t", [Section("s", [chart])]).read_text(encoding="utf-8")

    assert "No installed font" not in page("\N{MATHEMATICAL SCRIPT CAPITAL A}")  # STIX has it
    fonts = set(re.findall(rb"/BaseFont /\w+\+(\w+)", (tmp_path / "figures/c.pdf").read_bytes()))
    assert len(fonts) == 2
    assert not any(b"Last" in font for font in fonts)
    assert "(U+0378)" in page("\u0378")  # Unicode has given this place to no character
    assert "U+0378" in capsys.readouterr().err
