"""The views that a run's model brings with it."""

from collections.abc import Sequence
from typing import Any

from crcdash.models.views import View
from crcdash.reporting.figures.groups import Group, groups_of
from crcdash.reporting.figures.model_views import model_figure, thinning_of
from crcdash.study.study import Study
from crcdash.web.page import Content, Page, PageContext
from crcdash.web.widgets import card, graph, slot


def cards(view: View, beside_first: Any = None) -> list[Any]:
    return [
        card(
            figure.title,
            graph(figure.name, figure.title),
            about=figure.about,
            beside=beside_first if figure is view.figures[0] else None,
        )
        for figure in view.figures
    ]


def figures(view: View, study: Study, groups: Sequence[Group]) -> Content:
    return {figure.name: model_figure(figure, study, groups) for figure in view.figures}


def page_of(view: View) -> Page:
    def content(context: PageContext) -> Content:
        groups = groups_of(context.selected)
        showing = context.selected.in_words + thinning_of(view.figures[0], groups)
        return {**figures(view, context.run.study, groups), "showing": showing}

    return Page(lambda _: cards(view, slot("showing", "muted")), content)
