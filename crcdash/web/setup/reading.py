"""Files sent from the set-up page. Each is read as a table, and the answer says what it held."""

from collections.abc import Callable
from typing import Any

from dash import Dash
from flask import abort, request

from crcdash.errors import InputError
from crcdash.study import prior_tables
from crcdash.study.life_table import SeveralYearsError, read_part
from crcdash.tables import LARGEST_FILE_BYTES, Upload, read_table
from crcdash.web.library import Library
from crcdash.web.setup.targets import read_upload

_LARGEST_SMALL_TABLE_BYTES = 10_000_000


def _read_priors(file: Upload) -> dict[str, Any]:
    found = prior_tables.priors_in(read_table(file, prior_tables.COLUMNS))
    data = {name: prior.model_dump() for name, prior in found.priors.items()}
    return {"data": data, "how": " ".join([f"Read from {file.name}.", *found.notes])}


def _read_life_table(file: Upload) -> dict[str, Any]:
    try:
        part = read_part(file, request.args.get("year", "").strip() or None)
    except SeveralYearsError as error:
        return {"error": f"{error} in the field for the year, and upload it again"}
    return {"data": part.chances, "how": " ".join([f"Read from {file.name}.", *part.notes])}


def register(app: Dash, library: Library) -> None:
    readers: dict[str, Callable[[Upload], dict[str, Any]]] = {
        "targets": lambda file: read_upload(file, request.args.get("model") == "bundled"),
        "life_table": _read_life_table,
        "priors": _read_priors,
        "runs": lambda file: {"token": library.uploads.add(file)},
    }

    @app.server.post("/read/<kind>")
    def read(kind: str) -> dict[str, Any]:
        if kind not in readers:
            abort(404)
        name = request.args.get("name", "The file")[-100:]
        request.max_content_length = most = (
            LARGEST_FILE_BYTES if kind == "runs" else _LARGEST_SMALL_TABLE_BYTES
        )
        if (request.content_length or 0) > most:
            return {"error": f"{name}: is over the limit of {most // 10**6} MB"}
        try:
            return readers[kind](Upload(name, request.get_data()))
        except InputError as error:
            return {"error": str(error)}
