import re
import shutil
import subprocess
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest
from playwright.sync_api import expect
from typer.testing import CliRunner

from crcdash import Study
from crcdash.cli import app
from crcdash.compute.cluster.certificates import make_certificates
from crcdash.service.archive import import_run
from crcdash.web import login
from crcdash.web.address import address_of
from crcdash.web.app import create_app
from crcdash.web.page import PageContext
from crcdash.web.pages import run, runs
from crcdash.web.run_service import RunService
from tests.team.instance import free_port, wait_until
from tests.web.actions import downloaded, traces, upload
from tests.web.server import Server

PASSWORD = "a long password"


@pytest.fixture
def client(store):
    for name, role in (("ada", "member"), ("ben", "member"), ("boss", "admin"), ("class", "guest")):
        store.accounts.add(name, role, PASSWORD)
    return create_app(store, login="always").server.test_client()


def press(client, name, output, button, run_id):
    """Call a button's callback, as a page would."""
    [(key, spec)] = [
        (each["output"], each)
        for each in client.get("/_dash-dependencies", auth=(name, PASSWORD)).json
        if each["inputs"][0]["id"] == button and not each["clientside_function"]
    ]
    body = {
        "output": key,
        "outputs": dict(zip(("id", "property"), output.split("."), strict=True)),
        "inputs": [spec["inputs"][0] | {"value": 1}],
        "state": [{"id": "shown", "property": "data", "value": {"run": run_id}}],
        "changedPropIds": [f"{button}.n_clicks"],
    }
    return client.post("/_dash-update-component", json=body, auth=(name, PASSWORD))


def test_every_route_but_the_health_check_needs_a_login(client):
    for rule in client.application.url_map.iter_rules():
        path = re.sub(r"<[^>]*>", "own", rule.rule)
        for method in rule.methods:
            assert client.open(path, method=method).status_code == (
                200 if path == "/healthz" else 401
            ), path
    assert client.get("/", auth=("Ada", PASSWORD)).status_code == 200
    assert client.get("/", auth=("nobody", PASSWORD)).status_code == 401


def test_failed_logins_are_slowed_without_shutting_out_whoever_is_in(client, monkeypatch):
    now = [1000.0]
    monkeypatch.setattr(login.time, "monotonic", lambda: now[0])
    assert client.get("/", auth=("ada", PASSWORD)).status_code == 200
    other = client.application.test_client()
    assert [other.get("/", auth=("ada", f"guess {n}")).status_code for n in range(4)] == [
        401,
        401,
        401,
        429,
    ]
    assert other.get("/", auth=("ada", PASSWORD)).status_code == 429
    assert client.get("/", auth=("ada", PASSWORD)).status_code == 200
    now[0] += 1.1
    assert other.get("/", auth=("ada", "again")).status_code == 401
    assert other.get("/", auth=("ada", PASSWORD)).headers["Retry-After"] == "2"


def test_accounts_are_managed_by_command_and_stored_hashed(client, store):
    def users(*arguments):
        return CliRunner().invoke(app, ["users", *arguments])

    assert client.get("/", auth=("ada", PASSWORD)).status_code == 200
    password = users("password", "ada").output.split()[-1]
    assert [client.get("/", auth=("ada", each)).status_code for each in (PASSWORD, password)] == [
        401,
        200,
    ]
    assert not any(
        password.encode() in path.read_bytes() for path in store.home.glob("runs.sqlite*")
    )
    users("remove", "ada")
    assert client.get("/", auth=("ada", password)).status_code == 401
    assert users("add", "ben").exit_code == users("add", "cy", "--role", "king").exit_code == 2
    assert users("list").output.split() == ["ben", "member", "boss", "admin", "class", "guest"]


@pytest.mark.parametrize(
    ("name", "may"), [("ada", True), ("boss", True), ("ben", False), ("class", False)]
)
def test_only_the_owner_or_an_administrator_cancels_or_deletes(client, store, name, may):
    run_id = store.add(Study(), None, "ada")
    press(client, name, "cancel.loading", "cancel", run_id)
    assert (store.entry(run_id).status == "cancelled") == may
    store.cancel(run_id)
    press(client, name, "address.data", "confirm-delete", run_id)
    assert (store.entry(run_id) is None) == may


def test_a_guest_uploads_nothing(client):
    for path in ("/import", "/read/runs", "/assess-upload?step=start&size=1"):
        assert client.post(path, data="a,b\n1,2", auth=("class", PASSWORD)).status_code == 403


