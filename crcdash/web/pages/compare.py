"""Two to four runs side by side."""

from dataclasses import replace
from functools import reduce
from typing import Any

import pandas as pd

from crcdash.calibration.run import Run
from crcdash.errors import InputError
from crcdash.models.views import View
from crcdash.reporting.figures.front import MAX_DRAWN
from crcdash.reporting.figures.histograms import parameter_histograms
from crcdash.reporting.figures.overlay import fronts_overlaid, run_groups, shared_objectives
from crcdash.reporting.figures.style import RUN_COLOURS
from crcdash.reporting.verdict import headline_of, limits_in_words
from crcdash.study.parameters import Box, Parameter
from crcdash.web.address import address_of
from crcdash.web.page import Content, Page, PageContext
from crcdash.web.views import of_model
from crcdash.web.widgets import card, download, graph, link, muted, page_heading, stack, table

MAX_RUNS = len(RUN_COLOURS)


def _runs(context: PageContext) -> dict[str, Run]:
    """By title. Titles that repeat are told apart by the runs' numbers."""
    ids = list(dict.fromkeys(context.address["runs"].split(",")))
    if not 2 <= len(ids) <= MAX_RUNS:
        raise InputError({"runs": f"choose two to {MAX_RUNS} to compare"})
    entries = [context.service.finished(id) for id in ids]
    titles = [entry.title for entry in entries]
    runs = {}
    for entry in entries:
        number = f" (run {entry.number})" if titles.count(entry.title) > 1 else ""
        runs[entry.title + number] = context.service.run(entry.id)
    return runs


def _settings(run: Run) -> list[dict[str, str]]:
    study = run.study
    settings = {name: f"{value}" for name, value in study.settings}
    settings["budget"] = f"{study.settings.simulation_budget}"
    bounds = {
        name: "{:g} to {:g}".format(*b) if isinstance(b, tuple) else f"fixed at {b:g}"
        for name, b in study.bounds.items()
    }
    targets = {f"{o.label} target": f"{o.target:g}{o.unit}" for o in run.outputs}
    limits = {f"{o.label} limits": limits_in_words(run, o) for o in run.outputs}
    model = run.model.describe(study)
    search = {"model": model, "criterion": study.criterion, "seed": f"{study.seed}"}
    return [search, targets, limits, settings, bounds]


def differences(context: PageContext) -> pd.DataFrame:
    """A row for each setting in which the runs differ, after one for what they found."""
    runs = _runs(context)
    sections = zip(*map(_settings, runs.values()), strict=True)
    settings = pd.concat([pd.DataFrame(list(each), list(runs)).T for each in sections]).fillna("–")
    results = pd.DataFrame({title: {"Result": headline_of(run)} for title, run in runs.items()})
    table = pd.concat([results, settings[settings.nunique(axis=1) > 1]])
    return table.rename_axis("Setting ").reset_index()  # no title ends in a space


def _layout(context: PageContext) -> list[Any]:
    runs, rows = _runs(context), differences(context).to_numpy().tolist()
    headers = ["Setting", *(link(title, address_of(run=run.id)) for title, run in runs.items())]
    first = next(iter(runs.values()))
    csv = download("CSV", context.address.changed(run=first.id), "differences.csv")
    same = None if rows[1:] else "Their settings are the same."
    cards = [card("What differs", table("Differences", headers, rows), beside=csv, about=same)]
    fronts: Any = muted("These runs share no objective.")
    if shared_objectives(runs):
        fronts = graph("front", "The runs' fronts", "520px")
    drawn = f"Up to {MAX_DRAWN} points of each are drawn."
    about = f"Simulated values, against each run's own targets. {drawn}"
    cards.append(card("Pareto fronts", fronts, about=about))
    if _shared_parameters(runs):
        histograms = graph("histograms", "Parameter histograms")
        about = "Those that every run has. The bounds drawn are the widest of any."
        cards.append(card("Parameter values", histograms, about=about))
    for view in _shared_views(runs):
        cards += of_model.cards(view)
    about = "Each is shown by its verified fits or, with none, by its front."
    return [page_heading(f"Comparing {len(runs)} runs", about), stack(*cards)]


def _shared_views(runs: dict[str, Run]) -> list[View]:
    model, *others = {run.model for run in runs.values()}
    return [view for view in model.views if view.compares_runs and not others]


def _shared_parameters(runs: dict[str, Run]) -> list[Parameter]:
    """Each on a log scale only if every run has it so."""
    by_name = [{parameter.name: parameter for parameter in run.parameters} for run in runs.values()]
    return [
        replace(parameter, log=all(each[name].log for each in by_name))
        for name, parameter in by_name[0].items()
        if all(name in each for each in by_name)
    ]


def _content(context: PageContext) -> Content:
    runs = _runs(context)
    groups = run_groups(runs)
    content: Content = {}
    if shared_objectives(runs):
        content["front"] = fronts_overlaid(runs)
    if parameters := _shared_parameters(runs):
        bounds = reduce(Box.widened, (run.study.box(parameters) for run in runs.values()))
        content["histograms"] = parameter_histograms(parameters, bounds, groups)
    for view in _shared_views(runs):
        content |= of_model.figures(view, next(iter(runs.values())).study, groups)
    return content


PAGE = Page(_layout, _content)
