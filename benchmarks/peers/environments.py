"""Makes each peer's environment on demand, and runs the peer in it on one thread."""

import json
import os
import subprocess
import venv
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_PINS = {
    "pyvbmc": ("pyvbmc==1.5.0", "gpyreg==1.4.0", "cma==4.6.0"),
    "pyabc": ("pyabc==0.13.1", "scikit-learn==1.9.1"),
    "optuna": ("optuna==5.1.0", "torch==2.13.0", "greenlet==3.5.6"),
}
_SHARED_PINS = ("numpy==2.4.6", "pandas==3.1.2", "scipy==1.17.1")
_ROOT = Path(__file__).parents[2]
_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}


def _python(peer: str) -> Path:
    folder, pins = _ROOT / "build" / "peers" / peer, [*_PINS[peer], *_SHARED_PINS]
    python = folder / ("Scripts" if os.name == "nt" else "bin") / "python"
    installed = folder / "pins.txt"
    if not installed.exists() or installed.read_text().split() != pins:
        venv.create(folder, clear=True, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *pins], check=True)
        installed.write_text("\n".join(pins))
    return python


@contextmanager
def running(peer: str, **settings: object) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(
        [_python(peer), "-m", f"benchmarks.peers.run_{peer}", json.dumps(settings)],
        cwd=_ROOT,
        env=os.environ | _ONE_THREAD,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield process
        finally:
            process.kill()
