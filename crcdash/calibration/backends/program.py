"""A user's function or command. Its budget covers every simulation, the designs too."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crcdash.arrays import Floats, Streams, row_streams
from crcdash.calibration.allocation import MIN_RECHECKED
from crcdash.calibration.backends.history import pooled_by_set
from crcdash.calibration.backends.sampled import SampledBackend
from crcdash.calibration.estimates import estimate_seconds
from crcdash.calibration.stages import designs
from crcdash.calibration.stages.designs import SimulatedDesign, design_of
from crcdash.calibration.stages.sampling import Posterior
from crcdash.calibration.stages.starts import nearest_first
from crcdash.calibration.stages.training import MIN_VALUES
from crcdash.compute.progress import Stage
from crcdash.errors import RunFailedError
from crcdash.models.external.program import Program
from crcdash.models.external.running.log import where_printed
from crcdash.models.external.running.runner import SimulationRunner
from crcdash.models.external.running.versions import Isolation
from crcdash.optimize.space import Space
from crcdash.wording import duration, significant

_TIMED_RUNS, _STREAM = 4, 302
_FIRST_RUNS = 40
_MIN_SHARE_WORKING = 0.05
"""Three shares that must add up to at most 1 run in a sixth of their box. With these, fewer than
one such run in a thousand is stopped."""


@dataclass
class ProgramBackend(SampledBackend):
    model: Program
    restarted_as: Isolation | None = None
    """Set once an attempt's results have proved unsound. Nothing cached is then used."""

    name = "program"

    @cached_property
    def _runner(self) -> SimulationRunner:
        return SimulationRunner(self.context, self.model, self.restarted_as or "parallel")

    @property
    def failures(self) -> list[tuple[Floats, str]]:
        return self._runner.failures

    def simulate(self, stage: Stage, sets: Floats, streams: Streams) -> Floats:
        return self._runner.simulate(stage, sets, streams)

    def simulate_designs(self) -> dict[str, SimulatedDesign]:
        sets, streams = map(
            np.concatenate,
            zip(*(design_of(self.plan, role) for role in designs.ROLES), strict=True),
        )
        runner, step = self._runner, max(_TIMED_RUNS, self.context.workers.count)
        if not self.restarted_as:
            runner.replay(Stage.TIMING)
        outputs = self.simulate(Stage.TIMING, sets[:step], streams[:step])
        runner.check_mirror(Stage.TIMING)
        self._check(Stage.TIMING, MIN_RECHECKED, alone=True)
        while np.isnan(outputs).all():
            if len(outputs) >= min(_FIRST_RUNS, len(sets)):
                raise self._nearly_all_failed(len(outputs))
            rows = slice(len(outputs), len(outputs) + step)
            outputs = np.vstack([outputs, self.simulate(Stage.TIMING, sets[rows], streams[rows])])
        self._give_estimate(self._first_noise(sets[: len(outputs)], outputs))
        # A second look, before a large design is spent on a model that hardly ever works.
        for end in (3 * _FIRST_RUNS, len(sets)) if self.failures else (len(sets),):
            if len(sets[rows := slice(len(outputs), end)]):
                outputs = np.vstack(
                    [outputs, self.simulate(Stage.DESIGNS, sets[rows], streams[rows])]
                )
            if len(outputs) - len(self.failures) < _MIN_SHARE_WORKING * len(outputs):
                runner.check(Stage.DESIGNS, self.allocation.rechecked, alone=True)
                raise self._nearly_all_failed(len(outputs))
        self._check(Stage.DESIGNS, self.allocation.rechecked)
        self.budget.spent += len(sets)
        split = self.plan.study.settings.training_sets
        if (~np.isnan(outputs[:split]).all(axis=1)).sum() < MIN_VALUES:
            raise self._nearly_all_failed(len(outputs))
        parts = zip(np.split(sets, [split]), np.split(outputs, [split]), strict=True)
        return {
            role: SimulatedDesign(*part) for role, part in zip(designs.ROLES, parts, strict=True)
        }

    def posterior(self, space: Space) -> Posterior:
        posterior = super().posterior(space)
        self._check(Stage.POSTERIOR, self.allocation.rechecked)
        return posterior

    def recheck(self, stage: Stage, favoured: Floats | None = None) -> None:
        self._check(stage, 2 * self.allocation.rechecked, favoured)

    def _check(
        self, stage: Stage, count: int, favoured: Floats | None = None, alone: bool = False
    ) -> None:
        self.budget.spent += count
        self._runner.check(stage, count, favoured, alone)

    def _first_noise(self, sets: Floats, outputs: Floats) -> Floats:
        """Roughly, from two more runs of one set. Noise can multiply a run's length by ten."""
        row = nearest_first(self.plan.region, outputs)[:1]
        streams = row_streams([self.plan.study.settings.design_seed, _STREAM], 2)
        self.budget.spent += len(streams)
        again = self.simulate(Stage.TIMING, sets[row].repeat(len(streams), axis=0), streams)
        runs = np.vstack([outputs[row], again])
        return np.nan_to_num(pooled_by_set(np.zeros((len(runs), 1)), runs)[3][0]) ** 0.5

    def _give_estimate(self, noise: Floats) -> None:
        each, workers = self._runner.dispatcher.seconds_per_set, self.context.workers.count
        pace, log = "", self.context.model_log
        printed = f" {where_printed(log)}." if log and log.exists() else ""
        if self._runner.isolation != "parallel":
            workers, pace = 1, ", and they must run one at a time"
        estimates = estimate_seconds(self.plan, self.context.cache, each, noise)
        budget = self.plan.study.settings.simulation_budget
        self.context.tracker.revise(
            estimates,
            f"One simulation takes {each:.2g}\u00a0s{pace}. Expect about "
            f"{duration(sum(estimates.values()) / workers)}; the whole budget of "
            f"{budget:,} simulations would take "
            f"{duration(budget * each / workers)}.{printed}",
        )

    def _nearly_all_failed(self, tried: int) -> RunFailedError:
        values, reason = self.failures[0]
        at = [
            f"{p.name} = {significant(v)}"
            for p, v in zip(self.model.parameters, values, strict=True)
        ]
        return RunFailedError(
            f"{len(self.failures)} of the first {tried} simulations failed, so the run has "
            f"stopped.\nThe first error: {reason}\nIt came at {', '.join(at[:12])}."
        )
