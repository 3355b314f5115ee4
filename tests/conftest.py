import pytest
from hypothesis import settings

import crcdash
from crcdash.runs.store import RunStore
from tests.studies import small_study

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
