"""A run's files, over HTTP."""

from dash import Dash
from flask import Response, abort

from crcdash.errors import InputError
from crcdash.runs.export import TEXT_FILES
from crcdash.web.library import Library


def register(app: Dash, library: Library) -> None:
    @app.server.get("/runs/<run_id>/<name>")
    def download(run_id: str, name: str) -> Response:
        try:
            run, text_of = library.run(run_id), TEXT_FILES[name]
        except (InputError, KeyError):
            abort(404)
        headers = {"Content-Disposition": f"attachment; filename={name}"}
        return Response(text_of(run), mimetype="application/octet-stream", headers=headers)
