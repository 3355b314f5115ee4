"""Scratch files, edited data and the cache, for a user's function or command."""

import os
import shutil
import textwrap
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

import crcdash
from crcdash.calibration.backends.program import ProgramBackend
from crcdash.calibration.plan import plan_study
from crcdash.calibration.stages.training import train_surrogates
from crcdash.compute.cache import ArrayCache
from crcdash.compute.context import Context
from crcdash.compute.progress import Stage, Tracker
from crcdash.compute.workers import thread_workers
from crcdash.errors import RunFailedError
from crcdash.models.external.processes import workspace
from crcdash.models.external.processes.slots import end_session
from crcdash.models.external.running.cache import SimulationCache
from crcdash.models.external.running.repeatability import is_cured_alone
from crcdash.models.external.running.runner import UnsoundResultsError
from crcdash.models.external.running.versions import ModelVersions
from crcdash.study.study import Study
from tests.studies import OWN

needs_sh = pytest.mark.skipif(not shutil.which("sh"), reason="there is no shell")
SMALL = OWN | {"training_sets": 20, "test_sets": 5, "fits": 4}
SCRATCH = """
Path({name}).write_text(str(params["x"]))
time.sleep(0.003)
return {{"z": float(Path({name}).read_text())}}
"""
X_IN_SH = """x=$(sed 's/.*"x": \\([^,}]*\\).*/\\1/')\n"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("CRCDASH_WORKERS", "2")
    (tmp_path / "model").mkdir()
    return tmp_path / "model"


def study_of(model, folder):
    return Study(
        model=model | {"folder": folder}, bounds={"x": (0, 1)}, targets={"z": 0.5}, settings=SMALL
    )


def function_in(folder, body):
    (folder / "model.py").write_text(
        "import os, random, time\nfrom pathlib import Path\ndef simulate(params, seed):\n"
        + textwrap.indent(textwrap.dedent(body), "    ")
    )
    return study_of({"function": "model.py:simulate"}, folder)


def script_in(folder, body, *words):
    (folder / "model.sh").write_text(X_IN_SH + body)
    return study_of({"command": ["sh", "model.sh", *words]}, folder)


@contextmanager
def backend_of(study):
    cache = ArrayCache(Path(os.environ["CRCDASH_HOME"], "cache"))
    with thread_workers(2) as workers:
        context = Context(workers, Tracker(lambda _: None, {Stage.TIMING: 1}, 2), cache, cache)
        backend = ProgramBackend(plan := plan_study(study), context, plan.simulator)
        try:
            yield backend
        finally:
            end_session(backend.context.session)


def design(study):
    """The training design's x and z. A whole calibration would take ten times as long."""
    with backend_of(study) as backend:
        training = backend.designs["training"]
    return training.sets[:, 0], training.outputs[:, 0]


def cached_versions(study):
    cache = SimulationCache(Path(os.environ["CRCDASH_HOME"], "cache"))
    return ModelVersions(plan_study(study).simulator, cache).newest_first()


def is_reused(study, calls):
    calls.write_text("")
    design(study)
    return len(calls.read_text().splitlines()) < SMALL["training_sets"]


@pytest.mark.parametrize(
    "name",
    ['"new.txt"', '"old.txt"', '"work/old.txt"', '"../new.txt"', '__file__ + ".txt"'],
)
def test_scratch_files_are_private_and_the_users_are_unharmed(folder, name):
    (folder / "work").mkdir()
    for old in ("old.txt", "work/old.txt"):
        (folder / old).write_text("from a run by hand")
    x, z = design(function_in(folder, SCRATCH.format(name=name)))
    np.testing.assert_array_equal(z, x)
    assert {path.read_text() for path in folder.rglob("old.txt")} == {"from a run by hand"}


@pytest.mark.parametrize("has_symlinks", [True, False])
def test_large_data_is_read_by_relative_path_and_not_copied(folder, monkeypatch, has_symlinks):
    def refuse(*_):
        raise PermissionError

    if not has_symlinks:
        monkeypatch.setattr(Path, "symlink_to", refuse)
    (folder.parent / "data").mkdir()
    (folder.parent / "data" / "slope.txt").write_text("2")
    with (folder / "large.bin").open("wb") as large:
        large.truncate(workspace.MAX_FILE_BYTES + 1)
    study = function_in(
        folder,
        f"assert os.path.samefile('large.bin', {str(folder / 'large.bin')!r})\n"
        "return {'z': params['x'] * float(open('../data/slope.txt').read())}",
    )
    fits = crcdash.calibrate(study, progress=False).fits
    assert fits["x"].to_numpy() == pytest.approx(0.25, abs=0.005)


