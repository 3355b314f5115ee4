"""Clusters of people with like features. Neither outcomes nor risks play any part."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from crcdash.arrays import Floats, Ints
from crcdash.risk.describing import described
from crcdash.risk.encoding import Encoder, encoder_for, standardiser
from crcdash.risk.features import Feature
from crcdash.risk.subgroups import Partition

MAX_CLUSTERS = 10
"""A judgement: more would find smaller groups, but weaken each test and crowd the figures."""
FITTED_PEOPLE = 5_000
"""A judgement: a larger sample finds rarer clusters, and takes longer to fit."""
PEOPLE_PER_CLUSTER = 25
"""A judgement: on average, fewer say little about a cluster's event rate."""
_PATIENCE = 2
"""A judgement: BIC may rise once by chance, and each further try costs a fit."""
# Without it, a cluster within one category or one whole number has an infinite likelihood.
_ADDED_VARIANCE = 0.05
"""Its size is a judgement: more would blur clusters that lie close together."""
_BLOCK_ROWS = 20_000


@dataclass(frozen=True)
class Clusters:
    partition: Partition
    """Largest first."""
    bic: dict[int, float]
    """For each number of clusters tried. The lowest is chosen."""
    sample: Ints
    """The rows to which the mixture was fitted."""
    place: Callable[[Sequence[Feature]], Ints]
    """The clusters of other people, from the same features."""


def find_clusters(features: Sequence[Feature]) -> Clusters:
    standard = standardiser(features)
    columns = standard(features)
    sample = _even_sample(columns)
    encoders = [encoder_for(column.where(sample)) for column in columns]
    mixture, bic = _best_mixture(_coordinates(columns, encoders, sample))
    components = _components(mixture, encoders, columns)
    sizes = np.bincount(components, minlength=MAX_CLUSTERS)
    count = np.count_nonzero(sizes)
    # A new person whose component is empty in this cohort joins the smallest cluster.
    by_size = np.argsort(np.argsort(-sizes, kind="stable")).clip(max=count - 1)
    codes = by_size[components]
    names = tuple(f"Cluster {number}" for number in range(1, count + 1))
    sampled = [feature.where(sample) for feature in features]
    words = tuple(described(sampled, codes[sample] == code) for code in range(count))
    return Clusters(
        Partition(codes, names, words),
        bic,
        sample,
        lambda others: by_size[_components(mixture, encoders, standard(others))],
    )


def _components(mixture: Any, encoders: Sequence[Encoder], features: Sequence[Feature]) -> Ints:
    components = np.zeros(len(features[0].values), dtype=np.int64)
    for start in range(0, len(components) if mixture else 0, _BLOCK_ROWS):
        block = slice(start, start + _BLOCK_ROWS)
        components[block] = mixture.predict(_coordinates(features, encoders, block))
    return components


def _even_sample(features: Sequence[Feature]) -> Ints:
    """Rows evenly spaced in the order of their hashes, so the table's own order plays no part."""
    columns = pd.DataFrame({at: each.values + 0.0 for at, each in enumerate(features)}, copy=False)
    order = np.argsort(pd.util.hash_pandas_object(columns, index=False).to_numpy())
    count = min(len(order), FITTED_PEOPLE)
    return order[np.arange(count) * len(order) // count]


def _coordinates(features: Sequence[Feature], encoders: Sequence[Encoder], rows: Any) -> Floats:
    pairs = zip(features, encoders, strict=True)
    return np.hstack([encode(feature.values[rows]) for feature, encode in pairs])


def _best_mixture(points: Floats) -> tuple[Any, dict[int, float]]:
    """Clusters are added until BIC has twice failed to fall."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.mixture import GaussianMixture

    most = min(MAX_CLUSTERS, len(points) // PEOPLE_PER_CLUSTER, len(np.unique(points, axis=0)))
    starts = min(max(2_400 // len(points), 2), 6)  # few people leave more local optima
    best, bic = None, dict[int, float]()
    for count in range(1, most + 1):
        mixture = GaussianMixture(
            count,
            covariance_type="diag",
            reg_covar=_ADDED_VARIANCE,
            n_init=starts if count > 1 else 1,
            random_state=0,
        )
        # Any division that ignores the outcomes can be tested, converged or not.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            bic[count] = float(mixture.fit(points).bic(points))
        if best is None or bic[count] < bic[best.n_components]:
            best = mixture
        elif count >= best.n_components + _PATIENCE:
            break
    return best, bic
