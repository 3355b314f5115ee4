import re
import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from plotly.io.json import to_json_plotly

import crcdash
from crcdash.service.store import RunStore
from crcdash.web.address import Address
from crcdash.web.page import PageContext
from crcdash.web.pages import run as run_page
from crcdash.web.run_service import RunService
from tests.studies import small_study
from tests.web.actions import downloaded, drag, go, inside, run_id, tab, traces, type_in

HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture
def opened(page, server, result):
    page.goto(f"{server.url}/?run={result.id}")
    traces(page, "projections")
    return page


@pytest.fixture
def another_run(result, finished_home, monkeypatch):
    monkeypatch.setenv("CRCDASH_HOME", str(finished_home))
    return lambda **fields: crcdash.calibrate(small_study(**fields), progress=False)


def selection(page):
    return pd.read_csv(downloaded(page, page.locator("#selection .download")), index_col="id")


def expect_partial(page):
    expect(page.locator(".count")).to_contain_text("selected of")


@pytest.mark.parametrize(
    ("tool", "views"),
    [
        ("box", {"Fits": "fit-spread", "Parameters": "histograms"}),
        ("lasso", {"Risk factors": "risk-factors", "Disease": "prevalence"}),
    ],
    ids=["box", "lasso"],
)
def test_a_drawn_region_selects_the_points_inside_it_in_every_view(opened, result, tool, views):
    page, corners = opened, [(0.55, 0.02), (0.99, 0.5)]
    page.get_by_role("link", name="Simulated", exact=True).click()
    expect(page.locator("#projections")).not_to_contain_text("predicted")
    panel = page.locator("#projections .nsewdrag").nth(1)
    if tool == "lasso":
        panel.hover(force=True)
        page.locator('#projections [data-val="lasso"]').click()
        corners = [(0.55, 0.02), (0.99, 0.02), (0.99, 0.5), (0.55, 0.5)]
    points = inside(panel, *corners)
    axes = page.eval_on_selector(
        "#projections .js-plotly-plot", "p => [p.layout.xaxis2.range, p.layout.yaxis2.range]"
    )
    drag(page, points)
    expect_partial(page)

    sets, chosen = result.explorable, selection(page)
    across, up = (
        (np.log10((sets[f"simulated_{name}"] - target) ** 2) - low) / (high - low)
        for name, target, (low, high) in zip(
            ("early_adenoma", "crc"), (17.88, 1.46), axes, strict=True
        )
    )
    surely = sets.index[across.between(0.56, 0.98) & up.between(0.51, 0.97)]
    maybe = sets.index[across.between(0.54, 1) & up.between(0.49, 0.99)]
    assert len(surely) > 10
    assert set(surely) <= set(chosen.index) <= set(maybe)

    expect(page.locator("#front")).to_contain_text("Not selected")
    for view, graph in views.items():
        tab(page, view)
        expect(page.locator(f"#{graph}")).to_contain_text("All sets")
        expect(page.locator(".count")).to_contain_text(f"{len(chosen)} selected of")


def test_ranges_rows_and_filters_select_and_a_link_and_back_restore_them(page, server, result):
    page.goto(f"{server.url}/?run={result.id}&view=parameters")
    traces(page, "parallel")
    second_of_21_axes = 1.5 / 21.1
    drag(
        page,
        inside(
            page.locator("#parallel .nsewdrag"), (second_of_21_axes, 0.03), (second_of_21_axes, 0.5)
        ),
    )
    expect_partial(page)
    slopes, chosen = result.fits["onset_slope"], selection(page)
    assert 3 < len(chosen) < len(slopes)
    assert chosen["onset_slope"].min() > 0.99 * 0.1016
    assert slopes.drop(chosen.index).max() < 1.01 * 0.1016

    tab(page, "Fits")
    ticks = page.locator("#sets .tick")
    for count in (1, 2):
        ticks.nth(count).focus()
        page.keyboard.press("Enter")
        expect(page.locator(".count")).to_contain_text(f"{count} selected of")
    expect(ticks.nth(2)).to_be_focused()
    two, shared = selection(page), page.url
    page.go_back()
    expect(page.locator(".count")).to_contain_text("1 selected of")
    page.goto(shared)
    expect(page.locator(".chip")).to_have_count(2)
    assert selection(page).equals(two)

    page.get_by_role("link", name="Clear").click()
    expect(page.locator(".count")).to_have_text("All 30 verified fits")
    page.get_by_role("link", name="Front points").click()
    expect(page.locator(".count")).to_contain_text("front points")
    page.locator("#filters").get_by_role("link", name="Poisson").click()
    expect_partial(page)
    page.get_by_role("textbox", name="Replication").click()
    page.get_by_role("option", name="2").click()
    expected = result.front.query("criterion == 'poisson' and replication == 2")
    expect(page.locator(".count")).to_contain_text(f"{len(expected)} selected of")
    assert selection(page).index.tolist() == expected.index.tolist()


