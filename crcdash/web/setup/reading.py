"""Files sent from the set-up page. Each is read as a table, and the answer says what it held."""

from collections.abc import Callable
from functools import partial
from typing import Any

from dash import Dash
from flask import abort, request

from crcdash.errors import InputError
from crcdash.io.tables import MAX_FILE_BYTES, Upload
from crcdash.models.attachments import Attachment
from crcdash.study.registry import load_model
from crcdash.web.run_service import RunService
from crcdash.web.setup.attachments import every_attachment
from crcdash.web.setup.targets import read_upload

_MAX_SMALL_TABLE_BYTES = 10_000_000  # a judgement: ample for any table but one of runs


def _read_attachment(attachment: Attachment, file: Upload) -> dict[str, Any]:
    data, notes = attachment.read(file, request.args.get("option", "").strip())
    return {"data": data, "how": " ".join([f"Read from {file.name}.", *notes])}


def register(app: Dash, service: RunService) -> None:
    def read_targets(file: Upload) -> dict[str, Any]:
        return read_upload(file, load_model(request.args.get("model", "")).study_type.target_reader)

    readers: dict[str, Callable[[Upload], dict[str, Any]]] = {
        "targets": read_targets,
        "runs": lambda file: {"token": service.uploads.add(file)},
    } | {each.field: partial(_read_attachment, each) for each in every_attachment()}

    @app.server.post("/read/<kind>")
    def read(kind: str) -> dict[str, Any]:
        if kind not in readers:
            abort(404)
        name = request.args.get("name", "The file")[-100:]
        most = MAX_FILE_BYTES if kind == "runs" else _MAX_SMALL_TABLE_BYTES
        request.max_content_length = most
        if (request.content_length or 0) > most:
            return {"error": f"{name}: is over the limit of {most // 10**6} MB"}
        try:
            return readers[kind](Upload(name, request.get_data()))
        except InputError as error:
            return {"error": str(error)}
