import pytest

from crcdash.service.store import RunStore
from crcdash.web.app import create_app


@pytest.fixture
def client(result, finished_home, monkeypatch):
    monkeypatch.setenv("CRCDASH_HOSTS", "lab.example")
    return create_app(RunStore(finished_home)).server.test_client()


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8050"}, 200),
        ({"Host": "[::1]:8050"}, 200),
        ({"Host": "LAB.example"}, 200),
        ({"Host": "other.example"}, 400),
        ({"Host": "127.0.0.1:8050", "Origin": "http://127.0.0.1:8050"}, 200),
        ({"Host": "127.0.0.1:8050", "Origin": "http://127.0.0.1:9000"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_only_the_servers_own_names_and_pages_are_answered(client, headers, status):
    assert client.get("/healthz", headers=headers).status_code == status


def test_only_a_finished_runs_own_files_can_be_downloaded(client, result):
    assert client.get(f"/runs/{result.id}/front.csv").text.count("\n") == len(result.front) + 1
    assert client.get(f"/runs/{result.id}/runs.sqlite").status_code == 404
    assert client.get("/runs/unknown/front.csv").status_code == 404


def test_a_request_past_the_limit_is_refused(client):
    answer = client.post(
        "/_dash-update-component", data=b" " * 2_000_001, content_type="application/json"
    )
    assert answer.status_code == 413
