"""Back ends whose simulations are dear, and may be noisy. They learn in rounds."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
import pandas as pd

from crcdash.analysis.fronts import evenly_thinned
from crcdash.arrays import Floats, Streams
from crcdash.calibration.allocation import Allocation, allocation_of
from crcdash.calibration.backends.adaptive import adaptive_posterior
from crcdash.calibration.backends.base import CORRECTIONS, STARTS, Backend
from crcdash.calibration.backends.candidates import Candidates, verified_from
from crcdash.calibration.backends.fit_rounds import NO_START, FitRounds
from crcdash.calibration.backends.history import History
from crcdash.calibration.backends.proposals import inner_region, moved_onto, surrogate_for_fits
from crcdash.calibration.stages.corrector import Budget, Corrector
from crcdash.calibration.stages.designs import SimulatedDesign
from crcdash.calibration.stages.diagnosing import diagnose
from crcdash.calibration.stages.sampling import Posterior
from crcdash.calibration.stages.searching import Replication, front_genes
from crcdash.calibration.stages.starts import (
    ORIGIN_COLUMNS,
    choose_starts,
    nearest_first,
    nearest_of_design,
)
from crcdash.calibration.verification import Diagnosis, EngineName, Verified
from crcdash.compute.progress import Stage
from crcdash.optimize.correction import Corrected
from crcdash.optimize.evaluators import SampledEvaluator, SmoothEvaluator
from crcdash.optimize.space import Space

_PILOT_RUNS = 2
_LEARNING_ROUNDS = 2
_MAX_DIAGNOSING_RUNS = 8


@dataclass
class SampledBackend(Backend):
    name: ClassVar[EngineName]

    @abstractmethod
    def simulate(self, stage: Stage, sets: Floats, streams: Streams) -> Floats:
        """One run of each set, on the workers."""

    @cached_property
    def allocation(self) -> Allocation:
        return allocation_of(self.plan)

    @cached_property
    def budget(self) -> Budget:
        return Budget(self.allocation.budget)

    @cached_property
    def history(self) -> History:
        """It starts with the designs, and with repeats of their best set to show any noise."""
        known = SimulatedDesign.joined(list(self.designs.values()))
        history = History(self.plan, self.context, known, self.simulate, self.budget)
        best = known.sets[nearest_first(self.plan.region, known.outputs)[:1]]
        history.simulate(self._first_stage, best.repeat(_PILOT_RUNS, axis=0))
        return history

    @property
    def _first_stage(self) -> Stage:
        return Stage.POSTERIOR if self.plan.study.posterior else Stage.REFINING

    @property
    def _designed(self) -> int:
        return sum(len(design.sets) for design in self.designs.values())

    def posterior(self, space: Space) -> Posterior:
        return adaptive_posterior(self.history, self.allocation.kept_from_posterior)

    def refine(self, space: Space) -> SimulatedDesign:
        """Without a posterior's rounds, a few are spent on sets that the surrogate puts on the
        targets."""
        plan, history = self.plan, self.history
        size = self.allocation.refining // _LEARNING_ROUNDS
        for number in range(_LEARNING_ROUNDS if size else 0):
            surrogate = surrogate_for_fits(history, Stage.REFINING)
            genes = nearest_of_design(space, plan.region, 3 * size, [plan.study.seed, number])
            starts = plan.bounds.from_free(genes[: size - size // 8])
            aim = inner_region(plan.region, history.noise)
            moved = np.unique(moved_onto(history, Stage.REFINING, surrogate, aim, starts), axis=0)
            history.simulate(Stage.REFINING, np.vstack([moved, history.explore(size // 8)]))
        return SimulatedDesign(history.sets[self._designed :], history.outputs[self._designed :])

    def simulate_front(self, replications: Sequence[Replication]) -> Floats:
        points = [len(replication.search.front_genes) for replication in replications]
        criteria = np.repeat([replication.criterion for replication in replications], points)
        # Evenly spaced, so that they stand for each whole front.
        share = min(self.allocation.front, self.budget.left // 4) // len(self.plan.study.criteria)
        outputs = self.unsimulated(len(criteria))
        for criterion in self.plan.study.criteria if share > 0 else ():
            rows = evenly_thinned(np.flatnonzero(criteria == criterion), share)
            sets = self.plan.bounds.from_free(front_genes(replications)[rows])
            outputs[rows] = self.history.simulate(Stage.FRONT, sets)
        return outputs

    def verify(
        self,
        space: Space,
        replications: Sequence[Replication],
        front: Floats,
        first_id: int,
        posterior: Posterior | None,
    ) -> Verified:
        starts, origins = self._starts(space, replications, posterior)
        rounds = FitRounds(self.history, starts)
        ended_by, found = rounds.run(), rounds.candidates
        labels = [
            ("exploration", "", 0) if row == NO_START else origins[row]
            for row in rounds.starts_of(found.sets)
        ]
        sets, outputs, diagnosis = found.sets, found.means, None
        if not found.may_fit:
            sets, outputs, diagnosis = self._diagnosed(space, found, front, first_id)
            labels += [("diagnosis", "", 0)] * (len(sets) - len(labels))
        self.recheck(Stage.VERIFYING, found.sets[found.fits])
        table = pd.DataFrame(labels, columns=ORIGIN_COLUMNS)
        fields = {"engine": self.name, "simulations": self.budget.spent, "ended_by": ended_by}
        return verified_from(found, sets, outputs, table, diagnosis=diagnosis, **fields)

    def _starts(
        self, space: Space, replications: Sequence[Replication], posterior: Posterior | None
    ) -> tuple[Floats, list[tuple]]:
        """With their origins. Those that the surrogate knows best come first."""
        plan, history, wanted = self.plan, self.history, self.plan.study.settings.fits
        seed = [plan.study.seed, STARTS]
        genes, origins = choose_starts(space, plan.region, replications, wanted, seed)
        if posterior:
            name, known = "posterior", posterior.sets[: 3 * wanted]
        else:
            added = nearest_first(plan.region, history.outputs[self._designed :])
            name, known = "added", history.sets[self._designed :][added]
        labels = [(name, "", 0)] * len(known) + list(origins.itertuples(index=False, name=None))
        return np.vstack([known, plan.bounds.from_free(genes)]), labels

    def recheck(self, stage: Stage, favoured: Floats | None = None) -> None:
        """Simulate a sample afresh, if results could have been stale or mixed up."""

    def _diagnosed(
        self, space: Space, found: Candidates, front: Floats, first_id: int
    ) -> tuple[Floats, Floats, Diagnosis | None]:
        bounds, repeats = self.plan.bounds, int(np.clip(found.runs_needed, 1, _MAX_DIAGNOSING_RUNS))
        if not np.isfinite(found.means).any():
            return found.sets, found.means, None
        evaluator = SampledEvaluator(
            self._simulate_genes,
            SmoothEvaluator(space.predict),
            max(repeats, 2) if found.is_noisy else 1,
            found.deviations,
        )
        seed = self.plan.study.seed, CORRECTIONS
        corrector = Corrector(self.context, space, evaluator, None, self.budget, seed)
        is_judged = found.runs >= repeats
        tried = Corrected(bounds.to_free(found.sets), found.means, is_judged, np.zeros(1, np.int64))
        known, diagnosis = diagnose(corrector, self.plan, found.region, tried, front, first_id)
        sets = np.vstack([found.sets, bounds.from_free(known.genes[len(found.sets) :])])
        return sets, known.outputs, diagnosis

    def _simulate_genes(self, genes: Floats, streams: Streams) -> Floats:
        return self.simulate(Stage.VERIFYING, self.plan.bounds.from_free(genes), streams)

    def simulate_paths(self, paths: Floats) -> Floats:
        """Of (paths, sets, parameters). A path has one seed, so that most of the noise cancels."""
        count, points = paths.shape[:2]
        streams = self.history.rng(6).integers(2**64, size=count, dtype=np.uint64).repeat(points)
        self.budget.spent += len(streams)
        outputs = self.simulate(Stage.SENSITIVITY, np.concatenate(paths), streams)
        return outputs.reshape(count, points, -1)
