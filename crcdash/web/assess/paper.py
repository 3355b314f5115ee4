"""The paper's experiment, with one seed and over many."""

from typing import Any

from dash import Dash, Input, Output, html

from crcdash.reporting.figures.dark import darkened
from crcdash.risk.experiment import SEEDS, Experiment, over_seeds, run_experiment
from crcdash.risk.figures.paper import experiment_sections, reading, seeds_section
from crcdash.web.address import Address, address_of
from crcdash.web.assess.cards import cards, filled
from crcdash.web.page import Content, Event, clicked_id
from crcdash.web.widgets import card, graph, link, page_heading, slot

ADDRESS = address_of(page="assess", view="paper")


def _experiment(address: Address) -> Experiment:
    return run_experiment(int(address.number("seed", 1, 1, 1e6)))


def layout(address: Address) -> list[Any]:
    about = "Ohno-Machado, Resnic and Matheny's simulation, in which the true risks are known."
    seeds = card(
        "Is the paper's result typical?",
        html.P(f"Running {SEEDS} seeds…", id="seeds-text", className="muted", role="status"),
        graph("seeds", "Both models over all seeds", id="seeds-graph"),
    )
    parts = [
        html.Div(slot("seed-reading"), className="card risk-verdict", role="status"),
        cards(experiment_sections(_experiment(address)), {}),
        seeds,
    ]
    heading = page_heading("The paper's experiment", about, slot("seed-choice", "row"))
    return [heading, html.Div(parts, className="stack")]


def content(address: Address) -> Content:
    experiment = _experiment(address)
    return filled(experiment_sections(experiment)) | {
        "seed-reading": html.H2(reading(experiment)),
        "seed-choice": [
            link("Check your own risks", address_of(page="assess"), "button"),
            link("Next seed", address.changed(seed=experiment.seed + 1), "button primary"),
        ],
    }


def react(address: Address, event: Event) -> Address | None:
    seed = clicked_id(event)
    return address.changed(seed=seed) if seed and event["figure"] == "seeds" else None


def register(app: Dash) -> None:
    # Apart from the page's content, which would otherwise wait some seconds for it.
    @app.callback(
        Output("seeds-graph", "figure"),
        Output("seeds-text", "children"),
        Input("seeds-graph", "id"),
        Input("theme", "forceColorScheme"),
    )
    def show_seeds(_: str, theme: str) -> Any:
        section = seeds_section(over_seeds())
        words = f"{section.about} Click a point to show its seed above."
        return darkened(section.figure) if theme == "dark" else section.figure, words
