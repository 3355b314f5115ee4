import pytest
import tomli_w

from tests import own_models
from tests.studies import OWN
from tests.web.server import Server


@pytest.fixture(scope="session")
def server(result, drawn, finished_home, tmp_path_factory):
    """A server that already holds `result` and `drawn`, and offers a model of the user's own."""
    study = {
        "name": "Signed",
        "model": {"function": f"{own_models.__file__}:signed"},
        "bounds": own_models.SIGNED_BOUNDS,
        "targets": own_models.signed(own_models.SIGNED_TRUTH, 0),
        "settings": OWN | {"training_sets": 60, "draws": 300, "fits": 3},
    }
    offered = tmp_path_factory.mktemp("offered") / "signed.toml"
    offered.write_text(tomli_w.dumps(study))
    with Server(finished_home, arguments=["--study", str(offered)]) as server:
        yield server
