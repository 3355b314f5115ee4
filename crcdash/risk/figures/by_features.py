"""The sections on calibration among people with like features."""

from collections.abc import Iterator

import pandas as pd

from crcdash.risk.check import ModelCheck
from crcdash.risk.clusters import PEOPLE_PER_CLUSTER, Clusters
from crcdash.risk.figures.cluster_map import MAP_PIXELS, cluster_map, map_axes
from crcdash.risk.figures.forests import MAX_ROWS, clearest, subgroup_forest
from crcdash.risk.figures.section import Section
from crcdash.risk.figures.text_tables import subgroups_table
from crcdash.wording import counted


def feature_sections(
    model: ModelCheck, axes: tuple[int, int] = (0, 1), with_people: bool = False
) -> Iterator[Section]:
    """`axes` are positions in `map_axes`."""
    tables, clusters = model.subgroups, model.check.clusters
    if clusters:
        yield Section(
            "clusters",
            "Observed against predicted, by cluster",
            _how_found(clusters),
            subgroup_forest(tables["cluster"], least_pixels=MAP_PIXELS + 20),
        )
        choices = map_axes(model, clusters)
        yield Section(
            "cluster-map",
            "Where the clusters lie",
            "An outline holds about four in five of a cluster's people.",
            cluster_map(clusters, choices[axes[0]], choices[axes[1]], with_people),
        )
        yield Section(
            "cluster-table",
            "The clusters",
            "Brackets give the middle half of a number, or the share in a category.",
            tables=[subgroups_table(tables["cluster"], numbered=True)],
            notes=[_key(tables["cluster"], "cluster")],
            is_wide=True,
        )
    if "group" in tables:
        title = f"By {model.check.cohort.choices.group}"
        yield subgroup_section("groups", title, "", tables["group"])
    if "feature" in tables:
        about = "Each category, and each third of a number. An error can follow one feature alone."
        yield subgroup_section("single-features", "One feature at a time", about, tables["feature"])


def _how_found(clusters: Clusters) -> str:
    if len(clusters.bic) < 2:
        return f"Two clusters take at least {2 * PEOPLE_PER_CLUSTER} people."
    is_sample = len(clusters.sample) < len(clusters.partition.codes)
    chosen = min(clusters.bic, key=clusters.bic.__getitem__)
    whose = f" of {len(clusters.sample):,} people" if is_sample else ""
    choice = f"BIC chose {chosen} from 1 to {max(clusters.bic)}"
    return f"A Gaussian mixture of the features{whose}. {choice}."


def _key(table: pd.DataFrame, noun: str) -> str:
    return (
        "The error is observed less predicted, in points. ▲ marks one that is clear after Holm's "
        f"correction for {counted(len(table), noun)}; the intervals are not corrected."
    )


def subgroup_section(name: str, title: str, about: str, table: pd.DataFrame) -> Section:
    cut = [f"These are the {MAX_ROWS} clearest of {len(table)}."] if len(table) > MAX_ROWS else []
    figure, tables = subgroup_forest(table, "description"), [subgroups_table(clearest(table))]
    return Section(name, title, about, figure, tables, [*cut, _key(table, "subgroup")], True)
