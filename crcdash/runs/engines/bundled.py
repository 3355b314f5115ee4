"""A model that runs in our own workers, checked on its exact engine or on its simulations."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from crcdash.arrays import Floats, Streams
from crcdash.runs.cache import ArrayCache
from crcdash.runs.engines.base import CHECKING
from crcdash.runs.engines.correcting import CorrectingEngine
from crcdash.runs.engines.sampled import SampledEngine
from crcdash.runs.stages import corrector, designs, sampling, searching, training
from crcdash.runs.stages.cohorts import CohortDesign, simulate_cohorts
from crcdash.runs.stages.designs import SimulatedDesign
from crcdash.runs.stages.sampling import Posterior
from crcdash.runs.stages.searching import Replication, front_genes
from crcdash.runs.verification import Verified
from crcdash.search.probes import Probe, SmoothProbe
from crcdash.search.space import Space
from crcdash.simulators.simulator import ExactSimulator, Simulator
from crcdash.study.parameters import Box


def _of_genes(
    simulate: Callable[..., Floats], bounds: Box, genes: Floats, *streams: Streams
) -> Floats:
    return simulate(bounds.from_free(genes), *streams)


@dataclass
class _Bundled(CorrectingEngine):
    model: Simulator

    @cached_property
    def _designs(self) -> dict[str, CohortDesign]:
        return {role: CohortDesign(self.plan, self.model, role) for role in designs.ROLES}

    def estimates(self, cache: ArrayCache) -> dict[str, float]:
        keys, points = self._designs["training"].output_keys, self.plan.study.settings.training_sets
        return {
            designs.STAGE: sum(design.seconds_left(cache) for design in self._designs.values()),
            training.STAGE: training.seconds_left(self.plan, points, cache, keys),
        } | self.later_estimates()

    def designs(self) -> dict[str, SimulatedDesign]:
        return simulate_cohorts(self.context, self._designs)


@dataclass
class ExactEngine(_Bundled):
    model: ExactSimulator

    name = "exact"
    patience = 100
    simulations_a_fit = 100
    first_round = 5_000

    @property
    def seconds_a_check(self) -> float:
        return self.model.exact_cost.seconds_per_set

    @property
    def evaluate(self) -> Callable[[Floats], Floats]:
        """Of genes."""
        return partial(_of_genes, self.model.expected, self.plan.bounds)

    def later_estimates(self) -> dict[str, float]:
        settings = self.plan.study.settings
        points = settings.population * settings.replications * len(self.plan.study.criteria)
        return {
            searching.STAGE: searching.seconds_left(self.plan, settings.training_sets),
            CHECKING: points * self.seconds_a_check,
            corrector.STAGE: self.seconds_to_verify,
        } | sampling.seconds_left(self.plan, settings.training_sets, self.seconds_a_check)

    def simulate_front(self, replications: Sequence[Replication]) -> Floats:
        return self.context.map(
            CHECKING, self.evaluate, self.seconds_a_check, front_genes(replications)
        )

    def probe(self, space: Space, starts: Floats) -> Probe:
        return SmoothProbe(self.evaluate)

    def posterior(
        self, space: Space, designs: Mapping[str, SimulatedDesign], verified: Verified
    ) -> tuple[Posterior, Verified, SimulatedDesign | None]:
        exact = self.model.expected, self.seconds_a_check
        draws = sampling.draw(self.context, self.plan, space.surrogates, exact=exact)
        outputs = self.context.map(sampling.STAGE, *exact, draws.sets)
        return (
            sampling.posterior_of(self.plan, draws, outputs, space.surrogates, None, 0),
            verified,
            None,
        )


class MicroEngine(_Bundled, SampledEngine):
    name = "micro"
    posterior_simulations = 2_400

    @property
    def seconds_a_check(self) -> float:
        return self.model.cost.seconds_per_set

    @property
    def extra_runs(self) -> tuple[int, int]:
        return min(400, self.budget.most // 10), min(100, self.budget.most // 10)

    def simulate(self, stage: str, sets: Floats, streams: Streams) -> Floats:
        return self.context.map(stage, self.model.simulate, self.seconds_a_check, sets, streams)

    def simulate_within_correction(self) -> corrector.Simulate:
        return partial(_of_genes, self.model.simulate, self.plan.bounds)
