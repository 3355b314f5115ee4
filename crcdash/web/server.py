"""Serving the dashboard, with its background workers."""

import ipaddress
import logging
import os
import signal
import threading
import webbrowser
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from waitress import create_server

from crcdash.calibration.plan import read_plan
from crcdash.compute.workers import dask_workers
from crcdash.errors import InputError
from crcdash.service.archive import MAX_ARCHIVE_BYTES
from crcdash.service.coordinator import Coordinator
from crcdash.service.store import RunStore
from crcdash.study.study import Study
from crcdash.web.app import create_app
from crcdash.web.login import When, announce_first_password


def serve(
    host: str,
    port: int,
    scheduler: str | None,
    study_files: Sequence[Path],
    open_browser: bool,
    login: bool | None = None,
) -> None:
    """Serve until interrupted. Unless `login` says, one is needed wherever others could reach
    it."""
    prefix = "/".join(filter(None, os.environ.get("CRCDASH_PREFIX", "").split("/")))
    is_shared = not _is_loopback(host) or prefix or os.environ.get("CRCDASH_HOSTS")
    when: When = "never" if login is False else "always" if login or is_shared else "if forwarded"
    studies = [_offered_study(path) for path in study_files]
    store = RunStore()
    app = create_app(store, studies, host, when, prefix)
    try:
        server = create_server(
            app.server,
            host=host,
            port=port,
            threads=8,
            max_request_body_size=MAX_ARCHIVE_BYTES,
            url_prefix=prefix,
            connection_limit=500,
            clear_untrusted_proxy_headers=False,
            asyncore_use_poll=True,
        )
    except (OSError, ValueError) as error:
        problem = f"cannot be listened on ({error}); choose another with --host or --port"
        raise InputError({f"{host}:{port}": problem}) from None
    log, handler = logging.getLogger("crcdash"), logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    shown_host = {"0.0.0.0": "127.0.0.1", "::": "[::1]", "::1": "[::1]"}.get(host, host)
    path = f"/{prefix}/" if prefix else ""
    address = f"http://{shown_host}:{getattr(server, 'effective_port', port)}{path}"
    with Coordinator(store, partial(dask_workers, scheduler)):
        print(f"crcdash is at {address} and keeps its runs in {store.home}", flush=True)
        if when == "always":
            announce_first_password(store.accounts)
        if open_browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.run()


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _offered_study(path: Path) -> Study:
    study = read_plan(path).study
    name = path.absolute().parent.name if path.stem == "study" else path.stem
    return study.changed(name=study.name or name[:100])
