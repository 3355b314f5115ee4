"""Simulated patients to try the check on. No row is a real person."""

import numpy as np
import pandas as pd
from scipy.special import expit


def example_patients(count: int = 6_000, seed: int = 1) -> pd.DataFrame:
    """Two models of death after an operation, in three hospitals.

    `risk_simple` ignores whether an operation is urgent. It is nearly right at each level of risk
    and wrong for both kinds of patient. `risk_overfitted` knows, but its risks are too extreme.
    """
    random = np.random.default_rng(seed)
    hospital = random.choice(["Central", "North", "South"], count, p=[0.5, 0.3, 0.2])
    is_urgent = random.random(count) < np.where(hospital == "South", 0.65, 0.3)
    age = random.normal(66, 10, count).round()
    creatinine = random.lognormal(0, 0.25, count).round(2)
    lactate = random.normal(np.where(is_urgent, 3.6, 1.3), np.where(is_urgent, 0.7, 0.3)).round(1)
    known = -1.7 + 0.06 * (age - 66) + 1.8 * np.log(creatinine)
    truth = known + np.where(is_urgent, 0.7, -0.5)
    share = is_urgent.mean()
    return pd.DataFrame(
        {
            "patient_id": np.arange(1, count + 1),
            "died": np.where(random.random(count) < expit(truth), "yes", "no"),
            "risk_simple": (share * expit(known + 0.7) + (1 - share) * expit(known - 0.5)).round(4),
            "risk_overfitted": expit(1.5 * truth + 0.9 + random.normal(0, 0.3, count)).round(4),
            "age": age.astype(int),
            "creatinine": creatinine,
            "lactate": lactate,
            "operation": np.where(is_urgent, "urgent", "planned"),
            "hospital": hospital,
        }
    )
