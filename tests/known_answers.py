"""Calibrations whose right answers are worked out with no code of crcdash's."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Case:
    """`mean` takes arrays of parameters too, and gives NaN where the model would fail."""

    mean: Callable
    bounds: dict
    targets: dict
    simulate: Callable | None = None
    event: str | None = None
    """A region whose share of the posterior matters."""
    budget: int = 5_000

    def study(self, seed, **settings):
        from crcdash import Study

        return Study(
            model=self.simulate or self.mean,
            bounds=self.bounds,
            targets=pd.DataFrame(self.targets),
            seed=seed,
            posterior="se" in self.targets,
            settings={"budget": self.budget, "design_seed": seed} | settings,
        )

    def with_noise(self, share):
        """Normal noise of this share of each standard error."""
        names, deviations = self.targets["name"], share * np.asarray(self.targets["se"])

        def simulate(p, seed):
            outputs, noise = self.mean(p), np.random.default_rng(seed).normal(0, deviations)
            return {name: outputs[name] + each for name, each in zip(names, noise, strict=True)}

        return replace(self, simulate=simulate)

    def means(self, sets):
        outputs = self.mean({name: np.asarray(sets[name]) for name in self.bounds})
        return np.column_stack([outputs[name] for name in self.targets["name"]])

    def are_outside(self, fits):
        means = self.means(fits)
        low, high = self.targets["lower_limit"], self.targets["upper_limit"]
        return ((means < low) | (means > high)).any(axis=1)

    def log_likelihoods(self, sets):
        misses = (self.means(sets) - self.targets["value"]) / self.targets["se"]
        return np.nan_to_num(-0.5 * (misses**2).sum(axis=1), nan=-np.inf)

    @cached_property
    def exact(self):
        """Sets, and their weights in the posterior. Few parameters need only an even cover."""
        from scipy.stats import qmc

        if len(self.bounds) > 3:
            return self._by_importance_sampling()
        shares = qmc.Sobol(len(self.bounds), seed=0).random_base2(22)
        sets = pd.DataFrame(qmc.scale(shares, *self._ends), columns=list(self.bounds))
        logs = self.log_likelihoods(sets)
        kept = logs > logs.max() - 25
        return sets[kept], _normalised(logs[kept])

    @property
    def _ends(self):
        return np.array(list(self.bounds.values())).T

    def _by_importance_sampling(self, size=400_000):
        """The proposal is a Gaussian mixture in the logits of the log parameters, refitted as the
        likelihood's power rises."""
        from scipy.special import expit, logit
        from sklearn.mixture import GaussianMixture

        rng, (low, high) = np.random.default_rng(0), self._ends
        span = np.log(high / low)

        def sets_and_log_prior(points):
            sets = pd.DataFrame(low * np.exp(span * expit(points)), columns=list(self.bounds))
            return sets, np.log(sets.to_numpy() * expit(points) * expit(-points)).sum(axis=1)

        points = logit(np.log(rng.uniform(low, high, (20_000, len(low))) / low) / span)
        log_proposal = sets_and_log_prior(points)[1]
        powers = [*np.geomspace(1e-4, 1, 12), 1, 1, 1, 1, 1]
        for step, power in enumerate(powers, start=1):
            sets, log_prior = sets_and_log_prior(points)
            weights = _normalised(power * self.log_likelihoods(sets) + log_prior - log_proposal)
            flattened = np.minimum(weights, np.sort(weights)[-100])
            chosen = rng.choice(points, 5_000, p=flattened / flattened.sum())
            mixture = GaussianMixture(16, random_state=0, max_iter=300, tol=1e-2).fit(chosen)
            mixture.covariances_ *= 1.4
            mixture.precisions_cholesky_ /= 1.4**0.5
            points = mixture.sample(size if step == len(powers) else 20_000)[0]
            log_proposal = mixture.score_samples(points)
        sets, log_prior = sets_and_log_prior(points)
        weights = _normalised(self.log_likelihoods(sets) + log_prior - log_proposal)
        assert (weights**2).sum() < 1 / 3_000, "too few effective draws to serve as a reference"
        return sets, weights

    def distance(self, draws):
        """The largest Kolmogorov-Smirnov distance of any marginal from the exact one."""
        (sets, weights), distances = self.exact, []
        for name in self.bounds:
            order = np.argsort(exact := sets[name].to_numpy())
            shares = np.searchsorted(np.sort(draws[name]), exact[order], "right") / len(draws)
            distances.append(np.abs(shares - weights[order].cumsum()).max())
        return float(max(distances))

    @property
    def mass(self):
        sets, weights = self.exact
        return float(weights[sets.eval(self.event)].sum())


def _normalised(log_weights):
    weights = np.exp(log_weights - log_weights.max())
    return weights / weights.sum()


def targets_near(outputs, share, seed):
    """As if observed, with standard errors of this share of each output."""
    true = np.array(list(outputs.values()), float)
    values = np.random.default_rng(seed).normal(true, share * np.abs(true))
    return {"name": list(outputs), "value": values, "se": share * np.abs(true)}
