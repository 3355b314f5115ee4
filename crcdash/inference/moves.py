"""Metropolis moves that leave a tempered posterior as it is."""

from dataclasses import dataclass, fields
from typing import Protocol, Self

import numpy as np

from crcdash.arrays import Flags, Floats, Ints
from crcdash.inference.importance import Mixture, kernels_on

_KERNELS = 60


class Density(Protocol):
    """A standard normal prior on the scores, and a standard normal likelihood of the residuals."""

    def linearised(self, scores: Floats) -> tuple[Floats, Floats, Flags]: ...


@dataclass(frozen=True)
class Particles:
    scores: Floats
    log_likelihoods: Floats
    gradients: Floats
    """(particles, scores): the gradient of the log likelihood, as the slopes have it."""
    curvatures: Floats
    directions: Floats
    """(particles, k) and (particles, k, scores): the eigenvalues and vectors of its curvature."""

    @classmethod
    def at(cls, density: Density, scores: Floats) -> Self:
        residuals, jacobians, usable = density.linearised(scores)
        if jacobians.shape[1] > jacobians.shape[2]:  # then this is the quicker way
            curvatures, vectors = np.linalg.eigh(jacobians.mT @ jacobians)
            curvatures, directions = np.maximum(curvatures, 0), vectors.mT
        else:
            _, singular, directions = np.linalg.svd(jacobians, full_matrices=False)
            curvatures = singular**2
        log_likelihoods = np.where(usable, -0.5 * (residuals**2).sum(axis=1), -np.inf)
        return cls(
            scores,
            log_likelihoods,
            -np.einsum("pt,pts->ps", residuals, jacobians),
            curvatures,
            directions,
        )

    def __getitem__(self, rows: Ints) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(Particles)))

    def replaced(self, rows: Flags, others: Self) -> Self:
        arrays = [getattr(self, field.name).copy() for field in fields(Particles)]
        for array, field in zip(arrays, fields(Particles), strict=True):
            array[rows] = getattr(others, field.name)[rows]
        return type(self)(*arrays)

    def log_density(self, beta: float) -> Floats:
        return beta * self.log_likelihoods - 0.5 * (self.scores**2).sum(axis=1)


@dataclass(frozen=True)
class _Proposal:
    """Where Langevin diffusion would be after a time, were the model as linear as it is here.

    Directions that the targets pin down are drawn afresh, while the others take a small step. So
    particles slide along a thin, curved ridge, which a random walk could hardly follow.
    """

    start: Particles
    beta: float
    times: Floats
    """(particles, 1)."""

    def _scaled(self, vectors: Floats, along: Floats, across: Floats) -> Floats:
        parts = np.einsum("pks,ps->pk", self.start.directions, vectors) * (along - across)
        return across * vectors + np.einsum("pk,pks->ps", parts, self.start.directions)

    def _shares(self, speed: float) -> tuple[Floats, Floats]:
        rates = 1 + self.beta * self.start.curvatures
        return -np.expm1(-speed * self.times * rates) / rates, -np.expm1(-speed * self.times)

    @property
    def mean(self) -> Floats:
        gradients = self.beta * self.start.gradients - self.start.scores
        return self.start.scores + self._scaled(gradients, *self._shares(0.5))

    def draw(self, rng: np.random.Generator) -> Floats:
        noise = rng.standard_normal(self.start.scores.shape)
        return self.mean + self._scaled(noise, *map(np.sqrt, self._shares(1.0)))

    def log_density(self, scores: Floats) -> Floats:
        along, across = self._shares(1.0)
        noise = self._scaled(scores - self.mean, along**-0.5, across**-0.5)
        # The part of the determinant that is the same for every start is left out.
        return -0.5 * ((noise**2).sum(axis=1) + np.log(along / across).sum(axis=1))


def guided_move(
    density: Density, particles: Particles, beta: float, time: float, rng: np.random.Generator
) -> tuple[Particles, float]:
    """The particles after one move each, and the share of moves that were taken."""
    # The ridge is straighter in some places than in others, so the times vary.
    times = time * np.exp(rng.uniform(-1.5, 1.5, (len(particles.scores), 1)))
    there = _Proposal(particles, beta, times)
    proposed = Particles.at(density, there.draw(rng))
    back = _Proposal(proposed, beta, times)
    asymmetry = back.log_density(particles.scores) - there.log_density(proposed.scores)
    return _metropolis(particles, proposed, beta, asymmetry, rng)


def difference_move(
    density: Density, particles: Particles, beta: float, rng: np.random.Generator
) -> tuple[Particles, float]:
    """A step along the difference between two other particles (ter Braak, 2006).

    It needs no slopes, and a whole difference can carry a particle from one mode to another.
    """
    count = len(particles.scores)
    first, second = (np.arange(count) + rng.integers(1, count, (2, count))) % count
    lengths = np.minimum(10 ** rng.uniform(-1.5, 0.7, (count, 1)), 1)
    steps = lengths * (particles.scores[first] - particles.scores[second])
    return _metropolis(particles, Particles.at(density, particles.scores + steps), beta, 0.0, rng)


def independent_move(
    density: Density, particles: Particles, beta: float, rng: np.random.Generator
) -> tuple[Particles, float]:
    """A fresh draw from kernels on the other half of the particles.

    In a few dimensions it evens out modes of any shape, as long as each holds some particle.
    """
    scores, asymmetry = particles.scores.copy(), np.empty(len(particles.scores))
    halves = np.array_split(rng.permutation(len(scores)), 2)
    for own, other in (halves, halves[::-1]):
        kernels = kernels_on(particles.scores[other], _KERNELS, rng)
        scores[own] = kernels.draw(len(own), rng)
        asymmetry[own] = kernels.log_density(particles.scores[own]) - kernels.log_density(
            scores[own]
        )
    return _metropolis(particles, Particles.at(density, scores), beta, asymmetry, rng)


def landmark_move(
    density: Density, particles: Particles, beta: float, landmarks: Floats, rng: np.random.Generator
) -> tuple[Particles, float]:
    """A fresh draw from the Laplace approximation at one of these scores.

    Tempering can leave every particle on a broad plateau, beside a narrow peak that is known.
    """
    at = Particles.at(density, landmarks)
    precisions = (at.directions.mT * beta * at.curvatures[:, None]) @ at.directions
    values, vectors = np.linalg.eigh(precisions + np.eye(landmarks.shape[1]))
    factors = np.linalg.cholesky((vectors / np.clip(values, 1, 1e10)[:, None]) @ vectors.mT)
    kernels = Mixture(0.02, np.ones(len(landmarks)), landmarks, factors)
    scores = kernels.draw(len(particles.scores), rng)
    asymmetry = kernels.log_density(particles.scores) - kernels.log_density(scores)
    return _metropolis(particles, Particles.at(density, scores), beta, asymmetry, rng)


def _metropolis(
    particles: Particles,
    proposed: Particles,
    beta: float,
    asymmetry: Floats | float,
    rng: np.random.Generator,
) -> tuple[Particles, float]:
    gain = proposed.log_density(beta) - particles.log_density(beta) + asymmetry
    taken = gain > -rng.standard_exponential(len(gain))
    return particles.replaced(taken, proposed), float(taken.mean())
