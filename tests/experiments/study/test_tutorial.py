import re
import shlex
from pathlib import Path

from click.testing import CliRunner

from svmtune.experiments.cli import main

TUTORIAL = (Path(__file__).parents[3] / "docs/tutorial.md").read_text()


def test_the_tutorials_commands_do_what_it_says(ran, here):
    here("shrink.py", re.search(r"```python\n(.*?)```", TUTORIAL, re.DOTALL)[1])
    runs_so_far = []
    for line in re.findall(r"```sh\nsvmtune (.*?)\n```", TUTORIAL):
        result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        runs_so_far.append(len(ran))
    assert runs_so_far == [117, 117, 156, 156]
    for page in ("study/report.html", "early/report.html"):
        assert "shrink.py:Shrink" in Path(page).read_text()
