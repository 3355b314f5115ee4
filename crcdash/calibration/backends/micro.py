"""A model that runs in our own workers, and is checked on its simulations."""

from dataclasses import dataclass

from crcdash.arrays import Floats, Streams
from crcdash.calibration.backends.sampled import SampledBackend
from crcdash.calibration.stages.designs import SimulatedDesign
from crcdash.calibration.stages.experiments import simulate_experiments
from crcdash.compute.progress import Stage
from crcdash.models.simulator import Simulator


@dataclass
class MicroBackend(SampledBackend):
    model: Simulator

    name = "micro"

    def simulate_designs(self) -> dict[str, SimulatedDesign]:
        return simulate_experiments(self.context, self.plan, self.model)

    def simulate(self, stage: Stage, sets: Floats, streams: Streams) -> Floats:
        return self.context.map(stage, self.model.simulate, self.model.cost, sets, streams)
