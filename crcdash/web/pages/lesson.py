"""The method in six steps, each a live figure with one thing to try."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from dash import html

from crcdash.analysis.errors import worst_errors
from crcdash.models.colorectal.parameters import PARAMETERS
from crcdash.reporting.figures.style import Spec
from crcdash.teaching import lesson
from crcdash.teaching import lesson_figures as figures
from crcdash.teaching.playground import TARGETS
from crcdash.teaching.playground_figures import prevalence_curves
from crcdash.web.address import Address, address_of
from crcdash.web.glossary import explained
from crcdash.web.page import Content, Event, Page, PageContext, clicked_id
from crcdash.web.pages.playground import distances, parameter_slider, values_at
from crcdash.web.widgets import aria, graph, link, page_heading, slider, slot, start_button, switch
from crcdash.wording import percent

_FIRST_OBSERVATIONS = [15, 55]
_STAGES = {
    "predicted": "As predicted",
    "simulated": "As simulated",
    "corrected": "After correction",
}


@dataclass(frozen=True)
class _Step:
    title: str
    text: str
    task: str
    show: Callable[[Address], tuple[Spec, Any]]
    """The figure, and what to say or offer under it."""
    control: Callable[[Address], Any] = lambda _: None


def _labelled_slider(
    label: str, name: str, default: int, least: int, most: int
) -> Callable[[Address], Any]:
    return lambda address: html.Div(
        [html.Span(), label, slider(label, address, name, default, min=least, max=most, step=1)],
        className="knob",
    )


def _why(address: Address) -> tuple[Spec, Any]:
    values = values_at(address)
    reading = html.Div(distances(values), className="distances")
    return prevalence_curves(values, figures.PIXELS - 50), reading


def _hypercube(address: Address) -> tuple[Spec, Any]:
    points, seed = int(address.number("points", 8, 3, 30)), int(address.number("draw", 1, 0, 1e6))
    designs = lesson.two_designs(points, seed)
    random, latin = (sum(map(len, lesson.empty_slices(design))) for design in designs)
    missed = f"the random points miss {random} and the Latin hypercube {latin}"
    again = link("Draw again", address.changed(draw=seed + 1), "button")
    return figures.designs(*designs), [html.B(f"Of the {2 * points} slices, {missed}."), again]


def _observed(address: Address) -> list[int]:
    added = [each for each in address.whole_numbers("seen") if 0 <= each < len(lesson.POSITIONS)]
    return sorted({*_FIRST_OBSERVATIONS, *added})


def _observing(address: Address, position: int) -> Address:
    return address.changed(seen=",".join(map(str, {*_observed(address), position})))


def _process(address: Address) -> tuple[Spec, Any]:
    observed = _observed(address)
    learnt = lesson.learnt_slice(observed)
    error = np.abs(learnt.mean - learnt.truth).max()
    off = f"the prediction is off by up to {error:.2g} percentage points"
    onward = _observing(address, learnt.most_uncertain)
    return figures.learning(learnt, observed), [
        html.B(f"With {len(observed)} observations, {off}."),
        link("Observe where it is least sure", onward, "button"),
        link("Start again", address.changed(seen=""), "button"),
    ]


def _dominance(address: Address) -> tuple[Spec, Any]:
    misses = lesson.misses_at(0)
    last = len(misses) - 1
    chosen = int(address.number("set", last, 0, last))
    better, worse = lesson.dominance(misses, chosen)
    if better.any():
        words = f"This set is dominated by {better.sum()}, and dominates {worse.sum()}."
        onward = address.changed(set=np.flatnonzero(better)[-1])
        step = link("Move to one that beats it", onward, "button")
    else:
        words = "Nothing dominates this set: it is on the Pareto front."
        step = link("Start again", address.changed(set=""), "button")
    return figures.dominance(misses, chosen), [html.B(words), step]


def _replay(address: Address) -> tuple[Spec, Any]:
    generation = int(address.number("generation", 0, 0, lesson.GENERATIONS))
    found = len(lesson.replay()[generation].front_genes)
    words = f"Generation {generation}: the search has kept {found} sets that nothing dominates."
    return figures.population(generation), html.B(words)


def _check(address: Address) -> tuple[Spec, Any]:
    name = address.choice("stage", _STAGES)
    stage = lesson.checked_fits()[name]
    close = float(np.mean(worst_errors(stage.outputs, TARGETS) <= 0.01))
    share = f"{percent(close)} of these {len(stage.sets)} sets"
    words = html.B(f"{_STAGES[name]}, {share} are within 1% of every target.")
    return figures.check(name, stage), [switch("Show", address, "stage", _STAGES, name), words]


_STEPS = (
    _Step(
        "Why calibrate",
        "Nobody can watch an adenoma grow, since one that is found is removed. So the model's "
        "rates are unknown, and we look for values that give the prevalence that screening does "
        "see.",
        "Move the slider. Can this one parameter meet all three targets? The model has 19.",
        _why,
        lambda address: parameter_slider(PARAMETERS[0], address),
    ),
    _Step(
        "Latin hypercube",
        "A grid of just three values for each of 19 parameters has over a billion points. A Latin "
        "hypercube covers every parameter's whole range with as few simulations as we can afford.",
        "Change the number of points, and watch for slices that are never tried.",
        _hypercube,
        _labelled_slider("Points", "points", 8, 3, 30),
    ),
    _Step(
        "Gaussian process",
        "A Gaussian process learns the simulator from a few runs and then answers in its place, as "
        "a surrogate. It is sure at what it has seen, and unsure in between.",
        "Click the plot to run the simulator there. How few runs pin the curve down?",
        _process,
    ),
    _Step(
        "Dominance",
        "In this study the targets conflict: more advanced adenomas leave fewer early ones. One "
        "set dominates another if it is better on both. Those that nothing dominates form the "
        "Pareto front.",
        "Click a point. Find one whose shaded corner is empty.",
        _dominance,
    ),
    _Step(
        "The search",
        "NSGA-II breeds new sets from good ones. In each generation it keeps those that are least "
        "dominated and least crowded, so the population moves to the front and spreads along it.",
        "Drag through the generations. When does the front stop moving?",
        _replay,
        _labelled_slider("Generation", "generation", 0, 0, lesson.GENERATIONS),
    ),
    _Step(
        "Check the answer",
        "A search on a surrogate finds the surrogate's errors too, so every answer must be "
        "simulated and corrected. Even then, three targets cannot settle 19 parameters: many "
        "different sets fit.",
        "Step from predicted to simulated to corrected. Do the sets that fit agree about onset?",
        _check,
    ),
)


def _number(address: Address) -> int:
    return int(address.number("step", 1, 1, len(_STEPS)))


def _layout(context: PageContext) -> list[Any]:
    number = _number(context.address)
    step = _STEPS[number - 1]
    tabs = [
        link(f"{n}. {each.title}", address_of(page="lesson", step=n), current=n == number)
        for n, each in enumerate(_STEPS, start=1)
    ]
    onward: Any = start_button("Now run the real thing", "example", size="xs")
    if number < len(_STEPS):
        onward = link("Next step", address_of(page="lesson", step=number + 1), "button primary")
    task = [html.P([html.B("Try: "), step.task]), step.control(context.address)]
    body = [
        html.P(explained(step.text)),
        html.Div(task, className="task"),
        graph("lesson-figure", step.title),
        html.Div(slot("reading", "row"), role="status"),
    ]
    about = "How a calibration works. Every figure is computed as you watch."
    return [
        page_heading("Lesson", about, onward),
        html.Nav(tabs, className="tabs", **aria(label="Steps")),
        html.Section(body, className="card lesson", key=str(number), **aria(label=step.title)),
    ]


def _content(context: PageContext) -> Content:
    figure, reading = _STEPS[_number(context.address) - 1].show(context.address)
    return {"lesson-figure": figure, "reading": reading}


def _react(context: PageContext, event: Event) -> Address | None:
    if (point := clicked_id(event)) is None:
        return None
    if _STEPS[_number(context.address) - 1].show is _process:
        return _observing(context.address, point)
    return context.address.changed(set=point)


PAGE = Page(_layout, _content, _react)
