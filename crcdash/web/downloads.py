"""A run's files and tables going out, and an archive coming in."""

import io
import shutil
from collections.abc import Callable
from tempfile import TemporaryFile

import pandas as pd
from dash import Dash
from flask import Response, abort, request

from crcdash.calibration.run_file import dump_run
from crcdash.calibration.surrogate_diagnostics import diagnostics_of
from crcdash.calibration.uncertainty import analysis_of
from crcdash.errors import InputError
from crcdash.io.tables import to_csv
from crcdash.reporting.cautions import target_checks
from crcdash.reporting.exports import text_files
from crcdash.service.archive import MAX_ARCHIVE_BYTES, import_run
from crcdash.web.address import Address
from crcdash.web.login import visitor
from crcdash.web.page import PageContext
from crcdash.web.pages.compare import differences
from crcdash.web.run_service import RunService
from crcdash.web.views.choose import chosen_sets, pinned_sets

ARCHIVE = "run.npz"


def _marked(context: PageContext, sets: pd.DataFrame) -> pd.DataFrame:
    """Draws that are not trusted say so, among whatever other sets."""
    is_draw = sets.index.isin(context.run.posterior.index)
    if context.run.has_untrusted_draws and is_draw.any():
        sets = sets.assign(trusted=pd.Series(False, sets.index, object).where(is_draw))
    return sets.reset_index()


_TABLES: dict[str, Callable[[PageContext], pd.DataFrame]] = {
    "selection.csv": lambda c: _marked(c, c.run.sets.loc[c.selected.sets.index]),
    "compromises.csv": lambda c: c.run.compromises.reset_index(),
    "choices.csv": chosen_sets,
    "pinned.csv": lambda c: _marked(c, pinned_sets(c)),
    "correlations.csv": lambda c: c.selected.correlations.reset_index(names="parameter"),
    "replications.csv": lambda c: c.run.replications,
    "convergence.csv": lambda c: c.run.convergence,
    "criteria.csv": lambda c: c.run.comparison,
    "surrogate-errors.csv": lambda c: c.run.surrogate_errors,
    "surrogate-diagnostics.csv": lambda c: diagnostics_of(c.run).summary,
    "surrogate-settings.csv": lambda c: c.run.surrogate_forms,
    "targets.csv": lambda c: target_checks(c.run),
    "sensitivity.csv": lambda c: analysis_of(c.run).sensitivity,
    "differences.csv": differences,
}


def _file(context: PageContext, name: str) -> str | bytes:
    if name in _TABLES:
        return to_csv(_TABLES[name](context))
    run = context.service.labelled_run(context.address["run"])
    if name != ARCHIVE:
        return text_files(run).get(name, lambda: abort(404))()
    archive = io.BytesIO()
    dump_run(run, archive)
    return archive.getvalue()


def register(app: Dash, service: RunService) -> None:
    @app.server.get("/runs/<run_id>/<name>")
    def download(run_id: str, name: str) -> Response:
        address = Address(request.args.to_dict()).changed(run=run_id)
        try:
            body = _file(PageContext(service, address), name)
        except InputError:
            abort(404)
        headers = {"Content-Disposition": f"attachment; filename={name}"}
        return Response(body, mimetype="application/octet-stream", headers=headers)

    @app.server.post("/import")
    def take_archive() -> tuple[dict[str, str], int]:
        request.max_content_length = MAX_ARCHIVE_BYTES
        with TemporaryFile() as archive:
            shutil.copyfileobj(request.stream, archive)
            try:
                return {"run": import_run(service.store, archive, visitor().name)}, 200
            except InputError as error:
                return {"error": f"The archive {error.problems['archive']}."}, 422
