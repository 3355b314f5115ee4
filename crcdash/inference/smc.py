"""Tempered sequential Monte Carlo, as a value that can be stored and carried on from.

The likelihood is raised to a power that climbs from 0 to 1. At each rung the particles are
weighted, resampled, and then moved until they have forgotten where they were.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from crcdash.arrays import Arrays, Floats
from crcdash.errors import RunFailedError
from crcdash.inference.importance import resampled
from crcdash.inference.moves import (
    Density,
    Particles,
    difference_move,
    guided_move,
    independent_move,
    landmark_move,
)

_SHARE_KEPT = 0.5
_MAX_RUNGS = 200
_ACCEPTANCE = 0.35
_DIFFERENCE_MOVE_EVERY, _INDEPENDENT_MOVE_EVERY, _LANDMARK_MOVE_EVERY = 8, 4, 16
_MAX_SCORES_FOR_KERNELS = 6
# The correlation with a rung's start at which moving stops, and the most moves: below 1, and at 1.
_FORGOTTEN, _FORGOTTEN_AT_END = 0.7, 0.3
_MAX_MOVES, _MAX_MOVES_AT_END = 25, 150
_MIN_MOVES, _MIN_MOVES_AT_END = 3, 12


@dataclass(frozen=True)
class Sampler:
    particles: Particles
    resampled: Floats
    """The scores when this rung began."""
    beta: float = 0.0
    time: float = 0.5
    rung: int = 0
    moves: int = 0
    """On this rung."""

    @classmethod
    def from_prior(cls, density: Density, count: int, scores: int, seed: Sequence[int]) -> Self:
        drawn = np.random.default_rng([*seed, 0, 0]).standard_normal((count, scores))
        return cls(Particles.at(density, drawn), drawn)

    def to_arrays(self) -> Arrays:
        return vars(self.particles) | {
            f.name: np.asarray(getattr(self, f.name)) for f in fields(self)[1:]
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        particles = Particles(*(arrays[field.name] for field in fields(Particles)))
        return cls(
            particles, arrays["resampled"], *(arrays[f.name].item() for f in fields(cls)[2:])
        )

    @property
    def is_finished(self) -> bool:
        return self._has_mixed and (self.beta == 1 or self.rung == _MAX_RUNGS)

    @property
    def _has_mixed(self) -> bool:
        fewest, most, forgotten = (
            (_MIN_MOVES, _MAX_MOVES, _FORGOTTEN)
            if self.beta < 1
            else (_MIN_MOVES_AT_END, _MAX_MOVES_AT_END, _FORGOTTEN_AT_END)
        )
        then, now = (
            scores - scores.mean(axis=0) for scores in (self.resampled, self.particles.scores)
        )
        spreads = np.linalg.norm(then, axis=0) * np.linalg.norm(now, axis=0)
        memory = np.quantile((then * now).sum(axis=0) / np.maximum(spreads, 1e-300), 0.75)
        return not self.rung or self.moves >= most or (self.moves >= fewest and memory < forgotten)

    def stepped(
        self, density: Density, seed: Sequence[int], landmarks: Floats | None = None
    ) -> Self:
        """Each move has its own stream, so a run can be cut into chunks anywhere.

        `landmarks` are the scores of good sets, whose modes are not to be missed.
        """
        now = (
            self._on_next_rung(np.random.default_rng([*seed, self.rung + 1, 0]))
            if self._has_mixed
            else self
        )
        rng, time = np.random.default_rng([*seed, now.rung, now.moves + 1]), now.time
        is_small = now.particles.scores.shape[1] <= _MAX_SCORES_FOR_KERNELS
        if now.moves % _DIFFERENCE_MOVE_EVERY == 2:
            particles, _ = difference_move(density, now.particles, now.beta, rng)
        elif landmarks is not None and now.moves % _LANDMARK_MOVE_EVERY == 3:
            particles, _ = landmark_move(density, now.particles, now.beta, landmarks, rng)
        elif now.moves % _INDEPENDENT_MOVE_EVERY == 1 and is_small:
            particles, _ = independent_move(density, now.particles, now.beta, rng)
        else:
            particles, taken = guided_move(density, now.particles, now.beta, time, rng)
            time = min(time * np.exp(3 * (taken - _ACCEPTANCE) / np.sqrt(1 + now.moves)), 10.0)
        return replace(now, particles=particles, time=float(time), moves=now.moves + 1)

    def _on_next_rung(self, rng: np.random.Generator) -> Self:
        values = self.particles.log_likelihoods
        if np.isinf(values).all():
            raise RunFailedError(
                "The model is expected to fail wherever the priors lie. Change them."
            )
        rises = (1 - self.beta) * np.geomspace(1, 1e-30, 1_500)
        weights = np.exp(rises[:, None] * (values - values.max()))
        kept = weights.sum(axis=1) ** 2 / (weights**2).sum(axis=1)
        step = int(np.argmax(kept >= _SHARE_KEPT * np.isfinite(values).sum()))
        rows = resampled(rises[step] * values, len(values), rng)
        particles, beta = self.particles[rows], self.beta + rises[step] if step else 1.0
        return type(self)(particles, particles.scores, beta, self.time, self.rung + 1)
