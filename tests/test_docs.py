"""The manual's snippets run, and its links and names are real."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import svmtune
import svmtune.evaluation

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SNIPPET = re.compile(r"(?<!<!-- not run -->\n)^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)


def text_of(page):
    return page.read_text(encoding="utf-8")


# The tutorial mixes files and commands, and has a test of its own.
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if SNIPPET.search(text_of(page)) and page.name != "tutorial.md"],
    ids=lambda page: page.name,
)
def test_python_snippets_run_in_order(page, tmp_path):
    script = tmp_path / "snippets.py"
    script.write_text("\n".join(SNIPPET.findall(text_of(page))), encoding="utf-8")
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", text_of(page)):
        file, _, anchor = target.partition("#")
        linked = page.parent / file if file else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(linked).lower(), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings}, target


@pytest.mark.parametrize("package", [svmtune, svmtune.evaluation])
def test_the_reference_lists_every_public_name(package):
    reference = text_of(ROOT / "docs" / "reference.md")
    for name in package.__all__:
        assert getattr(package, name) is not None
        assert f"`{name}`" in reference
