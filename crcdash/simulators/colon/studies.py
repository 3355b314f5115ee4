"""The studies that ship with the model."""

from crcdash.simulators.colon.parameters import PARAMETERS
from crcdash.study.study import Study

# With onset fixed there are only so many lesions to share out among the three states. Each target
# can be met alone, but every gain on one is paid for by another.
CONFLICTING = Study(
    name="Conflicting targets",
    targets={"early_adenoma": 36.0, "advanced_adenoma": 16.0, "crc": 2.2},
    bounds={
        parameter.name: parameter.default
        for parameter in PARAMETERS
        if not parameter.name.startswith("progression") and not parameter.name.endswith("height")
    },
)
