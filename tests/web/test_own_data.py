"""Users' own targets, models and tables, and posteriors, on the page."""

import io
import re

import pandas as pd
from playwright.sync_api import expect

from tests import own_models, posteriors
from tests.web.actions import downloaded, inside, tab, traces, type_in, upload, wait_for_run

HOSTILE = "<img src=x onerror=alert(1)>"


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def edit_cell(page, row, column, text):
    page.locator(f'#target-grid [row-index="{row}"] [col-id="{column}"]').click()
    page.locator("#target-grid .ag-cell-inline-editing input").fill(text)
    page.keyboard.press("Enter")


def test_targets_are_uploaded_corrected_and_kept_through_a_bad_file(page, server):
    page.goto(server.url)
    type_in(page, "Name", "Typed first")
    button(page, "Edit or upload").click()
    template = downloaded(page, page.get_by_role("link", name="Template")).read_text()
    assert "crc,male,55,79,1.46" in template

    upload(
        page,
        "Upload CSV, TSV or xlsx",
        {
            "mine.csv": (
                "Registry\n\nName;Sex;Value;SE;Source\nEarly "
                "adenoma;women;0,12;0,5;x\ncrc;men;1,2;0,1;y"
            )
        },
    )
    expect(page.locator("#targets-source")).to_have_text(
        "Read 2 rows from mine.csv. Not used: Source."
    )
    expect(page.locator("#targets-preview")).to_contain_text(
        "Row 1, early_adenoma_female_55_79: looks like a fraction"
    )
    edit_cell(page, 0, "value", "12,5")
    expect(page.locator("#targets-preview")).to_contain_text("2 targets to fit")

    page.get_by_label("Pasted table").fill("name\tvalue\ncrc\tlots")
    button(page, "Read pasted table").click()
    expect(page.locator("#targets-unread")).to_contain_text("line 2, value: 'lots' is not a number")
    page.locator('#target-grid [row-index="1"] input[type=checkbox]').check()
    button(page, "Remove ticked rows").click()
    expect(page.locator("#targets-preview")).to_contain_text("1 target to fit")
    button(page, "Use these targets").click()
    expect(page.get_by_label("Early adenoma, women 55–79", exact=True)).to_have_value("12.5")
    expect(page.get_by_label("Name", exact=True)).to_have_value("Typed first")

    for sex in ("male", "female"):
        rows = "".join(f"{year},{age},0.01\n" for year in (2019, 2020) for age in range(100))
        file = {f"{sex}.csv": f"Year,Age,qx\n{rows}"}
        if sex == "male":
            upload(page, "Upload a life table", file)
            expect(page.locator("#life_table-error")).to_contain_text("has the years 2019 to 2020")
            page.get_by_label("Year, if it has several").fill("2020")
        upload(page, "Upload a life table", file)
        expect(page.locator("#life_table-words")).to_contain_text(sex.capitalize())
    expect(page.locator("#life_table-words")).to_contain_text("follow your life table")
    expect(page.locator("#readiness")).to_contain_text("not cached yet")


def test_priors_are_shown_as_read_and_never_free_what_is_fixed(page, server):
    page.goto(server.url)
    priors = "Parameter,Dist,lb,ub,Source\nonset_max,unif,0.02,0.022,x\n"
    upload(page, "Upload priors", {"priors.csv": priors + "female_onset,unif,0.3,0.5,y"})
    expect(page.locator("#priors-words")).to_contain_text("Uniform from 0.02 to 0.022")
    expect(page.locator("#priors-source")).to_contain_text("Not used: Source.")
    expect(page.locator("#parameter-female_onset")).to_contain_text("is fixed at 0.394")
    expect(page.locator("#readiness")).to_contain_text("Fix 1 problem")
    page.locator("#parameter-female_onset").get_by_label("Fix", exact=True).uncheck()
    expect(page.locator("#parameter-onset_max")).to_contain_text("between 0.02 and 0.022")


