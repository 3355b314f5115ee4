import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=20_000)

_NO_BACKGROUND_TRAFFIC = ["--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="session")
def browser():
    names = (os.environ.get("CRCDASH_BROWSER", ""), "chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        paths = filter(None, map(shutil.which, (*names, playwright.chromium.executable_path)))
        path = next(paths, None)
        if path is None:
            missing = pytest.fail if os.environ.get("CI") else pytest.skip
            missing("No Chromium found: install one, or set CRCDASH_BROWSER to its path")
        yield playwright.chromium.launch(executable_path=path, args=_NO_BACKGROUND_TRAFFIC)


@pytest.fixture
def page_of(browser):
    """Makes pages that fail their test on any console error, or any request to another host."""
    contexts, faults = [], []
    local = ("http://127.0.0.1:", "https://127.0.0.1:", "file:", "blob:", "data:")

    def make(**options):
        contexts.append(browser.new_context(viewport={"width": 1366, "height": 768}, **options))
        page = contexts[-1].new_page()
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("dialog", lambda dialog: faults.append(f"dialog: {dialog.message}"))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("request", lambda sent: sent.url.startswith(local) or faults.append(sent.url))
        return page

    yield make
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def page(page_of):
    return page_of()
