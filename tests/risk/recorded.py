"""What R's packages computed from three public data sets."""

import json
from pathlib import Path

SAMPLES = Path(__file__).parents[3] / "shared/samples/risk"


def recorded_cases():
    return json.loads((SAMPLES / "expected.json").read_text())


def differences(found, expected, place=""):
    """Each recorded figure's place, and how far ours is from it."""
    if isinstance(expected, dict):
        for key in expected.keys() - {"file", "peer_as_printed"}:
            yield from differences(found[key], expected[key], f"{place}.{key}")
    elif isinstance(expected, list):
        for at, pair in enumerate(zip(found, expected, strict=True)):
            yield from differences(*pair, f"{place}[{at}]")
    else:
        yield (
            place,
            float(found != expected) if isinstance(expected, str) else abs(found - expected),
        )
