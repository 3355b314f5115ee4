"""The check of risk predictions: agreement with R, error rates, speed, and the paper's seeds."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.harness import Row, empty_home, timed, whole_process
from crcdash.io.tables import write_table
from crcdash.risk.experiment import over_seeds
from crcdash.risk.ranked import Ranked
from crcdash.risk.statistics import statistics_of
from tests.risk.cohorts import (
    assessed,
    calibrated,
    p_values,
    points_score,
    raises_alarm,
    two_subgroups,
)
from tests.risk.recorded import SAMPLES, differences, recorded_cases

NULL_SAMPLES, NULL_PEOPLE, POWER_SAMPLES = 1_000, 1_000, 100
REPEATS = {1_000: 21, 100_000: 3, 1_000_000: 1}

# Each reads (outcome, risk) pairs, and prints its median seconds, without start-up or reading.
_VAL_PROB = """
suppressMessages(library(rms)); given <- commandArgs(TRUE)
pairs <- matrix(readBin(given[1], "double", 2e6), 2); y <- pairs[1, ]; p <- pairs[2, ]
invisible(val.prob(p[1:500], y[1:500], pl = FALSE))
once <- function(i) {
  start <- Sys.time(); val.prob(p, y, pl = FALSE); as.numeric(Sys.time() - start, units = "secs")
}
cat(median(sapply(seq_len(as.integer(given[2])), once)))
"""
_CALZONE = """
import sys, timeit, numpy as np
from calzone.metrics import CalibrationMetrics
y, p = np.fromfile(sys.argv[1]).reshape(-1, 2).T
y, p = y.astype(int), np.column_stack([1 - p, p])
wanted = ["SpiegelhalterZ", "HL-H", "HL-C", "COX", "Loess"]
def once(n=None): CalibrationMetrics().calculate_metrics(y[:n], p[:n], metrics=wanted)
once(500)
print(np.median(timeit.repeat(once, number=1, repeat=int(sys.argv[2]))))
"""


def rows() -> Iterator[Row]:
    yield from _agreement()
    yield from _false_alarms()
    yield from _false_alarms_on_scores()
    yield from _power()
    with empty_home() as folder:
        yield from _scale(folder)
        yield from _peers(folder)
    seconds, seeds = timed(over_seeds)
    yield Row(
        f"The paper's experiment, {len(seeds)} seeds in {seconds:.1f} s",
        f"the network is nearer the truth with {seeds['network_is_nearer'].sum()}, and the "
        f"Hosmer–Lemeshow reversal appears with {seeds['is_reversal'].sum()}",
    )


def _agreement() -> Iterator[Row]:
    if not SAMPLES.exists():
        yield Row("Agreement with R", f"not measured, as {SAMPLES} is absent")
        return
    for name, expected in recorded_cases().items():
        people = pd.read_csv(SAMPLES / expected["file"])
        options = {"setting": expected["setting"], "group": expected["subgroups"]["column"]}
        orders = [people, *(people.sample(frac=1, random_state=seed) for seed in range(5))]
        found = [list(differences(assessed(o, **options).summary, expected)) for o in orders]
        worst = max(gap for order in found for _, gap in order)
        measured = f"{len(found[0])} figures, off by at most {worst:.0e}"
        yield Row(f"Agreement with R, {name}, in 6 row orders", measured, "1e-6", worst < 1e-6)


def _false_alarms() -> Iterator[Row]:
    tests, checks = [], []
    for seed in range(NULL_SAMPLES):
        result = assessed(calibrated(NULL_PEOPLE, seed), features="all")
        tests.append(p_values(result) < 0.05)
        alarms = {f"the {by} check": raises_alarm(result, by) for by in ("cluster", "feature")}
        checks.append(alarms | {"the verdict": result.verdict.level != "unclear"})
    what = f"False alarms in {NULL_SAMPLES:,} calibrated samples of {NULL_PEOPLE:,}"
    for name, share in pd.DataFrame(tests).mean().items():
        yield Row(f"{what}, {name}", f"{share:.1%}", "3.5–6.5%", 0.035 <= share <= 0.065)
    for name, share in pd.DataFrame(checks).mean().items():
        yield Row(f"{what}, {name}", f"{share:.1%}", "at most 6.5%", share <= 0.065)


def _false_alarms_on_scores() -> Iterator[Row]:
    for levels in (5, 10, 20):
        alarms = []
        for seed in range(NULL_SAMPLES):
            result = assessed(points_score(levels, NULL_PEOPLE, seed))
            alarms.append((p_values(result)["hl_c"] < 0.05, result.verdict.level != "unclear"))
        test, verdict = np.mean(alarms, axis=0)
        yield Row(
            f"False alarms in {NULL_SAMPLES:,} calibrated scores of {levels} levels",
            f"Hosmer–Lemeshow C {test:.1%}, the verdict {verdict:.1%}",
            "at most 6.5%",
            max(test, verdict) <= 0.065,
        )


def _power() -> Iterator[Row]:
    for kind in ("clumps", "category", "threshold"):
        results = [assessed(two_subgroups(kind, s), features="all") for s in range(POWER_SAMPLES)]
        cluster, feature = (
            np.mean([raises_alarm(result, by) for result in results])
            for by in ("cluster", "feature")
        )
        deciles = np.mean([p_values(result)["hl_c"] < 0.05 for result in results])
        # A threshold on a bell-shaped feature makes no clusters; single features are for that.
        found = feature if kind == "threshold" else cluster
        yield Row(
            f"Ten points each way in two subgroups of 1,000, set apart by {kind}",
            f"clusters find it in {cluster:.0%} of {POWER_SAMPLES} samples, single features in "
            f"{feature:.0%}, Hosmer–Lemeshow C in {deciles:.0%}",
            f"90%, by {'single features' if kind == 'threshold' else 'clusters'}",
            found >= 0.9,
        )


def _patients(count: int) -> pd.DataFrame:
    """Eight numbers in six clumps, and two categories."""
    random = np.random.default_rng(0)
    numbers = random.normal(0, 2, (6, 8))[random.integers(0, 6, count)]
    numbers += random.normal(size=(count, 8))
    risk = expit(-1.5 + numbers @ np.linspace(-0.3, 0.3, 8)).round(10)
    return pd.DataFrame(
        {"risk": risk, "outcome": (random.random(count) < risk).astype(int)}
        | {f"x{at}": column.round(4) for at, column in enumerate(numbers.T)}
        | {"sex": random.choice(["F", "M"], count), "site": random.choice([*"ABCD"], count)}
    )


def _scale(folder: Path) -> Iterator[Row]:
    people, command = _patients(1_000_000), "assess p.csv --risk risk --outcome outcome"
    command += " --features all"
    whole, inner = {}, {}
    for count in (100_000, 1_000_000):
        write_table(people[:count], folder / "p.csv")
        whole[count] = whole_process(f"{command} --json", folder)
        inner[count], _ = timed(
            lambda: json.dumps(assessed(folder / "p.csv", features="all").summary)
        )
    with_files = whole_process(f"{command} --out out", folder)
    cases = {"--json": whole[1_000_000], "--out, with every correction": with_files}
    for case, (seconds, gigabytes) in cases.items():
        yield Row(
            f"crcdash assess {case}, a million rows and ten features",
            f"{seconds:.1f} s, {gigabytes:.2f} GB",
            "10 s, 1.5 GB",
            seconds <= 10 and gigabytes <= 1.5,
        )
    ratio = inner[1_000_000] / inner[100_000]
    yield Row(
        "A million rows against 100,000",
        f"{ratio:.1f}× ({inner[1_000_000]:.2f} s and {inner[100_000]:.2f} s) without start-up, "
        f"{whole[1_000_000][0] / whole[100_000][0]:.1f}× with it",
        "no more than about 10×",
        ratio <= 12,
    )


def _peers(folder: Path) -> Iterator[Row]:
    """CALZONE_PYTHON names a Python that has the package calzone-tool."""
    peers = {
        "rms::val.prob": [shutil.which("Rscript"), "-e", _VAL_PROB],
        "calzone": [os.environ.get("CALZONE_PYTHON"), "-c", _CALZONE],
    }
    for count, repeats in REPEATS.items():
        people = calibrated(count, 0)
        people[["outcome", "risk"]].to_numpy(float).tofile(folder / "pairs")
        ours = _own_seconds(people, repeats + 2)
        theirs = {
            name: seconds
            for name, command in peers.items()
            if (seconds := _peer_seconds([*command, str(folder / "pairs"), str(repeats)]))
        }
        times = ", ".join(f"{n} {s * 1000:,.1f} ms" for n, s in ({"ours": ours} | theirs).items())
        what = f"Core statistics, {count:,} rows"
        if theirs:
            ratio = min(theirs.values()) / ours
            yield Row(what, f"{ratio:.1f}× the faster peer ({times})", "2×", ratio >= 2)
        else:
            yield Row(what, f"{times}; neither rms nor calzone is installed")


def _own_seconds(people: pd.DataFrame, repeats: int) -> float:
    risks, outcomes = people["risk"].to_numpy(), people["outcome"].to_numpy(bool)
    return timed(lambda: statistics_of(Ranked.of(risks, outcomes)), repeats)[0]


def _peer_seconds(command: list) -> float | None:
    if command[0] is None:
        return None
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(command, capture_output=True, text=True, env=one_thread, check=False)
    return float(done.stdout.split()[-1]) if done.returncode == 0 else None
