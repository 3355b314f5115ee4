"""Files sent from the set-up page. Each is read as a table, and the answer says what it held."""

from collections.abc import Callable
from typing import Any

from dash import Dash
from flask import abort, request

from crcdash.errors import InputError
from crcdash.study.life_table import read_life_table
from crcdash.study.priors import read_priors
from crcdash.tables import LARGEST_FILE_BYTES, Upload
from crcdash.web.library import Library
from crcdash.web.setup.targets import read_upload

_LARGEST_SMALL_TABLE_BYTES = 2_000_000


def register(app: Dash, library: Library) -> None:
    readers: dict[str, Callable[[Upload], dict[str, Any]]] = {
        "targets": lambda file: read_upload(file, request.args.get("model") == "bundled"),
        "life_table": lambda file: {"data": read_life_table(file).model_dump()},
        "priors": lambda file: {
            "data": {name: prior.model_dump() for name, prior in read_priors(file).items()}
        },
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
