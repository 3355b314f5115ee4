import re
from contextlib import ExitStack, contextmanager

import psutil
import pytest
from playwright.sync_api import expect

import crcdash
from crcdash.analysis.fronts import evenly_thinned
from crcdash.models.colorectal.model import CONFLICTING
from crcdash.reporting.figures.front import MAX_DRAWN
from crcdash.service.store import RunStore
from tests.studies import SMALL, small_study
from tests.web.actions import go, run_id, tab, traces, type_in
from tests.web.server import Server


@contextmanager
def workers_paused(server):
    with ExitStack() as stack:
        for worker in psutil.Process(server.process.pid).children():
            worker.suspend()
            stack.callback(worker.resume)
        yield


def test_the_main_job(page, home):
    with Server(home, env={"CRCDASH_WORKERS": "1"}) as server:
        page.goto(server.url)
        expect(page.locator("#run-list")).to_contain_text("None yet")
        expect(page.locator("#readiness")).to_contain_text("not cached")
        type_in(page, "θ1 Highest onset rate, to", "0.03")
        page.locator("#setup-page").get_by_text("Both", exact=True).click()
        page.get_by_text("More settings").click()
        for label, size in (
            ("Training sets", "200"),
            ("Test sets", "40"),
            ("People per set", "4000"),
            ("Population", "200"),
            ("Most generations", "60"),
            ("Fits wanted", "30"),
        ):
            type_in(page, label, size)
        expect(page.locator("#preset-sizes")).to_contain_text("200 training sets")
        page.click("#run")
        expect(page.locator("#time-left")).to_contain_text("left", timeout=60_000)

        with workers_paused(server):  # or so small a run could end while the page loads
            page.reload()
            expect(page.locator("#stage")).to_have_text(re.compile("Simulating|Fitting|Searching"))
        expect(page.locator("#has-preview")).to_be_visible(timeout=120_000)
        expect(page.locator("#front canvas").first).to_be_visible(timeout=120_000)
        run = crcdash.load_run(run_id(page))
        assert run.front["onset_max"].max() <= 0.03
        predicted = traces(page, "front")[0]
        assert predicted["type"] == "scatter3d"
        assert predicted["z"] == pytest.approx(
            evenly_thinned(run.fronts["sse"], MAX_DRAWN)["objective_crc"].tolist(), abs=1e-15
        )
        expect(page.locator("#front-reading")).to_contain_text("single point")

        tab(page, "Parameters")
        assert sum(trace["name"] == "Verified fits" for trace in traces(page, "histograms")) == 19
        page.get_by_role("link", name="Front points").click()
        expect(page.locator("#page")).to_contain_text("unverified front points")
        expect(page.locator("#histograms")).to_contain_text("Poisson")
        assert sum(trace["name"] == "Poisson" for trace in traces(page, "histograms")) == 19
        tab(page, "Risk factors")
        assert (
            sum(trace.get("name") == "SSE, median" for trace in traces(page, "risk-factors")) == 6
        )
        page.get_by_role("link", name="Surrogate check").click()
        assert len(traces(page, "surrogate-check")) > 6
        page.go_back()
        expect(page.locator("#effective-progression")).to_be_visible()

        page.get_by_role("link", name="Fits", exact=True).click()
        expect(page.locator("#page")).to_contain_text("30 verified fits")
        page.get_by_role("link", name="Verified fits").click()
        expect(page.locator("#sets tbody th").first).to_contain_text(str(run.fits.index[0]))
        page.get_by_role("link", name="Search", exact=True).click()
        assert len(traces(page, "convergence")) == 18
        expect(page.locator("#comparison-verdict")).to_contain_text("cannot give less than 0.1")

        page.click("#reuse-run")
        expect(page.locator("#readiness")).to_contain_text("Surrogates are cached")
        page.locator("#run-list a").click()
        page.get_by_role("button", name="Run a study whose targets conflict").click()
        expect(page.locator("#page h1")).to_have_text("Conflicting targets")
        page.click("#cancel")
        go(page, f"run={crcdash.calibrate(CONFLICTING.changed(settings=SMALL)).id}")
        expect(page.locator("#front-reading")).to_contain_text("real surface")
        page.get_by_role("link", name="no fit was found").click()
        expect(page.locator("ul.findings")).to_contain_text("pull against each other")
        page.goto("about:blank")
        workers = psutil.Process(server.process.pid).children(recursive=True)
    assert len(workers) >= 2
    _, alive = psutil.wait_procs(workers, timeout=10)
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in alive)
    assert [entry.status for entry in RunStore(home).entries()] == ["done", "cancelled", "done"]


