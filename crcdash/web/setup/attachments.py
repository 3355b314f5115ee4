"""Small tables that a study carries, such as its priors, and how each was read."""

from collections.abc import Sequence
from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input, Output, State, ctx, html, no_update

from crcdash.errors import InputError
from crcdash.io.tables import Upload, read_table
from crcdash.models.attachments import Attachment, Contents
from crcdash.study import prior_tables
from crcdash.study.priors import Prior
from crcdash.study.registry import load_model, model_names
from crcdash.web.setup.controls import kept, upload_button
from crcdash.web.setup.form import each
from crcdash.web.widgets import aria, card, muted, small_button, table


class _Priors(Attachment):
    field, title, button = "priors", "Priors", "Upload priors"
    when_absent = (
        "Priors are uniform within the bounds. A table of others needs the columns name and "
        "distribution (uniform, log-uniform, normal or fixed), and may have mean, sd, min and max."
    )

    def read(self, file: Upload, option: str) -> tuple[Contents, list[str]]:
        found = prior_tables.priors_in(read_table(file, prior_tables.COLUMNS))
        return {name: prior.model_dump() for name, prior in found.priors.items()}, found.notes

    def summary(self, contents: Contents) -> tuple[str, Sequence[str], Sequence[Sequence[str]]]:
        words = "Priors follow your table, within the bounds. Any others are uniform."
        rows = [(name, Prior(**fields).in_words) for name, fields in contents.items()]
        return words, ["Parameter", "Prior"], rows


PRIORS = _Priors()


def every_attachment() -> list[Attachment]:
    return [PRIORS, *(each for name in model_names() for each in load_model(name).attachments)]


def attachment_card(attachment: Attachment, data: Contents | None) -> html.Section:
    kind, option = attachment.field, attachment.option
    controls = [
        dmc.TextInput(id=f"{kind}-option", placeholder=option, size="xs", **aria(label=option))
        if option
        else None,
        *upload_button(attachment.button, kind, many=attachment.takes_many_files),
        html.Span(small_button("Remove", f"{kind}-remove"), id=f"{kind}-present", hidden=not data),
    ]
    parts = [
        kept(kind, data),
        html.Div(_shown(attachment, data), id=f"{kind}-words", className="stack tight"),
        html.P(id=f"{kind}-source", className="muted lines", role="status"),
        html.Div(controls, className="row"),
        html.P(id=f"{kind}-error", className="error lines", role="alert"),
    ]
    return card(attachment.title, html.Div(parts, className="stack tight"))


def _shown(attachment: Attachment, data: Contents | None) -> list[Any]:
    if not data:
        return [muted(attachment.when_absent)]
    words, headers, rows = attachment.summary(data)
    return [muted(words), table(f"{attachment.title}, as read", headers, rows)]


def register(app: Dash) -> None:
    for attachment in every_attachment():
        _register_one(app, attachment, attachment.field)


def _register_one(app: Dash, attachment: Attachment, kind: str) -> None:
    @app.callback(
        Output(each("kept", kind), "data"),
        Output(f"{kind}-words", "children"),
        Output(f"{kind}-source", "children"),
        Output(f"{kind}-present", "hidden"),
        Output(f"{kind}-error", "children"),
        Input(f"{kind}-read", "data"),
        Input(f"{kind}-remove", "n_clicks"),
        State(each("kept", kind), "data"),
        prevent_initial_call=True,
    )
    def attach(answers: list[dict] | None, _: int | None, before: Contents | None) -> Any:
        if not ctx.triggered[0]["value"]:
            return no_update
        if ctx.triggered_id == f"{kind}-remove" or not answers:
            return None, _shown(attachment, None), None, True, None
        unchanged = no_update, no_update, no_update, no_update
        if errors := [answer["error"] for answer in answers if "error" in answer]:
            return *unchanged, "\n".join(errors)
        try:
            data = attachment.combined(before or {}, [answer["data"] for answer in answers])
        except InputError as error:
            return *unchanged, str(error)
        return data, _shown(attachment, data), "\n".join(a["how"] for a in answers), False, None
