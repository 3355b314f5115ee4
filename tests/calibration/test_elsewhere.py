"""Tables of runs made elsewhere."""

import numpy as np
import pandas as pd
import pytest

import crcdash
from crcdash import InputError, Study, design
from crcdash.calibration.plan import plan_study
from tests.studies import OWN

BOUNDS = {"x": (-1, 1), "y": (0.01, 10), "k": 2}
TARGETS = [{"name": "u", "value": 0.8, "se": 0.05}, {"name": "v", "value": 1.5, "se": 0.1}]


def on_the_cluster(batch, noise=0.0):
    draws = np.array([np.random.default_rng(seed).normal(size=2) for seed in batch["seed"]])
    outputs = {"u": batch["x"] + np.log10(batch["y"]), "v": batch["k"] * np.exp(batch["x"] - 0.6)}
    return (pd.DataFrame(outputs) + noise * draws).assign(run=batch["run"])


def study_of(folder, tables, bounds=None, targets=TARGETS, **model):
    for name, table in tables.items():
        table.to_csv(folder / name, index=False)
    return Study(
        model={"tables": list(tables), "folder": folder} | model,
        bounds=bounds or {},
        targets=targets,
        settings=OWN | {"fits": 6},
    )


@pytest.fixture
def first():
    return design(Study(model={"tables": []}, bounds=BOUNDS, settings={"training_sets": 50}))


def test_nothing_is_verified_until_a_batch_comes_back(tmp_path, first):
    # One of the first runs is right on the targets, and still verifies nothing.
    first.loc[9, ["x", "y"]] = 0.312, 3.07
    tables = {
        "design.csv": first,
        "outputs.csv": on_the_cluster(first, 0.02).sample(frac=1, random_state=0)[2:],
    }
    run = crcdash.calibrate(study_of(tmp_path, tables), out=tmp_path / "out", progress=False)
    assert run.summary["verdict"]["headline"] == "Nothing is verified yet"
    assert run.fits.empty
    assert run.front[run.columns("simulated")].isna().all(axis=None)
    assert len(run.failures) == 2

    batch = pd.read_csv(tmp_path / "out" / "next_batch.csv")
    assert (batch["k"] == 2).all()
    assert batch["seed"].is_unique
    assert (batch.groupby("x").size() > 1).all()
    results = on_the_cluster(batch, 0.02)
    tables["batch.csv"] = batch.merge(results)
    run = crcdash.calibrate(study_of(tmp_path, tables), out=tmp_path / "out", progress=False)
    assert len(run.fits) >= 2
    means = tables["batch.csv"].groupby("x")["u"].mean()
    assert run.fits["simulated_u"].to_numpy() == pytest.approx(
        means.reindex(run.fits["x"], method="nearest").to_numpy()
    )
    assert on_the_cluster(run.fits.assign(seed=0, run=0))["u"].between(0.65, 0.95).all()
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "out" / "batch_1.csv"), batch)


def test_bookkeeping_is_left_out_and_results_are_matched_by_id(tmp_path, first):
    sets = first.assign(draw=first["run"], sample_wt=np.linspace(0, 1, len(first)), note="a").drop(
        columns="run"
    )
    results = on_the_cluster(first).rename(columns={"run": "Draw"})[::-1]
    plan = plan_study(study_of(tmp_path, {"outputs.csv": results, "design.csv": sets}))
    assert plan.free_names == ["x", "y"]
    assert plan.study.bounds["k"] == 2
    np.testing.assert_allclose(plan.simulator.outputs, on_the_cluster(first)[["u", "v"]])


def test_a_target_between_two_rounded_values_is_named(tmp_path, first):
    targets = [TARGETS[0], {"name": "v", "value": 1.55, "lower_limit": 1.52, "upper_limit": 1.58}]
    tables = {"all.csv": first.merge(on_the_cluster(first).round({"v": 1}))}
    run = crcdash.calibrate(study_of(tmp_path, tables, BOUNDS, targets), progress=False)
    assert (
        "rounded to 0.1: no value that they can take lies within the limits of v"
        in run.summary["verdict"]["cautions"][0]
    )


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        (
            lambda d, o: {"all.csv": d.merge(o).assign(w=1.5)},
            r"model.parameters: .*choose from x, y, k and w",
        ),
        (lambda d, o: {"d.csv": d, "o.csv": o.drop(columns="run")[1:]}, "cannot be matched"),
        (
            lambda d, o: {"d.csv": d, "o.csv": o.assign(run=o["run"] + 1)},
            r"line \d+, run: is not in",
        ),
        (
            lambda d, o: {"d.csv": d, "o.csv": o.rename(columns={"v": "vv"})},
            "no column v; did you mean vv",
        ),
        (
            lambda d, o: {"d.csv": d, "o.csv": o.astype(str).assign(u="oops")},
            "line 2, u: 'oops' is not a number",
        ),
        (lambda d, o: {"d.csv": d.drop(columns="run"), "o.csv": o[::-1]}, "cannot be matched"),
        (lambda d, o: {"d.csv": d[:9], "o.csv": o[:9]}, "at least 25 are needed"),
        (
            lambda d, o: {"d.csv": d, "o.csv": o, "next.csv": d.assign(x=d["x"] / 2)},
            "next.csv: has no outputs",
        ),
    ],
)
def test_tables_that_could_be_misread_are_refused(tmp_path, first, tables, message):
    with pytest.raises(InputError, match=message):
        plan_study(study_of(tmp_path, tables(first, on_the_cluster(first))))


