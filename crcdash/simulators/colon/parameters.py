"""The 19 calibrated parameters of the colorectal model, in the order of Sai et al. (2019)."""

import numpy as np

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

# Ten times the default keeps the largest adenoma risk, exp(58.67), inside float32.
_LARGEST_MULTIPLE = 10

PARAMETERS = tuple(
    Parameter(
        name=name,
        symbol=f"θ{number}",
        label=label,
        unit=unit,
        group=group,
        default=default,
        default_bounds=(default / 2, default * 2),
        largest=round(default * _LARGEST_MULTIPLE, 10),
    )
    for number, (group, name, label, unit, default) in enumerate(
        ((group, *row) for group, rows in _GROUPS.items() for row in rows), start=1
    )
)
DEFAULTS = np.array([parameter.default for parameter in PARAMETERS])
