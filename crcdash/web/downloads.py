"""A run's files, over HTTP."""

from collections.abc import Callable

from dash import Dash
from flask import Response, abort

from crcdash.errors import InputError
from crcdash.runs.run import Run
from crcdash.tables import to_csv
from crcdash.web.library import Library

FILES: dict[str, tuple[str, Callable[[Run], str]]] = {
    "front.csv": ("text/csv", lambda run: to_csv(run.front)),
    "study.toml": ("application/toml", lambda run: run.study.to_toml()),
}


def register(app: Dash, library: Library) -> None:
    @app.server.get("/runs/<run_id>/<name>")
    def download(run_id: str, name: str) -> Response:
        try:
            run, (mimetype, write) = library.run(run_id), FILES[name]
        except (InputError, KeyError):
            abort(404)
        headers = {"Content-Disposition": f"attachment; filename={name}"}
        return Response(write(run), mimetype=mimetype, headers=headers)
