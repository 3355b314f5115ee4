"""The frame of the risk check, and which of its views an address shows."""

from typing import Any

from dash import Dash, html

from crcdash.errors import InputError
from crcdash.io.tables import MAX_RECORDS_BYTES
from crcdash.web.assess import columns, paper, results, transfers
from crcdash.web.assess.session import EXAMPLE, RiskSession
from crcdash.web.assess.upload_store import IDLE_SECONDS
from crcdash.web.page import Content, Page, PageContext
from crcdash.web.run_service import RunService
from crcdash.web.widgets import aria, card, link, message, muted, page_heading, slot
from crcdash.wording import counted

_TITLE = "Check risk predictions"
_TABS = {name: view.title for name, view in results.VIEWS.items()} | {"columns": "Columns"}
_FILES = {
    "report.html": "Everything, in one file that opens offline. It holds no person's row.",
    "assessment.json": "The verdict and every statistic",
    "statistics.csv": "The statistics, with their intervals",
    "subgroups.csv": "Deciles, ranges, clusters and groups",
    "recalibration.csv": "Each correction, out of sample",
    "coefficients.csv": "What each correction does",
    "reclassification.csv": "How many cross the threshold",
    "corrected.csv": "Each person's corrected risks. This is patient data.",
}


def _welcome(is_gone: bool) -> list[Any]:
    gone = "That table is no longer held, or was uploaded in another browser. Choose it again."
    drop = html.Section(
        [
            html.H2("Drop a table here"),
            muted(
                "A row for each person: the outcome, one or more predicted risks, and any "
                f"features. A workbook, or CSV of up to {MAX_RECORDS_BYTES // 10**6} MB."
            ),
            html.Button("Choose a file", id="choose-risks", className="button primary"),
            html.P(id="upload-status", className="muted", role="status"),
            html.P(gone if is_gone else "", id="upload-error", className="error", role="alert"),
            muted(
                "Rows stay in this server's memory, for this browser alone, until "
                f"{IDLE_SECONDS // 60} minutes after you last use them. They are never stored."
            ),
        ],
        id="drop-risks",
        className="card message",
    )
    others = [
        card(
            "No table to hand?",
            html.Div(link("Try the example", EXAMPLE, "button")),
            about="Two models of simulated operations. One is right by decile, yet wrong.",
        ),
        card(
            "Why look by features?",
            html.Div(link("Run the paper's experiment", paper.ADDRESS, "button")),
            about="Four clusters of known risk, where the usual test can favour the worse model.",
        ),
    ]
    about = "When a model says 20%, does one in five such patients have the event?"
    body = html.Div([drop, html.Div(others, className="halves")], className="stack")
    return [page_heading(_TITLE, about), body]


def _frame(session: RiskSession, *body: Any) -> list[Any]:
    rows, width = session.table.cells.shape
    about = f"{session.table.source} · {counted(rows, 'row')} · {counted(width, 'column')}"
    close = "Close" if session.address["table"] == EXAMPLE["table"] else "Forget this table"
    actions = slot("files", "row"), html.Button(close, id="forget-risks", className="button")
    tabs = html.Div([slot("views"), slot("models-choice")], className="risk-tabs")
    heading = page_heading(_TITLE, about, *actions, slot("export"))
    return [heading, tabs, html.Div(body, className="stack")]


def _export(session: RiskSession) -> html.Details:
    items = [
        html.Li([results.download(session, name), muted(text)]) for name, text in _FILES.items()
    ]
    return html.Details([html.Summary("Export"), html.Ul(items)], className="menu risk-files")


def _refusal(session: RiskSession, error: InputError) -> html.Div:
    choose = link("Choose columns", session.address.changed(view="columns"), "button primary")
    return message("This cannot be checked yet", columns.in_page_terms(error), choose)


def _layout(context: PageContext) -> list[Any]:
    address = context.address
    if address["view"] == "paper":
        return paper.layout(address)
    if (session := RiskSession.at(address)) is None:
        return _welcome(is_gone=bool(address["table"]))
    view = address.choice("view", _TABS)
    if view == "columns":
        return _frame(session, columns.layout())
    try:
        return _frame(session, *results.layout(session, view))
    except InputError as error:
        return _frame(session, _refusal(session, error))


def _content(context: PageContext) -> Content:
    address = context.address
    if address["view"] == "paper":
        return paper.content(address)
    if (session := RiskSession.at(address)) is None:
        again = link("Choose it again", address.changed(table="", view=""))
        return {"views": html.P(["This table is no longer held. ", again], className="error")}
    view = address.choice("view", _TABS)
    links = [
        link(text, address.changed(view=name), current=name == view) for name, text in _TABS.items()
    ]
    tabs: Content = {"views": html.Nav(links, className="tabs", **aria(label="Views"))}
    if view == "columns":
        return tabs | columns.content(session)
    try:
        return tabs | results.content(session, view) | {"export": _export(session)}
    except InputError:
        return tabs  # the layout says why


PAGE = Page(_layout, _content, lambda context, event: paper.react(context.address, event))


def register(app: Dash, _: RunService) -> None:
    transfers.register(app.server)
    paper.register(app)
