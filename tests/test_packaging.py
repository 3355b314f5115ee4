import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path
from urllib.request import urlopen

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.web.server import Server

ROOT = Path(__file__).parents[1]


def test_a_wheel_serves_the_dashboard_with_its_assets_from_elsewhere(tmp_path, home):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    assert (tmp_path / "site/crcdash/reporting/report.html.jinja").exists()
    (tmp_path / "site/crcdash/assets/logo.svg").write_text("from the wheel")
    with Server(home, cwd=tmp_path / "site") as server:
        page = urlopen(server.url).read().decode()
        assert urlopen(f"{server.url}/assets/logo.svg").read() == b"from the wheel"
    assert all(f"assets/{path.name}" in page for path in (ROOT / "assets").iterdir())


def test_requirements_pin_every_dependency_within_its_range():
    lines = (ROOT / "requirements.txt").read_text().splitlines()
    pins = [Requirement(line) for line in lines if line[:1].isalpha()]
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for wanted in map(Requirement, project["dependencies"]):
        versions = [
            next(iter(pin.specifier)).version
            for pin in pins
            if pin.name == canonicalize_name(wanted.name)
        ]
        assert versions, wanted
        assert all(version in wanted.specifier for version in versions), wanted
