"""The targets on the set-up page, and the dialog in which their table is loaded and edited."""

from typing import Any, Literal, get_args, get_origin

import dash_ag_grid as dag
import dash_mantine_components as dmc
from dash import Dash, Input, Output, State, ctx, html, no_update
from flask import Response, abort
from pydantic.fields import FieldInfo

from crcdash.calibration.plan import objectives_of
from crcdash.errors import InputError
from crcdash.io.tables import Upload, to_csv
from crcdash.models.protocol import Model, model_of
from crcdash.study.registry import load_model, model_names
from crcdash.study.study import Study
from crcdash.study.target_tables import TargetReader, row_of
from crcdash.study.targets import MAX_TARGETS, Target, widening
from crcdash.web.run_service import RunService
from crcdash.web.setup.controls import kept, text, upload_button
from crcdash.web.setup.form import Form, Rows, controls, each, model_referred_to
from crcdash.web.widgets import card, dialog, muted, small_button
from crcdash.wording import counted, listed

# Judgements of what fits in the card, and under the grid, without scrolling.
_MAX_FIELDS = 6
_MAX_PROBLEMS = 5
_OWN_EXAMPLES = (
    Target(name="first_output", value=12.5, se=0.4),
    Target(name="second_output", value=0.31, lb=0.28, ub=0.34),
    Target(name="third_output", value=-4, lower_limit=-5, upper_limit=-3, use="validate"),
)


def targets_card(study: Study) -> list[Any]:
    summary = html.Div(_summary(study), id="target-summary", className="stack tight")
    return [
        kept("targets", list(map(row_of, study.targets or ()))),
        card("Targets", summary, beside=small_button("Edit or upload", "edit-targets")),
        _dialog(study),
    ]


def _summary(study: Study) -> list[Any]:
    model, targets = model_of(study), study.targets
    if not targets:
        return [muted("None yet. Upload, paste or type a table of them.")]
    if len(targets) > _MAX_FIELDS:
        return [html.P(_grouping(study), className="grouping")]
    fields = [
        text(
            "field",
            f"targets.{index}.value",
            row_of(target)["value"],
            label=model.label_of(target)
            + {"fit": "", "validate": " (validation)", "omit": " (left out)"}[target.use],
            rightSection=model.unit_of(target) or None,
        )
        for index, target in enumerate(targets)
    ]
    about = model.measured_by(targets).capitalize()
    return [muted(f"{about}.") if about else None, html.Div(fields, className="targets")]


def _grouping(study: Study) -> str:
    objectives, targets = objectives_of(study), study.targets or ()
    groups = [
        f"{o.label} ({len(o.members)})" if len(o.members) > 1 else o.label
        for o in objectives.groups
    ]
    words = [
        f"{counted(int(objectives.fitted.sum()), 'target')} to fit, as "
        f"{counted(len(groups), 'objective')}: {listed(groups)}."
    ]
    for use, meaning in (("validate", "kept for validation"), ("omit", "left out")):
        if count := sum(target.use == use for target in targets):
            words.append(f"{count} {meaning}.")
    if (factor := widening(targets)) > 1.001:
        words.append(f"The 95% intervals will be widened {factor:.2f} times.")
    return " ".join(words)


def _column(name: str, field: FieldInfo) -> dict[str, Any]:
    width = {"flex": {"name": 3, "group": 1.4}.get(name, 1), "minWidth": 40 + 7 * len(name)}
    column: dict[str, Any] = {"field": name, "headerName": name, **width}
    if get_origin(field.annotation) is Literal:
        choices = {"values": list(get_args(field.annotation))}
        column |= {"cellEditor": "agSelectCellEditor", "cellEditorParams": choices}
    return column


def _dialog(study: Study) -> dmc.Modal:
    kind, reader = study.model_name, study.target_reader
    number = {"headerName": "Row", "valueGetter": {"function": "params.node.rowIndex + 1"}}
    columns: list[Any] = [{**number, "editable": False, "maxWidth": 60}]
    columns += [_column(name, reader.target_type.model_fields[name]) for name in reader.columns]
    grid = dag.AgGrid(
        id="target-grid",
        columnDefs=columns,
        defaultColDef={
            "editable": True,
            "sortable": False,
            "cellDataType": False,
            "suppressMovable": True,
        },
        rowData=[],
        dashGridOptions={
            "singleClickEdit": True,
            "stopEditingWhenCellsLoseFocus": True,
            "rowSelection": {"mode": "multiRow"},
            "rowHeight": 28,
            "headerHeight": 32,
        },
        style={"height": "min(340px, 42vh)"},
    )
    sources = [
        *upload_button("Upload CSV, TSV or xlsx", "targets", f"model={kind}"),
        html.A("Template", href=f"template/{kind}", download="targets.csv", className="download"),
        small_button("Add a row", "add-target"),
        small_button("Remove ticked rows", "remove-targets"),
    ]
    paste = [
        dmc.Textarea(
            id="pasted-targets",
            placeholder="Or paste a table here, with its header row",
            size="xs",
            autosize=True,
            minRows=2,
            maxRows=4,
            flex=1,
            **{"aria-label": "Pasted table"},
        ),
        small_button("Read pasted table", "read-pasted"),
    ]
    about = (
        "Give se, or lb and ub (a 95% interval), or hard limits. With none, a fit must be within "
        "the tolerance. Targets of one group share an objective."
    )
    parts = [
        html.Div(sources, className="row"),
        html.Div(paste, className="row"),
        html.P(id="targets-source", className="muted", role="status"),
        html.P(id="targets-unread", className="error lines", role="alert"),
        grid,
        muted(f"{about} {reader.hint}"),
        html.Div(id="targets-preview", role="status"),
        html.Div(dmc.Button("Use these targets", id="use-targets")),
    ]
    body = html.Div(parts, className="stack tight")
    stays_open = {"closeOnEscape": False, "closeOnClickOutside": False}
    return dialog("Targets", "targets-dialog", body, size=1150, **stays_open)


