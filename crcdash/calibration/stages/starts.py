"""The sets from which corrections start."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from crcdash.arrays import Floats
from crcdash.calibration.stages.searching import Replication, front_genes, front_outputs
from crcdash.optimize.acceptance import AcceptanceRegion
from crcdash.optimize.diversity import farthest_first
from crcdash.optimize.space import Space

ORIGIN_COLUMNS = ["origin", "criterion", "replication"]

# Two unrelated sets differ by about 0.4 of each range, and the relatives on one front by far less.
_MIN_GAP_ON_FRONT = 0.15
_DESIGN_STARTS_PER_FIT = 8


def diverse_front(
    replications: Sequence[Replication], region: AcceptanceRegion, most: int, least_gap: float = 0.0
) -> tuple[Floats, np.ndarray]:
    """Front points' genes and row numbers: the best as predicted, then the most different."""
    genes, order = front_genes(replications), nearest_first(region, front_outputs(replications))
    rows = order[farthest_first(genes[order], most, least_gap)]
    return genes[rows], rows


def nearest_first(region: AcceptanceRegion, outputs: Floats) -> np.ndarray:
    return np.argsort(np.abs(region.residuals(outputs)).max(axis=1), kind="stable")


def nearest_of_design(
    space: Space, region: AcceptanceRegion, size: int, seed: Sequence[int]
) -> Floats:
    genes = space.design_genes(size, np.random.default_rng(seed))
    return genes[nearest_first(region, space.predict(genes))]


def choose_starts(
    space: Space,
    region: AcceptanceRegion,
    replications: Sequence[Replication],
    fits: int,
    seed: Sequence[int],
) -> tuple[Floats, pd.DataFrame]:
    """Starts in the order to try them, with each one's origin, criterion and replication.

    A front holds only a few families of sets, so its points alternate with design sets, taken in
    order of how near the surrogates put them to the targets.
    """
    front, rows = diverse_front(replications, region, (fits + 1) // 2, _MIN_GAP_ON_FRONT)
    design = nearest_of_design(space, region, _DESIGN_STARTS_PER_FIT * max(fits, 25), seed)
    searches = [("front", r.criterion, r.number) for r in replications for _ in r.front_sets]
    labels = [searches[row] for row in rows] + [("design", "", 0)] * len(design)
    turns = np.argsort(np.append(np.arange(len(front)), np.arange(len(design))), kind="stable")
    origins = pd.DataFrame(labels, columns=ORIGIN_COLUMNS)
    return np.vstack([front, design])[turns], origins.iloc[turns]
