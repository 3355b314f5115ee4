import io
import re
import tempfile
import threading
from urllib.parse import parse_qs

import pandas as pd
import pytest
from playwright.sync_api import expect
from waitress import create_server

import crcdash
from crcdash.risk import experiment
from crcdash.risk.example import example_patients
from crcdash.service.store import RunStore
from crcdash.web.app import create_app
from crcdash.web.assess import paper, upload_store
from crcdash.web.assess.session import EXAMPLE
from tests.risk.cohorts import FILES
from tests.web.actions import downloaded, tab, traces
from tests.web.test_accessibility import AXE, serious_findings

MARKUP = "<img src=x onerror=alert(1)>"
SMALL = b"risk,outcome\n0.2,0\n0.6,1\n"


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    """A server in this process, so that its temporary files can be watched."""
    app = create_app(RunStore(tmp_path_factory.mktemp("assess")))
    server = create_server(app.server, host="127.0.0.1", port=0)
    threading.Thread(target=server.run, daemon=True).start()
    return f"http://127.0.0.1:{server.effective_port}"


@pytest.fixture
def app(store):
    return create_app(store).server


def upload(page, name, content):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a file").click()
    chooser.value.set_files({"name": name, "mimeType": "text/csv", "buffer": content})


def choose(page, group, option):
    link = page.get_by_role("group", name=group, exact=True).get_by_role(
        "link", name=option, exact=True
    )
    link.click()
    expect(link).to_have_attribute("aria-current", "true")


def send(client, content):
    """The key of an uploaded table, and the address of its corrected risks."""
    key = client.post(f"/assess-upload?step=start&size={len(content)}").json["table"]
    client.post(f"/assess-upload?step=part&table={key}&at=0", data=content)
    search = client.post(f"/assess-upload?step=finish&table={key}", data="t.csv").json["search"]
    assert parse_qs(search)["table"] == [key]
    return key, f"/assess-files/corrected.csv{search}"


def test_a_table_goes_from_upload_to_report_without_touching_the_disk(
    page, url, monkeypatch, tmp_path
):
    people = example_patients(14_000).replace({"yes": "dead", "no": "alive", "North": MARKUP})
    people.loc[3, "risk_simple"] = None
    content = people.to_csv(index=False).encode()
    expected = crcdash.assess(people, "risk_simple", "died", event="dead", group="hospital")
    page.goto(f"{url}/?page=assess&view=columns&table=lost")
    expect(page.locator("#upload-error")).to_contain_text("no longer held")
    upload(page, "empty.csv", b"risk,outcome\n")
    expect(page.locator("#upload-error")).to_have_text(
        "empty.csv: has a header but no rows below it"
    )

    spooled, make = [], tempfile.TemporaryFile
    monkeypatch.setattr(
        tempfile, "TemporaryFile", lambda *a, **k: spooled.append(a) or make(*a, **k)
    )
    assert len(content) > 600_000
    upload(page, "ward.csv", content)
    expect(page.locator("#reading")).to_contain_text("say which is the event")
    expect(page.locator("#roles")).to_contain_text("alive · alive")
    choose(page, "The event is", "dead")
    choose(page, "Role of hospital", "Group")
    expect(page.locator("#reading")).to_contain_text("risk_simple is missing (line 5)")
    assert not any(word in page.url for word in ("dead", "ward", "hospital"))
    rows = page.request.get(page.url.replace("/?", "/assess-files/corrected.csv?")).body()
    assert len(rows) > 1_100_000
    assert spooled == []

    page.get_by_role("link", name="Check calibration").click()
    expect(page.locator("#verdict h2")).to_contain_text("in a subgroup")
    expect(page.locator("#statistics-text")).to_contain_text(f"{expected.summary['brier']:.4f}")
    expect(page.locator("#calibration .errorbar")).to_have_count(10)
    tab(page, "By features")
    expect(page.locator("#cluster-table-text")).to_contain_text("operation = urgent")
    expect(page.locator("#groups")).to_contain_text("hospital = <img src=x")
    page.get_by_role("textbox", name="Up").click()
    page.get_by_role("option", name="Predicted risk").click()
    expect(page.locator("#cluster-map .ytitle")).to_have_text("Predicted risk")

    tab(page, "Recalibrate")
    choose(page, "Method", "By group")
    page.get_by_label("Treatment threshold, %").fill("12.5")
    moved = expected.reclassification(0.125).loc[("group", "moves up"), "n"]
    expect(page.locator("#reclassification-heading")).to_contain_text(f"at 12.5%: {moved:,} people")
    expect(page.get_by_role("link", name="Corrected risks")).to_have_attribute(
        "href", re.compile("12.5")
    )
    corrected = pd.read_csv(downloaded(page, page.get_by_role("link", name="Corrected risks")))
    assert (corrected["risk_simple_group_move"] == "moves up").sum() == moved

    tab(page, "Compare")
    choose(page, "Model", "risk_overfitted")
    expect(page.locator("#populations-heading")).to_contain_text("risk_overfitted, across hospital")
    page.get_by_text("Export").click()
    report = downloaded(page, page.get_by_role("link", name="report.html"))
    address = page.url
    page.get_by_role("button", name="Forget this table").click()
    expect(page.locator("#drop-risks")).to_be_visible()
    assert page.request.get(address.replace("/?", "/assess-files/corrected.csv?")).status == 404

    page.goto(report.rename(tmp_path / "report.html").as_uri())
    expect(page.locator("main")).to_contain_text(f"hospital = {MARKUP}")
    expect(page.locator("#model2-calibration .errorbar")).to_have_count(10)
    drawn = page.eval_on_selector("#model1-cluster-map", "plot => plot.data.map(t => t.mode)")
    assert set(drawn) == {"lines", "markers+text"}


