import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from crcdash.risk import clusters
from crcdash.risk.experiment import (
    LOGISTIC,
    NETWORK,
    TRUE_RISKS,
    outcome_of,
    over_seeds,
    run_experiment,
)
from crcdash.risk.features import Feature
from tests.risk.cohorts import assessed, calibrated, p_values, raises_alarm, two_subgroups


def test_clumps_are_found_whatever_their_units_and_despite_a_stray_code():
    random = np.random.default_rng(0)
    truth = random.integers(0, 3, 600)
    x, y = random.normal(np.array([[0, 0], [8, 0], [0, 8]])[truth]).T
    x[0], y[1] = 9999, np.nan
    found = clusters.find_clusters([Feature("x", x * 1e6), Feature("y", y * 1e-6)])
    assert min(found.bic, key=found.bic.get) == 3
    assert adjusted_rand_score(truth, found.partition.codes) > 0.98


def test_one_bell_is_one_cluster():
    features = [
        Feature(str(n), x) for n, x in enumerate(np.random.default_rng(0).normal(size=(3, 800)))
    ]
    assert clusters.find_clusters(features).partition.descriptions == ("everybody",)


@pytest.mark.parametrize(
    ("kind", "by", "words"),
    [
        ("clumps", "cluster", "high a"),
        ("category", "cluster", "a = F"),
        ("threshold", "feature", "a 0."),
    ],
)
def test_an_error_that_deciles_miss_is_found_and_described(kind, by, words):
    result = assessed(two_subgroups(kind, 1), features="all")
    assert p_values(result)["hl_c"] > 0.05
    worst = result.subgroups(by).query("mean_error > 0").nsmallest(1, "p").iloc[0]
    assert worst["p_adjusted"] < 0.001
    assert worst["mean_error"] == pytest.approx(0.1, abs=0.04)
    assert words in worst["description"]
    assert result.verdict.level == "large"
    assert "in a subgroup" in result.verdict.headline


def test_many_small_subgroups_of_rare_events_raise_few_false_alarms():
    random, site = np.random.default_rng(0), np.arange(600) % 20
    draws = ({"risk": 0.02, "outcome": random.random(600) < 0.02, "site": site} for _ in range(150))
    assert np.mean([raises_alarm(assessed(each, group="site"), "group") for each in draws]) <= 0.05


def test_row_order_changes_nothing_even_when_the_mixture_sees_a_sample(monkeypatch):
    monkeypatch.setattr(clusters, "FITTED_PEOPLE", 300)
    people = calibrated(900, 4).round(1)
    first, second = (
        assessed(order, features="all", group="sex")
        for order in (people, people.sample(frac=1, random_state=0))
    )
    assert first.to_json() == second.to_json()
    pd.testing.assert_frame_equal(first.recalibration, second.recalibration, check_exact=True)
    pd.testing.assert_frame_equal(first.corrected, second.corrected.sort_index(), check_exact=True)


def test_neither_the_order_of_columns_nor_a_labels_spelling_changes_the_clusters():
    people = two_subgroups("category", 0, 150)
    other = people[people.columns[::-1]].replace({"F": "woman", "no": "zero"})
    first, second = (assessed(each, features="all").check.clusters for each in (people, other))
    assert first.bic == second.bic
    assert first.partition.codes.tolist() == second.partition.codes.tolist()


def test_a_clusters_row_holds_the_statistics_of_its_people():
    people = calibrated(500, 5)
    result = assessed(people, features=["a", "b"])
    groups = people.groupby(result.corrected["cluster"])
    expected = (
        groups["risk"].agg(["size", "mean", "std", "min", "max"]).assign(y=groups["outcome"].mean())
    )
    ours = result.subgroups()[
        ["n", "mean_risk", "sd_risk", "min_risk", "max_risk", "observed_rate"]
    ]
    np.testing.assert_allclose(ours, expected)


def test_the_papers_experiment_is_seeded_and_has_its_design():
    experiment = run_experiment(1)
    assert outcome_of(run_experiment.__wrapped__(1)) == outcome_of(experiment)
    assert experiment.rediscovered == (4, 400)
    tables = {name: experiment.by_cluster(name) for name in (LOGISTIC, NETWORK)}
    assert tables[LOGISTIC]["n"].tolist() == [100] * 4
    assert tables[LOGISTIC]["expected"].sum() == pytest.approx(experiment.outcomes.sum())
    assert tables[NETWORK]["mean_risk"].tolist() == pytest.approx(TRUE_RISKS, abs=0.12)
    assert (tables[NETWORK]["sd_risk"] < tables[LOGISTIC]["sd_risk"])[1:3].all()


def test_the_network_is_usually_nearer_the_truth_and_the_reversal_is_rare():
    seeds = over_seeds(12)
    assert seeds["seed"].tolist() == list(range(1, 13))
    assert seeds["network_is_nearer"].sum() >= 10
    assert seeds["is_reversal"].sum() <= 3
