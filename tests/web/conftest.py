import pytest

from tests.web.server import Server


@pytest.fixture(scope="session")
def server(result, drawn, finished_home):
    """A server that already holds `result` and `drawn`."""
    with Server(finished_home) as server:
        yield server
