"""A model with an exact engine: a diverse choice of sets is corrected on it until those fit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import pandas as pd

from crcdash.arrays import Floats
from crcdash.calibration.backends.base import CORRECTIONS, STARTS, Backend
from crcdash.calibration.backends.candidates import Candidates, verified_from
from crcdash.calibration.stages import sampling
from crcdash.calibration.stages.corrector import Budget, Corrector
from crcdash.calibration.stages.designs import SimulatedDesign
from crcdash.calibration.stages.diagnosing import diagnose
from crcdash.calibration.stages.experiments import simulate_experiments
from crcdash.calibration.stages.sampling import Posterior
from crcdash.calibration.stages.searching import Replication, front_genes
from crcdash.calibration.stages.starts import choose_starts
from crcdash.calibration.verification import Ending, Verified
from crcdash.compute.progress import Stage
from crcdash.models.simulator import ExactSimulator
from crcdash.optimize.correction import Corrected
from crcdash.optimize.evaluators import SmoothEvaluator
from crcdash.optimize.space import Space
from crcdash.study.parameters import Box

_MIN_ROUND_SIZE = 16
_PATIENCE = 100
"""So many starts in a row with no new fit end the stage."""


def _of_genes(expected: Callable[[Floats], Floats], bounds: Box, genes: Floats) -> Floats:
    return expected(bounds.from_free(genes))


@dataclass
class ExactBackend(Backend):
    model: ExactSimulator

    @property
    def _evaluate(self) -> Callable[[Floats], Floats]:
        return partial(_of_genes, self.model.expected, self.plan.bounds)

    def simulate_designs(self) -> dict[str, SimulatedDesign]:
        return simulate_experiments(self.context, self.plan, self.model)

    def posterior(self, space: Space) -> Posterior:
        return sampling.on_exact_engine(self.context, self.plan, self.model, space.surrogates)

    def simulate_front(self, replications: Sequence[Replication]) -> Floats:
        genes = front_genes(replications)
        return self.context.map(Stage.FRONT, self._evaluate, self.model.exact_cost, genes)

    def verify(
        self,
        space: Space,
        replications: Sequence[Replication],
        front: Floats,
        first_id: int,
        posterior: Posterior | None,
    ) -> Verified:
        plan, seed, wanted = self.plan, self.plan.study.seed, self.plan.study.settings.fits
        starts, origins = choose_starts(space, plan.region, replications, wanted, [seed, STARTS])
        budget, evaluator = (
            Budget(plan.study.settings.simulation_budget),
            SmoothEvaluator(self._evaluate),
        )
        cost = self.model.exact_cost
        corrector = Corrector(self.context, space, evaluator, cost, budget, (seed, CORRECTIONS))

        rounds: list[Corrected] = []
        tried = fruitless = count = 0
        ended_by: Ending | None = None
        while ended_by is None:
            # Until something fits, half of the budget is kept to find out why nothing does.
            affordable = corrector.affordable if count else (corrector.affordable + 1) // 2
            size = min(max(wanted - count, _MIN_ROUND_SIZE), affordable, len(starts) - tried)
            rounds += corrector.correct([(plan.region, starts[tried : tried + size])])
            tried += size
            corrected = Corrected.joined(rounds)
            found = Candidates.exact(
                plan, plan.bounds.from_free(corrected.genes), corrected.outputs
            )
            fruitless, count = fruitless + size if len(found.fits) <= count else 0, len(found.fits)
            if count == wanted:
                ended_by = "enough fits"
            elif fruitless >= _PATIENCE or tried == len(starts):
                ended_by = "no new fits"
            elif not corrector.affordable or (not count and budget.spent > budget.most / 2):
                ended_by = "budget"

        origins, diagnosis = origins[:tried], None
        if not count:
            corrected, diagnosis = diagnose(
                corrector, plan, plan.region, corrected, front, first_id
            )
            asked = [("diagnosis", "", 0)] * (len(corrected.genes) - tried)
            origins = pd.concat([origins, pd.DataFrame(asked, columns=origins.columns)])
        sets = plan.bounds.from_free(corrected.genes)
        fields = {"engine": "exact", "simulations": budget.spent, "ended_by": ended_by}
        return verified_from(found, sets, corrected.outputs, origins, diagnosis=diagnosis, **fields)