def test_weights_move_the_choice_and_pinned_sets_stand_side_by_side(page, server, result):
    squares = (result.values(result.front, "simulated") - result.targets) ** 2
    page.goto(f"{server.url}/?run={result.id}&view=choose")
    weighted = page.locator("#choices tr", has_text="your weights").locator("td").first
    expect(weighted).to_have_text(str(result.front.index[squares.sum(axis=1).argmin()]))
    page.get_by_role("slider", name="Weight on Cancer").press("End")
    expect(page).to_have_url(re.compile("weight2=2"))
    page.get_by_role("slider", name="Weight on Early adenoma").press("Home")
    expect(weighted).to_have_text(str(result.front.index[(squares @ [0.01, 1, 100]).argmin()]))

    best = [result.front.index[squares[:, target].argmin()] for target in (0, 2)]
    for set_id in best:
        page.get_by_label(f"Pin set {set_id}", exact=True).first.click()
        expect(page.locator("#pins thead")).to_contain_text(f"Set {set_id}")
    expect(page.locator("#pins")).to_contain_text(f"{result.front.loc[best[0], 'onset_max']:.4g}")
    assert pd.read_csv(downloaded(page, page.locator("#pins-csv a")))["id"].tolist() == best


def test_a_cell_of_the_heat_map_chooses_the_pair(page, server, result):
    page.goto(f"{server.url}/?run={result.id}&view=pairs")
    traces(page, "correlations")
    [cell] = inside(page.locator("#correlations .nsewdrag"), (2.5 / 18, 3.5 / 18))
    page.mouse.move(*cell)
    expect(page.locator("#correlations .hovertext")).to_be_visible()
    page.mouse.click(*cell)
    expect(page.locator("#pair")).to_contain_text("progression_1")
    expect(page.get_by_role("textbox", name="Across")).to_have_value("θ3 Delay of rise with age")


def test_every_table_figure_and_file_can_be_taken_away(opened, result, tmp_path):
    page = opened
    for graph in ("front", "projections"):
        assert (
            downloaded(page, page.locator(f"#{graph} [value=png]"))
            .read_bytes()
            .startswith(b"\x89PNG")
        )
    svg = downloaded(page, page.locator("#projections [value=svg]")).read_text()
    assert svg.count('class="point') > len(result.front)
    for view in ("Choose", "Pairs", "Search", "Surrogate check"):
        tab(page, view)
        for control in page.locator(".card .download").all():
            assert pd.read_csv(downloaded(page, control)).shape[1] > 3

    page.get_by_text("Export", exact=True).click()
    files = {a.inner_text(): downloaded(page, a) for a in page.locator(".menu a").all()}
    assert len(pd.read_csv(files["fits.csv"])) == 30
    assert "crcdash calibrate study.toml" in files["study.toml"].read_text()
    assert crcdash.Study.from_toml(files["study.toml"]) == result.study

    page.get_by_role("link", name="All runs").click()
    with page.expect_file_chooser() as chooser:
        page.click("#import-run")
    chooser.value.set_files(files["run.npz"])
    assert run_id(page) != result.id
    expect(page.locator(".count")).to_contain_text(
        f"30 verified fits and {len(result.front)} unverified"
    )


