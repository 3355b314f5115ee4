"""Made-up tables, laid out as DARTH's and imabc's published ones are."""

from pathlib import Path

from crcdash.study.grouping import group_names
from crcdash.study.prior_tables import read_priors
from tests.studies import read_targets

FILES = Path(__file__).parent / "files"


def test_targets_in_darths_layout_load_unchanged():
    targets = read_targets(FILES / "targets-darth-layout.csv", False)
    assert [(t.key, t.group, t.value, t.standard_error, t.lb, t.ub) for t in targets] == [
        ("Alive_5", "Alive", 0.94, 0.00839642781187333, 0.921229, 0.955431),
        ("Alive_15", "Alive", 0.765, 0.01499062206848, 0.734028, 0.793989),
        ("Relapsed_5", "Relapsed", 0.125, 0.0120600537826546, 0.102197, 0.150777),
        ("Relapsed_15", "Relapsed", 0.333333333333333, 0.0190553955409466, 0.296049, 0.372232),
        ("ShareTreated_5", "ShareTreated", 0.5, 0.0515710623129397, 0.395071, 0.604929),
        ("ShareTreated_15", "ShareTreated", 0.75, 0.0303169531295416, 0.684724, 0.807841),
    ]


def test_targets_in_imabcs_layout_load_unchanged():
    targets = read_targets(FILES / "targets-imabc-layout.csv", False)
    assert [(t.key, t.value, t.limits(0.01)) for t in targets] == [
        ("Harbour_polyps_male_40_49", 0.17, (0.14, 0.22)),
        ("Harbour_polyps_fem_40_49", 0.12, (0.1, 0.16)),
        ("Upland_cases_male_30_44", 7.2e-5, (5.5e-5, 8.75e-5)),
        ("Upland_cases_fem_30_44", 6.4e-5, (4.25e-5, 8e-5)),
        ("Upland_cases_fem_45_84", 0.00135, (0.0011, 0.0016)),
        ("Valley_large.share", 0.004, (0, 0.013)),
        ("Valley_lesions_each", 1.8, (1.45, 2.3)),
    ]
    assert group_names(targets) == 2 * ["Harbour"] + 3 * ["Upland"] + 2 * ["Valley"]
    assert {(t.rule, t.standard_error) for t in targets} == {("hard limits", None)}


def test_priors_in_imabcs_layout_load_unchanged():
    priors = read_priors(FILES / "priors-imabc-layout.csv")
    assert {name: (p.distribution, p.mean, p.sd, p.min, p.max) for name, p in priors.items()} == {
        "onset.level": ("normal", -4.2, 0.35, -5.5, -3.1),
        "onset.age.50": ("normal", 0.027, 0.0045, 0.005, 0.06),
        "onset.shift": ("fixed", 0, None, None, None),
        "growth.rate": ("normal", 0.0008, 6e-5, 1e-4, 0.002),
        "growth.shape": ("fixed", 2.5, None, None, None),
        "dwell.years": ("normal", 3.4, 0.8, 2, 6),
    }
