import os
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.web.actions import go

AXE = Path(sys.prefix) / "node_modules/axe-core/axe.min.js"
VIEWS = {
    "light": ("front", "targets", "choose", "pairs", "posterior", "search"),
    "dark": ("fits", "parameters", "disease", "sensitivity", "surrogates"),
}


def serious_findings(page):
    if not page.evaluate("Boolean(window.axe)"):
        page.evaluate(AXE.read_text())
    # Plotly's drawings are most of the nodes, and hold no control. Their toolbars are checked.
    run = "axe.run({exclude: ['.main-svg']}, {resultTypes: ['violations']})"
    found = page.evaluate(run)["violations"]
    return [
        (rule["id"], node["html"][:120], node["failureSummary"][:200])
        for rule in found
        for node in rule["nodes"][:2]
        if rule["impact"] in ("serious", "critical")
    ]


@pytest.mark.skipif(
    not AXE.exists() and not os.environ.get("CI"),
    reason="needs axe-core, which `make test` gets with npm",
)
@pytest.mark.parametrize("theme", ["light", "dark"])
def test_axe_finds_nothing_serious(page, server, drawn, theme):
    page.emulate_media(color_scheme=theme)
    places = {"": "#readiness p", "page=runs": "#runs table", "page=playground": "#lives .trace"}
    places |= {f"page=lesson&step={step}": "#reading b" for step in [2 if theme == "light" else 6]}
    places |= {
        f"run={drawn.id}&view={view}&pins=200&ranges=onset_max:0,1": (
            f".tabs [aria-current=true][href*='view={view}']"
        )
        for view in VIEWS[theme]
    }
    page.goto(server.url)
    expect(page.locator("html")).to_have_attribute("data-mantine-color-scheme", theme)
    findings = {}
    for place, ready in places.items():
        go(page, place)
        expect(page.locator(ready).first).to_be_attached()
        page.wait_for_timeout(300)  # for colours to finish fading
        findings[place] = serious_findings(page)
    assert {place: found for place, found in findings.items() if found} == {}


def test_the_theme_reaches_the_figures_and_is_remembered(page, server):
    page.goto(f"{server.url}/?page=playground")
    plot = page.locator("#curves .main-svg").first
    expect(plot).to_have_css("background-color", "rgb(255, 255, 255)")
    page.get_by_label("Dark theme").check()
    expect(plot).to_have_css("background-color", "rgb(29, 35, 44)")
    page.reload()
    expect(plot).to_have_css("background-color", "rgb(29, 35, 44)")


def test_nothing_overflows_a_tablet(page, server, result):
    page.set_viewport_size({"width": 768, "height": 1024})
    page.goto(server.url)
    places = {
        "": "#readiness p",
        "page=playground": "#lives .trace",
        "page=lesson&step=2": "#reading b",
    }
    places |= {
        f"run={result.id}": "#front .legend",
        f"run={result.id}&view=choose": "#choices table",
    }
    for place, ready in places.items():
        if place:
            go(page, place)
        expect(page.locator(ready).first).to_be_attached()
        assert page.evaluate("document.documentElement.scrollWidth") <= 768, place