def status_of(url, **headers):
    try:
        return urlopen(Request(url, headers=headers)).status
    except HTTPError as error:
        return error.code


def test_a_laptop_needs_no_login_until_a_proxy_shows_itself(store, capsys):
    client = create_app(store).server.test_client()
    assert client.get("/").status_code == 200
    for name in ("X-Forwarded-For", "Forwarded"):
        assert client.get("/", headers={name: "x"}).status_code == 401
    assert client.get("/", environ_overrides={"SERVER_PROTOCOL": "HTTP/1.0"}).status_code == 401
    [password] = re.findall(r"Log in as admin with the password (\S{16}) ", capsys.readouterr().out)
    assert client.get("/", headers={"Via": "x"}, auth=("admin", password)).status_code == 200


@pytest.mark.skipif(not shutil.which("nginx"), reason="nginx is not installed")
def test_a_team_works_behind_nginx_with_tls_and_a_prefix(
    page_of, store, result, finished_home, tmp_path
):
    run_id = import_run(store, (finished_home / "runs" / result.id / "run.npz").open("rb"), "ada")
    make_certificates(tmp_path)
    with Server(store.home, env={"CRCDASH_PREFIX": "/crcdash", "CRCDASH_WORKERS": "1"}) as server:
        password, port = server.process.stdout.readline().split()[7], free_port()
        assert status_of(server.url) == 401
        site = (Path(__file__).parents[2] / "examples/team/nginx.conf").read_text()
        for documented, ours in {
            "443": f"127.0.0.1:{port}",
            "/etc/ssl/lab": f"{tmp_path}/cluster",
            "http://127.0.0.1:8050": server.url.removesuffix("/crcdash/"),
        }.items():
            site = site.replace(documented, ours)
        scratch = "".join(
            f"{kind}_temp_path {tmp_path};"
            for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        (tmp_path / "nginx.conf").write_text(
            f"daemon off; master_process off; pid {tmp_path}/pid; events {{}} http "
            f"{{ access_log off; {scratch}\n{site} }}"
        )
        nginx = subprocess.Popen(["nginx", "-e", "stderr", "-c", tmp_path / "nginx.conf"])
        try:
            wait_until((tmp_path / "pid").exists)
            url = f"https://127.0.0.1:{port}/crcdash/"
            store.accounts.add("class", "guest", PASSWORD)
            guest = page_of(
                http_credentials={"username": "class", "password": PASSWORD},
                ignore_https_errors=True,
            )
            guest.goto(f"{url}?run={run_id}&view=fits")
            assert traces(guest, "fit-spread")
            expect(guest.locator(".page-heading:visible")).to_contain_text("started by ada")
            expect(guest.get_by_role("button", name="Delete")).to_have_count(0)
            assert (
                downloaded(guest, guest.locator("#selection").get_by_role("link", name="CSV"))
                .read_text()
                .startswith("id,")
            )
            guest.get_by_role("link", name="Set up a run").click()
            guest.get_by_role("button", name="Run", exact=True).click()
            expect(guest.locator("#refusal")).to_contain_text("Guests may look")

            admin = page_of(
                http_credentials={"username": "admin", "password": password},
                ignore_https_errors=True,
            )
            admin.goto(url)
            upload(
                admin, "Upload priors", {"priors.csv": "name,distribution\nonset_max,log-uniform"}
            )
            expect(admin.locator("#priors-words")).to_contain_text("follow your table")
            admin.get_by_role("button", name="Run", exact=True).click()
            expect(admin.locator(".page-heading:visible")).to_contain_text("started by admin")
            for page in (guest, admin):
                page.close()
        finally:
            nginx.terminate()
            nginx.wait()


def test_a_damaged_run_takes_no_other_page_down(store, result, finished_home):
    ids = [
        import_run(store, (finished_home / "runs" / result.id / "run.npz").open("rb"))
        for _ in range(2)
    ]
    store.result_path(ids[0]).write_bytes(b"PK rubbish")
    store._execute("UPDATE runs SET study = '{' WHERE id = :id", id=ids[1])

    def shown(page, /, **fields):
        context = PageContext(RunService(store, []), address_of(**fields))
        return str([page.layout(context), page.content(context)])

    assert all(run_id in shown(runs.PAGE, page="runs") for run_id in ids)
    assert "is damaged, or is not a crcdash run" in shown(run.PAGE, run=ids[0])
    assert "The record of its settings is damaged" in shown(run.PAGE, run=ids[1])
    assert "scatter3d" in shown(run.PAGE, run=ids[1])
