"""Tables of runs made elsewhere. Nothing can be simulated here, so each run ends in a next
batch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from crcdash.analysis.rounding import is_between_steps, rounding_step
from crcdash.arrays import Floats
from crcdash.calibration.backends.adaptive import held_out_covariance
from crcdash.calibration.backends.base import NEXT_BATCH, STARTS, Backend
from crcdash.calibration.backends.sampled import repeats_needed
from crcdash.calibration.batches import batch_table
from crcdash.calibration.stages import sampling
from crcdash.calibration.stages.designs import SimulatedDesign
from crcdash.calibration.stages.pooled_runs import PooledRuns, designs_from, pooled
from crcdash.calibration.stages.sampling import Posterior
from crcdash.calibration.stages.searching import Replication, front_genes
from crcdash.calibration.stages.starts import choose_starts, nearest_first
from crcdash.calibration.verification import Verification, Verified, limits_of
from crcdash.models.external.tables.runs import RunTables
from crcdash.optimize.diversity import distinct
from crcdash.optimize.space import Space

_STARTS_PER_SET = 2
_DRAWS_PER_BATCH = 50
_ROUNDING_OF_BOUNDS = 1e-5


@dataclass
class OfflineBackend(Backend):
    model: RunTables

    @cached_property
    def _runs(self) -> PooledRuns:
        return pooled(self.model, self.plan.objectives.fitted)

    @property
    def failures(self) -> list[tuple[Floats, str]]:
        lacking = np.isnan(self.model.outputs) & self.plan.objectives.fitted
        return [
            (
                self.model.sets[row],
                f"The tables have no value for {self.plan.outputs[lacking[row].argmax()].key}",
            )
            for row in np.flatnonzero(lacking.any(axis=1))
        ]

    def designs(self) -> dict[str, SimulatedDesign]:
        return designs_from(self.plan, self._runs)

    def simulate_front(self, replications: Sequence[Replication]) -> Floats:
        return self.unsimulated(len(front_genes(replications)))

    def verify(
        self, space: Space, replications: Sequence[Replication], front: Floats, first_id: int
    ) -> Verified:
        """Only sets that an earlier batch asked for are judged, as their runs chose nothing."""
        plan, runs, wanted = self.plan, self._runs, self.plan.study.settings.fits
        rows = np.flatnonzero(runs.was_asked_for & (runs.runs > 0))
        sets, outputs = runs.sets[rows], runs.means[rows]
        deviations = np.zeros(len(plan.outputs)) if runs.deviations is None else runs.deviations
        repeats = int(np.median(runs.runs[rows])) if len(rows) else 1
        errors = deviations / np.sqrt(repeats)
        region = plan.region.allowing(errors)
        slack = _ROUNDING_OF_BOUNDS * np.maximum(np.abs(plan.bounds.low), np.abs(plan.bounds.high))
        is_inside = ((sets >= plan.bounds.low - slack) & (sets <= plan.bounds.high + slack)).all(
            axis=1
        )
        is_judged = runs.runs[rows] >= (2 if runs.deviations is None or deviations.any() else 1)
        passed = np.flatnonzero(is_inside & is_judged & region.is_met(outputs))
        passed = passed[nearest_first(region, outputs[passed])]
        fits = passed[distinct(self.model.traits(sets[passed], plan.bounds))][:wanted]
        order = np.append(fits, np.setdiff1d(np.arange(len(rows)), fits))
        batch = self._next_batch(space, replications, sets[fits])
        record = Verification(
            engine="tables",
            limits=limits_of(plan.outputs, region, errors),
            repeats=repeats,
            candidates=len(rows),
            passed=len(passed),
            simulations=len(self.model.sets),
            budget=plan.study.settings.simulation_budget,
            ended_by="next batch"
            if len(batch)
            else "enough fits"
            if len(fits) == wanted
            else "no new fits",
            diagnosis=None,
        )
        origins = pd.DataFrame({"origin": "batch", "criterion": "", "replication": 0}, order)
        return Verified(sets[order], outputs[order], origins, len(fits), record, batch)

    def posterior(
        self, space: Space, designs: Mapping[str, SimulatedDesign], verified: Verified
    ) -> tuple[Posterior, Verified, SimulatedDesign | None]:
        """Some draws join the next batch, so that the next run knows more where the posterior
        lies."""
        plan = self.plan
        covariance = held_out_covariance(plan, space, designs["test"])
        draws = sampling.draw(self.context, plan, space.surrogates, covariance)
        posterior = sampling.posterior_of(
            plan, draws, self.unsimulated(len(draws.sets)), space.surrogates, covariance, 0
        )
        asked = verified.next_batch[[parameter.name for parameter in self.model.parameters]]
        room = min(
            _DRAWS_PER_BATCH, max(plan.study.settings.simulation_budget - len(asked), 0) // 2
        )
        batch = self._as_batch(np.vstack([asked, draws.sets[:room].repeat(2, axis=0)]))
        record = verified.record.model_copy(update={"ended_by": "next batch"})
        return posterior, replace(verified, next_batch=batch, record=record), None

    def _as_batch(self, sets: Floats) -> pd.DataFrame:
        number = int(self.model.batches.max()) + 1
        return batch_table(self.model.parameters, sets, number, [self.plan.study.seed, NEXT_BATCH])

    def _next_batch(
        self, space: Space, replications: Sequence[Replication], fits: Floats
    ) -> pd.DataFrame:
        plan, runs, number = self.plan, self._runs, int(self.model.batches.max()) + 1
        settings, seed = plan.study.settings, plan.study.seed
        # Two runs of each set show the noise, where no repeats have shown it yet.
        repeats = 2 if runs.deviations is None else repeats_needed(plan.region, runs.deviations)
        size = min(settings.fits - len(fits), settings.simulation_budget // repeats)
        sets = fits[:0]
        if size:
            # A target that rounding puts out of reach would only pull sets off the others.
            steps = np.array([rounding_step(column) for column in self.model.outputs.T])
            reachable = plan.region.counted & ~is_between_steps(
                plan.region.low, plan.region.high, steps
            )
            region = replace(plan.region, counted=reachable) if reachable.any() else plan.region
            starts, _ = choose_starts(
                space, region, replications, settings.fits, [seed, STARTS, number]
            )
            genes = self.on_surrogates(space, region, starts[: _STARTS_PER_SET * max(size, 10)])
            predicted = space.predict(genes)
            best = nearest_first(region, predicted)
            on_target = best[region.is_met(predicted[best])]
            sets = np.vstack(
                [fits, plan.bounds.from_free(genes[on_target if len(on_target) else best])]
            )
            kept = distinct(self.model.traits(sets, plan.bounds))
            sets = sets[kept[kept >= len(fits)][:size]]
        return self._as_batch(sets.repeat(repeats, axis=0))
