import re

from playwright.sync_api import expect

import crcdash
from tests.web.actions import inside, tab, traces


def test_the_playground_follows_its_sliders_and_hands_over_to_the_search(page, server):
    page.goto(f"{server.url}/?page=playground")
    expect(page.locator("#distances")).to_contain_text("30.3% against 17.88%")
    lives = traces(page, "lives")
    page.get_by_role("slider", name="θ1 Highest onset rate").press("Home")
    halved = crcdash.simulate({"onset_max": 0.02401 / 2}, engine="exact")["early_adenoma"].item()
    expect(page.locator("#distances")).to_contain_text(f"{halved:.3g}% against 17.88%")
    assert traces(page, "lives") != lives
    page.get_by_role("link", name="Reset").click()
    expect(page.get_by_role("slider").first).to_have_attribute("aria-valuenow", "0")
    expect(page.locator("#distances")).to_contain_text("30.3%")

    page.get_by_role("button", name="Now let the search try").click()
    expect(page.locator("#page h1")).to_have_text("Example")
    page.click("#cancel")
    expect(page.locator("#page")).to_contain_text("was cancelled")


def test_each_step_of_the_lesson_answers_to_its_one_thing_to_try(page, server):
    page.goto(f"{server.url}/?page=lesson")
    reading = page.locator("#reading")
    expect(reading).to_contain_text("+70%")
    page.get_by_role("slider").press("End")
    expect(reading).not_to_contain_text("+70%")

    tab(page, "2. Latin hypercube")
    page.get_by_role("slider").press("End")
    expect(reading).to_contain_text(re.compile(r"Of the 60 slices.* Latin hypercube 0\."))

    tab(page, "3. Gaussian process")
    expect(reading).to_contain_text("With 2 observations")
    traces(page, "lesson-figure")
    [place] = inside(page.locator("#lesson-figure .nsewdrag"), (0.85, 0.3))
    page.mouse.move(*place)
    expect(page.locator("#lesson-figure .hovertext")).to_be_visible()
    page.mouse.click(*place)
    expect(reading).to_contain_text("With 3 observations")

    tab(page, "4. Dominance")
    expect(reading).to_contain_text("is dominated by")
    before = reading.inner_text()
    page.get_by_role("link", name="Move to one that beats it").click()
    expect(reading).not_to_have_text(before, use_inner_text=True)

    tab(page, "5. The search")
    page.get_by_role("slider").press("End")
    expect(reading).to_contain_text("Generation 30")

    tab(page, "6. Check the answer")
    expect(reading).to_contain_text("As predicted, 100%")
    page.get_by_role("link", name="As simulated").click()
    expect(reading).to_contain_text(re.compile(r"As simulated, \d(\.\d)?%"))
    page.get_by_role("link", name="After correction").click()
    expect(reading).to_contain_text(re.compile(r"After correction, (9\d|100)%"))
