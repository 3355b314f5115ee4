"""The Dash application."""

from collections.abc import Sequence
from pathlib import Path

from dash import Dash

from crcdash.service.store import RunStore
from crcdash.study.study import Study
from crcdash.web import downloads, progress_panel, router, run_heading, shell
from crcdash.web.access import guard
from crcdash.web.assess import page as assess
from crcdash.web.login import When, require_login
from crcdash.web.run_service import RunService
from crcdash.web.setup import callbacks as setup_callbacks
from crcdash.web.views import parameters

_PACKAGE = Path(__file__).parents[1]
# Beside the package in a checkout; inside it in a wheel.
_ASSETS = _PACKAGE / "assets" if (_PACKAGE / "assets").is_dir() else _PACKAGE.parent / "assets"

_PAGE = """<!DOCTYPE html>
<html lang="en">
<head>{%metas%}<title>{%title%}</title>
<link rel="icon" href="assets/logo.svg" type="image/svg+xml">{%css%}</head>
<body>{%app_entry%}<footer>{%config%}{%scripts%}{%renderer%}</footer></body>
</html>"""


def create_app(
    store: RunStore,
    studies: Sequence[Study] = (),
    host: str = "127.0.0.1",
    login: When = "if forwarded",
    prefix: str = "",
) -> Dash:
    """The page and its callbacks. It queues runs; a `Coordinator` carries them out."""
    app = Dash(
        __name__,
        title="crcdash",
        update_title=None,
        index_string=_PAGE,
        assets_folder=str(_ASSETS),
        suppress_callback_exceptions=True,
        requests_pathname_prefix=f"/{prefix}/" if prefix else "/",
        routes_pathname_prefix="/",
        enable_mcp=False,
        add_log_handler=False,
    )
    guard(app.server, host)
    require_login(app.server, store.accounts, login)
    app.server.add_url_rule("/healthz", "healthz", lambda: "ok")
    service = RunService(store, studies)
    app.layout = shell.layout(service)
    for module in (
        shell,
        router,
        setup_callbacks,
        run_heading,
        progress_panel,
        parameters,
        downloads,
        assess,
    ):
        module.register(app, service)
    return app