def read_upload(file: Upload, reader: TargetReader) -> dict[str, Any]:
    """The rows for the grid, and how they were read. Whatever can be corrected there is let in."""
    found = reader.rows(file)
    read = f"Read {counted(len(found.rows), 'row')} from {file.name}"
    how = [f"{read}, with {found.renamed}." if found.renamed else f"{read}.", *found.notes]
    return {"rows": list(found.rows.values()), "how": " ".join(how)}


def _checked(rows: Rows, reference: dict[str, Any]) -> Study:
    """A study of these targets alone. Raises an `InputError` by row of the grid."""
    model = model_referred_to(reference)
    reader = model.study_type.target_reader
    targets: dict[int, Target] = {}
    problems: dict[str, str] = {}
    for number, row in enumerate(rows, start=1):
        cells = {k: str(row.get(k) or "").strip() for k in reader.columns}
        try:
            if any(cells.values()):
                targets[number] = reader.target_from({k: cell for k, cell in cells.items() if cell})
        except InputError as error:
            problems |= error.within(f"Row {number}").problems
    if not 0 < len(targets) <= MAX_TARGETS:
        raise InputError(problems or {"Targets": f"there must be from 1 to {MAX_TARGETS}"})
    places = {f"targets.{t.key}": f"Row {number}, {t.key}" for number, t in targets.items()}
    study = Study(model=reference.get("name", {"tables": []}), targets=list(targets.values()))
    found = model.target_problems(study)
    if problems := problems | {places.get(place, "Targets"): text for place, text in found.items()}:
        raise InputError(problems)
    return study


def register(app: Dash, service: RunService) -> None:
    @app.server.get("/template/<name>")
    def template(name: str) -> Response:
        if name not in model_names():
            abort(404)
        model: Model = load_model(name)
        table = model.study_type.target_reader.template(model.default_targets or _OWN_EXAMPLES)
        return Response(to_csv(table), mimetype="text/csv")

    @app.callback(
        output=[
            Output("target-grid", "rowData"),
            Output("targets-dialog", "opened"),
            Output("targets-source", "children"),
            Output("targets-unread", "children"),
        ],
        inputs={
            "_clicks": [
                Input(id, "n_clicks") for id in ("edit-targets", "add-target", "read-pasted")
            ],
            "uploaded": Input("targets-read", "data"),
        },
        state={"rows": State("target-grid", "rowData"), "pasted": State("pasted-targets", "value")}
        | controls(State),
        prevent_initial_call=True,
    )
    def fill_grid(
        _clicks: list, uploaded: list | None, rows: Rows, pasted: str | None, **form: Any
    ) -> Any:
        if not ctx.triggered[0]["value"]:
            return no_update
        typed = Form.of(service, **form)
        if ctx.triggered_id == "edit-targets":
            return [typed.target_rows, True, None, None]
        if ctx.triggered_id == "add-target":
            return [[*rows, {}], True, no_update, None]
        try:
            if ctx.triggered_id == "targets-read" and uploaded:
                answer = uploaded[0]
            else:
                file = Upload("the pasted text", (pasted or "").encode())
                answer = read_upload(file, typed.model.study_type.target_reader)
        except InputError as error:
            answer = {"error": str(error)}
        if "error" in answer:
            return [no_update, True, no_update, answer["error"]]
        return [answer["rows"], True, answer["how"], None]

    app.clientside_callback(
        "clicks => Boolean(clicks)",
        Output("target-grid", "deleteSelectedRows"),
        Input("remove-targets", "n_clicks"),
        prevent_initial_call=True,
    )

    @app.callback(
        Output("targets-preview", "children"),
        Input("target-grid", "rowData"),
        Input("target-grid", "cellValueChanged"),
        State(each("kept", "model"), "data"),
        prevent_initial_call=True,
    )
    def preview(rows: Rows, _: Any, model: Any) -> Any:
        try:
            return html.P(_grouping(_checked(rows, model)), className="grouping")
        except InputError as error:
            lines = str(error).splitlines()
            if (more := len(lines) - _MAX_PROBLEMS) > 0:
                lines[_MAX_PROBLEMS:] = [f"… and {more} more"]
            return html.P("\n".join(lines), className="error lines")

    @app.callback(
        Output(each("kept", "targets"), "data"),
        Output("target-summary", "children"),
        Output("targets-dialog", "opened", allow_duplicate=True),
        Input("use-targets", "n_clicks"),
        State("target-grid", "rowData"),
        State(each("kept", "model"), "data"),
        prevent_initial_call=True,
    )
    def use(clicks: int | None, rows: Rows, model: Any) -> Any:
        try:
            study = _checked(rows, model)
        except InputError:
            return no_update  # the preview says why
        summary = html.Div(_summary(study), key=str(clicks), className="stack tight")
        return (list(map(row_of, study.targets or ())), summary, False) if clicks else no_update
