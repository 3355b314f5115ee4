"""Many targets, and users' own models. The last two cases need the published samples."""

import json
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import crcdash
from benchmarks.harness import (
    SAMPLES,
    Row,
    design,
    empty_home,
    thirty_targets,
    timed,
    whole_process,
)
from tests import own_models

_SICK_SICKER = Path(__file__).parents[1] / "examples" / "sick-sicker"


def rows() -> Iterator[Row]:
    with empty_home() as folder:
        yield from map(_thirty_targets, design(3, seed=52)[1])
        yield _signed_function()
        if not SAMPLES.is_dir():
            yield Row("Sick-Sicker and CRC-SPIN", f"skipped: there is no folder {SAMPLES}")
            return
        yield _sick_sicker()
        yield from _crcspin(folder)


def _thirty_targets(hidden: np.ndarray) -> Row:
    model, targets = thirty_targets(hidden)
    limits = {"lower_limit": 0.97 * targets["value"], "upper_limit": 1.03 * targets["value"]}
    seconds, run = timed(
        lambda: crcdash.calibrate(targets=targets.assign(**limits), progress=False)
    )
    misses = (
        np.abs(model.expected(run.fits[run.parameter_names].to_numpy()) / run.targets - 1)
        if len(run.fits)
        else np.empty((0, 1))
    )
    holding = int((misses.max(axis=1) <= 0.03).sum())
    cache = "warm" if run.provenance["surrogates_were_cached"] else "cold"
    return Row(
        f"Thirty targets within 3%, {cache} cache",
        f"{holding} verified sets of {run.verification.candidates} candidates, in {seconds:.0f} s",
        "100, 180 s",
        holding >= 100 and seconds <= 180,
    )


def _signed_function() -> Row:
    targets = own_models.signed(own_models.SIGNED_TRUTH, 0)
    seconds, run = timed(
        lambda: crcdash.calibrate(
            own_models.signed, bounds=own_models.SIGNED_BOUNDS, targets=targets, progress=False
        )
    )
    again = pd.DataFrame([own_models.signed(fit, 0) for fit in run.fits.to_dict("records")])
    worst = (again / pd.Series(targets) - 1).abs().max(axis=None)
    failed = int(np.isnan(run.worst_errors(run.designs)).sum())
    return Row(
        "A signed function that raises in a tenth of its box",
        f"{len(run.fits)} verified sets, the worst truly {worst:.2%} out; "
        f"{run.verification.simulations} simulations, of which {failed} of the designs' "
        f"{len(run.designs)} failed and {len(run.failures) - failed} later; {seconds:.0f} s",
        "1%",
        len(run.fits) > 0 and worst <= 0.01,
    )


def _sick_sicker() -> Row:
    targets = SAMPLES / "targets" / "darth_sick_sicker.csv"
    (fast, python), (slow, r) = (
        timed(partial(crcdash.calibrate, _SICK_SICKER / name, targets=targets, progress=False))
        for name in ("python.toml", "r.toml")
    )
    gaps = (python.fits.median() - r.fits.median()).abs()[
        python.columns("simulated")
    ] / python.objectives.standard_errors
    medians = [
        ", ".join(f"{v:.3g}" for v in run.fits[run.parameter_names].median()) for run in (python, r)
    ]
    return Row(
        "Sick-Sicker against DARTH's targets",
        f"{len(python.fits)} verified sets from Python ({fast:.0f} s), median {medians[0]}; "
        f"{len(r.fits)} from R ({slow:.0f} s), median {medians[1]}; their outputs differ by at "
        f"most {gaps.max():.2g} standard errors",
        "within the intervals",
        min(len(python.fits), len(r.fits)) > 0 and gaps.max() < 1.96,
    )


def _crcspin(folder: Path) -> Iterator[Row]:
    shutil.copytree(SAMPLES / "crcspin", folder, dirs_exist_ok=True)
    (folder / "spin.toml").write_text(
        'targets = "targets.csv"\n[model]\ntables = ["design.csv", "outputs.csv"]\n'
    )
    seconds, gigabytes = whole_process("calibrate spin.toml --out spin", folder)
    run = crcdash.load_run(folder / "spin")
    checks = run.target_checks
    yield Row(
        "CRC-SPIN's tables",
        f"{len(run.free_parameters)} free parameters, {len(run.outputs)} surrogates with a median "
        f"held-out R² of {checks['test_r_squared'].median():.2f}, {len(run.front):,} front points, "
        f"a next batch of {len(run.next_batch)} runs; {seconds:.0f} s, {gigabytes:.1f} GB",
        "300 s, 4 GB",
        seconds <= 300 and gigabytes <= 4 and len(run.next_batch) > 0,
    )
    for caution in json.loads((folder / "spin" / "summary.json").read_text())["verdict"][
        "cautions"
    ]:
        yield Row("  It says", caution)
