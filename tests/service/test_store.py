import json
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import crcdash
from crcdash import InputError, Study
from crcdash.calibration.run_file import read_run, write_run
from crcdash.compute.jobs import Workers, WorkersLostError
from crcdash.compute.progress import Progress
from crcdash.compute.workers import thread_workers
from crcdash.reporting.report import report_html
from crcdash.service import store as store_module
from crcdash.service.archive import import_run
from crcdash.service.coordinator import Coordinator
from crcdash.service.store import RunStore
from tests.studies import small_study
from tests.team.instance import wait_until


def test_no_run_is_claimed_twice_and_no_more_than_there_is_room_for(store, home):
    queued = [store.add(Study()) for _ in range(20)]
    with ThreadPoolExecutor(8) as pool:
        claimed = list(pool.map(lambda n: RunStore(home).claim(f"owner{n}"), range(30)))
    assert sorted(filter(None, claimed)) == sorted(queued[:2])


def test_a_run_passes_to_another_owner_only_after_silence(store, monkeypatch):
    run_id = store.add(Study())
    assert store.claim("first") == run_id
    assert store.claim("second") is None
    monkeypatch.setattr(store_module, "SILENT_SECONDS", -1)
    assert store.claim("second") == run_id
    assert not store.report(run_id, "first", Progress("Searching"))
    assert store.report(run_id, "second", Progress("Searching"))


def test_a_silent_command_line_run_is_shown_as_interrupted_and_never_taken(store, monkeypatch):
    run_id = store.add(Study(), owner="terminal")
    monkeypatch.setattr(store_module, "SILENT_SECONDS", -1)
    assert store.claim("server") is None
    assert store.entry(run_id).status == "interrupted"


def test_the_queue_has_a_limit(store, monkeypatch):
    monkeypatch.setattr(store_module, "MAX_QUEUED_RUNS", 1)
    store.add(Study())
    with pytest.raises(InputError, match="waiting"):
        store.add(Study())


def test_cancelling_stops_a_run_and_the_next_one_goes_on(store):
    long, short = store.add(small_study({"cohort": 5_000_000})), store.add(small_study())
    with Coordinator(store, thread_workers):
        wait_until(lambda: store.progress(long))
        store.cancel(long)
        wait_until(lambda: not store.entry(short).is_active)
    assert [entry.status for entry in store.entries()] == ["done", "cancelled"]


class LostCluster:
    def submit(self, work):
        future = Future()
        future.set_exception(WorkersLostError("Lost."))
        return future


@pytest.mark.parametrize(("losses", "status"), [(1, "done"), (3, "failed")])
def test_a_lost_cluster_is_replaced_and_is_never_a_cancel(store, losses, status):
    @contextmanager
    def lost():
        yield Workers(LostCluster(), 1)

    clusters = iter([lost] * losses + [thread_workers])
    run_id = store.add(small_study())
    with Coordinator(store, lambda: next(clusters)()):
        wait_until(lambda: not store.entry(run_id).is_active)
    assert store.entry(run_id).status == status


def test_a_stored_run_comes_back_whole(result, tmp_path):
    write_run(result, tmp_path / "run.npz")
    back = read_run(tmp_path / "run.npz")
    for table in ("sets", "convergence", "history", "tuning", "comparison"):
        pd.testing.assert_frame_equal(
            getattr(back, table), getattr(result, table), check_exact=True
        )
    for field in ("id", "study", "parameters", "outputs", "verification", "provenance"):
        assert getattr(back, field) == getattr(result, field)
    sets = result.front[result.parameter_names].to_numpy()
    np.testing.assert_allclose(back.surrogates.predict(sets), result.surrogates.predict(sets))


def test_a_run_stored_in_format_2_opens_whole():
    run = crcdash.load_run(Path(__file__).with_name("format-2.npz"))
    assert (run.study.name, len(run.posterior), len(run.fits), len(run.objectives)) == (
        "Format 2",
        300,
        3,
        2,
    )
    assert run.failures["reason"].str.contains("did not converge").all()
    assert run.surrogates.would_fail(run.failures[run.parameter_names].to_numpy()).any()
    draws = run.sets.loc[run.posterior.index]
    predicted = run.surrogates.predict(draws[run.parameter_names].to_numpy())
    np.testing.assert_allclose(predicted, run.values(draws, "predicted"), rtol=1e-5)
    assert "300 equally weighted draws" in report_html(run)


def test_a_users_model_stored_in_format_2_drops_the_bundled_models_settings(store, tmp_path):
    with Path(__file__).with_name("format-2-own-model.npz").open("rb") as archive:
        assert json.loads(np.load(archive)["about"].item())["study"]["settings"]["cohort"]
        run = crcdash.load_run(import_run(store, archive))
    assert (run.study.model.function, len(run.posterior)) == ("line.py:simulate", 300)
    assert run.posterior.mean().tolist()[:2] == pytest.approx([1.2, 0.8], abs=0.03)
    assert run.sampling.faults == ("unchecked",)
    run.save(tmp_path / "out")
    assert "cohort" not in (tmp_path / "out" / "study.toml").read_text()
    assert Study.from_toml(tmp_path / "out" / "study.toml").bounds == run.study.bounds


def test_a_run_stored_in_format_3_opens_whole(store):
    with Path(__file__).with_name("format-3.npz").open("rb") as archive:
        run = crcdash.load_run(import_run(store, archive))
    assert (run.sampling.trusted, len(run.posterior), len(run.fits)) == (True, 300, 5)
    assert (run.posterior["a"] + run.posterior["b"]).mean() == pytest.approx(1, abs=0.02)
    assert run.identifiability[0] == "Only the sum of a and b matters."
    assert "are trusted" in report_html(run)


def test_a_run_stored_in_format_1_opens_whole():
    run = crcdash.load_run(Path(__file__).with_name("format-1.npz"))
    assert run.sets["source"].value_counts()[["training", "test", "fit"]].tolist() == [50, 10, 3]
    assert (run.study.name, len(run.tuning), len(run.comparison)) == ("Format 1", 6, 20)
    predicted = run.surrogates.predict(run.front[run.parameter_names].to_numpy())
    np.testing.assert_allclose(predicted, run.values(run.front, "predicted"), rtol=1e-6)
    assert "3 verified fits" in report_html(run)


def test_a_damaged_newer_or_pickled_run_is_refused(result, tmp_path):
    path = tmp_path / "run.npz"
    write_run(result, path)
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(InputError, match="damaged"):
        read_run(path)
    np.savez(path, about=json.dumps({"format": 99}))
    with pytest.raises(InputError, match="newer"):
        read_run(path)
    np.savez(path, about=np.array([{"format": 1}], dtype=object))
    with pytest.raises(InputError, match="not a crcdash run"):
        read_run(path)
