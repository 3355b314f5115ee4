"""The dashboard, in headless Chromium."""

import shutil
import time
from collections.abc import Callable, Iterator
from functools import partial
from statistics import median

from playwright.sync_api import Page, Request, sync_playwright

from benchmarks.harness import Row, empty_home, timed
from crcdash import Calibration, calibrate
from crcdash.models.colorectal.model import CONFLICTING
from tests.web.server import Server

_REDRAW = """async ([graphs, search]) => {
    const drawn = graphs.map((id) => new Promise((done) =>
        document.querySelector(`#${id} .js-plotly-plot`).once("plotly_react", done)));
    const start = performance.now();
    dash_clientside.set_props("address", { data: search });
    await Promise.all(drawn);
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    return performance.now() - start;
}"""


def _at_server(page: Page, action: Callable[[], object]) -> tuple[float, float]:
    """The seconds that the server took over all of an action's callbacks, and their megabytes."""
    calls: list[Request] = []

    def note(call: Request) -> None:
        if call.method == "POST" and "poll.n_intervals" not in (call.post_data or ""):
            calls.append(call)

    page.on("requestfinished", note)
    action()
    page.wait_for_timeout(700)
    page.wait_for_selector("[data-dash-is-loading=true]", state="detached", timeout=60_000)
    page.wait_for_timeout(300)
    page.remove_listener("requestfinished", note)
    waits = (call.timing["responseStart"] - call.timing["requestStart"] for call in calls)
    return sum(waits) / 1e3, sum(call.sizes()["responseBodySize"] for call in calls) / 1e6


def _in_browser(page: Page, graphs: list[str], search: str) -> float:
    """Seconds from a change of selection until a frame has been painted with every graph
    redrawn."""
    page.wait_for_timeout(1_000)
    return page.evaluate(_REDRAW, [graphs, search]) / 1e3


def _open_view(page: Page, tab: str) -> tuple[float, float]:
    return _at_server(page, page.locator(".tabs").get_by_role("link", name=tab, exact=True).click)


def _tabs(page: Page) -> list[str]:
    """The first is on show, so it comes last."""
    first, *others = page.locator(".tabs a").all_inner_texts()
    return [*others, first]


def view_changes(page: Page) -> dict[str, tuple[float, float]]:
    return {tab: _open_view(page, tab) for tab in _tabs(page)}


def view_rows(page: Page, run: str) -> Iterator[Row]:
    """For the run on show: each change of view, and selections in each linked view."""
    changes, selections = {}, {}
    for tab in _tabs(page):
        changes[tab] = _open_view(page, tab)
        if page.locator(".selection-bar").count():
            graphs = page.eval_on_selector_all("#page figure", "all => all.map(f => f.id)")
            graphs, here = (
                [g for g in graphs if g != "compromises"],
                page.evaluate("location.search"),
            )
            ranges = (
                f"{here}&ranges=progression_2:{0.17 + 0.03 * step:.2f},0.55" for step in range(5)
            )
            selections[tab] = median(_in_browser(page, graphs, search) for search in ranges)
            page.get_by_role("link", name="Clear").click()
            page.wait_for_timeout(1_000)
    slowest, largest = (max(figures) for figures in zip(*changes.values(), strict=True))
    times = ", ".join(f"{tab} {seconds * 1e3:.0f}" for tab, (seconds, _) in changes.items())
    yield Row(f"{run}, change of view at the server", f"{times} ms", "300 ms", slowest <= 0.3)
    yield Row(f"{run}, the largest view", f"{largest:.2f} MB", "2 MB", largest <= 2)
    times = ", ".join(f"{tab} {seconds * 1e3:.0f}" for tab, seconds in selections.items())
    yield Row(
        f"{run}, a selection in the browser",
        f"{times} ms",
        "500 ms",
        max(selections.values()) <= 0.5,
    )


def open_run(page: Page, url: str, run: Calibration) -> None:
    page.goto(f"{url}/?run={run.id}")
    page.wait_for_selector("#front canvas, #front .trace", state="attached")


def _playground_row(page: Page) -> Row:
    page.get_by_role("link", name="Playground").click()
    page.wait_for_selector("#noise .trace", state="attached")
    sliders = page.get_by_role("slider").all()[:5]
    seconds = max(_at_server(page, partial(slider.press, "End"))[0] for slider in sliders)
    return Row(
        "A playground slider, slowest of five",
        f"{seconds * 1e3:.0f} ms at the server",
        "100 ms",
        seconds <= 0.1,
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
            yield _playground_row(page)

            sizes = {"population": 5_000, "replications": 5, "generations": 25}
            large = calibrate(
                CONFLICTING.changed(criterion="both", sensitivity=True, settings=sizes),
                progress=False,
            )
            open_run(page, server.url, large)
            yield from view_rows(page, f"Conflicting targets, {len(large.front):,} front points")
