import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit, logit
from sklearn.metrics import brier_score_loss, roc_auc_score
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

import crcdash
from crcdash.risk.counts import count_p_value
from crcdash.risk.discrimination import c_difference
from crcdash.risk.estimates import holm
from crcdash.risk.hosmer_lemeshow import by_deciles, by_fixed_ranges
from crcdash.risk.ranked import Ranked
from crcdash.risk.smooth import smooth
from crcdash.risk.statistics import statistics_of
from tests.risk.cohorts import assessed, calibrated
from tests.risk.recorded import SAMPLES, differences, recorded_cases

tied_people = st.lists(st.tuples(st.integers(0, 20), st.booleans()), min_size=1, max_size=60).map(
    lambda rows: (np.array([r / 20 for r, _ in rows]), np.array([y for _, y in rows]))
)


def drawn(count, seed, intercept=0.0, slope=1.0):
    random = np.random.default_rng(seed)
    logits = random.normal(-1, 1.2, count)
    return expit(logits), random.random(count) < expit(intercept + slope * logits)


@pytest.mark.skipif(not SAMPLES.exists(), reason="needs ../shared/samples/risk")
@pytest.mark.parametrize("name", ["birthwt", "pima_external", "titanic"])
def test_every_figure_that_r_gives_is_matched_in_any_row_order(name):
    expected = recorded_cases()[name]
    options = {"setting": expected["setting"], "group": expected["subgroups"]["column"]}
    path = SAMPLES / expected["file"]
    for data in (path, pd.read_csv(path).sample(frac=1, random_state=1)):
        gaps = dict(differences(assessed(data, **options).summary, expected))
        assert len(gaps) > 100
        assert {place: gap for place, gap in gaps.items() if gap > 1e-6} == {}


@pytest.mark.parametrize(("intercept", "slope"), [(0, 1), (0.7, 0.5), (-4, 1), (1, -2), (9, 8)])
def test_the_logit_fits_agree_with_statsmodels(intercept, slope):
    risks, outcomes = drawn(800, 1, intercept, slope)
    found, family = statistics_of(Ranked.of(risks, outcomes)), sm.families.Binomial()
    offset = sm.GLM(outcomes, np.ones(800), family, offset=logit(risks)).fit(tol=1e-13)
    line = sm.GLM(outcomes, sm.add_constant(logit(risks)), family).fit(tol=1e-13)
    ours = (found.calibration_intercept, found.joint_intercept, found.calibration_slope)
    assert [e.value for e in ours] == pytest.approx([*offset.params, *line.params], abs=1e-7)
    assert [e.se for e in ours] == pytest.approx([*offset.bse, *line.bse], rel=1e-5)
    as_given = stats.bernoulli.logpmf(outcomes, risks).sum()
    assert found.joint_test.value == pytest.approx(2 * (line.llf - as_given), abs=1e-6)


def test_absurdly_extreme_risks_are_still_fitted():
    risks, outcomes = drawn(500, 2)
    plain = statistics_of(Ranked.of(risks, outcomes))
    extreme = statistics_of(Ranked.of(expit(20 * logit(risks) - 100), outcomes))
    assert extreme.calibration_slope.value == pytest.approx(plain.calibration_slope.value / 20)
    corrected = expit(20 * logit(risks) - 100 + extreme.calibration_intercept.value)
    assert corrected.sum() == pytest.approx(outcomes.sum())


def test_certain_risks_are_left_out_of_the_logit_fits_only():
    risks, outcomes = drawn(300, 3)
    more = np.append(risks, [0, 0, 1]), np.append(outcomes, [False, True, True])
    before, after = statistics_of(Ranked.of(risks, outcomes)), statistics_of(Ranked.of(*more))
    assert after.certain_risks == 3
    assert after.calibration_slope.value == pytest.approx(before.calibration_slope.value)
    assert after.brier.value == pytest.approx(brier_score_loss(more[1], more[0]))
    assert after.hl_c.people.sum() == 303


@given(tied_people)
def test_the_c_statistic_and_its_variance_are_those_of_all_pairs(people):
    risks, outcomes = people
    c = statistics_of(Ranked.of(risks, outcomes)).c_statistic
    if outcomes.all() or not outcomes.any():
        assert "same outcome" in c.reason
        return
    assert c.value == pytest.approx(roc_auc_score(outcomes, risks))
    wins = (np.sign(risks[outcomes, None] - risks[~outcomes]) + 1) / 2
    if min(wins.shape) > 1:
        variance = sum(wins.mean(axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1))
        assert np.nan_to_num(c.se) ** 2 == pytest.approx(variance)


def test_the_paired_difference_of_c_has_the_bootstraps_error():
    (risks, outcomes), random = drawn(400, 4), np.random.default_rng(0)
    other = expit(logit(risks) + random.normal(0, 1, 400))
    found = c_difference(other, risks, outcomes)

    def gap(rows):
        y = outcomes[rows]
        u = [stats.rankdata(r[rows])[y].sum() for r in (other, risks)]
        return (u[0] - u[1]) / (y.sum() * (~y).sum())

    assert found.value == pytest.approx(gap(np.arange(400)))
    spread = np.std([gap(random.integers(0, 400, 400)) for _ in range(400)])
    assert found.se == pytest.approx(spread, rel=0.12)


