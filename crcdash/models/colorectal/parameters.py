"""The colorectal model's parameters: the 19 of Sai et al. (2019), and six that can be freed."""

from collections.abc import Sequence

import numpy as np

from crcdash.arrays import Floats
from crcdash.study.parameters import Parameter

_PER_QUARTER = "per quarter"
_PER_YEAR = "per year"

_GROUPS = {
    "Adenoma onset": [
        ("onset_max", "Highest onset rate", _PER_QUARTER, 0.02401),
        ("onset_slope", "Steepness of rise with age", _PER_YEAR, 0.1016),
        ("onset_offset", "Delay of rise with age", "", 6.166),
    ],
    "Progression by stage": [
        ("progression_1", "Stage I to II", _PER_QUARTER, 0.5717),
        ("progression_2", "Stage II to III", _PER_QUARTER, 0.2976),
        ("progression_3", "Stage III to IV", _PER_QUARTER, 0.06935),
        ("progression_4", "Stage IV to V", _PER_QUARTER, 0.081),
        ("progression_5", "Stage V to VI", _PER_QUARTER, 0.06486),
        ("progression_6", "Stage VI to cancer", _PER_QUARTER, 0.04),
    ],
    "Risk by adenoma": [
        ("early_risk_scale", "Early risk: lowest", "", 0.0565),
        ("early_risk_slope", "Early risk: steepness", "", 4.456),
        ("advanced_risk_scale", "Advanced risk: lowest", "", 0.1025),
        ("advanced_risk_slope", "Advanced risk: steepness", "", 5.867),
    ],
    "Risk by age": [
        ("early_age_height", "Early peak: height", "", 0.1274),
        ("early_age_slope", "Early peak: narrowness", _PER_YEAR, 0.01371),
        ("early_age_offset", "Early peak: delay", "", 0.4005),
        ("advanced_age_height", "Advanced peak: height", "", 0.00413),
        ("advanced_age_slope", "Advanced peak: narrowness", _PER_YEAR, 0.01425),
        ("advanced_age_offset", "Advanced peak: delay", "", 0.9633),
    ],
}

_OPTIONAL = {
    "Women, against men": [
        ("female_onset", "Onset", "", 0.394),
        ("female_early", "Early progression", "", 1.455),
        ("female_advanced", "Advanced progression", "", 1.738),
    ],
    "Multipliers": [
        ("regression_multiplier", "Regression", "", 1.0),
        ("fast_cancer_multiplier", "Fast cancer", "", 1.0),
        ("direct_cancer_multiplier", "Direct cancer", "", 1.0),
    ],
}


def _largest_multiple(name: str) -> int:
    if name == "regression_multiplier":
        return 18  # any more, and stage I would regress with a chance above 1
    if name.startswith("progression") or name.endswith(("scale", "height", "multiplier")):
        return 100  # these only scale chances, which stop at 1
    return 10  # keeps the steepest adenoma risk inside float32, and adenomas a person in memory


ALL_PARAMETERS = tuple(
    Parameter(
        name=name,
        symbol=f"θ{number}",
        label=label,
        unit=unit,
        group=group,
        default=default,
        default_bounds=(default / 2, default * 2),
        largest=round(default * _largest_multiple(name), 10),
        log=group != "Multipliers",  # so that one can be switched off
        is_optional=group in _OPTIONAL,
    )
    for number, (group, name, label, unit, default) in enumerate(
        ((group, *row) for group, rows in (_GROUPS | _OPTIONAL).items() for row in rows), start=1
    )
)
PARAMETERS = tuple(parameter for parameter in ALL_PARAMETERS if parameter.group in _GROUPS)
OPTIONAL_PARAMETERS = ALL_PARAMETERS[len(PARAMETERS) :]

DEFAULTS = np.array([parameter.default for parameter in PARAMETERS])


def completed(sets: Floats, parameters: Sequence[Parameter] = ALL_PARAMETERS) -> Floats:
    """Sets with a column for every parameter, from columns for the first of `parameters`."""
    given = dict(zip((p.name for p in parameters), sets.T, strict=False))
    columns = [given.get(p.name, np.full(len(sets), p.default)) for p in ALL_PARAMETERS]
    return np.column_stack(columns)
