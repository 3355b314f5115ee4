import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import crcdash
from crcdash.calibration.estimates import estimate_seconds, is_trained
from crcdash.calibration.pipeline import run_pipeline
from crcdash.calibration.plan import plan_study
from crcdash.calibration.stages import searching
from crcdash.compute.cache import ArrayCache
from crcdash.compute.cost import Cost
from crcdash.compute.progress import Stage
from crcdash.compute.workers import thread_workers
from crcdash.errors import RunCancelledError, RunFailedError
from crcdash.study.criteria import misfit
from tests.studies import small_study


def run(study, folder, threads=2, sink=lambda progress: None, checkpoints="checkpoints"):
    with thread_workers(threads) as workers:
        stores = ArrayCache(folder / "cache"), ArrayCache(folder / checkpoints)
        return run_pipeline("id", plan_study(study), workers, sink, *stores)


def assert_same(one, other):
    for table in ("sets", "convergence", "history", "comparison"):
        pd.testing.assert_frame_equal(getattr(one, table), getattr(other, table), check_exact=True)


def test_simulated_values_are_the_exact_engines_and_predicted_ones_the_surrogates(result):
    sets = result.front[result.parameter_names]
    exact = crcdash.simulate(sets, engine="exact")[["early_adenoma", "advanced_adenoma", "crc"]]
    predicted, simulated = (
        result.values(result.front, kind) for kind in ("predicted", "simulated")
    )
    np.testing.assert_allclose(simulated, exact, rtol=1e-12)
    np.testing.assert_allclose(predicted, result.surrogates.predict(sets.to_numpy()), rtol=1e-8)
    assert np.median(np.abs(predicted / simulated - 1)) > 0.01


def test_the_search_keeps_to_the_bounds(result):
    assert result.front["onset_max"].between(0.015, 0.03).all()
    assert (result.front["progression_3"] == 0.07).all()
    for criterion, front in result.fronts.items():
        assert set(front["replication"]) == {1, 2}
        expected = misfit(criterion, result.values(front, "predicted"), result.targets)
        assert (front[result.columns("objective")].to_numpy() == expected).all()


def test_a_longer_search_meets_the_targets_on_the_surrogates(tmp_path):
    found = run(small_study({"population": 300, "generations": 100}), tmp_path)
    assert found.closeness("sse", "predicted").best_worst_miss < 0.005


def test_the_test_design_is_not_the_training_design(result):
    designs = result.sets[result.sets["source"].isin(["training", "test"])]
    assert designs["source"].value_counts().to_dict() == {"training": 150, "test": 40}
    assert designs["onset_max"].is_unique


def test_the_result_is_the_same_on_any_number_of_threads_cold_or_warm(result, tmp_path):
    cold = run(result.study, tmp_path, threads=1)
    warm = run(result.study, tmp_path, threads=5, checkpoints="others")
    assert [r.provenance["surrogates_were_cached"] for r in (cold, warm)] == [False, True]
    assert_same(cold, result)
    assert_same(warm, result)


def test_a_criterion_gives_the_same_front_alone_and_another_seed_another(result, tmp_path):
    alone = run(result.study.changed(criterion="poisson"), tmp_path).front
    reseeded = run(result.study.changed(criterion="poisson", seed=2), tmp_path).front
    assert alone["onset_max"].tolist() == result.fronts["poisson"]["onset_max"].tolist()
    assert alone.merge(reseeded, on=result.parameter_names).shape[0] < 0.05 * len(alone)


@pytest.mark.parametrize(
    ("change", "reused"),
    [
        ({"criterion": "poisson", "seed": 9}, True),
        ({"targets": {"crc": 2.0, "early_adenoma": 20}}, True),
        ({"bounds": {"onset_slope": (0.1, 0.12), "onset_max": 0.02}}, True),
        ({"settings": {"population": 30}}, True),
        ({"bounds": {"onset_slope": (0.1, 0.3)}}, False),
        ({"settings": {"design_seed": 1}}, False),
        ({"settings": {"cohort": 4001}}, False),
        ({"settings": {"tuning_trials": 4}}, False),
        ({"settings": {"basis": "linear"}}, False),
        ({"targets": [{"name": "crc", "value": 1, "sex": "female"}]}, False),
    ],
)
def test_what_reuses_the_cache(result, finished_home, change, reused):
    estimates = estimate_seconds(
        plan_study(small_study(**change)), ArrayCache(finished_home / "cache")
    )
    assert is_trained(estimates) == reused


