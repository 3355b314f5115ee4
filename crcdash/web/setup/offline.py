"""Setting up from tables of runs made elsewhere, and writing the first design for them."""

import re
from pathlib import Path
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Dash, Input, Output, State, ctx, dcc, html, no_update

from crcdash.calibration.batches import first_design
from crcdash.errors import InputError
from crcdash.io.tables import to_csv
from crcdash.models.external.tables.runs import open_tables, possible_parameters, ranges_of
from crcdash.study.parameters import own_parameter
from crcdash.study.study import Study
from crcdash.web.run_service import RunService
from crcdash.web.setup.bounds import parameter_rows
from crcdash.web.setup.controls import small_button, upload_button
from crcdash.web.setup.form import Form, controls, each
from crcdash.web.widgets import aria, card, muted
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
        items = [
            html.Li(
                [
                    html.B(Path(token).name),
                    html.Span(
                        f"{counted(len(table.cells), 'row')}, "
                        f"{counted(table.cells.shape[1], 'column')}. {' '.join(table.notes)}",
                        className="muted",
                    ),
                    html.Button(
                        "Remove",
                        id={"type": "drop-table", "token": token},
                        className="button",
                        **aria(label=f"Remove {Path(token).name}"),
                    ),
                ]
            )
            for token, table in zip(tokens, tables, strict=True)
        ]
        if not (tables and rows):
            return items, [], []
        possible, is_certain = possible_parameters(tables, [row["name"] for row in rows])
        is_kept = chosen and set(chosen) <= set(possible)
        return items, possible, no_update if is_kept else possible * is_certain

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
        return parameter_rows(
            parameters, {name: typed.typed.get(f"bounds.{name}") for name in chosen}
        )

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
            study = Study(
                model={"tables": []},
                bounds=_typed_bounds(lines or ""),
                settings={"training_sets": size} if size else {},
            )
            return {"content": to_csv(first_design(study)), "filename": "design.csv"}, None
        except InputError as error:
            return no_update, str(error)


def no_parameters() -> html.P:
    return muted(
        "Add the tables and the targets. The parameters then appear here, with the range of the "
        "runs."
    )


def _typed_bounds(text: str) -> dict[str, list[str]]:
    bounds: dict[str, list[str]] = {}
    for number, line in enumerate(text.splitlines(), start=1):
        # A comma between digits is a decimal mark, unless nothing else parts the cells.
        cells = (
            re.split(r",?[\s;]+", line.strip())
            if re.search(r"[\s;]", line.strip())
            else line.split(",")
        )
        if line.strip() and (len(cells) != 3 or cells[0] in bounds):
            raise InputError(
                {f"Line {number}": "must be a new name, a lower bound and an upper bound"}
            )
        bounds |= {cells[0]: cells[1:]} if line.strip() else {}
    return bounds
