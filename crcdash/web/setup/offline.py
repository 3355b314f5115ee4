"""Setting up from tables of runs made elsewhere, and writing the first design for them."""

import re
from pathlib import Path
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Dash, Input, Output, State, ctx, dcc, html, no_update

from crcdash.calibration.batches import first_design
from crcdash.errors import InputError
from crcdash.io.tables import Table, to_csv
from crcdash.models.external.tables.runs import open_tables, possible_parameters, ranges_of
from crcdash.study.parameters import own_parameter
from crcdash.study.study import Study
from crcdash.web.run_service import RunService
from crcdash.web.setup.bounds import parameter_rows
from crcdash.web.setup.controls import upload_button
from crcdash.web.setup.form import Form, controls, each
from crcdash.web.widgets import aria, card, muted, small_button
from crcdash.wording import counted

_PARAMETERS = each("choice", "model.parameters")


def tables_card(parameters: list[str]) -> html.Section:
    design = [
        html.Summary("No runs yet? Get a first design"),
        dmc.Textarea(
            id="design-bounds",
            label="A line for each parameter: its name, lower bound and upper bound",
            placeholder="beta 0.1 0.9",
            autosize=True,
            minRows=3,
            maxRows=12,
            size="xs",
        ),
        html.P(id="design-error", className="error lines", role="alert"),
        html.Div(small_button("Download the design", "write-design"), className="spaced"),
        dcc.Download(id="design-file"),
    ]
    return card(
        "Runs made elsewhere",
        html.Ul(id="table-list", className="table-list"),
        html.P(id="tables-error", className="error lines", role="alert"),
        dmc.MultiSelect(
            id=_PARAMETERS,
            label="Columns that are parameters",
            data=parameters,
            value=parameters,
            size="xs",
        ),
        html.Details(design),
        about="A row for each simulation. Parameters and outputs may share a table, or come in "
        "two. To bring results back, add the batch and its outputs to the tables already here.",
        beside=html.Div(upload_button("Upload tables", "runs", many=True)),
    )


def register(app: Dash, service: RunService) -> None:
    @app.callback(
        Output(each("kept", "model"), "data"),
        Output("tables-error", "children"),
        Input("runs-read", "data"),
        Input({"type": "drop-table", "token": ALL}, "n_clicks"),
        State(each("kept", "model"), "data"),
        prevent_initial_call=True,
    )
    def change_tables(answers: list[dict] | None, _: list, model: dict) -> Any:
        if not ctx.triggered[0]["value"]:
            return no_update
        if ctx.triggered_id != "runs-read" or not answers:
            return {"tables": [t for t in model["tables"] if t != ctx.triggered_id["token"]]}, None
        tokens = dict.fromkeys([*model["tables"], *(a["token"] for a in answers if "token" in a)])
        return {"tables": list(tokens)}, "\n".join(a["error"] for a in answers if "error" in a)

    @app.callback(
        Output("table-list", "children"),
        Output(_PARAMETERS, "data"),
        Output(_PARAMETERS, "value"),
        Input(each("kept", "model"), "data"),
        Input(each("kept", "targets"), "data"),
        Input("runs-read", "id"),
        State(_PARAMETERS, "value"),
    )
    def list_tables(model: dict, rows: list[dict], _: str, chosen: list[str]) -> Any:
        tokens = list(filter(service.uploads.has, model["tables"]))
        tables = open_tables(list(map(service.uploads.path, tokens)))
        items = list(map(_table_item, tokens, tables))
        if not (tables and rows):
            return items, [], []
        possible, is_certain = possible_parameters(tables, [row["name"] for row in rows])
        if chosen and set(chosen) <= set(possible):
            return items, possible, no_update
        return items, possible, possible if is_certain else []

    @app.callback(
        output=Output("bounds", "children"),
        inputs={"chosen": Input(_PARAMETERS, "value")},
        state=controls(State),
        prevent_initial_call=True,
    )
    def show_bounds(chosen: list[str], **form: Any) -> Any:
        typed = Form.of(service, **form)
        if not chosen:
            return no_parameters()
        try:
            tables = open_tables(list(map(service.uploads.path, typed.kept["model"]["tables"])))
            parameters = [own_parameter(name, *ranges_of(tables, name)) for name in chosen]
        except InputError as error:
            return html.P(service.uploads.without_paths(str(error)), className="error")
        bounds = {name: typed.typed.get(f"bounds.{name}") for name in chosen}
        return parameter_rows(parameters, bounds)

    @app.callback(
        Output("design-file", "data"),
        Output("design-error", "children"),
        Input("write-design", "n_clicks"),
        State("design-bounds", "value"),
        State(each("field", "settings.training_sets"), "value"),
        prevent_initial_call=True,
    )
    def write_design(clicks: int | None, lines: str | None, size: str) -> Any:
        if not clicks:
            return no_update
        try:
            bounds, settings = _typed_bounds(lines or ""), {"training_sets": size} if size else {}
            study = Study(model={"tables": []}, bounds=bounds, settings=settings)
            return {"content": to_csv(first_design(study)), "filename": "design.csv"}, None
        except InputError as error:
            return no_update, str(error)


def _table_item(token: str, table: Table) -> html.Li:
    name, (rows, columns) = Path(token).name, table.cells.shape
    about = f"{counted(rows, 'row')}, {counted(columns, 'column')}. {' '.join(table.notes)}"
    id = {"type": "drop-table", "token": token}
    remove = html.Button("Remove", id=id, className="button", **aria(label=f"Remove {name}"))
    return html.Li([html.B(name), html.Span(about, className="muted"), remove])


def no_parameters() -> html.P:
    return muted(
        "Add the tables and the targets. The parameters then appear here, with the range of the "
        "runs."
    )


def _typed_bounds(text: str) -> dict[str, list[str]]:
    bounds: dict[str, list[str]] = {}
    for number, line in enumerate(map(str.strip, text.splitlines()), start=1):
        if not line:
            continue
        # A comma between digits is a decimal mark, unless nothing else parts the cells.
        name, *ends = re.split(r",?[\s;]+" if re.search(r"[\s;]", line) else ",", line)
        if len(ends) != 2 or name in bounds:
            problem = "must be a new name, a lower bound and an upper bound"
            raise InputError({f"Line {number}": problem})
        bounds[name] = ends
    return bounds
