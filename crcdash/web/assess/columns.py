"""Choosing what each column is for, beside a preview."""

import re
from collections.abc import Iterator
from typing import Any

import pandas as pd
from dash import html

from crcdash.errors import InputError
from crcdash.io.tables import cell_text
from crcdash.risk.cautions import cautions_about_rows
from crcdash.risk.cohort import Cohort
from crcdash.risk.columns import label_key
from crcdash.risk.suggesting import possible_outcomes
from crcdash.web.address import Address
from crcdash.web.assess.session import ROLES, SINGLE_ROLES, RiskSession
from crcdash.web.page import Content
from crcdash.web.widgets import aria, card, link, muted, slot, switch, table
from crcdash.wording import people, rate

_PREVIEW_ROWS = 4
_SETTINGS = {"": "Other people", "development": "These people"}


def layout() -> html.Div:
    about = (
        "Features must have been known when the risk was predicted. A group names "
        "populations, such as hospitals. Identifiers are kept beside the corrected risks."
    )
    choosing = card("What is each column for?", slot("roles"), about=about)
    reading = card("How to read them", slot("reading", "stack"))
    return html.Div([choosing, html.Div(reading, className="sticky-aside")], className="with-aside")


def content(session: RiskSession) -> Content:
    cells = session.table.cells
    rows = []
    for at, header in enumerate(cells):
        preview = html.Span(_preview(cells[header]), className="excerpt")
        rows.append([header or "(no name)", preview, _roles(session, at, header)])
    if session.columns("outcome"):
        status = html.Div(_readiness(session), className="stack", role="status")
        reading = [*_questions(session), status]
    else:
        reading = [_outcome_question(session)]
    return {"roles": table("Columns", ["Column", "First rows", "Role"], rows), "reading": reading}


def in_page_terms(error: InputError) -> str:
    """Without the command line's options."""
    return re.sub(r" \(--[\w-]+\)", "", str(error))


def _preview(column: pd.Series) -> str:
    return " · ".join(cell_text(cell)[:20] or "(empty)" for cell in column.iloc[:_PREVIEW_ROWS])


def _roles(session: RiskSession, column: int, header: str) -> html.Div:
    present = next((role for role in ROLES if column in session.columns(role)), "")
    links = [
        link(text, _with_role(session, column, role), current=role == present)
        for role, text in (ROLES | {"": "Ignore"}).items()
    ]
    return html.Div(links, className="switch", role="group", **aria(label=f"Role of {header}"))


def _with_role(session: RiskSession, column: int, role: str) -> Address:
    roles = {each: [at for at in session.columns(each) if at != column] for each in ROLES}
    if role:
        roles[role] = [column] if role in SINGLE_ROLES else [*roles[role], column]
    event = session.address["event"] if roles["outcome"] == session.columns("outcome") else ""
    fields = {each: ",".join(map(str, columns)) for each, columns in roles.items()}
    return session.address.changed(**fields, event=event, model="", across="", up="")


def _questions(session: RiskSession) -> list[Any]:
    address, labels = session.address, session.outcome_labels
    try:
        event = label_key(session.check.cohort.event)
    except InputError:
        event = None
    chosen = next((str(at) for at, name in enumerate(labels) if label_key(name) == event), "")
    events = {str(at): name for at, name in enumerate(labels)}
    only = len(labels) == 1 and event is None
    return [
        link(f"{events['0']} is the event", address.changed(event=0), "button") if only else None,
        switch("The event is", address, "event", events, address["event"] or chosen),
        *(_scale(session, column) for column in session.columns("risks")),
        switch("Model fitted to", address, "setting", _SETTINGS, address["setting"]),
    ]


def _scale(session: RiskSession, column: int) -> Any:
    """Each option is the whole list of columns in percent, without this one or with it."""
    others = [str(at) for at in session.columns("percent") if at != column]
    as_shares, as_percent = ",".join(others), ",".join([*others, str(column)])
    return switch(
        f"{session.table.cells.columns[column]} runs from",
        session.address,
        "percent",
        {as_shares: "0 to 1, or with %", as_percent: "0 to 100"},
        as_percent if column in session.columns("percent") else as_shares,
    )


def _outcome_question(session: RiskSession) -> html.Div:
    position = session.table.cells.columns.get_loc
    links = [
        link(header, _with_role(session, position(header), "outcome"), "button")
        for header in possible_outcomes(session.table)
    ]
    question = "Which column is the outcome?"
    parts = [html.B(question), *links, muted("Or mark any column as the outcome in the table.")]
    return html.Div(parts, className="stack", role="group", **aria(label=question))


def _readiness(session: RiskSession) -> list[Any]:
    try:
        cohort = session.check.cohort
    except InputError as error:
        return [html.P(in_page_terms(error), className="error")]
    risks = [f"{name} averages {rate(values.mean())}" for name, values in cohort.risks.items()]
    notes = [*cautions_about_rows(cohort), *_about_identifiers(cohort)]
    outcome = f"{cohort.choices.outcome} = {cohort.event}"
    events = f", of whom {rate(cohort.outcomes.mean())} had the event ({outcome})."
    return [
        html.P([html.B(people(len(cohort))), events]),
        muted(f"{'; '.join(risks)}."),
        html.Ul([*map(html.Li, notes)], className="findings"),
        link("Check calibration", session.address.changed(view=""), "button primary"),
    ]


def _about_identifiers(cohort: Cohort) -> Iterator[str]:
    for header, reason in cohort.identifiers.items():
        if header not in (*cohort.choices.features, *cohort.unused_features):
            name = header or "(no name)"
            yield f"{name} is kept beside the corrected risks, and is no feature: it {reason}."
