"""The dashboard, in headless Chromium."""

import shutil
import time
from collections.abc import Iterator
from functools import partial
from urllib.request import Request, urlopen

from playwright.sync_api import Page, sync_playwright
from playwright.sync_api import Request as Sent

from benchmarks.harness import Row, empty_home, timed
from tests.web.server import Server


def _post(call: Sent) -> int:
    with urlopen(
        Request(call.url, call.post_data_buffer, {"Content-Type": "application/json"})
    ) as response:
        return len(response.read())


def view_rows(page: Page, run: str) -> Iterator[Row]:
    """Open each view of the run on show, then replay its callbacks one by one to time them."""
    calls: list[Sent] = []
    page.on("request", lambda request: calls.append(request))
    tabs = page.locator(".tabs a").all_inner_texts()
    for tab in [*tabs[1:], tabs[0]]:
        calls.clear()
        page.get_by_role("link", name=tab, exact=True).click()
        page.wait_for_timeout(4_000)
        replays = [timed(partial(_post, call)) for call in list(calls) if call.method == "POST"]
        seconds, size = map(sum, zip(*replays, strict=True))
        yield Row(
            f"{run}, change of view to {tab}",
            f"{seconds * 1e3:.0f} ms at the server, {size / 1e6:.2f} MB",
            "300 ms",
            seconds <= 0.3,
        )


def rows() -> Iterator[Row]:
    with empty_home() as folder, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        start = time.perf_counter()
        with Server(folder / "home", env={"NUMBA_CACHE_DIR": str(folder / "compiled")}) as server:
            page.goto(server.url)
            page.wait_for_selector("#readiness p")
            seconds = time.perf_counter() - start
            yield Row("Page usable after crcdash serve", f"{seconds:.1f} s", "5 s", seconds <= 5)

            page.locator("#setup-page").get_by_text("Both", exact=True).click()
            page.click("#run")
            seconds, _ = timed(lambda: page.wait_for_selector("#front canvas", timeout=300_000))
            what = "From Run to a 3-D front: both criteria, empty cache, nothing compiled"
            yield Row(what, f"{seconds:.0f} s", "60 s", seconds <= 60)
            yield from view_rows(page, "Quick run")
