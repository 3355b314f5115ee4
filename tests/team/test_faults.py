"""Faults on one machine, against real processes."""

import os
import shutil
import signal
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import crcdash
from crcdash.calibration.run_file import read_run
from crcdash.calibration.stages import experiments as cohorts
from crcdash.calibration.stages import searching, training
from crcdash.compute import cache
from crcdash.compute.progress import Stage
from crcdash.compute.workers import thread_workers
from crcdash.errors import RunCancelledError, RunFailedError
from crcdash.models.external.processes.calls import Outcome
from crcdash.models.external.running.cache import CACHE_FILE, SimulationCache
from crcdash.service import store as store_module
from crcdash.service.backup import back_up
from crcdash.service.database import _MIGRATIONS
from crcdash.service.execution import execute
from crcdash.service.store import RunStore
from tests.studies import small_study
from tests.team.instance import CRCDASH, assert_same_result, family, is_alive, wait_until
from tests.web.server import Server


def calibrate(study):
    return crcdash.calibrate(study, progress=False)


def counting(monkeypatch, module, name):
    calls, work = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *given: calls.append(given) or work(*given))
    return calls


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_the_same_command_again_resumes_from_its_finished_chunks(
    stop, store, tmp_path, monkeypatch
):
    study = small_study({"population": 600, "generations": 30, "fits": 5})
    (tmp_path / "study.toml").write_text(study.to_toml())
    process = subprocess.Popen([*CRCDASH, "calibrate", "study.toml", "--out", "out"], cwd=tmp_path)
    wait_until(lambda: len(list(store.cache.folder.glob("checkpoints/*/[0-9a-f]*"))) == 2)
    process.send_signal(stop)
    assert process.wait() != 0
    simulated, searched = (
        counting(monkeypatch, cohorts, "_simulate"),
        counting(monkeypatch, searching, "_advance"),
    )
    resumed = calibrate(tmp_path / "study.toml")
    assert not simulated
    assert all(state is not None for *_, state, _ in searched)
    shutil.rmtree(store.cache.folder)
    assert_same_result(resumed, calibrate(study))


def test_truncated_deleted_and_evicted_cache_entries_are_made_again(result, store, monkeypatch):
    calibrate(result.study)
    entries = sorted(path for path in store.cache.folder.iterdir() if path.is_file())
    for number, path in enumerate(entries):
        path.unlink() if number % 3 == 0 else os.truncate(
            path, [0, 2, path.stat().st_size // 2][number % 3]
        )
    assert_same_result(calibrate(result.study), result)

    monkeypatch.setenv("CRCDASH_CACHE_GB", "0.00005")
    with thread_workers() as workers:
        run = execute(
            store, store.add(result.study, "me"), "me", workers, lambda _: store.cache.trim()
        )
    assert_same_result(run, result)
    assert (
        sum(path.stat().st_size for path in store.cache.folder.iterdir() if path.is_file())
        <= 50_000
    )


def test_a_full_disk_fails_a_run_plainly_and_harms_no_other(result, home, monkeypatch):
    home.mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=6m", "none", home], capture_output=True
    ).returncode:
        pytest.skip("mounting a small disk needs root")
    try:
        monkeypatch.setattr(cache, "_ROOM_FOR_RUNS", 0)
        first, store = calibrate(small_study()), RunStore(home)
        run_id = store.add(result.study, "me")

        def fill_the_disk(_):
            with (home / "filler").open("ab", buffering=0) as filler:
                filler.write(bytes(shutil.disk_usage(home).free))

        with pytest.raises(RunFailedError, match="The disk is full"), thread_workers() as workers:
            execute(store, run_id, "me", workers, fill_the_disk)
        assert len(store.entries()) == 2
        (home / "filler").unlink()
        assert_same_result(calibrate(result.study), result)
        assert_same_result(crcdash.load_run(first.id), first)
    finally:
        subprocess.run(["umount", "--lazy", home], check=True)


def test_two_runs_that_need_the_same_surrogates_cause_one_training(monkeypatch):
    fits, simulations = (
        counting(monkeypatch, training, "fit_process"),
        counting(monkeypatch, cohorts, "_simulate"),
    )
    with ThreadPoolExecutor(2) as threads:
        runs = list(
            threads.map(calibrate, [small_study({"cohort": 20_000}, seed=seed) for seed in (1, 2)])
        )
    assert len(fits) == 3
    assert sum(len(sets) for _, sets, _ in simulations) == len(runs[0].designs)


