"""The simulation of Ohno-Machado, Resnic and Matheny: four clusters, and two models of them."""

import warnings
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd

from crcdash.arrays import Flags, Floats, Ints
from crcdash.risk.clusters import find_clusters
from crcdash.risk.features import Feature
from crcdash.risk.hosmer_lemeshow import RiskGroups, by_deciles
from crcdash.risk.ranked import Ranked
from crcdash.risk.subgroups import Model, Partition, subgroup_table

CENTRES = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
TRUE_RISKS = np.array([0.01, 0.4, 0.6, 0.99])
CLUSTER_SIZE, CLUSTER_SD = 100, 0.1
LOGISTIC, NETWORK = "Logistic regression", "Neural network"
SEEDS = 200
# The paper gives neither the network's size nor how it was trained.
HIDDEN_UNITS, WEIGHT_DECAY = 4, 0.1


@dataclass(frozen=True)
class Experiment:
    seed: int
    points: Floats
    """(people, 2)"""
    clusters: Ints
    outcomes: Flags
    fitted: dict[str, Any]

    def predict(self, name: str, points: Floats) -> Floats:
        return self.fitted[name].predict_proba(points)[:, 1]

    @cached_property
    def risks(self) -> dict[str, Floats]:
        return {name: self.predict(name, self.points) for name in self.fitted}

    def residuals(self, name: str) -> Floats:
        """Each person's estimate, less their true risk."""
        return self.risks[name] - TRUE_RISKS[self.clusters]

    def deciles(self, name: str) -> RiskGroups:
        return by_deciles(Ranked.of(self.risks[name], self.outcomes))

    def by_cluster(self, name: str) -> pd.DataFrame:
        """The paper's Table 1, for one model."""
        names = tuple(str(number + 1) for number in range(len(CENTRES)))
        model = Model.of(self.risks[name], self.outcomes)
        return subgroup_table(model, [Partition(self.clusters, names, names)])

    @cached_property
    def rediscovered(self) -> tuple[int, int]:
        """How many clusters EM finds unaided, and how many people it puts with their own."""
        found = find_clusters([Feature(f"x{at + 1}", x) for at, x in enumerate(self.points.T)])
        shared = pd.crosstab(found.partition.codes, self.clusters)
        return len(shared), int(min(shared.max(axis=0).sum(), shared.max(axis=1).sum()))


@lru_cache(8)
def run_experiment(seed: int = 1) -> Experiment:
    """Both models are judged on the people to whom they were fitted, as in the paper."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression
    from sklearn.neural_network import MLPClassifier

    random = np.random.default_rng(seed)
    clusters = np.arange(len(CENTRES)).repeat(CLUSTER_SIZE)
    points = random.normal(CENTRES[clusters], CLUSTER_SD)
    outcomes = random.random(len(clusters)) < TRUE_RISKS[clusters]
    models = {
        LOGISTIC: LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-8),
        NETWORK: MLPClassifier(
            (HIDDEN_UNITS,), "logistic", solver="lbfgs", alpha=WEIGHT_DECAY, random_state=seed
        ),
    }
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        fitted = {name: model.fit(points, outcomes) for name, model in models.items()}
    return Experiment(seed, points, clusters, outcomes, fitted)


def outcome_of(experiment: Experiment) -> dict[str, float]:
    """A reversal is the paper's result: the network is nearer the truth, yet has the worse C."""
    row: dict[str, float] = {"seed": experiment.seed}
    for key, name in (("logistic", LOGISTIC), ("network", NETWORK)):
        deciles = experiment.deciles(name)
        row[f"{key}_hl_c"], row[f"{key}_p"] = deciles.statistic, deciles.p("development")
        row[f"{key}_error"] = float(np.abs(experiment.residuals(name)).mean())
    row["network_is_nearer"] = row["network_error"] < row["logistic_error"]
    row["is_reversal"] = row["network_is_nearer"] and row["network_hl_c"] > row["logistic_hl_c"]
    return row


@cache
def over_seeds(count: int = SEEDS) -> pd.DataFrame:
    """A row for each seed from 1 up, with none left out."""
    return pd.DataFrame([outcome_of(run_experiment(seed)) for seed in range(1, count + 1)])
