"""Tables of runs made elsewhere. Nothing can be simulated here, so each round is a next batch."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from crcdash.analysis.rounding import is_between_steps, rounding_step
from crcdash.arrays import Flags, Floats, Streams
from crcdash.calibration.backends import posterior_rounds
from crcdash.calibration.backends.base import NEXT_BATCH, STARTS, Backend
from crcdash.calibration.backends.candidates import Candidates, region_for, runs_for, verified_from
from crcdash.calibration.backends.history import History, pooled_by_set
from crcdash.calibration.backends.proposals import (
    inner_region,
    moved_onto,
    surrogate_for_fits,
    widened,
)
from crcdash.calibration.batches import REPEATED_SETS, batch_table
from crcdash.calibration.stages import sampling
from crcdash.calibration.stages.corrector import Budget
from crcdash.calibration.stages.designs import SimulatedDesign
from crcdash.calibration.stages.pooled_runs import designs_from
from crcdash.calibration.stages.sampling import Posterior
from crcdash.calibration.stages.searching import Replication, front_genes
from crcdash.calibration.stages.starts import choose_starts, nearest_first
from crcdash.calibration.verification import Ending, Verified
from crcdash.compute.progress import Stage
from crcdash.inference.limits import MIN_DEGREES_OF_FREEDOM, MIN_RUNS
from crcdash.inference.validation import check_draws
from crcdash.models.external.tables.runs import RunTables
from crcdash.optimize.space import Space

_MIN_FOR_POSTERIOR = 60
_ROUNDING_OF_BOUNDS = 1e-5


def _cannot_simulate(stage: Stage, sets: Floats, streams: Streams) -> Floats:
    raise NotImplementedError("tables of runs are simulated elsewhere")


@dataclass
class OfflineBackend(Backend):
    model: RunTables
    _for_posterior: list[Floats] = field(default_factory=list)
    """The sets that the posterior wants in the next batch."""

    def _history_of(self, rows: Flags | slice) -> History:
        known = SimulatedDesign(self.model.sets[rows], self._outputs[rows])
        return History(self.plan, self.context, known, _cannot_simulate, Budget(0))

    @cached_property
    def _history(self) -> History:
        return self._history_of(slice(None))

    @cached_property
    def _outputs(self) -> Floats:
        return np.where(self._lacking.any(axis=1, keepdims=True), np.nan, self.model.outputs)

    @property
    def _lacking(self) -> Flags:
        return np.isnan(self.model.outputs) & self.plan.objectives.fitted

    @property
    def failures(self) -> list[tuple[Floats, str]]:
        keys, lacking = [output.key for output in self.plan.outputs], self._lacking
        return [
            (self.model.sets[row], f"The tables have no value for {keys[lacking[row].argmax()]}")
            for row in np.flatnonzero(lacking.any(axis=1))
        ]

    def simulate_designs(self) -> dict[str, SimulatedDesign]:
        return designs_from(self.plan, self.model)

    def posterior(self, space: Space) -> Posterior:
        """The last batch checks the surrogate that had not yet seen it, where the draws now lie."""
        plan, history, batches = self.plan, self._history, self.model.batches
        likelihood = posterior_rounds.likelihood_from(history)
        draws, wide = posterior_rounds.draws_and_wider(history, likelihood, is_final=True)
        is_new, before = batches == max(batches.max(), 1), likelihood
        if is_new.any() and not is_new.all():
            before = posterior_rounds.likelihood_from(self._history_of(~is_new))
        lowest = np.quantile(likelihood.log_likelihoods(draws.sets), 0.02)
        is_like_draws = is_new & (likelihood.log_likelihoods(history.sets) > lowest)
        noise = posterior_rounds.noise_in_errors(history)
        runs = history.sets, history.outputs, is_like_draws, is_new
        check = check_draws(before, plan.objectives, draws.sets, *runs, noise)
        rows, outputs = np.arange(plan.study.settings.draws), self.unsimulated(len(draws.sets))
        posterior = sampling.on_surrogate(plan, likelihood, draws, rows, outputs, check, 0)
        if not posterior.record.trusted:
            size = max(len(history.sets) // 2 if noise is not None else 0, _MIN_FOR_POSTERIOR)
            size = min(size, plan.study.settings.simulation_budget)
            self._for_posterior = posterior_rounds.next_round(
                history, likelihood, draws.sets, wide, size
            )
        return posterior

    def simulate_front(self, replications: Sequence[Replication]) -> Floats:
        return self.unsimulated(len(front_genes(replications)))

    def verify(
        self,
        space: Space,
        replications: Sequence[Replication],
        front: Floats,
        first_id: int,
        posterior: Posterior | None,
    ) -> Verified:
        plan, found = self.plan, self._candidates()
        sets = self._with_repeats(self._for_fits(space, replications, found), found)
        sets = np.vstack([*self._for_posterior, sets])
        number, seed = int(self.model.batches.max()) + 1, [plan.study.seed, NEXT_BATCH]
        batch = batch_table(
            self.model.parameters, sets[: plan.study.settings.simulation_budget], number, seed
        )
        ended_by: Ending = (
            "enough fits" if len(found.fits) == plan.study.settings.fits else "no new fits"
        )
        origins = pd.DataFrame(
            {"origin": "batch", "criterion": "", "replication": 0}, range(len(found.sets))
        )
        fields = {"engine": "tables", "simulations": len(self.model.sets), "diagnosis": None}
        fields["ended_by"] = "next batch" if len(batch) else ended_by
        return replace(
            verified_from(found, found.sets, found.means, origins, **fields), next_batch=batch
        )

    @cached_property
    def _has_no_noise(self) -> bool:
        return self._history.repeats >= REPEATED_SETS and not self._history.noise.any()

    def _candidates(self) -> Candidates:
        """Only sets that a batch asked for are judged, as their runs chose nothing."""
        bounds, sets = self.plan.bounds, self.model.sets
        slack = _ROUNDING_OF_BOUNDS * np.maximum(np.abs(bounds.low), np.abs(bounds.high))
        is_inside = ((sets >= bounds.low - slack) & (sets <= bounds.high + slack)).all(axis=1)
        rows = is_inside & (self.model.batches > 0)
        sets, runs, means, variances = pooled_by_set(sets[rows], self._outputs[rows])
        if self._has_no_noise:
            return Candidates.exact(self.plan, sets, means)
        # What was predicted for them is not kept, so their own runs alone decide.
        return Candidates(
            self.plan, sets, runs, means, variances, means, np.full_like(means, np.inf)
        )

    def _with_repeats(self, sets: Floats, found: Candidates) -> Floats:
        """Enough of them to measure the noise among the candidates."""
        distinct = np.unique(sets, axis=0)
        known = self._history.repeats if self._has_no_noise else (found.runs - 1).sum()
        missing = MIN_DEGREES_OF_FREEDOM - known - (len(sets) - len(distinct))
        return (
            np.vstack([sets, distinct[np.arange(missing) % len(distinct)]]) if len(sets) else sets
        )

    def _for_fits(
        self, space: Space, replications: Sequence[Replication], found: Candidates
    ) -> Floats:
        """More runs of the sets in doubt, and new sets. A batch is slow, so steps are large."""
        plan, history = self.plan, self._history
        wanted = plan.study.settings.fits - len(found.fits)
        deviations = found.deviations if found.is_noisy else history.noise
        region = region_for(plan, deviations)
        repeats = 1 if self._has_no_noise else 2
        if deviations.any():
            repeats = max(runs_for(region, deviations), MIN_RUNS)
        wanted = min(wanted, max(plan.study.settings.simulation_budget // repeats, 1))
        open_rows = found.undecided[:wanted]
        again = found.sets[open_rows].repeat(repeats if deviations.any() else 1, axis=0)
        if (size := wanted - len(open_rows)) <= 0:
            return again
        # A target that rounding puts out of reach would only pull sets off the others.
        steps = np.array(list(map(rounding_step, self.model.outputs.T)))
        reachable = region.counted & ~is_between_steps(region.low, region.high, steps)
        region = replace(region, counted=reachable) if reachable.any() else region
        seed = [plan.study.seed, STARTS, int(self.model.batches.max())]
        genes, _ = choose_starts(space, region, replications, plan.study.settings.fits, seed)
        surrogate, aim = (
            surrogate_for_fits(history, Stage.VERIFYING),
            inner_region(region, deviations),
        )
        starts = plan.bounds.from_free(genes[: 2 * max(size, 10)])
        moved = moved_onto(history, Stage.VERIFYING, surrogate, aim, starts)
        predicted = widened(plan, surrogate.predict(moved), plan.objectives.targets)
        best = nearest_first(region, predicted)
        on_target = best[region.is_met(predicted[best])]
        sets = moved[on_target if len(on_target) else best]
        sets = sets[found.are_new(sets, np.append(found.fits, open_rows))[:size]]
        # While nothing is predicted to fit, repeats would tell little, and other places more.
        if not (len(on_target) or len(found.fits)):
            return np.vstack([again, sets.repeat(min(repeats, 2), axis=0), history.explore(size)])
        return np.vstack([again, sets.repeat(repeats, axis=0)])
