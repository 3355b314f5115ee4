"""Where the clusters lie, on two features at a time."""

import numpy as np
import pandas as pd

from crcdash.arrays import Floats, Ints
from crcdash.reporting.figures.style import INK, PAPER, Spec, axis_title, figure, plain, translucent
from crcdash.risk.check import ModelCheck
from crcdash.risk.clusters import Clusters
from crcdash.risk.features import Feature
from crcdash.risk.figures.look import MARGIN, colour, label, labels, line, markers

MAP_PIXELS = 340
_MAX_POINTS = 1_200
"""A judgement: more hide the outlines, and slow the page."""
_JITTER = 0.3
_RADIUS = 1.79  # holds 80% of a two-dimensional normal distribution


def map_axes(model: ModelCheck, clusters: Clusters) -> list[Feature]:
    """What can be drawn, with numbers that part the clusters well first, and the risk last."""
    codes = clusters.partition.codes[clusters.sample]

    def separation(feature: Feature) -> float:
        ranks = pd.Series(feature.values[clusters.sample]).rank()
        share = ranks.groupby(codes).transform("mean").var() / (ranks.var() or 1)
        return float(np.nan_to_num(share)) * (0.25 if feature.categories else 1)

    features = sorted(model.check.cohort.features, key=separation, reverse=True)
    return [*features, Feature("Predicted risk", model.model.risks)]


def cluster_map(clusters: Clusters, across: Feature, up: Feature, with_people: bool) -> Spec:
    """Without people it shows outlines alone, and can be shared."""
    partition, random = clusters.partition, np.random.default_rng(0)
    codes = partition.codes[clusters.sample]
    points = np.column_stack([_placed(each, clusters.sample, random) for each in (across, up)])
    is_drawn = np.arange(len(codes)) % (len(codes) // _MAX_POINTS + 1) == 0
    dots, outlines, numbers = [], [], []
    for code, words in enumerate(partition.descriptions):
        members, shade = (codes == code) & ~np.isnan(points).any(axis=1), colour(code)
        if with_people:
            look = {"color": shade, "size": 4, "opacity": 0.45}
            dots.append(markers(*points[members & is_drawn].T, marker=look, hoverinfo="skip"))
        if members.sum() > 2:
            fill = {"fill": "toself", "fillcolor": translucent(shade, 0.08), "hoverinfo": "skip"}
            outlines.append(line(*_outline(points[members]), line={"color": shade}, **fill))
            ring = {"size": 20, "color": PAPER, "line": {"color": shade, "width": 2}}
            number = {"mode": "markers+text", "text": [str(code + 1)], "textfont": {"color": INK}}
            hover = f"{partition.names[code]}: {plain(words)}<extra></extra>"
            centre = points[members].mean(axis=0)[:, None]
            numbers.append(line(*centre, **number, marker=ring, hovertemplate=hover))
    layout = {"xaxis": _axis(across), "yaxis": _axis(up), "showlegend": False}
    size = {"height": MAP_PIXELS, "margin": MARGIN | {"t": 8}}
    return figure([*dots, *outlines, *numbers], layout | size)


def _placed(feature: Feature, rows: Ints, random: np.random.Generator) -> Floats:
    jitter = random.uniform(-_JITTER, _JITTER, len(rows)) if feature.categories else 0
    return feature.values[rows] + jitter


def _outline(points: Floats) -> Floats:
    variances, directions = np.linalg.eigh(np.cov(points.T))
    angles = np.linspace(0, 2 * np.pi, 49)
    circle = _RADIUS * np.array([np.cos(angles), np.sin(angles)])
    return points.mean(axis=0)[:, None] + directions * np.sqrt(variances.clip(0)) @ circle


def _axis(feature: Feature) -> Spec:
    names = labels(feature.categories)
    ticks = {"tickvals": list(range(len(names))), "ticktext": names} if names else {}
    return axis_title(label(feature.name)) | ticks | {"automargin": True}
