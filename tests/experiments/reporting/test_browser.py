"""The page in real Chromium, opened as a local file."""

import shutil

import pytest

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=QUIET)
        yield browser
        browser.close()


@pytest.mark.parametrize("width", [360, 1280])
def test_pages_are_silent_offline_and_fit_the_screen(browser, study, awkward_report, width):
    for path in (study[1].page, awkward_report.page):
        page = browser.new_page(viewport={"width": width, "height": 800}, offline=True)
        events, requests = [], []
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda happening, seen=events: seen.append(happening))
        page.on("request", lambda request, seen=requests: seen.append(request.url))
        page.goto(path.as_uri())
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")

        assert events == []
        assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
        assert widths
        assert min(widths) > 700
        page.close()


def test_names_are_shown_as_typed(browser, awkward_report, awkward_names):
    page = browser.new_page(offline=True)
    page.goto(awkward_report.page.as_uri())
    assert page.locator("#tables-scores tbody td:first-child").all_inner_texts() == awkward_names
    page.close()
