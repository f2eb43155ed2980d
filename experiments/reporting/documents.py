"""A report's files: where they may go, and how they are written."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from svmtune.experiments.reporting.export import statistics_json
from svmtune.experiments.reporting.page import PAGE_NAME, Section, files_of_page, write_page
from svmtune.experiments.reporting.text import count
from svmtune.experiments.results.files import write_atomically
from svmtune.experiments.results.folders import check_folder
from svmtune.experiments.results.store import has_study
from svmtune.experiments.statistics import Analysis

STATISTICS_NAME = "statistics.json"
Place = str | os.PathLike[str]


@dataclass(frozen=True, repr=False)
class Report:
    """An analysis, its text for the terminal, and the page, if one was written."""

    analysis: Analysis
    summary: str
    page: Path | None = None
    kernels: dict[str, "Report"] = field(default_factory=dict)  # where each has its baseline

    def __repr__(self) -> str:
        return self.summary


def write_files(
    folder: Path, analysis: Analysis, sections: Sequence[Section], subtitle: str, **extra: Any
) -> None:
    """The page with its tables and figures, and statistics.json with the `extra` keys."""
    write_atomically(folder / STATISTICS_NAME, statistics_json(analysis, **extra))
    title = f"{count(len(analysis.methods), 'method')} on {count(len(analysis.scores), 'data set')}"
    write_page(folder, title, sections, subtitle)


def report_files(folder: Path) -> list[str]:
    """The relative names of the files of the report in `folder`, and of its kernels' reports."""
    places = [folder] if _is_report(folder) else []
    places += [place for place in folder.glob("*/") if _is_report(place, b'"kernel_alone": true')]
    return [
        (place / name).relative_to(folder).as_posix()
        for place in places
        for name in (STATISTICS_NAME, PAGE_NAME, *files_of_page(place))
    ]


def _is_report(folder: Path, mark: bytes = b'"generator": "svmtune"') -> bool:
    statistics = folder / STATISTICS_NAME
    return statistics.is_file() and mark in statistics.read_bytes()


def check_out(out: Place, *also_written: str) -> Path:
    """Refuse a folder where the report would replace anything but an earlier report."""
    written = [STATISTICS_NAME, PAGE_NAME, "tables", "figures", *also_written]
    if has_study(Path(out).expanduser()):
        raise ValueError(f"{out} holds another study, with its own report. Choose another --out.")
    return check_folder(out, _is_report, written)


def given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that have a value."""
    return {name: value for name, value in options.items() if value not in (None, (), [], {})}


def report_command(source: Place, options: dict[str, Any]) -> str:
    """The command line of a call of `report`."""
    words = ["svmtune", "report", os.fspath(source)]
    opposites = {"higher-is-better": "lower-is-better", "relative": "absolute"}
    for name, value in given(options).items():
        flag = name.replace("_", "-")
        if name == "names":
            flag, value = "name", [f"{new}={old}" for new, old in value.items()]
        for each in value if isinstance(value, list | tuple) else [value]:
            if isinstance(each, bool):
                words.append(f"--{flag if each else opposites.get(flag, f'no-{flag}')}")
            else:
                words += [f"--{flag}", str(each)]
    return shlex.join(words)
