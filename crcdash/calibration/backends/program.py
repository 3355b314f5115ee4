"""A user's function or command. Its budget covers every simulation, the designs too."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crcdash.arrays import Floats, Streams
from crcdash.calibration.allocation import MIN_RECHECKED
from crcdash.calibration.backends.sampled import SampledBackend
from crcdash.calibration.estimates import estimate_seconds
from crcdash.calibration.stages import corrector, designs
from crcdash.calibration.stages.designs import SimulatedDesign, design_of
from crcdash.calibration.stages.sampling import Posterior
from crcdash.calibration.stages.searching import Replication
from crcdash.calibration.verification import Verified
from crcdash.compute.progress import Stage
from crcdash.errors import RunFailedError
from crcdash.models.external.program import Program
from crcdash.models.external.running.log import where_printed
from crcdash.models.external.running.runner import SimulationRunner
from crcdash.models.external.running.versions import Isolation
from crcdash.optimize.space import Space
from crcdash.wording import duration, significant

_TIMED_RUNS = 4
_FIRST_RUNS = 20
_MIN_WORKING, _MIN_SHARE_WORKING = 10, 0.1


@dataclass
class ProgramBackend(SampledBackend):
    model: Program
    restarted_as: Isolation | None = None
    """Set once an attempt's results have proved unsound. Nothing cached is then used."""

    name = "program"
    cost = None  # each simulation goes through the cache instead

    @cached_property
    def _runner(self) -> SimulationRunner:
        return SimulationRunner(self.context, self.model, self.restarted_as or "parallel")

    @property
    def failures(self) -> list[tuple[Floats, str]]:
        return self._runner.failures

    def simulate(self, stage: Stage, sets: Floats, streams: Streams) -> Floats:
        return self._runner.simulate(stage, sets, streams)

    def simulate_within_correction(self) -> corrector.Simulate:
        return lambda genes, streams: self.simulate(
            Stage.VERIFYING, self.plan.bounds.from_free(genes), streams
        )

    def designs(self) -> dict[str, SimulatedDesign]:
        sets, streams = map(
            np.concatenate,
            zip(*(design_of(self.plan, role) for role in designs.ROLES), strict=True),
        )
        runner, step = self._runner, max(_TIMED_RUNS, self.context.workers.count)
        if not self.restarted_as:
            runner.replay(Stage.TIMING)
        outputs = self.simulate(Stage.TIMING, sets[:step], streams[:step])
        runner.check_mirror(Stage.TIMING)
        runner.check(Stage.TIMING, MIN_RECHECKED, alone=True)
        while np.isnan(outputs).all():
            if len(outputs) >= _FIRST_RUNS:
                raise self._nearly_all_failed(len(outputs))
            rows = slice(len(outputs), len(outputs) + step)
            outputs = np.vstack([outputs, self.simulate(Stage.TIMING, sets[rows], streams[rows])])
        self._give_estimate()
        # A second look, before a large design is spent on a model that hardly ever works.
        for end in (3 * _FIRST_RUNS, len(sets)) if self.failures else (len(sets),):
            if len(sets[rows := slice(len(outputs), end)]):
                outputs = np.vstack(
                    [outputs, self.simulate(Stage.DESIGNS, sets[rows], streams[rows])]
                )
            if len(outputs) - len(self.failures) < _MIN_SHARE_WORKING * len(outputs):
                runner.check(Stage.DESIGNS, self.allocation.rechecked, alone=True)
                raise self._nearly_all_failed(len(outputs))
        runner.check(Stage.DESIGNS, self.allocation.rechecked)
        self.budget.spent += len(sets)
        split = self.plan.study.settings.training_sets
        if (~np.isnan(outputs[:split]).all(axis=1)).sum() < _MIN_WORKING:
            raise self._nearly_all_failed(len(outputs))
        parts = zip(np.split(sets, [split]), np.split(outputs, [split]), strict=True)
        return {
            role: SimulatedDesign(*part) for role, part in zip(designs.ROLES, parts, strict=True)
        }

    def verify(
        self, space: Space, replications: Sequence[Replication], front: Floats, first_id: int
    ) -> Verified:
        verified = super().verify(space, replications, front, first_id)
        self._runner.check(
            Stage.VERIFYING, 2 * self.allocation.rechecked, verified.sets[: verified.fits]
        )
        return verified

    def posterior(
        self, space: Space, designs: Mapping[str, SimulatedDesign], verified: Verified
    ) -> tuple[Posterior, Verified, SimulatedDesign | None]:
        result = super().posterior(space, designs, verified)
        self._runner.check(Stage.POSTERIOR, self.allocation.rechecked)
        return result

    def _give_estimate(self) -> None:
        each, workers = self._runner.dispatcher.seconds_per_set, self.context.workers.count
        pace, log = "", self.context.model_log
        printed = f" {where_printed(log)}." if log and log.exists() else ""
        if self._runner.isolation != "parallel":
            workers, pace = 1, ", and they must run one at a time"
        estimates = estimate_seconds(self.plan, self.context.cache, each)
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
