"""Everything that can be asked about a cohort. Each part is computed when first wanted."""

from functools import cached_property
from typing import Literal

import pandas as pd

from crcdash.errors import InputError
from crcdash.risk.clusters import Clusters, find_clusters
from crcdash.risk.cohort import Cohort
from crcdash.risk.comparison import Difference, difference
from crcdash.risk.corrections import Method
from crcdash.risk.logistic import NotEstimableError
from crcdash.risk.recalibration import Recalibration, recalibrate
from crcdash.risk.statistics import Statistics, statistics_of
from crcdash.risk.subgroups import Model, Partition, by_value, level_table, subgroup_table
from crcdash.study.fields import suggestion

Division = Literal["cluster", "group", "feature", "level"]
_WHOLE_COHORT_METHODS: tuple[Method, ...] = ("intercept", "logistic", "isotonic")


class Check:
    def __init__(self, cohort: Cohort) -> None:
        self.cohort = cohort
        self.setting = cohort.choices.setting
        self.models = {name: ModelCheck(self, name) for name in cohort.risks}

    @cached_property
    def clusters(self) -> Clusters | None:
        return find_clusters(self.cohort.features) if self.cohort.features else None

    @cached_property
    def groups(self) -> Partition | None:
        return by_value(self.cohort.group) if self.cohort.group else None

    @cached_property
    def differences(self) -> dict[str, Difference]:
        """Each later model against the first."""
        (_, reference), *others = self.cohort.risks.items()
        return {name: difference(risks, reference, self.cohort.outcomes) for name, risks in others}

    def threshold(self, given: float | None) -> float:
        """Until the user sets one, it is the event rate to two digits."""
        if given is None:
            return min(max(float(f"{self.cohort.outcomes.mean():.2g}"), 0.0001), 0.99)
        if not 0 < given < 1:
            raise InputError({"threshold": "must lie between 0 and 1, such as 0.2 for 20%"})
        return given


class ModelCheck:
    def __init__(self, check: Check, name: str) -> None:
        self.check, self.name = check, name

    @cached_property
    def model(self) -> Model:
        return Model.of(self.check.cohort.risks[self.name], self.check.cohort.outcomes)

    @cached_property
    def statistics(self) -> Statistics:
        return statistics_of(self.model.people)

    @cached_property
    def subgroups(self) -> dict[Division, pd.DataFrame]:
        """Whichever there are: by cluster, named column, single feature and level of risk."""
        check = self.check
        partitions: dict[Division, list[Partition]] = {
            "cluster": [check.clusters.partition] if check.clusters else [],
            "group": [check.groups] if check.groups else [],
            "feature": [by_value(feature) for feature in check.cohort.features],
        }
        tables = {way: subgroup_table(self.model, each) for way, each in partitions.items() if each}
        if (levels := level_table(self.model.people)) is not None:
            tables["level"] = levels
        return tables

    @cached_property
    def populations(self) -> dict[str, Statistics]:
        groups = self.check.groups
        if groups is None:
            return {}
        return dict(zip(groups.names, map(statistics_of, self.model.divided(groups)), strict=True))

    @property
    def recalibrations(self) -> dict[Method, Recalibration]:
        return self._attempts[0]

    @property
    def failed_recalibrations(self) -> dict[Method, str]:
        return self._attempts[1]

    def recalibration(self, method: Method) -> Recalibration:
        if method in self.failed_recalibrations:
            raise InputError({method: f"is not possible, as {self.failed_recalibrations[method]}"})
        if method not in self.recalibrations:
            raise InputError({"method": suggestion(str(method), self.recalibrations)})
        return self.recalibrations[method]

    @cached_property
    def _attempts(self) -> tuple[dict[Method, Recalibration], dict[Method, str]]:
        clusters, groups = self.check.clusters, self.check.groups
        methods: dict[Method, Partition | None] = dict.fromkeys(_WHOLE_COHORT_METHODS)
        done, failed = dict[Method, Recalibration](), dict[Method, str]()
        if clusters and len(clusters.partition.names) > 1:
            methods["cluster"] = clusters.partition
        elif clusters:
            failed["cluster"] = "the features form only one cluster"
        if groups and len(groups.names) > 1:
            methods["group"] = groups
        for method, partition in methods.items():
            try:
                done[method] = recalibrate(self.model, method, partition)
            except NotEstimableError as error:
                failed[method] = str(error)
        return done, failed

    @property
    def best_method(self) -> Method | None:
        """Of those that clearly lower the Brier score, the simplest that is nearly the best."""
        done = self.recalibrations
        changes = {m: each.brier_change for m, each in done.items() if each.brier_change.high < 0}
        if not changes:
            return None
        best = min(changes.values(), key=lambda change: change.value)
        return next(m for m, change in changes.items() if change.value <= best.value + best.se / 2)