def test_runs_are_named_found_compared_reused_and_deleted(page, server, another_run, tmp_path):
    first, second = (
        another_run(name="=1+1"),
        another_run(criterion="poisson", seed=7, bounds={"onset_max": 0.02}),
    )
    page.goto(f"{server.url}/?run={second.id}&view=targets")
    page.click("#edit-run")
    page.get_by_role("dialog").get_by_label("Name", exact=True).fill(HOSTILE)
    page.get_by_role("dialog").get_by_label("Note").fill("</script><b>Zebra</b>")
    page.click("#save-run")
    expect(page.locator("#page h1")).to_have_text(HOSTILE)
    page.get_by_text("Export", exact=True).click()
    report = shutil.copy(
        downloaded(page, page.get_by_role("link", name="report.html")), tmp_path / "r.html"
    )

    page.get_by_role("link", name="All runs").click()
    page.get_by_label("Compare =1+1").click()
    expect(page.locator("#compare-link")).to_have_text("1 ticked")
    type_in(page, "Search names and notes", "zebra")
    expect(page.locator("#runs tbody tr")).to_have_count(1)
    page.get_by_label(f"Compare {HOSTILE}").click()
    page.get_by_role("link", name="Compare 2 runs").click()
    expect(page.locator("#page tbody th")).to_have_text(
        ["Result", "criterion", "seed", "onset_max"]
    )
    for graph in ("front", "histograms", "risk-factors"):
        expect(page.locator(f"#{graph} .legend")).to_contain_text(HOSTILE)
    differences = downloaded(page, page.locator("#page .download")).read_text()
    assert differences.splitlines()[0].endswith(f",'=1+1,{HOSTILE}")

    go(page, f"run={second.id}&view=targets")
    page.click("#reuse-run")
    expect(page.locator("#run")).to_be_visible()
    expect(page.get_by_label("Search seed")).to_have_value("7")
    expect(page.get_by_label("θ1 Highest onset rate, fixed at")).to_have_value("0.02")
    page.go_back()
    page.click("#delete-run")
    assert RunStore().entry(second.id)
    page.click("#confirm-delete")
    expect(page.locator("#page h1")).to_have_text("All runs")
    assert RunStore().entry(first.id)
    assert not RunStore().folder(second.id).exists()

    page.goto("about:blank")
    page.context.set_offline(True)
    page.goto(report.as_uri())
    expect(page.locator("h1")).to_have_text(HOSTILE)
    expect(page.locator(".note")).to_have_text("</script><b>Zebra</b>")
    expect(page.locator(".js-plotly-plot")).to_have_count(11)
    expect(page.locator("#methods")).to_contain_text("search seed 7")
    expect(page.locator('[data-title*="Share"]')).to_have_count(0)


GARBLED = (
    "ranges=nope:1,2;onset_max:a,b&region=log;x;1&sort=nope&first=1e99&set=nan&pins=5,x&weight0=inf"
)


@pytest.mark.parametrize(("fields", "count"), [("ids=999999", "0 selected"), (GARBLED, "All ")])
def test_an_empty_selection_or_a_garbled_address_breaks_no_view(
    result, finished_home, fields, count
):
    service = RunService(RunStore(finished_home), [])
    for view in ("fits", "choose", "parameters", "pairs", "risk-factors", "disease", "front"):
        context = PageContext(service, Address.parse(f"run={result.id}&view={view}&{fields}"))
        assert run_page._view(context)[0] == view
        content = run_page.PAGE.content(context)
        assert to_json_plotly([run_page.PAGE.layout(context), content])
        assert content["selection"][0].children.startswith(count)


def test_the_browser_draws_an_empty_selection_at_a_garbled_address(page, server, result):
    page.goto(f"{server.url}/?run={result.id}&view=search&ids=999999&{GARBLED}")
    for view in ("Parameters", "Pairs", "Pareto front"):
        tab(page, view)
        expect(page.locator(".count")).to_contain_text("0 selected")
