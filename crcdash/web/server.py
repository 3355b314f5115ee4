"""Serving the dashboard, with its background workers."""

import logging
import signal
import threading
import webbrowser
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from waitress import create_server

from crcdash.errors import InputError
from crcdash.runs.archive import LARGEST_ARCHIVE_BYTES
from crcdash.runs.coordinator import Coordinator
from crcdash.runs.plan import read_plan
from crcdash.runs.store import RunStore
from crcdash.runs.workers import dask_workers
from crcdash.study.study import Study
from crcdash.web.app import create_app


def serve(
    host: str, port: int, scheduler: str | None, study_files: Sequence[Path], open_browser: bool
) -> None:
    """Serve until interrupted."""
    studies = [_offered_study(path) for path in study_files]
    store = RunStore()
    app = create_app(store, studies, host)
    try:
        server = create_server(
            app.server, host=host, port=port, threads=8, max_request_body_size=LARGEST_ARCHIVE_BYTES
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
    address = f"http://{shown_host}:{getattr(server, 'effective_port', port)}"
    with Coordinator(store, partial(dask_workers, scheduler)):
        print(f"crcdash is at {address} and keeps its runs in {store.home}", flush=True)
        if open_browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.run()


def _offered_study(path: Path) -> Study:
    study = read_plan(path).study
    name = path.absolute().parent.name if path.stem == "study" else path.stem
    return study.changed(name=study.name or name[:100])
