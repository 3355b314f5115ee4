import pytest
from hypothesis import settings

import crcdash
from crcdash.models.colorectal.parameters import PARAMETERS
from crcdash.service.store import RunStore
from tests.studies import small_study

pytest_plugins = ["tests.browsers"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("CRCDASH_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def store(home):
    return RunStore(home)


@pytest.fixture(scope="session")
def finished_home(tmp_path_factory):
    return tmp_path_factory.mktemp("finished")


@pytest.fixture(scope="session")
def result(finished_home):
    """A small finished run, with both criteria, a narrowed bound and a fixed parameter."""
    study = small_study(
        criterion="both", bounds={"onset_max": (0.015, 0.03), "progression_3": 0.07}
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CRCDASH_HOME", str(finished_home))
        return crcdash.calibrate(study, progress=False)


@pytest.fixture(scope="session")
def drawn(finished_home):
    """A small finished run with a posterior, loose enough for importance sampling to check."""
    free = ("onset_max", "progression_4", "advanced_risk_slope")
    study = small_study(
        {"draws": 600, "fits": 8},
        name="Drawn",
        targets=[
            {"name": n, "value": v, "se": v / 10}
            for n, v in (("early_adenoma", 28), ("advanced_adenoma", 7.5), ("crc", 0.7))
        ],
        bounds={p.name: p.default for p in PARAMETERS if p.name not in free},
        priors={"onset_max": "log-uniform"},
        posterior=True,
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CRCDASH_HOME", str(finished_home))
        return crcdash.calibrate(study, progress=False)