def test_an_offered_model_is_run_and_then_given_a_posterior(page, server, finished_home):
    page.goto(server.url)
    button(page, "Signed").click()
    expect(page.locator("#readiness")).to_contain_text("At most 600 simulations")
    button(page, "Run").click()
    first = wait_for_run(page, finished_home)
    expect(page.locator(".tabs")).not_to_contain_text("Risk factors")
    tab(page, "Failures")
    expect(page.get_by_role("group", name="Reasons")).to_contain_text("the solver did not converge")

    tab(page, "Posterior")
    button(page, "Draw the posterior").click()
    expect(page.locator("#posterior-error")).to_contain_text("standard error of tiny: is empty")
    for name, error in (("tiny", "2e-10"), ("huge", "5e6"), ("plain", "0,5")):
        page.get_by_label(f"Standard error of {name}").fill(error)
    button(page, "Draw the posterior").click()
    expect(page).not_to_have_url(re.compile(first))
    wait_for_run(page, finished_home)
    expect(page.get_by_text("300 equally weighted draws")).to_be_visible()
    draws = downloaded(page, page.locator(".card").get_by_role("link", name="posterior.csv"))
    assert len(pd.read_csv(draws)) == 300


def test_tables_go_from_a_first_design_to_verified_fits(page, server, finished_home):
    def results_of(batch):
        outputs = pd.DataFrame([own_models.linear(row, 0) for row in batch.to_dict("records")])
        return outputs.rename(columns={"y0": HOSTILE}).assign(run=batch["run"]).to_csv(index=False)

    page.goto(server.url)
    button(page, "Runs made elsewhere").click()
    page.get_by_text("No runs yet?").click()
    page.get_by_label("A line for each parameter").fill("a -2 2\nb, -2, 2\nc;-2,5;2")
    design = downloaded(page, button(page, "Download the design")).read_text()
    upload(
        page,
        "Upload tables",
        {"design.csv": design, "outputs.csv": results_of(pd.read_csv(io.StringIO(design)))},
    )
    button(page, "Edit or upload").click()
    table = pd.DataFrame(map(dict, posteriors.LINEAR.targets))[["name", "value", "se"]].replace(
        "y0", HOSTILE
    )
    page.get_by_label("Pasted table").fill(table.to_csv(sep="\t", index=False))
    button(page, "Read pasted table").click()
    expect(page.locator("#targets-preview")).to_contain_text("4 targets to fit")
    button(page, "Use these targets").click()
    expect(page.locator("#parameter-c")).to_be_visible()
    page.get_by_text("More settings").click()
    for label, size in (("Population", "40"), ("Most generations", "5"), ("Fits wanted", "7")):
        type_in(page, label, size)
    expect(page.locator("#preset-sizes")).to_contain_text("of 40 sets")
    button(page, "Run").click()

    wait_for_run(page, finished_home)
    expect(page.locator("#gap")).to_contain_text("nothing is verified yet")
    page.get_by_role("textbox", name="X", exact=True).click()
    page.get_by_role("option", name="y3").click()
    page.wait_for_function(
        "document.querySelector('#front "
        ".js-plotly-plot').layout.scene?.xaxis.title.text.startsWith('y3')"
    )
    for view in ("Targets", "Choose", "Parameters", "Sensitivity", "Surrogate check", "Fits"):
        tab(page, view)
    assert {trace["name"] for trace in traces(page, "fit-spread")} == {"SSE, predicted", "Target"}
    batch = downloaded(page, page.get_by_role("link", name="Next batch")).read_text()

    button(page, "Bring results back").click()
    expect(page.locator("#table-list li")).to_have_count(2)
    upload(
        page,
        "Upload tables",
        {"batch.csv": batch, "results.csv": results_of(pd.read_csv(io.StringIO(batch)))},
    )
    expect(page.locator("#table-list li")).to_have_count(4)
    button(page, "Run").click()
    wait_for_run(page, finished_home)
    expect(page.locator("#gap")).to_contain_text("7 verified fits")


def test_a_posterior_is_shown_beside_the_pareto_sets_with_its_sensitivity(page, server, drawn):
    page.goto(f"{server.url}/?run={drawn.id}&view=posterior")
    assert {"Prior", "Posterior", "SSE", "Verified fits"} <= {
        trace["name"] for trace in traces(page, "marginals")
    }
    page.locator(".card").get_by_role("link", name="Disease").click()
    assert {"Posterior, median", "SSE, median"} <= {
        trace.get("name") for trace in traces(page, "prevalence")
    }

    tab(page, "Sensitivity")
    traces(page, "sobol")
    page.mouse.click(*inside(page.locator("#sobol .nsewdrag"), (0.85, 0.5))[0])
    expect(page.locator("#effect")).to_contain_text("Cancer by θ7 Stage IV to V")
    expect(page.get_by_role("group", name="Further targets").locator("tbody tr")).to_have_count(10)
