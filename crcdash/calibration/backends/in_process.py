"""A model that runs in our own workers, checked on its exact engine or on its simulations."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from crcdash.arrays import Floats, Streams
from crcdash.calibration.backends.correcting import CorrectingBackend
from crcdash.calibration.backends.sampled import SampledBackend
from crcdash.calibration.stages import corrector, designs, sampling
from crcdash.calibration.stages.designs import SimulatedDesign
from crcdash.calibration.stages.experiments import ExperimentDesign, simulate_experiments
from crcdash.calibration.stages.sampling import Posterior
from crcdash.calibration.stages.searching import Replication, front_genes
from crcdash.calibration.verification import Verified
from crcdash.compute.cost import Cost
from crcdash.compute.progress import Stage
from crcdash.models.simulator import ExactSimulator, Simulator
from crcdash.optimize.evaluators import Evaluator, SmoothEvaluator
from crcdash.optimize.space import Space
from crcdash.study.parameters import Box


def _of_genes(
    simulate: Callable[..., Floats], bounds: Box, genes: Floats, *streams: Streams
) -> Floats:
    return simulate(bounds.from_free(genes), *streams)


@dataclass
class _InProcess(CorrectingBackend):
    model: Simulator

    def designs(self) -> dict[str, SimulatedDesign]:
        parts = {role: ExperimentDesign(self.plan, self.model, role) for role in designs.ROLES}
        return simulate_experiments(self.context, parts)


@dataclass
class ExactBackend(_InProcess):
    model: ExactSimulator

    name = "exact"
    patience = 100
    first_round = 5_000

    @property
    def cost(self) -> Cost:
        return self.model.exact_cost

    @property
    def evaluate(self) -> Callable[[Floats], Floats]:
        """Of genes."""
        return partial(_of_genes, self.model.expected, self.plan.bounds)

    def simulate_front(self, replications: Sequence[Replication]) -> Floats:
        return self.context.map(Stage.FRONT, self.evaluate, self.cost, front_genes(replications))

    def evaluator(self, space: Space, starts: Floats) -> Evaluator:
        return SmoothEvaluator(self.evaluate)

    def posterior(
        self, space: Space, designs: Mapping[str, SimulatedDesign], verified: Verified
    ) -> tuple[Posterior, Verified, SimulatedDesign | None]:
        draws = sampling.draw(self.context, self.plan, space.surrogates, exact=self.model)
        outputs = self.context.map(Stage.POSTERIOR, self.model.expected, self.cost, draws.sets)
        return (
            sampling.posterior_of(self.plan, draws, outputs, space.surrogates, None, 0),
            verified,
            None,
        )


class MicroBackend(_InProcess, SampledBackend):
    name = "micro"

    @property
    def cost(self) -> Cost:
        return self.model.cost

    def simulate(self, stage: Stage, sets: Floats, streams: Streams) -> Floats:
        return self.context.map(stage, self.model.simulate, self.cost, sets, streams)

    def simulate_within_correction(self) -> corrector.Simulate:
        return partial(_of_genes, self.model.simulate, self.plan.bounds)
