import io
import os
import shutil
import sys
import textwrap
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest

import crcdash
from crcdash import InputError, Study
from crcdash.calibration.run_file import dump_run
from crcdash.compute.workers import thread_workers
from crcdash.errors import RunCancelledError, RunFailedError
from crcdash.service.archive import import_run
from crcdash.service.execution import execute
from crcdash.web.run_service import RunService
from tests import own_models
from tests.studies import OWN

SICK_SICKER = Path(__file__).parents[2] / "examples" / "sick-sicker"
RECHECKS = 2 + 2 + 4  # after the timing, the designs and the fits
LOGGED = """
def simulate(params, seed):
    with open("calls.log", "a") as log:
        print(params, seed, file=log)
    print("chatter")
"""


def study_in(folder, body, model=None, targets=None, **settings):
    (folder / "model.py").write_text(LOGGED + textwrap.indent(textwrap.dedent(body), "    "))
    return Study(
        model={"function": "model.py:simulate", "folder": folder} | (model or {}),
        bounds={"x": (-1, 1), "y": (-1, 1), "k": 3},
        targets=targets or {"z": 0.5},
        settings=OWN | settings,
    )


def calibrate(study):
    return crcdash.calibrate(study, progress=False)


def calls(folder):
    lines = (folder / "calls.log").read_text().splitlines()
    (folder / "calls.log").unlink()
    return lines


