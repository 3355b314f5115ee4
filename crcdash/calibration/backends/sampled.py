"""Engines whose simulations are dear, and may be noisy. The surrogates show the way."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence

import numpy as np

from crcdash.analysis.fronts import evenly_thinned
from crcdash.arrays import Floats, Streams, row_streams
from crcdash.calibration.backends import learning
from crcdash.calibration.backends.adaptive import adaptive_posterior
from crcdash.calibration.backends.base import ADDED_SETS, FRONT_RUNS, PILOT_RUNS, POSTERIOR_RUNS
from crcdash.calibration.backends.correcting import CorrectingBackend
from crcdash.calibration.stages import corrector
from crcdash.calibration.stages.designs import SimulatedDesign
from crcdash.calibration.stages.sampling import Posterior
from crcdash.calibration.stages.searching import Replication, front_genes
from crcdash.calibration.stages.starts import diverse_front, nearest_of_design
from crcdash.calibration.verification import Verified
from crcdash.compute.progress import Stage
from crcdash.errors import RunFailedError
from crcdash.optimize.acceptance import AcceptanceRegion
from crcdash.optimize.evaluators import Evaluator, SampledEvaluator, SmoothEvaluator
from crcdash.optimize.space import Space

_PILOT_SETS, _PILOT_REPEATS = 8, 6
_MAX_REPEATS = 20
_CANDIDATES_PER_CHOICE = 3


def repeats_needed(region: AcceptanceRegion, deviations: Floats) -> int:
    """The runs for a verdict that sees through the noise.

    A tolerance may widen by half, to twice the standard error. A target's own limits should not
    have to, so they get three standard errors.
    """
    if not deviations[region.counted].any():
        return 1
    errors_allowed = (region.high - region.low) / 2 * np.where(region.loose, 1 / 3, 1.5 / 2)
    needed = np.max((deviations / errors_allowed)[region.counted]) ** 2
    return int(np.clip(np.ceil(needed), 2, _MAX_REPEATS))


class SampledBackend(CorrectingBackend):
    patience = 20
    first_round = 16

    @abstractmethod
    def simulate(self, stage: Stage, sets: Floats, streams: Streams) -> Floats:
        """One run of each set, on the workers."""

    @abstractmethod
    def simulate_within_correction(self) -> "corrector.Simulate":
        """What a correction calls to simulate genes."""

    def sample(self, stage: Stage, genes: Floats, stream: int) -> Floats:
        """One run of each set, paid for from the budget."""
        self.budget.spent += len(genes)
        streams = row_streams([self.plan.study.seed, stream], len(genes))
        return self.simulate(stage, self.plan.bounds.from_free(genes), streams)

    def refined(
        self, space: Space, training: SimulatedDesign, replications: Sequence[Replication]
    ) -> tuple[Space, SimulatedDesign]:
        """Simulate sets on the front, and sets that the surrogates put on the targets but are
        least sure of."""
        plan, total = self.plan, self.allocation.refining
        on_front, _ = diverse_front(replications, plan.region, total // 2)
        wanted = total - len(on_front)
        considered = _CANDIDATES_PER_CHOICE * wanted
        design = nearest_of_design(
            space, plan.region, 3 * considered, [plan.study.seed, ADDED_SETS, 1]
        )
        candidates = self.on_surrogates(space, plan.region, design[:considered], Stage.REFINING)
        doubtful = learning.most_uncertain(
            self.context, space, training.outputs, candidates, wanted
        )
        genes = np.vstack([on_front, doubtful])
        added = SimulatedDesign(
            plan.bounds.from_free(genes), self.sample(Stage.REFINING, genes, ADDED_SETS)
        )
        return learning.update(self.context, Stage.REFINING, space, training.outputs, added), added

    def simulate_front(self, replications: Sequence[Replication]) -> Floats:
        points = [len(replication.search.front_genes) for replication in replications]
        criteria = np.repeat([replication.criterion for replication in replications], points)
        # Evenly spaced, so that they stand for each whole front.
        share = max(self.allocation.front // len(self.plan.study.criteria), 1)
        rows = np.concatenate(
            [evenly_thinned(np.flatnonzero(criteria == c), share) for c in self.plan.study.criteria]
        )
        outputs = self.unsimulated(len(criteria))
        outputs[rows] = self.sample(Stage.FRONT, front_genes(replications)[rows], FRONT_RUNS)
        return outputs

    def evaluator(self, space: Space, starts: Floats) -> Evaluator:
        """Measure the noise near the targets, and repeat runs enough to see through it."""
        count = int(np.clip(self.budget.left // (10 * _PILOT_REPEATS), 2, _PILOT_SETS))
        pilots = self.approach(space, starts[:count])
        seen = self.sample(Stage.VERIFYING, pilots.repeat(_PILOT_REPEATS, axis=0), PILOT_RUNS)
        runs = np.ma.masked_invalid(seen.reshape(len(pilots), _PILOT_REPEATS, -1))
        # From their largest, so that equal runs have a variance of exactly 0.
        variances = (runs - runs.max(axis=1, keepdims=True)).var(axis=1, ddof=1)
        if variances[:, self.plan.region.counted].mask.all():
            raise RunFailedError(
                f"Simulations near the targets keep failing. The last: {self.failures[-1][1]}"
            )
        deviations = np.sqrt(variances.mean(axis=0).filled(0))
        affordable = max(self.budget.left // min(self.plan.study.settings.fits, 100), 2)
        repeats = min(
            repeats_needed(self.plan.region, deviations), affordable, max(self.budget.left // 20, 2)
        )
        return SampledEvaluator(
            self.simulate_within_correction(), SmoothEvaluator(space.predict), repeats, deviations
        )

    def approach(self, space: Space, starts: Floats) -> Floats:
        return self.on_surrogates(space, self.plan.region, starts)

    def posterior(
        self, space: Space, designs: Mapping[str, SimulatedDesign], verified: Verified
    ) -> tuple[Posterior, Verified, SimulatedDesign | None]:
        def simulate(sets: Floats, number: int) -> Floats:
            streams = row_streams([self.plan.study.seed, POSTERIOR_RUNS, number], len(sets))
            return self.simulate(Stage.POSTERIOR, sets, streams)

        known, is_noisy = SimulatedDesign.to_learn_from(designs), verified.record.repeats > 1
        posterior, added = adaptive_posterior(
            self.context,
            self.plan,
            space,
            known,
            designs["test"],
            simulate,
            self.allocation.posterior,
            is_noisy,
        )
        return posterior, verified, added