def test_files_that_the_model_saves_reach_its_folder(folder):
    (folder / "rows.csv").write_text("x\n")
    body = """
    os.makedirs("out", exist_ok=True)
    Path(f"out/{seed}.txt").write_text(str(params["x"]))
    with open("rows.csv", "a") as rows:
        print(params["x"], file=rows)
    return {"z": params["x"]}
    """
    x, _ = design(function_in(folder, body))
    assert set(x) <= {float(path.read_text()) for path in (folder / "out").iterdir()}
    assert set(x) <= set(np.loadtxt(folder / "rows.csv", skiprows=1))


@pytest.mark.parametrize("kind", ["function", pytest.param("command", marks=needs_sh)])
def test_a_scratch_file_at_an_absolute_path_makes_the_run_go_alone(folder, kind):
    shared = folder.parent / "shared.txt"
    if kind == "function":
        study = function_in(folder, SCRATCH.format(name=repr(str(shared))))
    else:
        body = f'echo $x > {shared}; sleep 0.01; echo "{{\\"z\\": $(cat {shared})}}"'
        study = script_in(folder, body)
    sets = crcdash.calibrate(study, progress=False).sets.dropna(subset="simulated_z")
    np.testing.assert_array_equal(sets["simulated_z"], sets["x"])
    x, z = design(study)  # from the cache, and with no need to start again
    np.testing.assert_array_equal(z, x)


@pytest.mark.parametrize("exists", [True, False])
def test_a_model_that_mixes_absolute_and_relative_paths_runs_in_its_own_folder(folder, exists):
    if exists:
        (folder / "input.txt").write_text("0.1")
    body = (
        f"Path({str(folder / 'input.txt')!r}).write_text(str(params['x']))\n"
        "return {'z': float(open('input.txt').read()) + seed * 1e-14}"
    )
    fits = crcdash.calibrate(function_in(folder, body), progress=False).fits
    assert fits["x"].to_numpy() == pytest.approx(0.5, abs=0.005)


def test_a_model_that_ignores_its_seed_calibrates_and_is_not_cached(folder):
    body = "return {'z': params['x'] + random.SystemRandom().gauss(0, 0.001)}"
    run = crcdash.calibrate(study := function_in(folder, body), progress=False)
    assert run.fits["x"].to_numpy() == pytest.approx(0.5, abs=0.01)
    assert not cached_versions(study)


def test_interference_is_told_from_noise():
    rng = np.random.default_rng(1)
    truth = rng.uniform(size=(8, 3))
    noisy = [truth + rng.normal(0, 0.01, truth.shape) for _ in range(3)]
    assert not is_cured_alone(*noisy)
    assert is_cured_alone(noisy[0][::-1], *noisy[1:])
    assert is_cured_alone(truth[::-1], truth, truth)
    assert not is_cured_alone(np.vstack([truth[:-1], [np.nan] * 3]), truth, truth)


@pytest.mark.parametrize(
    ("kind", "place"),
    [
        ("file", "../rates.txt"),
        ("file", "absolute"),
        ("memory", "data/rates.txt"),
        pytest.param("command", "data/rates.txt", marks=needs_sh),
        pytest.param("command", "../rates.txt", marks=needs_sh),
        pytest.param("command", "absolute", marks=needs_sh),
    ],
)
def test_any_edit_to_data_starts_afresh_but_one_to_the_study_does_not(folder, kind, place):
    calls = folder.parent / "calls.txt"
    place = str(folder.parent / "far.txt") if place == "absolute" else place
    (folder / "data").mkdir()
    (folder / place).write_text("1\nan unused row")

    def simulate(params, seed):
        with calls.open("a") as log:
            print(seed, file=log)
        return {"z": params["x"] * float(Path(place).read_text().split()[0])}

    if kind == "memory":
        study = study_of({"function": simulate}, folder)
    elif kind == "file":
        body = (
            f"open({str(calls)!r}, 'a').write('.\\n')\n"
            f"return {{'z': params['x'] * float(open({place!r}).readline())}}"
        )
        study = function_in(folder, body)
    else:
        body = f'echo >> {calls}; date +%N > $1; read r < {place}; echo "{{\\"z\\": $x}}"'
        study = script_in(folder, body, "run.txt")
    others = ["goals.csv", "notes.md", "results/run.npz", "results/fits.csv", "run.txt"]
    (folder / "results").mkdir()
    for version in range(2):
        for name in others:
            (folder / name).write_text(str(version))
        (folder / "a.toml").write_text(
            f'seed = {version}\ntargets = "goals.csv"\n[model]\ncommand = ["sh"]'
        )
        assert is_reused(study, calls) == bool(version)
    (folder / place).write_text("1\nan edited row")  # no replay could notice
    assert not is_reused(study, calls)
    (folder / place).write_text("1\nan unused row")
    assert is_reused(study, calls)