def test_the_page_asks_for_the_outcome_and_for_each_scale(page, url):
    old, new = (f"predicted_risk_of_death_within_30_days_{end}" for end in ("old", "new"))
    people = pd.read_csv(FILES / "patients-two-scales.csv")
    people = people.rename(columns={"risk_old": old, "risk_new": new})
    page.goto(f"{url}/?page=assess")
    upload(page, "two.csv", people.to_csv(index=False).encode())
    question = page.get_by_role("group", name="Which column is the outcome?")
    expect(question.get_by_role("link")).to_have_text(["male", "mortality_30d"])
    question.get_by_role("link", name="mortality_30d").click()
    expect(page.locator("#reading")).to_contain_text(f"column {new}: runs from")
    choose(page, f"{new} runs from", "0 to 100")
    expect(page.locator("#reading")).to_contain_text(
        f"{old} averages {people[old].mean():.1%}; {new} averages {people[new].mean():.1f}%"
    )
    expect(page.locator("#reading")).to_contain_text("encounter is kept")
    choose(page, "Role of male", "Identifier")
    rows = page.request.get(page.url.replace("/?", "/assess-files/corrected.csv?")).text()
    assert rows.startswith("source_line,encounter,male,mortality_30d,")

    page.get_by_role("link", name="Check calibration").click()
    tab(page, "Compare")
    choose(page, "Model", new)
    expect(page.locator("#verdict")).to_contain_text(f"Model: {new}. Outcome: mortality_30d = 1.")


def test_the_papers_experiment_is_one_click_away(page, url, monkeypatch):
    monkeypatch.setattr(paper, "over_seeds", lambda: experiment.over_seeds(12))
    page.goto(f"{url}/?page=assess")
    page.get_by_role("link", name="Run the paper's experiment").click()
    expect(page.locator("#seed-reading")).to_contain_text("With seed 1,")
    expect(page.locator("#table-1-text tbody tr")).to_have_count(4)
    expect(page.locator("#seeds-text")).to_contain_text("of 12 seeds")
    assert [trace["type"] for trace in traces(page, "input-space")].count("contour") == 2
    page.get_by_role("link", name="Next seed").click()
    expect(page.locator("#seed-reading")).to_contain_text("With seed 2,")


@pytest.mark.skipif(not AXE.exists(), reason="needs axe-core, which `make test` gets with npm")
def test_the_example_is_accessible_and_fits_a_tablet(page, url):
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 768, "height": 1024})
    page.goto(f"{url}/{EXAMPLE.changed(view='columns').search}")
    for view, ready in (("Columns", "#roles table"), ("Recalibrate", "#corrected .trace")):
        tab(page, view)
        expect(page.locator(ready).first).to_be_attached()
        page.wait_for_timeout(300)  # for colours to finish fading
        assert serious_findings(page) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= 768


def test_only_the_browser_that_sent_a_table_can_reach_it(app):
    mine, theirs = app.test_client(), app.test_client()
    key, address = send(mine, SMALL)
    assert theirs.get(address).status_code == 404
    send(theirs, SMALL)
    theirs.post(f"/assess-upload?step=forget&table={key}")
    assert theirs.get(address).status_code == 404
    answer = mine.get(address)
    assert pd.read_csv(io.StringIO(answer.text))["risk"].tolist() == [0.2, 0.6]
    assert answer.headers["Cache-Control"] == "no-store"


def test_tables_expire_and_are_bounded(app, monkeypatch):
    mine, theirs = app.test_client(), app.test_client()
    addresses = [send(mine, SMALL)[1] for _ in range(5)]
    assert [mine.get(address).status_code for address in addresses] == [404, 200, 200, 200, 200]
    assert (
        "limit of 400 MB" in theirs.post("/assess-upload?step=start&size=400000001").json["error"]
    )
    monkeypatch.setattr(upload_store, "MAX_BYTES", 1_000)
    assert "does not fit" in theirs.post("/assess-upload?step=start&size=900").json["error"]
    assert mine.get(addresses[-1]).status_code == 200
    monkeypatch.setattr(upload_store, "IDLE_SECONDS", 0)
    assert mine.get(addresses[-1]).status_code == 404