def test_bad_input_is_refused_beside_its_field_and_kept(page, server, finished_home):
    before = len(RunStore(finished_home).entries())
    page.goto(server.url)
    low = type_in(page, "θ2 Steepness of rise with age, from", "0.9")
    type_in(page, "θ3 Delay of rise with age, to", "")
    type_in(page, "Cancer", "0")
    page.locator("#setup-page").get_by_text("Poisson", exact=True).click()
    page.get_by_text("More settings").click()
    type_in(page, "Population", "99999999")
    expect(page.locator("#parameter-onset_slope")).to_contain_text("above the upper bound")
    expect(page.locator("#parameter-onset_offset")).to_contain_text("upper bound is empty")
    expect(page.locator(".targets")).to_contain_text("above 0 for Poisson")
    expect(page.locator("#more-settings")).to_contain_text("from 20 to 20,000")
    with page.expect_response(lambda response: "refusal" in (response.request.post_data or "")):
        page.click("#run")
    expect(page.locator("#readiness")).to_contain_text("Fix 4 problems")
    expect(low).to_have_value("0.9")
    assert len(RunStore(finished_home).entries()) == before


def test_sliders_typed_bounds_fixing_and_reset_agree(page, server):
    page.goto(server.url)
    row = page.locator("#parameter-progression_6")
    low, high = (
        page.get_by_label(f"θ9 Stage VI to cancer, {end}", exact=True) for end in ("from", "to")
    )
    type_in(page, "θ9 Stage VI to cancer, from", "0,04")
    expect(row.get_by_role("slider").first).to_have_attribute("aria-valuenow", "0")
    row.get_by_role("slider").last.focus()
    page.keyboard.press("ArrowLeft")
    expect(high).to_have_value("0.07945")
    expect(low).to_have_value("0,04")
    row.get_by_label("Fix", exact=True).check()
    expect(page.get_by_label("θ9 Stage VI to cancer, fixed at")).to_be_visible()
    page.click("#reset-bounds")
    expect(low).to_be_visible()
    expect(low).to_have_value("0.02")
    expect(high).to_have_value("0.08")
    page.get_by_role("button", name="Conflicting targets").click()
    expect(page.get_by_label("Cancer", exact=True)).to_have_value("2.2")
    expect(page.get_by_label("θ1 Highest onset rate, fixed at")).to_be_visible()


def test_a_run_can_be_cancelled_and_its_name_stays_text(page, server):
    name = "<img src=x onerror=alert(1)>"
    page.goto(server.url)
    type_in(page, "Name", name)
    page.locator("#setup-page").get_by_text("Paper", exact=True).click()
    page.click("#run")
    expect(page.locator("#time-left")).to_contain_text("left", timeout=60_000)
    page.click("#cancel")
    expect(page.locator("#page")).to_contain_text("This run was cancelled")
    expect(page.locator("#page h1")).to_have_text(name)


def test_clicking_a_point_or_a_row_shows_that_set(page, server, result):
    page.goto(f"{server.url}/?run={result.id}")
    page.get_by_role("link", name="Front points").click()
    expect(page.locator(".count")).to_have_text(re.compile(r"All \d+ unverified front points"))
    page.get_by_role("link", name="Simulated", exact=True).click()
    expect(page.locator("#sets")).not_to_contain_text("Verified fit")
    expect(page.locator("#front")).not_to_contain_text("predicted")

    number = page.locator("#sets tbody .to-top").nth(3)
    chosen = result.front.loc[int(number.inner_text())]
    number.click()
    expect(page.locator("#set-details h2")).to_have_text(f"Set {chosen.name}")
    for column in ("predicted_crc", "simulated_crc", "onset_offset"):
        expect(page.locator("#set-details")).to_contain_text(f"{chosen[column]:.4g}")

    box, hover = page.locator("#front").bounding_box(), page.locator("#front .hovertext")
    for step in range(400):
        across, down = 0.35 + 0.015 * (step % 20), 0.2 + 0.025 * (step // 20)
        page.mouse.move(box["x"] + across * box["width"], box["y"] + down * box["height"])
        page.wait_for_timeout(60)
        if hover.count() and f"Set {chosen.name}E" not in hover.text_content():
            break
    page.wait_for_timeout(400)
    assert re.search("predicted .* simulated .* target", hover.text_content())
    hovered = re.match(r"Set \d+", hover.text_content())[0]
    page.mouse.down()
    page.mouse.up()
    expect(page.locator("#set-details h2")).to_have_text(hovered)
    expect(page.locator('[data-title*="Share"]')).to_have_count(0)


def test_a_missing_or_damaged_run_says_so(page, server, finished_home):
    store = RunStore(finished_home)
    store.end(damaged := store.add(small_study(), "me"), "me", "done")
    store.folder(damaged).mkdir()
    store.result_path(damaged).write_bytes(b"PK")
    page.goto(f"{server.url}/?run={damaged}")
    expect(page.locator("#page")).to_contain_text("damaged")
    page.goto(f"{server.url}/?run=unknown")
    expect(page.locator("#page")).to_contain_text("No such run")
