"""Sections as cards, and a verdict as a banner."""

from collections.abc import Iterable, Mapping
from typing import Any

from dash import html

from crcdash.risk.figures.section import Section
from crcdash.risk.verdict import Verdict
from crcdash.web.glossary import explained
from crcdash.web.page import Content
from crcdash.web.widgets import aria, graph, muted, slot, table


def cards(sections: Iterable[Section], controls: Mapping[str, Any]) -> html.Div:
    """Empty frames, each with the `controls` of its name."""
    frames = [
        html.Section(
            [
                slot(f"{each.name}-heading", "section-heading"),
                controls.get(each.name),
                graph(each.name, each.title) if each.figure else None,
                slot(f"{each.name}-text", "stack"),
            ],
            className="card wide" if each.is_wide else "card",
        )
        for each in sections
    ]
    return html.Div(frames, className="sections")


def filled(sections: Iterable[Section]) -> Content:
    content: Content = {}
    for each in sections:
        tables = [table(each.title, text.headers, text.rows) for text in each.tables]
        content[f"{each.name}-heading"] = [html.H2(explained(each.title)), muted(each.about)]
        content[f"{each.name}-text"] = [*tables, *map(muted, each.notes)]
        content[each.name] = each.figure
    return content


def banner(verdict: Verdict, in_full: bool) -> html.Section:
    lists = ((verdict.findings, "reasons"), (verdict.cautions, "findings")) if in_full else ()
    return html.Section(
        [
            html.H2(verdict.headline),
            muted(verdict.subject),
            *(html.Ul([*map(html.Li, lines)], className=look) for lines, look in lists if lines),
        ],
        className=f"card risk-verdict {verdict.level.replace(' ', '-')}",
        **aria(label="Verdict"),
    )
