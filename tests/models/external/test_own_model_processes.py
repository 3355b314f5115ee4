"""Stopping a user's model, and what it prints."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil
import pytest

import crcdash
from crcdash.compute import stopping
from crcdash.errors import RunFailedError
from crcdash.models.external.processes import slots
from crcdash.models.external.processes.answers import as_numbers, printed_outputs
from crcdash.models.external.processes.calls import Caller
from crcdash.models.external.running import log as model_log
from tests.studies import OWN

posix = pytest.mark.skipif(sys.platform == "win32", reason="it needs fork and signals")
WITH_CHILDREN = """
import multiprocessing, os, signal, subprocess, time
from concurrent.futures import ProcessPoolExecutor

def simulate(params, seed):
    pool = ProcessPoolExecutor(1, multiprocessing.get_context("fork"))
    forked = pool.submit(os.getpid).result()
    # It leaves the process group, and loses its parent.
    orphan = subprocess.check_output("sleep 60 > /dev/null & echo $!", shell=True,
                                     start_new_session=True)
    with open(os.environ["PIDS"], "a") as pids:
        print(os.getpid(), forked, int(orphan), file=pids)
    print("so far so good")
    if params["x"] < 0:
        os.kill(os.getpid(), signal.SIGKILL)
    time.sleep(60)
"""


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def survivors(pids):
    found = []
    for pid in map(int, pids.read_text().split()):
        with suppress(psutil.Error):
            if psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
                found.append(pid)
    return found


@pytest.fixture
def pids(tmp_path, monkeypatch):
    (tmp_path / "model.py").write_text(WITH_CHILDREN)
    monkeypatch.setenv("PIDS", str(tmp_path / "pids"))
    return tmp_path / "pids"


@pytest.fixture
def simulate(tmp_path):
    def run(x=0.0, limit=20, command=None):
        function = {"file": str(tmp_path / "model.py"), "name": "simulate", "paths": []}
        caller = Caller(str(tmp_path), limit, command, function)
        return stopping.within(str(tmp_path), partial(caller.simulate, {"x": x}, 1))

    yield run
    slots.end_session(str(tmp_path))


@posix
@pytest.mark.parametrize(
    ("x", "limit", "failure"),
    [(-1, 20, "The model's process died with status -9"), (1, 1, "Stopped at the time limit")],
)
def test_children_neither_hang_a_simulation_nor_outlive_it(simulate, pids, x, limit, failure):
    outcome = simulate(x, limit)
    assert outcome.failure.startswith(failure)
    assert outcome.seconds < 10
    assert "so far so good" in outcome.trace.printed
    assert eventually(lambda: not survivors(pids), 5)


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_nothing_outlives_crcdash(tmp_path, pids, name):
    (temporary := tmp_path / "temporary").mkdir()
    script = (
        "import crcdash, signal\nsignal.signal(signal.SIGINT, signal.default_int_handler)\n"
        f"model = {{'function': 'model.py:simulate', 'folder': {str(tmp_path)!r}}}\n"
        "crcdash.calibrate(crcdash.Study(model=model, bounds={'x': (0, 1)}, targets={'z': 1}))"
    )
    environment = os.environ | {"TMPDIR": str(temporary)}
    process = subprocess.Popen([sys.executable, "-c", script], env=environment)
    try:
        assert eventually(lambda: pids.exists() and survivors(pids))
        process.send_signal(getattr(signal, name))
        process.wait(10)
    finally:
        process.kill()
    assert eventually(lambda: not survivors(pids) and not any(temporary.iterdir()), 5)


def test_a_failure_names_the_log_that_holds_what_was_printed():
    def chatty(params, seed):
        print("to stdout")
        os.write(2, b"from compiled code\n")
        raise ValueError("no good")

    study = crcdash.Study(model=chatty, bounds={"x": (0, 1)}, targets={"z": 1}, settings=OWN)
    with pytest.raises(RunFailedError, match="What the model printed is in") as raised:
        crcdash.calibrate(study, progress=False)
    log = Path(str(raised.value).rpartition(" is in ")[2]).read_text()
    for words in ("--- seed ", "x = 0.", "to stdout", "from compiled code", "Traceback"):
        assert log.count(words) >= 20


def test_printed_output_is_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(model_log, "MAX_LOG_BYTES", 100)
    for number in range(100):
        model_log.append_to_log(tmp_path / "model.log", f"line {number}\n")
    assert sum(path.stat().st_size for path in tmp_path.glob("model.log*")) <= 200
    assert (tmp_path / "model.log").read_text().endswith("line 99\n")


def test_a_flood_of_output_does_not_fill_the_disk_or_lose_the_answer(simulate):
    script = (
        "import os, time\nprint('x' * 51_000_000, flush=True)\n"
        "while os.fstat(1).st_size > 5_000_000: time.sleep(0.05)\nprint('\\n{\"z\": 1}')"
    )
    outcome = simulate(command=(sys.executable, "-c", script))
    assert outcome.outputs == {"z": 1}
    assert len(outcome.trace.printed) < 50_000


@pytest.mark.skipif(
    not (shutil.which("Rscript") or os.environ.get("CI")), reason="R is not installed"
)
def test_jsonlites_forms_of_a_named_vector_and_a_data_frame_are_read():
    script = """
    library(jsonlite); v <- c(a = 1.5, b = 2); d <- data.frame(a = 1.5, b = 2)
    for (json in list(
      toJSON(v), toJSON(as.list(v)), suppressMessages(toJSON(v, keep_vec_names = TRUE)),
      toJSON(as.data.frame(v)), toJSON(d), toJSON(d, pretty = TRUE),
      toJSON(d, dataframe = "columns"), toJSON(data.frame(d, row.names = "x"))
    )) { print(1); print(json); cat("@") }
    """
    printed = subprocess.check_output(["Rscript", "-"], input=script, text=True)
    nameless, *forms = printed.split("@")[:-1]
    assert [as_numbers(printed_outputs(form)) for form in forms] == [{"a": 1.5, "b": 2}] * 7
    with pytest.raises(ValueError, match=r"toJSON\(as.list"):
        printed_outputs(nameless)


def test_a_table_of_several_rows_is_not_taken_for_its_last():
    with pytest.raises(ValueError, match="a table of 2 rows"):
        printed_outputs('[\n{"a": 1},\n{"a": 2}\n]')
