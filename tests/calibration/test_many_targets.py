import numpy as np
import pytest

import crcdash
from crcdash.models.colorectal.targets import OUTPUTS
from tests.studies import small_study

HIDDEN = {"onset_max": 0.03, "progression_4": 0.1, "female_onset": 0.6}


def test_targets_by_sex_and_age_are_met_within_their_hard_limits():
    def exact(params, sex, age):
        return crcdash.simulate(
            params, engine="exact", sex=sex, ages=(age, age + 4), progress=False
        )

    people = [(sex, age) for sex in ("male", "female") for age in (55, 75)]
    targets = [
        {
            "name": name,
            "sex": sex,
            "age_from": age,
            "age_to": age + 4,
            "value": value,
            "group": f"{sex} {age}",
        }
        | {"lower_limit": 0.97 * value, "upper_limit": 1.03 * value}
        for sex, age in people
        for name, value in exact(HIDDEN, sex, age)[list(OUTPUTS)].iloc[0].items()
    ]
    targets.append({"name": "crc", "value": 9, "use": "validate"})
    run = crcdash.calibrate(
        small_study({"fits": 16}, targets=targets, bounds={"female_onset": (0.2, 0.8)}),
        progress=False,
    )
    truth = np.hstack(
        [exact(run.fits[run.parameter_names], *each)[list(OUTPUTS)] for each in people]
    )
    assert len(truth) == 16
    assert np.abs(truth / run.targets[:-1] - 1).max() <= 0.03
    assert run.fits["female_onset"].median() == pytest.approx(0.6, rel=0.15)
    assert [name for name in run.front if name.startswith("objective")] == [
        f"objective_{s} {a}" for s, a in people
    ]
    scene = run.plot_front(axes=["female 75", "male 55"]).layout.scene
    assert [axis.title.text.split("<")[0] for axis in (scene.xaxis, scene.yaxis, scene.zaxis)] == [
        "female 75",
        "male 55",
        "male 75",
    ]