def test_ids_under_another_name_still_match_and_a_rate_is_no_id(tmp_path, first):
    results = on_the_cluster(first).rename(columns={"run": "job_id"})[::-1]
    plan = plan_study(
        study_of(tmp_path, {"d.csv": first.assign(p_seed=first["x"] / 7), "o.csv": results})
    )
    np.testing.assert_allclose(plan.simulator.outputs, on_the_cluster(first)[["u", "v"]])
    assert "p_seed" in plan.free_names


def test_another_designs_results_do_not_match(tmp_path, first):
    other = design(
        Study(model={"tables": []}, bounds=BOUNDS, settings={"training_sets": 50, "design_seed": 1})
    )
    with pytest.raises(InputError, match="run: is not in"):
        plan_study(study_of(tmp_path, {"d.csv": first, "o.csv": on_the_cluster(other)}))


def test_a_run_listed_twice_is_no_repeat_and_unknown_noise_verifies_nothing(tmp_path, first):
    first = first.drop_duplicates("x")
    asked = first[:1].assign(crcdash_batch=1, x=0.312, y=3.07)
    runs = pd.concat([first.merge(on_the_cluster(first)), asked.merge(on_the_cluster(asked))])
    run = crcdash.calibrate(
        study_of(tmp_path, {"a.csv": runs, "b.csv": runs}, BOUNDS), progress=False
    )
    assert (run.verification.simulations, run.verification.candidates, len(run.fits)) == (
        len(runs),
        1,
        0,
    )


def test_a_batchs_results_are_recognised_however_they_come_back(tmp_path, first, monkeypatch):
    start = first.merge(on_the_cluster(first))
    run = crcdash.calibrate(study_of(tmp_path, {"start.csv": start}, BOUNDS), progress=False)
    assert "No row of the tables is from a batch" in run.summary["verdict"]["findings"][0]
    batch = run.next_batch
    results = batch.merge(on_the_cluster(batch))
    bare = results[["x", "y", "k", "u", "v"]]

    def asked_for(tables):
        model = plan_study(study_of(tmp_path, tables, BOUNDS, parameters=list(BOUNDS))).simulator
        assert not model.batches[: len(start)].any()
        return (model.batches > 0).sum()

    for back in (
        results.drop(columns="crcdash_batch"),
        results[["run", "u", "v"]][::-1],
        bare.map(lambda value: float(f"{value:.4g}")),
    ):
        assert asked_for({"start.csv": start, "back.csv": back}) == len(batch)
    assert asked_for({"all.csv": pd.concat([start, bare])}) == len(bare.drop_duplicates())
    assert asked_for({"start.csv": start, "other.csv": bare.assign(x=bare["x"] - 0.5)}) == 0
    study = study_of(tmp_path, {"start.csv": start, "back.csv": bare}, BOUNDS)
    assert len(crcdash.calibrate(study, progress=False).fits) >= 2

    monkeypatch.setenv("CRCDASH_HOME", str(tmp_path / "another machine"))
    assert asked_for({"start.csv": start, "back.csv": bare}) == 0
    assert asked_for({"start.csv": start, "batch.csv": batch, "back.csv": bare}) == len(batch)


def test_columns_of_runs_match_under_units_and_dots_and_the_rest_are_named(tmp_path, first):
    runs = first.merge(on_the_cluster(first)).assign(cost=1.5)
    runs = runs.rename(columns={"x": "X (per day)", "u": "U [%]", "v": "v.10"})
    runs.loc[3, "v.10"] = np.inf
    targets = [TARGETS[0], TARGETS[1] | {"name": "v 10"}]
    model = plan_study(study_of(tmp_path, {"a.csv": runs}, BOUNDS, targets)).simulator
    np.testing.assert_allclose(model.sets[:, 0], first["x"])
    assert np.isnan(model.outputs).sum() == 1
    assert list(model.notes.values()) == [["Not used: cost."]]