def test_an_age_band_reuses_the_simulations_but_not_the_surrogates(result, finished_home):
    study = small_study(targets=[{"name": "crc", "value": 1, "age_from": 60, "age_to": 64}])
    estimates = estimate_seconds(plan_study(study), ArrayCache(finished_home / "cache"))
    assert estimates[Stage.DESIGNS] == 0 < estimates[Stage.TRAINING]


def test_damaged_cache_entries_are_made_again(result, finished_home, tmp_path):
    shutil.copytree(finished_home / "cache", tmp_path / "cache")
    for index, entry in enumerate(sorted(filter(Path.is_file, (tmp_path / "cache").iterdir()))):
        content = entry.read_bytes()
        half = len(content) // 2
        entry.write_bytes(content[:half] + (b"\xff" * 8 + content[half + 8 :]) * (index % 2))
    assert_same(run(result.study, tmp_path), result)


def test_a_stopped_run_carries_on_from_its_checkpoints(result, tmp_path, monkeypatch):
    calls, advance = [], searching._advance
    monkeypatch.setattr(searching, "_advance", lambda *given: calls.append(1) or advance(*given))

    def stop_part_way(progress):
        if len(calls) > 25:
            raise RunCancelledError

    with pytest.raises(RunCancelledError):
        run(result.study, tmp_path, sink=stop_part_way)
    calls.clear()
    shutil.rmtree(tmp_path / "cache")
    assert_same(run(result.study, tmp_path), result)
    assert 0 < len(calls) < 20


def test_progress_only_rises_through_the_stages(tmp_path):
    seen = []
    run(small_study(), tmp_path, sink=seen.append)
    fractions = [progress.fraction for progress in seen]
    assert fractions == sorted(fractions)
    assert 0.9 < fractions[-1] <= 1
    assert tuple(dict.fromkeys(progress.stage for progress in seen)) == seen[0].stages
    assert len(seen[-1].preview["sse"][0]) == 3


def test_targets_by_sex_and_age_are_read_from_their_own_bands(tmp_path):
    bands = [("female", 40, 49), ("male", 75, 84), ("female", 60, 60)]
    targets = [
        {"name": "early_adenoma", "value": 10, "sex": s, "age_from": a, "age_to": b}
        for s, a, b in bands
    ]
    found = run(small_study(targets=targets), tmp_path)
    for sex, first, last in bands:
        column = f"simulated_early_adenoma_{sex}_{first}_{last}"
        exact = crcdash.simulate(
            found.sets[found.parameter_names], engine="exact", sex=sex, ages=(first, last)
        )
        np.testing.assert_allclose(
            found.front[column], exact.loc[found.front.index, "early_adenoma"]
        )
        np.testing.assert_allclose(found.sets[column], exact["early_adenoma"], atol=5)


def test_too_few_survivors_is_a_clear_failure(tmp_path):
    targets = [{"name": "crc", "value": 1, "age_from": 99, "age_to": 99}]
    study = small_study({"cohort": 100, "training_sets": 50}, targets=targets)
    with pytest.raises(RunFailedError, match="Make each simulation larger"):
        run(study, tmp_path)


def test_a_progress_estimate_changes_no_number(monkeypatch, tmp_path):
    study = small_study({"engine": "micro", "fits": 2, "tolerance_percent": 15}, sensitivity=True)
    usual, make = crcdash.calibrate(study, progress=False), Cost.__init__
    monkeypatch.setenv("CRCDASH_HOME", str(tmp_path / "another home"))
    monkeypatch.setattr(Cost, "__init__", lambda cost, seconds, sets: make(cost, 1.0, sets))
    monkeypatch.setattr(searching, "SECONDS_PER_PAIR", 1e-3)
    slow = crcdash.calibrate(study, progress=False)
    assert slow.sets.equals(usual.sets)
    assert slow.sobol.equals(usual.sobol)