@pytest.fixture(scope="module")
def signed(tmp_path_factory):
    study = Study(
        model=own_models.signed,
        bounds=own_models.SIGNED_BOUNDS,
        targets=own_models.signed(own_models.SIGNED_TRUTH, 0),
        settings=OWN | {"training_sets": 100, "fits": 25},
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CRCDASH_HOME", str(tmp_path_factory.mktemp("home")))
        return calibrate(study)


def test_signed_outputs_of_any_scale_are_truly_met(signed):
    again = pd.DataFrame([own_models.signed(fit, 0) for fit in signed.fits.to_dict("records")])
    assert len(again) == 25
    assert np.abs(again.to_numpy() / signed.targets - 1).max() <= 0.01
    assert signed.verification.repeats == 1
    assert signed.surrogate_forms.set_index("target").loc["huge", "transform"] == "log"


def test_failures_are_recorded_and_the_search_keeps_away(signed):
    def raises(sets):
        return (sets["a"] + 2) / 4 + sets["e"] > 2 - 0.2**0.5

    assert raises(signed.failures).all()
    assert (
        signed.failures["reason"]
        .str.match(r"ValueError: the solver did not converge \(own_models.py, line")
        .all()
    )
    assert len(signed.failures) >= raises(signed.designs).sum() > 5
    assert raises(signed.front).mean() < 0.03
    assert signed.plot_failures().layout.xaxis.title.text in ("a", "e")


def test_its_run_travels_but_its_model_never_runs_from_an_archive(signed, store, tmp_path):
    signed.save(tmp_path / "out")
    assert "failures.csv" in {path.name for path in (tmp_path / "out").iterdir()}
    pd.testing.assert_frame_equal(crcdash.load_run(tmp_path / "out").failures, signed.failures)
    with pytest.raises(InputError, match="signed was passed from Python"):
        calibrate(tmp_path / "out" / "study.toml")

    archive = io.BytesIO()
    hostile = signed.study.changed(model={"command": [sys.executable, "-V"]})
    dump_run(
        type(signed)(
            **{k: getattr(signed, k) for k in signed.__dataclass_fields__} | {"study": hostile}
        ),
        archive,
    )
    service = RunService(store, [])
    with pytest.raises(InputError, match="is not offered here"):
        service.start(store.study(import_run(store, archive)))


def test_only_a_sample_of_simulations_runs_twice_and_an_edit_gets_none_of_them(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / "helper.py").write_text("SLOPE = 1")
    (tmp_path / "offset.txt").write_text("0")
    study = study_in(
        tmp_path,
        'from lib import helper\noffset = float(open("offset.txt").read())\n'
        'return {"z": helper.SLOPE * params["x"] + params["y"] + offset}',
    )
    first, made = calibrate(study), calls(tmp_path)
    assert len(made) == len(set(made)) + RECHECKS == first.verification.simulations

    again = calibrate(study)
    assert len(calls(tmp_path)) == 1 + RECHECKS  # with the replay
    pd.testing.assert_frame_equal(again.sets, first.sets)

    (tmp_path / "offset.txt").write_text("0.25")
    fits = calibrate(study).fits
    assert (fits["x"] + fits["y"]).to_numpy() == pytest.approx(0.25, abs=0.005)
    (tmp_path / "lib" / "helper.py").write_text("SLOPE = 2")
    fits = calibrate(study).fits
    assert (2 * fits["x"] + fits["y"]).to_numpy() == pytest.approx(0.25, abs=0.005)


def test_a_function_in_memory_is_known_by_what_it_captures():
    from crcdash.models.external.identity import describe_function

    def with_slope(slope):
        return lambda params, seed: {"z": slope[0] * params["x"]}

    one, same, other = (describe_function(with_slope(np.array([k])))[0] for k in (1, 1, 2))
    assert one == same != other
    assert describe_function(own_models.signed)[1] == [Path(own_models.__file__)]


def test_hangs_crashes_and_nan_are_each_recorded_with_their_reason(tmp_path):
    body = """
    import os, time
    if params["x"] < -0.9: time.sleep(60)
    if params["x"] > 0.9: os._exit(3)
    return {"z": float("nan") if params["y"] < -0.8 else params["x"] + params["y"]}
    """
    run = calibrate(study_in(tmp_path, body, {"time_limit": 0.3}))
    assert set(run.failures["reason"]) == {
        "Stopped at the time limit of 0.3 s",
        "The model's process died with status 3",
        "Returned no finite number for z",
    }
    assert len(run.fits) == OWN["fits"]


@pytest.mark.parametrize(
    ("body", "error", "message"),
    [
        (
            'return {"z": params["w"]}',
            RunFailedError,
            r"40 of the first 40 .*\n.*KeyError: 'w' \(model.py, line 6\)",
        ),
        (
            'return {"zed": 1, "z2": 2}',
            InputError,
            "targets.z: is not an output of the model; did you mean z2",
        ),
        ("return (", RunFailedError, "cannot be loaded. SyntaxError"),
        ('return {"z": 0.01 * params["x"]}', InputError, "more than tenfold outside"),
    ],
)
def test_a_hopeless_run_stops_early_and_says_why(tmp_path, body, error, message):
    with pytest.raises(error, match=message):
        calibrate(study_in(tmp_path, body))


def test_noise_is_measured_and_doubtful_targets_are_named(tmp_path):
    body = """
    import random
    z = params["x"] + params["y"] + random.gauss(0, 0.05)
    return {"z": z, "static": random.random()}
    """
    targets = [
        {"name": "z", "value": 0.5, "lower_limit": 0.4, "upper_limit": 0.6},
        {"name": "static", "value": 3, "se": 1, "use": "validate"},
        {"name": "absent", "value": 1, "use": "omit"},
    ]
    run = calibrate(study_in(tmp_path, body, targets=targets, budget=900))
    checks = run.target_checks.set_index("target")
    assert checks.loc["z", "noise_sd"] == pytest.approx(0.05, rel=0.35)
    assert checks.loc["z", ["lower_limit", "upper_limit"]].tolist() == [0.4, 0.6]
    assert run.verification.repeats > 1
    assert (run.fits["x"] + run.fits["y"]).between(0.36, 0.64).all()
    said = " ".join(run.summary["verdict"]["cautions"])
    assert "Too poor to trust" in said
    assert "missed by most fits: static" in said


def test_a_cancel_stops_the_model_at_once_and_keeps_what_had_finished(tmp_path, store):
    body = (
        'import os, time\nif os.path.getsize("calls.log") > 1000 and not os.path.exists("go"): '
        'time.sleep(60)\nreturn {"z": params["x"]}'
    )
    study = study_in(tmp_path, body)
    run_id, started = store.add(study, "me"), time.monotonic()

    def sink(_):
        if time.monotonic() > started + 1.5:
            raise RunCancelledError

    with pytest.raises(RunCancelledError), thread_workers(2) as workers:
        execute(store, run_id, "me", workers, sink)
    assert not [
        child for child in psutil.Process().children(True) if "host.py" in " ".join(child.cmdline())
    ]
    calls(tmp_path)
    (tmp_path / "go").touch()
    needed = calibrate(study).verification.simulations
    timed = 4  # these had finished
    assert len(calls(tmp_path)) <= needed - timed + RECHECKS + 1  # with the replay


def test_a_command_may_chatter_and_its_errors_are_quoted(tmp_path):
    from crcdash.models.external.processes.calls import Caller

    def outcome(script):
        return Caller(str(tmp_path), 20, (sys.executable, "-c", script), {}).simulate({"x": 2.0}, 7)

    echo = (
        "import json, sys; r = json.load(sys.stdin); "
        "print('{not json'); print(json.dumps({'z': [r['params']['x']], 's': r['seed']}, indent=1))"
    )
    assert outcome(echo).outputs == {"z": 2, "s": 7}
    assert outcome("import sys; sys.exit('no licence')").failure == "Exit status 1: no licence"
    assert outcome("print(1)").failure == "Printed no JSON object of outputs"


@pytest.mark.skipif(
    not (shutil.which("Rscript") or os.environ.get("CI")), reason="R is not installed"
)
def test_sick_sicker_gives_the_same_answer_from_python_and_from_r():
    python, r = (
        calibrate(
            Study.from_toml(SICK_SICKER / name).changed(
                settings=OWN | {"fits": 6, "training_sets": 20, "test_sets": 5, "budget": 100}
            )
        )
        for name in ("python.toml", "r.toml")
    )
    np.testing.assert_allclose(
        r.values(r.designs, "simulated"), python.values(python.designs, "simulated"), rtol=1e-9
    )
    assert len(r.fits) == len(python.fits) >= 4
    assert r.fits["p_S1S2"].median() == pytest.approx(0.105, abs=0.02)
    assert "widened 1.41 times" in r.summary["verdict"]["method"]


def test_an_output_of_the_very_name_wins_over_a_lookalike(tmp_path):
    fits = calibrate(study_in(tmp_path, 'return {"z": params["x"], "Z": params["y"]}')).fits
    assert fits["x"].to_numpy() == pytest.approx(0.5, abs=0.005)


def test_an_error_whose_cause_has_gone_is_not_kept(tmp_path):
    body = 'if params["x"] > 0.6: open("licence")\nreturn {"z": params["x"]}'
    assert len(calibrate(study_in(tmp_path, body)).failures)
    (tmp_path / "licence").touch()
    assert calibrate(study_in(tmp_path, body)).failures.empty


def test_rare_noise_is_seen_and_random_failures_cost_no_verdict(tmp_path):
    body = """
    import random
    rng = random.Random(seed)
    assert rng.random() > 0.15
    return {"z": (params["x"] + params["y"]) * (rng.random() > 0.1)}
    """
    run = calibrate(study_in(tmp_path, body, budget=3000, fits=4))
    assert len(run.fits) == 4
    limits = run.verification.limits["z"]
    assert (0.9 * (run.fits["x"] + run.fits["y"])).between(limits.low, limits.high).all()
    assert "Noise more than doubled the limits of z" in " ".join(run.summary["verdict"]["cautions"])
