"""The Sick-Sicker cohort model. README.md describes it."""

import csv
import math
from pathlib import Path

FALLS_SICK, RECOVERS = 0.15, 0.5
with (Path(__file__).parent / "mortality.csv").open() as file:
    DEATH_RATES = [float(row["rate"]) for row in csv.DictReader(file)]


def simulate(params: dict[str, float], seed: int) -> dict[str, float]:
    healthy, sick, sicker, outputs = 1.0, 0.0, 0.0, {}
    for year, rate in enumerate(DEATH_RATES, start=1):
        healthy *= math.exp(-rate)
        sick *= math.exp(-rate * params["hr_S1"])
        sicker *= math.exp(-rate * params["hr_S2"])
        onset, recovery, worsening = FALLS_SICK * healthy, RECOVERS * sick, params["p_S1S2"] * sick
        healthy += recovery - onset
        sick += onset - recovery - worsening
        sicker += worsening
        outputs[f"Survival_{year}"] = alive = healthy + sick + sicker
        outputs[f"Prevalence_{year}"] = (sick + sicker) / alive
        outputs[f"Proportion_{year}"] = sicker / (sick + sicker)
    return outputs
