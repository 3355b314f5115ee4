"""`kill -9` at seeded random moments, and how soon a cancel frees the cores."""

import random
import shutil
import time
from collections.abc import Iterator

import crcdash
from benchmarks.harness import Row, empty_home
from crcdash import Study
from crcdash.calibration.run_file import read_run
from crcdash.compute.progress import Stage
from crcdash.service.store import RunStore
from tests import posteriors
from tests.studies import small_study
from tests.team.instance import Instance, assert_same_result, family, kill, wait_until
from tests.web.server import Server

_KILLS = 20
_STUDY = small_study({"cohort": 20_000, "population": 300, "generations": 60})


def rows() -> Iterator[Row]:
    yield from _cancels()
    yield from _kills()


def _kills() -> Iterator[Row]:
    with empty_home() as folder:
        undisturbed = crcdash.calibrate(_STUDY, progress=False)
        (folder / "team").mkdir()
        with Instance(folder / "team") as instance:
            for victim in ("worker0", "scheduler", "server"):
                rng, landed = random.Random(victim), 0
                while landed < _KILLS:
                    shutil.rmtree(instance.store.cache.folder, ignore_errors=True)
                    run_id, delay = instance.store.add(_STUDY), rng.uniform(0, 3)
                    instance.until(lambda id=run_id: instance.store.entry(id).fraction > 0)
                    time.sleep(delay)
                    if instance.store.entry(run_id).is_active:
                        kill(instance.processes[victim])
                        landed += 1
                    instance.finished(run_id)
                entries = instance.store.entries()
                for entry in entries:
                    assert_same_result(read_run(instance.store.result_path(entry.id)), undisturbed)
                yield Row(
                    f"{landed} kills of the {victim.rstrip('0')}",
                    f"all {len(entries)} runs so far have exactly the undisturbed result",
                )


def _cancels() -> Iterator[Row]:
    """From the cancel until the workers use under a sixth of a core, at the paper's design size."""
    study = Study(
        targets=posteriors.REGISTRY,
        posterior=True,
        settings={"training_sets": 5_000, "generations": 20, "fits": 2_000},
    )
    with empty_home(), Server((store := RunStore()).home) as server:
        for stage in (
            Stage.DESIGNS.value,
            Stage.TRAINING.value,
            Stage.SEARCH.value,
            Stage.VERIFYING.value,
            Stage.POSTERIOR.value,
        ):
            run_id = store.add(study)
            wait_until(
                lambda id=run_id, stage=stage: getattr(store.progress(id), "stage", "") == stage,
                300,
            )
            time.sleep(1)
            processes, start = family(server.process), time.perf_counter()
            store.cancel(run_id)
            used, before = 1.0, sum(sum(p.cpu_times()[:2]) for p in processes)
            while used > 0.035:
                idle_from = time.perf_counter()
                time.sleep(0.2)
                now = sum(sum(p.cpu_times()[:2]) for p in processes)
                used, before = now - before, now
            yield Row(
                f"A cancel while {stage.lower()}",
                f"{idle_from - start:.1f} s",
                "2 s",
                idle_from - start <= 2,
            )
