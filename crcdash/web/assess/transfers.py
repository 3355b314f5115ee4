"""Tables coming in and files going out, with nothing touching the disk.

waitress moves a request of over 512 kB, and a response of over 1 MB, to a temporary file. So the
browser sends a file in smaller parts, and answers go out as files that are already in memory.
"""

import io
import re
import secrets
from dataclasses import replace

from flask import Flask, Response, abort, jsonify, request
from werkzeug.wsgi import wrap_file

from crcdash.errors import InputError
from crcdash.io.tables import MAX_RECORDS_BYTES, Upload, read_records
from crcdash.risk.figures.files import FILES, Export
from crcdash.web.address import Address
from crcdash.web.assess.session import COOKIE, RiskSession, first_address, owner, upload_store
from crcdash.web.assess.upload_store import BYTES_PER_CELL, UploadEntry, UploadStore

PART_BYTES = 500_000
"""Just under the size at which waitress moves a request to a file."""
MAX_COLUMNS = 400
"""A judgement: the page draws a row of choices for each column."""
_TOKEN = re.compile(r"[\w-]{43}", re.ASCII)


def register(server: Flask) -> None:
    server.extensions["upload_store"] = UploadStore()
    server.add_url_rule("/assess-upload", view_func=_answer_upload, methods=["POST"])
    server.add_url_rule("/assess-files/<name>", view_func=_send_file)
    server.after_request(_from_memory)


def _answer_upload() -> Response:
    """A refusal is an answer like any other, for the page to show."""
    steps = {"start": _start, "part": _take_part, "finish": _finish, "forget": _forget}
    step = steps.get(request.args.get("step", "")) or abort(404)
    try:
        return step()
    except InputError as error:
        _forget()
        return jsonify(error=str(error))


def _start() -> Response:
    size = request.args.get("size", 0, type=int)
    if not 0 < size <= MAX_RECORDS_BYTES:
        limit = f"is over the limit of {MAX_RECORDS_BYTES // 10**6} MB"
        raise InputError({"The file": limit if size > 0 else "is empty"})
    known = request.cookies.get(COOKIE, "")
    browser = known if _TOKEN.fullmatch(known) else secrets.token_urlsafe(32)
    key = upload_store().add(UploadEntry(owner(browser), size))
    response = jsonify(table=key, part_bytes=PART_BYTES)
    # With no path, the cookie belongs to the folder that the dashboard is served from.
    response.set_cookie(
        COOKIE, browser, path=None, httponly=True, samesite="Strict", secure=request.is_secure
    )
    return response


def _arriving() -> UploadEntry:
    entry = upload_store().get(request.args.get("table", ""), owner())
    if entry is None or entry.table:
        raise InputError({"The upload": "was interrupted; allow cookies, and try again"})
    return entry


def _take_part() -> Response:
    request.max_content_length = PART_BYTES
    entry, part = _arriving(), request.get_data()
    received = len(entry.received)
    if request.args.get("at", type=int) != received or received + len(part) > entry.size:
        raise InputError({"The upload": "arrived out of order; try again"})
    entry.received += part
    return jsonify({})


def _finish() -> Response:
    """The body is the file's name, which might say too much to be in an address."""
    entry, key = _arriving(), request.args["table"]
    if len(entry.received) != entry.size:
        raise InputError({"The upload": "is incomplete; try again"})
    upload = Upload(request.get_data(as_text=True)[-120:] or "The file", bytes(entry.received))
    entry.received.clear()
    table = read_records(upload)
    if table.cells.shape[1] > MAX_COLUMNS:
        problem = f"has more than the page's limit of {MAX_COLUMNS} columns; use `crcdash assess`"
        raise InputError({upload.name: problem})
    size = max(entry.size, table.cells.size * BYTES_PER_CELL)
    upload_store().add(replace(entry, table=table, size=size), key)
    return jsonify(search=first_address(key, table).search)


def _forget() -> Response:
    upload_store().forget(request.args.get("table", ""), owner())
    return jsonify({})


def _send_file(name: str) -> Response:
    session = RiskSession.at(Address(request.args.to_dict()))
    if session is None or name not in FILES:
        abort(404)
    try:
        method = session.method if name == "report.html" else None
        text = FILES[name](Export(session.check, session.threshold, method))
    except InputError:
        abort(404)
    headers = {"Content-Disposition": f"attachment; filename={name}"}
    return Response(text, mimetype="application/octet-stream", headers=headers)


def _from_memory(response: Response) -> Response:
    """Even a short answer would otherwise join its connection's temporary file, if it had one."""
    may_hold_rows = request.method == "POST" or request.endpoint == _send_file.__name__
    if may_hold_rows and response.status_code == 200 and not response.is_streamed:
        response.response = wrap_file(request.environ, io.BytesIO(response.get_data()))
        response.direct_passthrough = True
        response.headers["Cache-Control"] = "no-store"
    return response
