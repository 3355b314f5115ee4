"""A user's function or command. Its budget covers every simulation, the designs too."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crcdash.arrays import Floats, Streams
from crcdash.errors import RunFailedError
from crcdash.runs.cache import ArrayCache
from crcdash.runs.engines.sampled import SampledEngine
from crcdash.runs.laboratory import Laboratory, known_seconds
from crcdash.runs.ledger import Ledger
from crcdash.runs.model_log import where_printed
from crcdash.runs.model_versions import Isolation
from crcdash.runs.stages import corrector, designs, sampling, training
from crcdash.runs.stages.corrector import Budget
from crcdash.runs.stages.designs import SimulatedDesign, design_of
from crcdash.runs.stages.sampling import Posterior
from crcdash.runs.stages.searching import Replication
from crcdash.runs.verification import Verified
from crcdash.search.space import Space
from crcdash.simulators.own.model import Program
from crcdash.wording import duration, significant

TIMING = "Timing the model"

_TIMED_RUNS = 4
_FIRST_RUNS = 20
_MIN_RECHECKED, _MAX_RECHECKED = 2, 8
_FEWEST_WORKING, _LEAST_SHARE_WORKING = 10, 0.1


@dataclass
class ProgramEngine(SampledEngine):
    model: Program
    restarted_as: Isolation | None = None
    """Set once an attempt's results have proved unsound. Nothing cached is then used."""

    name = "program"
    simulations_a_fit = 10
    corrects_on_workers = False  # each simulation goes through the ledger instead
    _seconds = 0.0

    @cached_property
    def _laboratory(self) -> Laboratory:
        return Laboratory(self.context, self.model, self.restarted_as or "parallel")

    @property
    def seconds_a_check(self) -> float:
        return self._seconds

    @property
    def _left_after_designs(self) -> int:
        sizes = self.plan.study.settings
        return sizes.simulation_budget - sizes.training_sets - sizes.test_sets

    @property
    def posterior_simulations(self) -> int:
        wanted = max(40 * len(self.plan.free_names), 320)
        return min(wanted, 2 * self._left_after_designs // 5) * self.plan.study.posterior

    @property
    def _rechecked(self) -> int:
        """How many of a stage's simulations are run again. Twice as many of the fits are."""
        return int(np.clip(self._left_after_designs // 150, _MIN_RECHECKED, _MAX_RECHECKED))

    @cached_property
    def budget(self) -> Budget:
        rechecks = _MIN_RECHECKED + (4 if self.plan.study.posterior else 3) * self._rechecked
        whole = self.plan.study.settings.simulation_budget
        return Budget(whole - self.posterior_simulations - rechecks)

    @property
    def extra_runs(self) -> tuple[int, int]:
        sizes, left = (
            self.plan.study.settings,
            self._left_after_designs - self.posterior_simulations,
        )
        return min(sizes.training_sets // 2, left // 10, 400), min(30, left // 20)

    @property
    def failures(self) -> list[tuple[Floats, str]]:
        return self._laboratory.failures

    def estimates(self, cache: ArrayCache) -> dict[str, float]:
        """Until the model has been timed, its simulations count for nothing."""
        sizes = self.plan.study.settings
        self._seconds = self._seconds or known_seconds(self.model, Ledger(cache.folder)) or 0.0
        return {
            TIMING: self._seconds,
            designs.STAGE: (sizes.training_sets + sizes.test_sets) * self._seconds,
            training.STAGE: training.seconds_left(self.plan, sizes.training_sets, cache),
        } | self.later_estimates()

    def simulate(self, stage: str, sets: Floats, streams: Streams) -> Floats:
        return self._laboratory.simulate(stage, sets, streams)

    def simulate_within_correction(self) -> corrector.Simulate:
        return lambda genes, streams: self.simulate(
            corrector.STAGE, self.plan.bounds.from_free(genes), streams
        )

    def designs(self) -> dict[str, SimulatedDesign]:
        sets, streams = map(
            np.concatenate,
            zip(*(design_of(self.plan, role) for role in designs.ROLES), strict=True),
        )
        laboratory, step = self._laboratory, max(_TIMED_RUNS, self.context.workers.count)
        if not self.restarted_as:
            laboratory.replay(TIMING)
        outputs = self.simulate(TIMING, sets[:step], streams[:step])
        laboratory.check_mirror(TIMING)
        laboratory.check(TIMING, _MIN_RECHECKED, alone=True)
        while np.isnan(outputs).all():
            if len(outputs) >= _FIRST_RUNS:
                raise self._nearly_all_failed(len(outputs))
            rows = slice(len(outputs), len(outputs) + step)
            outputs = np.vstack([outputs, self.simulate(TIMING, sets[rows], streams[rows])])
        self._give_estimate()
        # A second look, before a large design is spent on a model that hardly ever works.
        for end in (3 * _FIRST_RUNS, len(sets)) if self.failures else (len(sets),):
            if len(sets[rows := slice(len(outputs), end)]):
                outputs = np.vstack(
                    [outputs, self.simulate(designs.STAGE, sets[rows], streams[rows])]
                )
            if len(outputs) - len(self.failures) < _LEAST_SHARE_WORKING * len(outputs):
                laboratory.check(designs.STAGE, self._rechecked, alone=True)
                raise self._nearly_all_failed(len(outputs))
        laboratory.check(designs.STAGE, self._rechecked)
        self.budget.spent += len(sets)
        split = self.plan.study.settings.training_sets
        if (~np.isnan(outputs[:split]).all(axis=1)).sum() < _FEWEST_WORKING:
            raise self._nearly_all_failed(len(outputs))
        parts = zip(np.split(sets, [split]), np.split(outputs, [split]), strict=True)
        return {
            role: SimulatedDesign(*part) for role, part in zip(designs.ROLES, parts, strict=True)
        }

    def verify(
        self, space: Space, replications: Sequence[Replication], front: Floats, first_id: int
    ) -> Verified:
        verified = super().verify(space, replications, front, first_id)
        self._laboratory.check(corrector.STAGE, 2 * self._rechecked, verified.sets[: verified.fits])
        return verified

    def posterior(
        self, space: Space, designs: Mapping[str, SimulatedDesign], verified: Verified
    ) -> tuple[Posterior, Verified, SimulatedDesign | None]:
        result = super().posterior(space, designs, verified)
        self._laboratory.check(sampling.STAGE, self._rechecked)
        return result

    def _give_estimate(self) -> None:
        self._seconds, workers = self._laboratory.runner.seconds_a_set, self.context.workers.count
        pace, log = "", self.context.model_log
        printed = f" {where_printed(log)}." if log and log.exists() else ""
        if self._laboratory.isolation != "parallel":
            workers, pace = 1, ", and they must run one at a time"
        estimates, budget = (
            self.all_estimates(self.context.cache),
            self.plan.study.settings.simulation_budget,
        )
        self.context.tracker.revise(
            estimates,
            f"One simulation takes {self._seconds:.2g}\u00a0s{pace}. Expect about "
            f"{duration(sum(estimates.values()) / workers)}; the whole budget of "
            f"{budget:,} simulations would take "
            f"{duration(budget * self._seconds / workers)}.{printed}",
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
