import re

from playwright.sync_api import expect

from crcdash.service.store import RunStore
from tests.team.instance import wait_until


def type_in(page, label, text):
    field = page.get_by_label(label, exact=True)
    field.fill(text)
    field.blur()
    return field


def traces(page, graph):
    page.wait_for_function(f"document.querySelector('#{graph} .js-plotly-plot')?.data?.length")
    return page.eval_on_selector(f"#{graph} .js-plotly-plot", "plot => plot.data")


def run_id(page):
    page.wait_for_url(re.compile("run="))
    return re.search(r"run=(\w+)", page.url)[1]


def go(page, search):
    """As a link does, without loading the page again."""
    page.evaluate(
        "(search) => dash_clientside.set_props('address', { data: search })", f"?{search}"
    )


def wait_for_run(page, home):
    """Wait on another page, since drawing the live front with no GPU starves the workers."""
    id, search, store = run_id(page), page.url.partition("?")[2], RunStore(home)
    go(page, "page=runs")
    expect(page.locator("#runs table")).to_be_visible()
    wait_until(lambda: not store.entry(id).is_active)
    go(page, search)
    expect(page.locator(".tabs")).to_be_visible()
    return id


def tab(page, name):
    link = page.locator(".tabs").get_by_role("link", name=name, exact=True)
    link.click()
    expect(link).to_have_attribute("aria-current", "true")


def drag(page, points):
    page.mouse.move(*points[0])
    page.mouse.down()
    for point in points[1:]:
        page.mouse.move(*point, steps=5)
    page.mouse.up()


def inside(locator, *shares):
    """Points on the page, from shares of an element's width and height."""
    locator.scroll_into_view_if_needed()
    box = locator.bounding_box()
    return [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in shares]


def downloaded(page, control):
    with page.expect_download() as download:
        control.click()
    return download.value.path()


def upload(page, button, files):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name=button).click()
    chooser.value.set_files(
        [{"name": n, "mimeType": "text/csv", "buffer": text.encode()} for n, text in files.items()]
    )
