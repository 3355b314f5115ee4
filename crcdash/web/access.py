"""Keeping other web sites away from the dashboard."""

import ipaddress
import os
import socket
from urllib.parse import urlsplit

from flask import Flask, Response, abort, request

MAX_REQUEST_BYTES = 2_000_000  # a judgement: ample for a form; uploads have limits of their own

# Plotly's WebGL code needs 'unsafe-eval', so scripts are limited by where they come from alone.
_POLICY = (
    "default-src 'self' data: blob:; script-src 'self' 'unsafe-inline' 'unsafe-eval'; "
    "style-src 'self' 'unsafe-inline'; frame-ancestors 'none'"
)


def guard(server: Flask, host: str) -> None:
    """Refuse requests that a page of another site could have caused."""
    server.config["MAX_CONTENT_LENGTH"] = MAX_REQUEST_BYTES
    extra = os.environ.get("CRCDASH_HOSTS", "").replace(",", " ").split()
    extra = [urlsplit(each if "//" in each else f"//{each}").hostname or "" for each in extra]
    names = {name.lower() for name in ("localhost", socket.gethostname(), host, *extra)}

    @server.before_request
    def check_host_and_origin() -> None:
        name = urlsplit(f"//{request.host}").hostname or ""
        # Only a name can be pointed at this server by somebody else (DNS rebinding).
        if name not in names and not _is_address(name):
            abort(400, "This host name is not allowed. Add it to CRCDASH_HOSTS.")
        origin = request.headers.get("Origin")
        if origin and origin.partition("://")[2].lower() != request.host.lower():
            abort(403, "Requests from other sites are refused.")

    @server.after_request
    def add_headers(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = _POLICY
        response.headers["X-Content-Type-Options"] = "nosniff"
        return response


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True