def test_a_script_that_is_only_quoted_in_a_traceback_is_no_input(folder):
    calls, script = folder.parent / "calls.txt", folder / "calibrate.py"
    code = f"def f(p, seed):\n    open({str(calls)!r}, 'a').write('.\\n')\n"
    code += "    return {'z': p['x'] / (p['x'] > 0.1)}\n"
    exec(compile(code, script, "exec"), names := {"__name__": "__main__"})
    for version in range(2):
        script.write_text(f"{code}targets = {version}")
        assert is_reused(study_of({"function": names["f"]}, folder), calls) == bool(version)


@needs_sh
def test_data_that_a_function_reads_through_another_program_is_watched(folder):
    (folder / "rates.txt").write_text("1")
    calls = folder.parent / "calls.txt"
    study = function_in(
        folder, f"os.system('cat {folder}/*.txt; echo >> {calls}')\nreturn {{'z': params['x']}}"
    )
    assert [is_reused(study, calls) for _ in range(2)] == [False, True]
    (folder / "rates.txt").write_text("2")
    assert not is_reused(study, calls)


def test_cached_fits_are_simulated_again_when_no_file_shows_the_change(folder, monkeypatch):
    body = """
    near = abs(params["x"] - 0.5) < 0.006
    return {"z": params["x"] + near * float(os.environ["BUMP"])}
    """
    study = function_in(folder, body)
    for bump in (0, 0.003):
        monkeypatch.setenv("BUMP", str(bump))
        fits = crcdash.calibrate(study, progress=False).fits
        assert len(fits)
        near = (fits["x"] - 0.5).abs() < 0.006
        np.testing.assert_allclose(fits["simulated_z"], fits["x"] + near * bump)


def test_interference_leaves_nothing_in_the_cache(folder):
    study = function_in(folder, SCRATCH.format(name=repr(str(folder / "shared.txt"))))
    with pytest.raises(UnsoundResultsError):
        design(study)
    assert not cached_versions(study)


def test_an_edit_to_unlisted_data_during_a_run_stops_it(folder):
    (folder / "rates.txt").write_text("1")
    study = function_in(folder, "return {'z': params['x'] * float(open('rates.txt').read())}")
    with backend_of(study) as backend:
        backend.simulate_designs()
        (folder / "rates.txt").write_text("2")
        with pytest.raises(RunFailedError, match=r"rates\.txt, which was edited"):
            backend.simulate_designs()


def test_a_huge_folder_is_linked_where_it_is_deep(tmp_path, monkeypatch):
    monkeypatch.setattr(workspace, "MAX_ENTRIES", 10)
    (many := tmp_path / "user" / "many").mkdir(parents=True)
    for number in range(20):
        (many / f"{number}.txt").write_text("data")
    (many.parent / "input.txt").write_text("mine")
    mirror = workspace.Workspace(many.parent, tmp_path / "root").folder
    assert (mirror / "many" / "7.txt").samefile(many / "7.txt")
    assert not (mirror / "input.txt").samefile(many.parent / "input.txt")


def test_checkpoints_tell_apart_outputs_that_differ_only_in_scale(folder):
    runs = []
    for scale in (1, 2):
        study = function_in(folder, f"return {{'z': {scale} * (params['x'] ** 2 + 0.1)}}")
        with backend_of(study) as backend:
            runs.append(
                train_surrogates(backend.context, backend.plan, backend.designs["training"])
            )
    first, second = (surrogates for surrogates, _ in runs)
    assert first.digest != second.digest
