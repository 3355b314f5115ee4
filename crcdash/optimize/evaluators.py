"""Asking a model about a set: freely, or by simulations that are dear and may be noisy."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd

from crcdash.arrays import Flags, Floats, Streams, row_streams
from crcdash.optimize.acceptance import AcceptanceRegion

_DIFFERENCE = 1e-4
# Within this many standard deviations of the targets, one run can no longer show the way.
_NEAR_IN_DEVIATIONS = 5


@dataclass(frozen=True)
class Evaluation:
    outputs: Floats
    """(sets, targets), a mean where runs were repeated."""
    is_precise: Flags
    simulations: int


class Evaluator(Protocol):
    """Sets are given as genes: the free parameters, in the unit cube of the bounds."""

    @property
    def max_steps(self) -> int: ...

    @property
    def smallest_step(self) -> float: ...

    @property
    def learns_jacobian(self) -> bool:
        """Whether each step can be trusted to show how wrong the slopes were."""

    def leeway(self, starts: int, rng: np.random.Generator) -> Floats:
        """(starts,): the share of a loose target's limits within which each is left alone."""

    @property
    def share_aimed_at(self) -> float:
        """Steps go on until the outputs are within this share of their limits."""

    @property
    def repeats(self) -> int:
        """The runs behind a precise reading."""

    @property
    def deviations(self) -> Floats | float:
        """The standard deviation of one run's outputs."""

    def max_simulations(self, genes: int) -> int:
        """The most that correcting and judging one start can cost."""

    def read(
        self, genes: Floats, before: Floats | None, region: AcceptanceRegion, seed: Sequence[int]
    ) -> Evaluation:
        """Simulate sets that were stepped to from sets with the outputs `before`."""

    def jacobians(
        self, genes: Floats, outputs: Floats, region: AcceptanceRegion
    ) -> tuple[Floats, int]:
        """The residuals' Jacobians (sets, targets, genes), and the simulations that they took."""

    def judge(self, genes: Floats, outputs: Floats, seed: Sequence[int]) -> Evaluation:
        """The outputs on which a verdict may rest, for sets that were steered to `outputs`."""


@dataclass(frozen=True)
class SmoothEvaluator:
    """An exact engine or a surrogate."""

    evaluate: Callable[[Floats], Floats]
    max_steps = 20
    # Newton steps close in from one side, so stopping at the limits would bias every fit.
    share_aimed_at = 0.25
    repeats = 1
    deviations = 0.0
    smallest_step = 0.01
    learns_jacobian = False

    def leeway(self, starts: int, rng: np.random.Generator) -> Floats:
        # Its own for each start, or all fits would end on one shell.
        return rng.uniform(0.1, 0.7, starts)

    def max_simulations(self, genes: int) -> int:
        return 1 + self.max_steps * (genes + 1)

    def read(
        self, genes: Floats, before: Floats | None, region: AcceptanceRegion, seed: Sequence[int]
    ) -> Evaluation:
        outputs = self.evaluate(genes)
        return Evaluation(outputs, np.ones(len(genes), bool), len(genes))

    def jacobians(
        self, genes: Floats, outputs: Floats, region: AcceptanceRegion
    ) -> tuple[Floats, int]:
        sets, width = genes.shape
        inwards = np.where(genes > 0.5, -_DIFFERENCE, _DIFFERENCE)
        nudged = genes[:, None, :] + inwards[:, None, :] * np.eye(width)
        changed = self.evaluate(nudged.reshape(-1, width)).reshape(sets, width, -1)
        changes = region.residuals(changed) - region.residuals(outputs)[:, None, :]
        return (changes / inwards[:, :, None]).transpose(0, 2, 1), sets * width

    def judge(self, genes: Floats, outputs: Floats, seed: Sequence[int]) -> Evaluation:
        return Evaluation(outputs, np.ones(len(genes), bool), 0)


@dataclass(frozen=True)
class SampledEvaluator:
    """Residuals from a simulator, and slopes from its surrogates. With no noise, `repeats` is 1."""

    simulate: Callable[[Floats, Streams], Floats]
    surrogates: SmoothEvaluator
    repeats: int
    deviations: Floats | float = 0.0
    max_steps = 8
    share_aimed_at = 1.0

    @property
    def learns_jacobian(self) -> bool:
        return self.repeats == 1

    @property
    def smallest_step(self) -> float:
        return 1e-6 if self.learns_jacobian else 0.01

    def leeway(self, starts: int, rng: np.random.Generator) -> Floats:
        return np.full(starts, 0.7 if self.repeats == 1 else 0.4)

    def max_simulations(self, genes: int) -> int:
        return 1 + (self.max_steps + 1) * self.repeats

    def read(
        self, genes: Floats, before: Floats | None, region: AcceptanceRegion, seed: Sequence[int]
    ) -> Evaluation:
        near = np.full(len(genes), self.repeats == 1)
        if before is not None:
            near |= region.widened(_NEAR_IN_DEVIATIONS * self.deviations).is_met(before)
        return self._repeated(genes, near, seed)

    def jacobians(
        self, genes: Floats, outputs: Floats, region: AcceptanceRegion
    ) -> tuple[Floats, int]:
        return self.surrogates.jacobians(genes, self.surrogates.evaluate(genes), region)[0], 0

    def judge(self, genes: Floats, outputs: Floats, seed: Sequence[int]) -> Evaluation:
        # The runs that steered a set flatter it, so its verdict comes from runs of its own.
        verdict = self._repeated(genes, np.ones(len(genes), bool), seed)
        if self.repeats == 1:
            # Noise too rare for earlier repeats to have shown makes one run worthless.
            verdict.outputs[
                ~np.isclose(verdict.outputs, outputs, 1e-9, 0, equal_nan=True).all(axis=1)
            ] = np.nan
        return verdict

    def _repeated(self, genes: Floats, precisely: Flags, seed: Sequence[int]) -> Evaluation:
        """Runs that failed are left out, as long as most of a set's did not."""
        counts = np.where(precisely, self.repeats, 1)
        runs = self.simulate(genes.repeat(counts, axis=0), row_streams(seed, counts.sum()))
        by_set = pd.DataFrame(runs).groupby(np.arange(len(genes)).repeat(counts))
        is_enough = by_set.count().to_numpy() > counts[:, None] / 2
        return Evaluation(np.where(is_enough, by_set.mean(), np.nan), precisely, len(runs))
