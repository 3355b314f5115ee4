"""A run's files and tables going out, and an archive coming in."""

import io
import shutil
from collections.abc import Callable
from tempfile import TemporaryFile

import pandas as pd
from dash import Dash
from flask import Response, abort, request

from crcdash.calibration.run_file import dump_run
from crcdash.calibration.uncertainty import insight_of
from crcdash.errors import InputError
from crcdash.io.tables import to_csv
from crcdash.reporting.cautions import target_checks
from crcdash.reporting.exports import text_files
from crcdash.service.archive import LARGEST_ARCHIVE_BYTES, import_run
from crcdash.web.address import Address
from crcdash.web.login import visitor
from crcdash.web.page import Visit
from crcdash.web.pages.compare import differences
from crcdash.web.run_service import Library
from crcdash.web.views.choose import chosen_sets, pinned_sets

ARCHIVE = "run.npz"

_TABLES: dict[str, Callable[[Visit], pd.DataFrame]] = {
    "selection.csv": lambda visit: visit.run.sets.loc[visit.selected.sets.index].reset_index(),
    "compromises.csv": lambda visit: visit.run.compromises.reset_index(),
    "choices.csv": chosen_sets,
    "pinned.csv": lambda visit: pinned_sets(visit).reset_index(),
    "correlations.csv": lambda visit: visit.selected.correlations.reset_index(names="parameter"),
    "replications.csv": lambda visit: visit.run.replications,
    "convergence.csv": lambda visit: visit.run.convergence,
    "criteria.csv": lambda visit: visit.run.comparison,
    "surrogate-errors.csv": lambda visit: visit.run.surrogate_errors,
    "surrogate-settings.csv": lambda visit: visit.run.surrogate_forms,
    "targets.csv": lambda visit: target_checks(visit.run),
    "sensitivity.csv": lambda visit: insight_of(visit.run).sensitivity,
    "differences.csv": differences,
}


def _file(visit: Visit, name: str) -> str | bytes:
    if name in _TABLES:
        return to_csv(_TABLES[name](visit))
    run = visit.library.labelled_run(visit.address["run"])
    if name != ARCHIVE:
        return text_files(run).get(name, lambda: abort(404))()
    archive = io.BytesIO()
    dump_run(run, archive)
    return archive.getvalue()


def register(app: Dash, library: Library) -> None:
    @app.server.get("/runs/<run_id>/<name>")
    def download(run_id: str, name: str) -> Response:
        try:
            body = _file(Visit(library, Address(request.args.to_dict()).changed(run=run_id)), name)
        except InputError:
            abort(404)
        headers = {"Content-Disposition": f"attachment; filename={name}"}
        return Response(body, mimetype="application/octet-stream", headers=headers)

    @app.server.post("/import")
    def take_archive() -> tuple[dict[str, str], int]:
        request.max_content_length = LARGEST_ARCHIVE_BYTES
        with TemporaryFile() as archive:
            shutil.copyfileobj(request.stream, archive)
            try:
                return {"run": import_run(library.store, archive, visitor().name)}, 200
            except InputError as error:
                return {"error": f"The archive {error.problems['archive']}."}, 422
