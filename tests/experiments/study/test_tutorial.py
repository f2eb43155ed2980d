import re
import shlex
from pathlib import Path

import pandas as pd
from click.testing import CliRunner

from svmtune.experiments.cli import main

TUTORIAL = (Path(__file__).parents[3] / "docs/tutorial.md").read_text()


def test_the_tutorial_does_what_it_says(ran, here):
    tuner, notebook = re.findall(r"```python\n(.*?)```", TUTORIAL, re.DOTALL)
    here("shrink.py", tuner)
    runs_so_far = []
    for line in re.findall(r"\n\n```sh\nsvmtune (.*?)\n```", TUTORIAL):
        line += " --no-report" * ("--out" in line)  # the next command replaces that report
        result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        runs_so_far.append(len(ran))
    assert runs_so_far == [0, 30, 36]
    assert pd.read_csv("study/runs.csv")[["mcc", "fitness", "columns"]].notna().all(axis=None)
    assert "Shrink(rate=0.5)" in Path("study/report.html").read_text("utf-8")
    names = {"__name__": "__main__"}
    exec(tuner + notebook, names)
    assert set(names["study"].runs["status"]) == {"ok"}