@given(tied_people)
def test_risk_groups_are_those_that_pandas_cuts(people):
    risks, outcomes = people
    frame, ranked = pd.DataFrame({"p": risks, "y": outcomes}), Ranked.of(risks, outcomes)
    deciles = np.quantile(risks, np.arange(1, 11) / 10).round(12)
    tops = np.unique(risks if len(set(risks)) <= 10 else deciles)
    for groups, cuts in (
        (by_deciles(ranked), [-1, *tops]),
        (by_fixed_ranges(ranked), np.arange(11) / 10),
    ):
        bins = pd.cut(risks, cuts, include_lowest=True)
        sums = frame.groupby(bins, observed=True).agg(
            n=("y", "size"), y=("y", "sum"), p=("p", "sum")
        )
        assert groups.people.tolist() == sums["n"].tolist()
        assert groups.observed.tolist() == sums["y"].tolist()
        assert groups.degrees_of_freedom("external") == len(sums)
        assert groups.degrees_of_freedom("development") == max(len(sums) - 2, 0)
        if (groups.cells > 0).all():
            pearson = stats.chisquare(
                [*sums["y"], *(sums["n"] - sums["y"])], [*sums["p"], *(sums["n"] - sums["p"])]
            )
            assert groups.statistic == pytest.approx(pearson.statistic)


@pytest.mark.parametrize("count", [25, 2_000])
def test_the_curve_is_statsmodels_lowess(count):
    risks, outcomes = drawn(count, 5, 0.4, 0.7)
    curve = smooth(Ranked.of(risks, outcomes))
    theirs = sm.nonparametric.lowess(outcomes, risks, it=0, delta=0.01 * np.ptp(risks))
    gaps = np.abs(theirs[:, 1] - theirs[:, 0])
    assert curve.errors == pytest.approx(
        [gaps.mean(), np.quantile(gaps, 0.9), gaps.max()], abs=1e-4
    )


def test_intervals_cover_the_truth_and_tests_keep_their_level():
    covered, rejected = [], []
    for seed in range(400):
        found = statistics_of(Ranked.of(*drawn(600, seed)))
        low, high = (np.interp(0.3, found.curve.anchors, edge) for edge in found.curve.band)
        error, ratio = found.mean_error, found.oe_ratio
        covered.append([low < 0.3 < high, error.low < 0 < error.high, ratio.low < 1 < ratio.high])
        tests = (error, found.calibration_slope, found.joint_test, found.spiegelhalter_z)
        rejected.append([*(t.p for t in tests), found.hl_c.p("external"), found.hl_h.p("external")])
    assert np.mean(covered, axis=0) == pytest.approx(0.95, abs=0.03)
    assert np.mean(np.array(rejected) < 0.05, axis=0) == pytest.approx(0.05, abs=0.03)


@given(tied_people)
def test_a_count_is_tested_against_the_poisson_binomial(people):
    risks, outcomes = people
    chances, events = stats.poisson_binom.pmf(np.arange(len(risks) + 1), risks), outcomes.sum()
    expected = min(2 * min(chances[: events + 1].sum(), chances[events:].sum()), 1)
    assert count_p_value(Ranked.of(risks, outcomes)) == pytest.approx(expected, abs=1e-12)


def test_a_large_count_is_tested_nearly_exactly():
    people = Ranked.of(np.linspace(0.299, 0.301, 2_000), np.arange(2_000) < 645)
    assert count_p_value(people) == pytest.approx(2 * stats.binom.sf(644, 2_000, 0.3), rel=0.05)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=8))
def test_holms_correction_steps_down(p_values):
    order = np.argsort(p_values)
    steps = [min(p_values[i] * (len(order) - k), 1) for k, i in enumerate(order)]
    assert holm(np.array(p_values))[order] == pytest.approx(
        [max(steps[: k + 1]) for k in range(len(steps))]
    )


def test_subgroup_intervals_and_corrections_agree_with_statsmodels():
    table = assessed(calibrated(500, 1), features="all").subgroups("feature")
    low, high = proportion_confint(table["observed"], table["n"], method="wilson")
    assert [*table["rate_low"], *table["rate_high"]] == pytest.approx([*low, *high])
    assert table["p_adjusted"].tolist() == pytest.approx(
        multipletests(table["p"], method="holm")[1]
    )


def test_models_are_compared_on_the_people_whom_all_of_them_scored():
    people = calibrated(900, 2).assign(worse=lambda p: p["risk"] ** 2)
    people.loc[:9, "worse"] = np.nan
    models, kept = crcdash.assess(people, ["risk", "worse"], "outcome").models, people[10:]
    squares = [(kept["outcome"] - kept[name]) ** 2 for name in ("worse", "risk")]
    paired = stats.ttest_rel(*squares).confidence_interval()
    assert models["n"].tolist() == [890, 890]
    ends = models.loc["worse", ["brier_difference_low", "brier_difference_high"]]
    assert ends.tolist() == pytest.approx(paired, rel=1e-2)
    assert models.loc["worse", "c_difference"] == 0


def test_each_population_gets_what_it_would_alone():
    people = calibrated(700, 3)
    both = assessed(people, group="sex").populations
    alone = assessed(people[people["sex"] == "M"]).summary
    for name in ("n", "calibration_slope", "c_statistic", "eavg"):
        assert both.loc["M", name] == pytest.approx(alone[name])
