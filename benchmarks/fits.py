"""Verified fits, judged afresh by the exact engine."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist

import crcdash
from benchmarks.harness import Row, design, empty_home, timed
from crcdash import Calibration, Study
from crcdash.analysis.errors import worst_errors
from crcdash.arrays import Floats
from crcdash.models.colorectal import factors
from crcdash.models.colorectal.parameters import PARAMETERS
from crcdash.models.colorectal.targets import OUTPUTS


def _exactly(sets: pd.DataFrame) -> Floats:
    return crcdash.simulate(sets, engine="exact", progress=False)[list(OUTPUTS)].to_numpy()


def _true_misses(run: Calibration) -> Floats:
    return worst_errors(_exactly(run.fits[run.parameter_names]), run.targets)


def _calibrate(**fields: object) -> tuple[float, Calibration]:
    return timed(lambda: crcdash.calibrate(Study(**fields), progress=False))


def rows() -> Iterator[Row]:
    with empty_home():
        yield from _default_study()
        yield _hidden_sets()
        yield from map(_microsimulation_only, (100_000, 25_000))
        yield _cancer_out_of_reach()


def _default_study() -> Iterator[Row]:
    _, run = _calibrate()
    record, sets = run.verification, run.fits[run.parameter_names].to_numpy()
    holding, share = int((_true_misses(run) <= 0.01).sum()), record.passed / record.candidates
    yield Row(
        "Default study",
        f"{holding} verified sets; {share:.0%} of {record.candidates} candidates verified, "
        f"in {record.simulations:,} simulations",
        "200, 80%",
        holding >= 200 and share >= 0.8,
    )
    nearest = np.expm1(pdist(np.log(factors.identifiable(sets)), "chebyshev").min())
    yield Row(
        "The two most alike differ, in something identifiable, by",
        f"{nearest:.0%}",
        "5%",
        nearest > 0.05,
    )
    on_logs = np.median(run.bounds.to_unit(sets).std(axis=0)) * np.sqrt(12)
    on_values = np.median(sets.std(axis=0) / (run.bounds.high - run.bounds.low)) * np.sqrt(12)
    yield Row(
        "The median parameter's deviation, against an even spread over its bounds",
        f"{on_logs:.2f} in logs, {on_values:.2f} in its own units",
        "0.6",
        min(on_logs, on_values) >= 0.6,
    )


def _hidden_sets() -> Row:
    hidden = pd.DataFrame(design(10, seed=41)[1], columns=[p.name for p in PARAMETERS])
    runs = [_calibrate(targets=dict(zip(OUTPUTS, made, strict=True))) for made in _exactly(hidden)]
    counts = [int((_true_misses(run) <= 0.01).sum()) for _, run in runs]
    return Row(
        "Ten target triples from hidden sets",
        f"{counts} verified sets, the slowest in {max(seconds for seconds, _ in runs):.1f} s",
        "200 each",
        min(counts) >= 200,
    )


def _microsimulation_only(cohort: int) -> Row:
    seconds, run = _calibrate(settings={"engine": "micro", "cohort": cohort})
    close, record = int((_true_misses(run) <= 0.03).sum()), run.verification
    limits = [
        f"{each.high / t - 1:.1%}"
        for each, t in zip(record.limits.values(), run.targets, strict=True)
    ]
    return Row(
        f"Microsimulation only, {cohort:,} people",
        f"{close} of {len(run.fits)} verified sets are truly within 3%; {record.simulations:,} "
        f"simulations after the designs, {record.repeats} a verdict, "
        f"limits {', '.join(limits)}, {seconds:.0f} s",
        "50, 90%",
        close >= 50 and close >= 0.9 * len(run.fits),
    )


def _cancer_out_of_reach() -> Row:
    seconds, run = _calibrate(
        targets={"early_adenoma": 17.88, "advanced_adenoma": 8.86, "crc": 0.1}
    )
    diagnosis = run.verification.diagnosis
    return Row(
        "A cancer target below direct cancers alone",
        f"{len(run.fits)} verified sets in {seconds:.1f} s; "
        + run.summary["verdict"]["findings"][0],
        "none, naming cancer",
        diagnosis is not None and list(diagnosis.unmet_alone) == ["crc"],
    )
