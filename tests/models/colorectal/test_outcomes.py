import numpy as np
import pytest

from crcdash.models.colorectal.outcomes import outcomes_of
from crcdash.models.colorectal.parameters import DEFAULTS
from crcdash.models.colorectal.rates import rates_for

PEOPLE = 60_000
FASTER = DEFAULTS * np.array([1, 1, 1, *[1.5] * 7, 1.3, 1, 1.3, *[1] * 6])


def step_through_quarters(theta, sex, rng):
    """The model as it is written down, sharing only its fixed quantities with the engines.

    Gives each person's quarter of first cancer and of death, the quarter in which that cancer's
    adenoma appeared, and the worst stage of each person at 70 (-1 for none).
    """
    fixed = rates_for(theta[None], sex, 99)
    onset_factor, early_factor, advanced_factor = {
        "male": (1, 1, 1),
        "female": (0.394, 1.455, 1.738),
    }[sex]
    regress, fast = (
        np.array([0.055, 0.045, 0.033, 0.018, 0.015, 0]),
        np.array([0.036, 0.033, 0.143, 0.11, 3.32, 0]),
    )
    risk = np.interp(rng.random(PEOPLE), fixed.risk_percentiles, fixed.personal_risks)
    dying = 1 - (fixed.survival / np.append(1, fixed.survival[:-1])) ** 0.25
    cancer, death, source = np.full((3, PEOPLE), np.inf)
    owner, stage, born, site, p = np.empty(0, int), np.empty(0, int), *np.empty((3, 0))
    for quarter in range(400):
        year = quarter // 4
        age = year + 0.5
        death[np.isinf(death) & (rng.random(PEOPLE) < dying[year])] = quarter
        at_risk = np.isinf(death) & np.isinf(cancer)
        rate = onset_factor * theta[0] / (1 + np.exp(-(theta[1] * age - theta[2])))
        new = np.repeat(np.arange(PEOPLE), rng.poisson(risk * rate * at_risk))
        additions = (
            new,
            0 * new,
            quarter + 0 * new,
            np.where(rng.random(len(new)) < 0.09, 4.83, 1),
            rng.random(len(new)),
        )
        keep = at_risk[owner] & (stage >= 0)
        owner, stage, born, site, p = (
            np.append(a[keep], b)
            for a, b in zip((owner, stage, born, site, p), additions, strict=True)
        )
        cancer[at_risk & (rng.random(PEOPLE) < fixed.direct_cancer[0, year])] = quarter

        early_age = early_factor * theta[13] * np.exp(-((theta[14] * age - theta[15]) ** 2))
        advanced_age = advanced_factor * theta[16] * np.exp(-((theta[17] * age - theta[18]) ** 2))
        factor = np.where(
            stage < 4,
            early_age * theta[9] * np.exp(theta[10] * p),
            advanced_age * theta[11] * np.exp(theta[12] * p),
        )
        up = rng.random(len(owner)) < theta[3 + stage] * site * factor
        at_once = ~up & (rng.random(len(owner)) < fast[stage] * theta[8] * site * advanced_age)
        turned = at_once | (up & (stage == 5))
        cancer[owner[turned]], source[owner[turned]] = quarter, born[turned]
        stage = np.minimum(stage + up, 5)
        stage -= rng.random(len(owner)) < regress[stage]
        if quarter == 4 * 70 + 3:
            worst = np.full(PEOPLE, -1)
            np.maximum.at(worst, owner, stage)
    return cancer, death, source, worst


@pytest.mark.parametrize(("theta", "sex"), [(DEFAULTS, "male"), (FASTER, "female")])
def test_outcomes_match_a_plain_simulation_of_every_quarter(theta, sex):
    rng = np.random.default_rng(1)
    cancer, death, source, worst = step_through_quarters(theta, sex, rng)
    exact = outcomes_of(theta[None], sex)

    cases = np.isfinite(cancer).sum()
    assert exact.lifetime_risk[0] == pytest.approx(100 * cases / PEOPLE, rel=3.5 / np.sqrt(cases))

    dwell = (cancer[np.isfinite(source)] - source[np.isfinite(source)]) / 4
    assert exact.dwell_time[0] == pytest.approx(
        dwell.mean(), abs=3.5 * dwell.std() / np.sqrt(len(dwell))
    )

    for ages in (range(40, 60), range(60, 75), range(75, 90)):
        years = np.array(
            [
                (np.clip(np.minimum(cancer + 1, death), 4 * a, 4 * a + 4) - 4 * a).sum() / 4
                for a in ages
            ]
        )
        observed = ((cancer >= 4 * ages.start) & (cancer < 4 * ages.stop)).sum()
        assert exact.incidence[0, ages] @ years / 1e5 == pytest.approx(
            observed, abs=3.5 * np.sqrt(observed)
        )

    present = (death > 283) & (cancer + rng.geometric(1 / 14, PEOPLE) > 283)
    state = np.select([cancer <= 283, worst >= 4, worst >= 0], [3, 2, 1], 0)[present]
    counts = np.bincount(state)[1:]
    assert (
        np.abs(exact.prevalence[0, 70] / 100 * len(state) - counts) < 3.5 * np.sqrt(counts)
    ).all()
