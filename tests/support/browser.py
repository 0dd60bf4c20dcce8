"""Opens local pages in real Chromium."""

import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

DESKTOP, PHONE = 1100, 375
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-pings"]


@contextmanager
def chromium(*switches):
    """A Playwright browser. Skips the test where there is none. Wrap it in a module-scoped fixture."""
    executable = shutil.which("chromium") or shutil.which("chromium-browser")
    if not executable:
        pytest.skip("there is no `chromium` on PATH")
    sync_api = pytest.importorskip("playwright.sync_api")
    with sync_api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable, args=[*_QUIET, *switches])
        yield browser
        browser.close()


@contextmanager
def opened(browser, path: Path, width=DESKTOP, **options):
    """The page at `path`, offline. On leaving, fails if it logged an error, opened a dialog or asked for a network."""
    problems = []
    with browser.new_context(viewport={"width": width, "height": 800}, offline=True, **options) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("dialog", lambda dialog: (problems.append(f"dialog: {dialog.message}"), dialog.dismiss()))
        page.on("request", lambda asked: asked.url.startswith(("file:", "data:")) or problems.append(asked.url))
        page.goto(path.resolve().as_uri())
        yield page
    assert not problems, problems


def overflows(page):
    """Whether the reader has to scroll the whole page sideways."""
    return page.evaluate("document.documentElement.scrollWidth > document.documentElement.clientWidth")
