"""Faults of a real cluster. Each run must end just as an undisturbed one does."""

import os
import random
import re
import shutil
import socket
import ssl
import subprocess
from pathlib import Path

import pytest
import yaml

import crcdash
from crcdash import Study
from crcdash.calibration.run_file import read_run
from tests.studies import small_study
from tests.team.instance import Instance, assert_same_result, family, kill

ROOT = Path(__file__).parents[2]
STUDY = small_study({"cohort": 20_000, "population": 300, "generations": 60})


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CRCDASH_HOME", str(tmp_path_factory.mktemp("undisturbed")))
        return crcdash.calibrate(STUDY, progress=False)


@pytest.fixture(scope="module")
def instance(tmp_path_factory):
    with Instance(tmp_path_factory.mktemp("instance")) as instance:
        yield instance


def under_way(instance, seed):
    shutil.rmtree(instance.store.cache.folder, ignore_errors=True)
    run_id, share = instance.store.add(STUDY), random.Random(seed).uniform(0.05, 0.5)
    instance.until(lambda: instance.store.entry(run_id).fraction > share)
    return run_id


@pytest.mark.parametrize("victim", ["worker0", "scheduler", "server"])
def test_a_killed_process_changes_no_result(instance, undisturbed, victim):
    run_id = under_way(instance, victim)
    kill(instance.processes[victim])
    assert instance.store.entry(run_id).is_active
    assert_same_result(instance.finished(run_id), undisturbed)
    for entry in instance.store.entries():
        assert_same_result(read_run(instance.store.result_path(entry.id)), undisturbed)
    instance.until(lambda: f"Run {run_id} finished" in instance.logged)


def test_calibrate_uses_the_cluster_and_a_worker_of_another_version_is_refused_by_name(
    instance, undisturbed, tmp_path, monkeypatch
):
    shutil.copytree(ROOT / "crcdash", tmp_path / "crcdash")
    rates = tmp_path / "crcdash/models/colorectal/rates.py"
    rates.write_text(rates.read_text().replace("_RECTAL_SHARE = 0.09", "_RECTAL_SHARE = 0.5"))
    instance.start(
        "odd", ["worker", instance.address, "--count", "1", "--name", "odd"], cwd=tmp_path
    )
    instance.until(lambda: "is refused: it has another version" in instance.logged)
    assert "Worker odd-" in instance.logged
    monkeypatch.setenv("CRCDASH_TLS", instance.environment["CRCDASH_TLS"])
    assert_same_result(
        crcdash.calibrate(STUDY, scheduler=instance.address, progress=False), undisturbed
    )
    kill(instance.processes["odd"])


def test_a_worker_with_another_version_of_the_model_is_named(instance, tmp_path):
    (tmp_path / "model.py").write_text(
        "def simulate(params, seed):\n    open(__file__, 'a').write('#')\n    return {'y': 1}\n"
    )
    study = Study(
        model={"function": "model.py:simulate", "folder": tmp_path},
        bounds={"x": (0, 1)},
        targets={"y": 1},
    )
    run_id = instance.store.add(study)
    instance.until(lambda: not instance.store.entry(run_id).is_active)
    assert re.search(r"another version .* \(On worker \S+\)", instance.store.entry(run_id).error)


def test_the_cluster_answers_only_to_its_own_certificate(instance):
    instance.until(lambda: "joined" in instance.logged)
    stranger = ssl.create_default_context()
    stranger.check_hostname, stranger.verify_mode = False, ssl.CERT_NONE
    with (
        stranger.wrap_socket(socket.create_connection(("127.0.0.1", instance.port), 20)) as link,
        pytest.raises(OSError, match=r"CERTIFICATE_REQUIRED|reset|EOF"),
    ):
        link.recv(1) or link.sendall(b"x" * 10**7)
    members = [
        each for name in ("scheduler", "worker0") for each in family(instance.processes[name])
    ]
    assert {
        c.laddr.ip for each in members for c in each.net_connections() if c.status == "LISTEN"
    } == {"127.0.0.1"}


def ip(command):
    subprocess.run(["ip", *command.split()], check=True, capture_output=True)


@pytest.fixture
def network():
    """Three network namespaces: a hub with a bridge, and two plugged into it."""
    hub, *names = every = [f"crcdash-{os.getpid()}-{n}" for n in range(3)]
    try:
        ip(f"netns add {hub}")
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("making network namespaces needs root and iproute2")
    try:
        for step in (
            "link add hub type bridge",
            "addr add 10.213.0.1/24 dev hub",
            "link set hub up",
            "link set lo up",
        ):
            ip(f"-n {hub} {step}")
        for number, name in enumerate(names, start=2):
            ip(f"netns add {name}")
            ip(f"-n {hub} link add port{number} type veth peer name eth0 netns {name}")
            ip(f"-n {hub} link set port{number} master hub up")
            for step in (
                f"addr add 10.213.0.{number}/24 dev eth0",
                "link set eth0 up",
                "link set lo up",
            ):
                ip(f"-n {name} {step}")
        yield hub, names
    finally:
        for name in every:
            subprocess.run(["ip", "netns", "del", name], check=False)


def test_workers_that_share_no_disk_finish_a_run_when_one_is_cut_off(
    network, undisturbed, tmp_path
):
    hub, names = network
    quick = {
        "DASK_DISTRIBUTED__SCHEDULER__WORKER_TTL": "5s",
        "DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "4s",
        "DASK_DISTRIBUTED__COMM__TIMEOUTS__TCP": "11s",
    }
    with Instance(
        tmp_path, workers=0, host="10.213.0.1", before=["ip", "netns", "exec", hub], **quick
    ) as instance:
        hidden = ["sh", "-c", f'mount -t tmpfs none {instance.store.home} && exec "$@"', "sh"]
        for name in names:
            instance.start(
                name,
                ["worker", instance.address, "--count", "1"],
                ["ip", "netns", "exec", name, *hidden],
            )
        instance.until(lambda: len(re.findall(r"Worker \S+ joined", instance.logged)) == 2)
        run_id = under_way(instance, "cut")
        ip(f"-n {hub} link set port2 down")
        assert instance.store.entry(run_id).is_active
        assert_same_result(instance.finished(run_id), undisturbed)


def test_compose_publishes_only_the_web_port_and_restarts_what_it_can_check():
    services = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]
    assert [name for name, service in services.items() if "ports" in service] == ["app"]
    assert {services[name]["restart"] for name in ("app", "scheduler", "worker")} == {
        "unless-stopped"
    }
    assert [name for name, service in services.items() if "data:/data" in service["volumes"]] == [
        "app"
    ]
