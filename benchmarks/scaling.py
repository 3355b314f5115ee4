"""Thirty-two workers on a model that sleeps, and what a chunk costs the coordinator."""

import re
import time
from collections.abc import Iterator
from functools import partial
from unittest.mock import patch

import psutil

import crcdash
from benchmarks.harness import Row, empty_home, timed
from crcdash import Study
from crcdash.compute.jobs import Chunk, run_jobs, single
from crcdash.compute.progress import Stage, Tracker
from crcdash.compute.workers import dask_workers
from tests.team.instance import Instance

_WORKERS = 32
_EMPTY_CHUNKS = 2_000
_MODEL = """
import time

def simulate(params, seed):
    time.sleep(1)
    return {"y": params["a"] + params["b"] * params["c"]}
"""


def rows() -> Iterator[Row]:
    with (
        empty_home() as folder,
        Instance(folder, workers=0) as instance,
        patch.dict("os.environ", instance.environment),
    ):
        instance.start("workers", ["worker", instance.address, "--count", str(_WORKERS)])
        instance.until(lambda: len(re.findall(r"Worker \S+ joined", instance.logged)) == _WORKERS)
        with dask_workers(instance.address) as workers:
            # Each worker loads crcdash and compiles once, whenever it has joined.
            idle = [single(Chunk(partial(time.sleep, 1), 0)) for _ in range(2 * _WORKERS)]
            tracker = Tracker(lambda _: None, {Stage.SIMULATING: 1}, _WORKERS)
            run_jobs(idle, workers, tracker)
            while psutil.cpu_percent(1) > 60:
                pass
            scheduler = psutil.Process(instance.processes["scheduler"].pid)
            before = time.process_time(), sum(scheduler.cpu_times()[:2])
            run_jobs((single(Chunk(int, 0)) for _ in range(_EMPTY_CHUNKS)), workers, tracker)
            ours, theirs = (
                time.process_time() - before[0],
                sum(scheduler.cpu_times()[:2]) - before[1],
            )
        yield Row(
            "Processor time a chunk",
            f"{1e3 * ours / _EMPTY_CHUNKS:.1f} ms in the coordinator, "
            f"{1e3 * theirs / _EMPTY_CHUNKS:.1f} ms in the scheduler",
        )

        (folder / "sleeper.py").write_text(_MODEL)
        study = Study(
            model={"function": "sleeper.py:simulate", "folder": folder},
            bounds=dict.fromkeys("abc", (0, 1)),
            targets={"y": 0.7},
            settings={"training_sets": 1_000, "test_sets": 312, "budget": 10_000, "fits": 256},
        )
        seconds, run = timed(
            lambda: crcdash.calibrate(study, scheduler=instance.address, progress=False)
        )
    share = (
        (len(run.designs) - _WORKERS) / _WORKERS / run.provenance["seconds"][Stage.DESIGNS.value]
    )
    yield Row(
        f"{_WORKERS} workers, a second a simulation: the designs",
        f"{share:.0%} of linear",
        "90%",
        share >= 0.9,
    )
    simulations = run.verification.simulations
    yield Row(
        "  The whole run, with fitting and searching on two real cores",
        f"{simulations:,} simulations in {seconds:.0f} s, {simulations / _WORKERS / seconds:.0%} "
        "of linear",
    )