def test_two_servers_and_a_script_share_a_home_and_leave_no_process(result, store, tmp_path):
    with (tmp_path / "log").open("w") as log:
        options = {"env": {"CRCDASH_WORKERS": "1"}, "stderr": log}
        with Server(store.home, **options) as one, Server(store.home, **options) as other:
            queued = [store.add(result.study) for _ in range(2)]
            assert_same_result(calibrate(result.study), result)
            wait_until(lambda: not any(entry.is_active for entry in store.entries()))
            store.add(small_study({"cohort": 3_000_000}))
            wait_until(lambda: store.entries()[0].status == "running")
            processes = family(one.process) + family(other.process)
    for run_id in queued:
        assert_same_result(read_run(store.result_path(run_id)), result)
        assert (tmp_path / "log").read_text().count(f"Run {run_id} started") == 1
    assert len(processes) >= 4
    wait_until(lambda: not any(map(is_alive, processes)), 20)
    assert store.entries()[0].status == "queued"


def test_a_cancel_stops_a_fit_part_way(store, monkeypatch):
    finished, fit = [], training.fit_process
    monkeypatch.setattr(training, "fit_process", lambda *given: finished.append(fit(*given)))
    began = []

    def cancel_once_fitting(progress):
        if progress.stage == Stage.TRAINING.value:
            began.append(time.monotonic())
            if len(began) > 1:
                raise RunCancelledError

    study = small_study({"training_sets": 1500, "cohort": 500})
    with pytest.raises(RunCancelledError), thread_workers(2) as workers:
        execute(store, store.add(study, "me"), "me", workers, cancel_once_fitting)
    assert not finished


def test_a_backup_of_a_live_home_is_restored_whole(result, store, tmp_path, monkeypatch):
    def command(*arguments):
        return subprocess.run([*CRCDASH, *map(str, arguments)], capture_output=True, text=True)

    run = calibrate(result.study)
    store.describe(run.id, "Kept", "A note")
    store.accounts.add("ada", "member")
    waiting = store.add(result.study)
    assert command("backup", tmp_path / "b.zip").stdout.startswith("Saved 2 runs")
    assert (tmp_path / "b.zip").stat().st_mode & 0o077 == 0
    assert "is in use" in command("restore", tmp_path / "b.zip").stderr
    monkeypatch.setenv("CRCDASH_HOME", str(tmp_path / "new"))
    assert command("restore", tmp_path / "b.zip").returncode == 0
    back, restored = crcdash.load_run(run.id), RunStore()
    assert_same_result(back, run)
    assert (back.study.name, back.note) == ("Kept", "A note")
    assert restored.accounts.find("ada") == store.accounts.find("ada")
    assert restored.claim("server") == waiting


def test_a_home_of_the_first_release_is_upgraded_with_its_runs(home):
    home.mkdir()
    with closing(sqlite3.connect(home / "runs.sqlite", isolation_level=None)) as old:
        old.executescript(f"{_MIGRATIONS[0][0]}; PRAGMA user_version = 1")
        old.execute(
            "INSERT INTO runs (id, name, criterion, preset, status, in_background, created, note, "
            "study)"
            """ VALUES ('a1', 'Old', 'sse', 'quick', 'queued', 1, 0, 'A note', '{"seed": 7}')"""
        )
    store = RunStore(home)
    assert (store.entry("a1").note, store.study("a1").seed, store.claim("me")) == (
        "A note",
        7,
        "a1",
    )


def test_a_run_that_keeps_killing_its_server_is_given_up(store, monkeypatch):
    run_id = store.add(small_study())
    monkeypatch.setattr(store_module, "SILENT_SECONDS", -1)
    assert [store.claim(owner) for owner in "abcde"] == [run_id] * 4 + [None]
    assert "short of memory" in store.entry(run_id).error


def test_a_damaged_simulation_cache_is_set_aside(tmp_path):
    cache, keys = SimulationCache(tmp_path), [str(n) for n in range(2_000)]
    cache.record("version", dict.fromkeys(keys, Outcome({"y": 1.0})))
    assert len(cache.outcomes("version", keys)) == len(keys)
    whole = (tmp_path / CACHE_FILE).read_bytes()
    (tmp_path / CACHE_FILE).write_bytes(whole[:8192].ljust(len(whole), b"\0"))
    assert cache.outcomes("version", keys) == {}
    assert (tmp_path / "simulations.damaged").exists()


def test_a_backup_names_a_run_that_it_could_not_save(store, tmp_path):
    store.end(run_id := store.add(small_study(), "me"), "me", "done")
    assert back_up(store, tmp_path / "b.zip") == (1, [f"run {run_id}, whose file is missing"])
