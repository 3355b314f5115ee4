"""A model as it is set up for one study: from parameter sets to a value for each target."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from crcdash.arrays import Floats, Streams
from crcdash.compute.cost import Cost
from crcdash.fingerprint import code_version
from crcdash.study.parameters import Box, Parameter


@dataclass(frozen=True)
class ModelInstance:
    """What even a model that runs elsewhere has.

    Attributes:
        parameters: The columns of its parameter sets.
        targets: The columns of its outputs.
    """

    parameters: tuple[Parameter, ...]
    targets: tuple[Any, ...]

    def traits(self, sets: Floats, bounds: Box) -> Floats:
        """(sets, any): what tells sets apart, in units in which 0.05 is a small difference."""
        # Bounds are often far wider than what fits, so 2% of a range counts as a difference.
        return 2.5 * bounds.to_free(sets)


class Experiment(Protocol):
    """A simulation whose raw results are cached, so that other targets can reuse them."""

    @property
    def identity(self) -> object:
        """JSON-like: everything but the sets and streams on which the results depend."""

    @property
    def cost(self) -> Cost:
        """Of one simulation."""

    def simulate(self, sets: Floats, streams: Streams) -> np.ndarray:
        """Run each set once.

        Args:
            sets: (sets, parameters).
            streams: (sets,): each set's seed.

        Returns:
            Raw results of any shape, with a row for each set.
        """


class Simulator(ModelInstance, ABC):
    """A model that runs in crcdash's own workers, to which it is pickled. Only `simulate` is
    needed. By default the simulator is its own single `Experiment`."""

    @abstractmethod
    def simulate(self, sets: Floats, streams: Streams) -> Floats:
        """Run each set once.

        Args:
            sets: (sets, parameters).
            streams: (sets,): each set's seed, on which alone its noise must depend.

        Returns:
            (sets, targets), with NaN where there is no value.
        """

    @property
    def cost(self) -> Cost:
        """Of one simulation."""
        return Cost()

    @property
    def identity(self) -> object:
        """By default its module's code and its fields."""
        return code_version(inspect.getmodule(self)), repr(self)

    @property
    def experiments(self) -> Sequence[Experiment]:
        """The simulations that a design is made of."""
        return [self]

    def outputs(self, results: Sequence[np.ndarray]) -> Floats:
        """(sets, targets), from each experiment's raw results."""
        return results[0]

    def resolution(self, results: Sequence[np.ndarray]) -> Floats | None:
        """For percentages that come from counting, what one count adds to each target. They are
        then modelled as logits. With None, each output's transform is chosen by the evidence."""
        return None


class ExactSimulator(Simulator):
    """A simulator that also has an exact engine."""

    @abstractmethod
    def expected(self, sets: Floats) -> Floats:
        """The mean of `simulate`, with no sampling noise.

        Args:
            sets: (sets, parameters).

        Returns:
            (sets, targets).
        """

    @property
    def exact_cost(self) -> Cost:
        """Of `expected`."""
        return Cost(1e-4, 4_000)
