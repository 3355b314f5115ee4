import os
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

import crcdash
from crcdash import InputError, api
from crcdash.cli import app
from crcdash.io.output_folder import OutputFolder
from tests.risk.cohorts import assessed, calibrated
from tests.studies import small_study

SIMULATE = "simulate --engine exact"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def folder(out):
    """It has written a and b, and might write c."""
    folder = OutputFolder(out, "test", ["a", "b", "c"])
    folder.write([("a", b"old"), ("b", b"old")])
    return folder


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda command: CliRunner().invoke(app, command, catch_exceptions=False)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*") if path.is_file()}


def test_unchanged_files_are_replaced_or_deleted_and_others_left_alone(folder, out):
    (out / "notes").write_text("mine")
    folder.check()
    folder.write([("a", b"new"), ("c", b"new")])
    assert contents(out) == {"a": b"new", "c": b"new", "notes": b"mine"}
    assert [path.name for path in out.glob(".*")] == [".test.crcdash.json"]
    (out / "b").write_text("old")
    with pytest.raises(InputError, match="no record"):
        folder.check()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda out: (out / "a").write_text("odd"), "has changed"),
        (lambda out: (out / "c").write_text("mine"), "no record"),
        (lambda out: (out / "c").mkdir(), "is not a file"),
        (lambda out: (out / "c").symlink_to(out / "absent"), "is a link"),
        (lambda out: (out / ".test.crcdash.json").unlink(), "no record"),
        (lambda out: (out / ".test.crcdash.json").write_text("[1"), "no record"),
    ],
)
def test_a_file_in_the_way_is_kept_and_so_are_late_results(folder, out, change, message):
    change(out)
    before = contents(out)
    with pytest.raises(InputError, match=message):
        folder.check()
    with pytest.raises(InputError, match="new-results-1: holds the new results"):
        folder.write([("a", b"new")])
    assert contents(out) == before
    assert contents(out / "new-results-1") == {"a": b"new"}


def test_a_hard_linked_copy_keeps_its_contents(folder, out, tmp_path):
    os.link(out / "a", tmp_path / "copy")
    folder.write([("a", b"new")])
    assert (tmp_path / "copy").read_text() == "old"


@pytest.mark.parametrize("moves", range(4))
def test_an_interrupted_write_can_be_run_again(folder, out, monkeypatch, moves):
    allowed, move = [True] * moves, Path.replace

    def interrupted(path, target):
        if not allowed:
            raise KeyboardInterrupt
        allowed.pop()
        return move(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", interrupted)
        with pytest.raises(KeyboardInterrupt):
            folder.write([("a", b"new"), ("c", b"new")])
    folder.check()
    folder.write([("b", b"last")])
    assert contents(out) == {"b": b"last"}


@pytest.mark.parametrize("name", ["study.toml", "failures.csv", "next_batch.csv"])
def test_an_earlier_run_does_not_turn_the_guard_off(result, out, store, name):
    result.save(out)
    (out / name).write_text("mine")
    before = contents(out)
    with pytest.raises(InputError, match=name):
        result.save(out)
    with pytest.raises(InputError, match=name):
        crcdash.calibrate(small_study(), out=out)
    assert contents(out) == before
    assert store.entries() == []


def test_a_run_is_saved_though_a_file_was_edited_while_it_ran(result, out, monkeypatch):
    def edit_and_finish(*_):
        (out / "study.toml").write_text("mine")
        return result

    result.save(out)
    monkeypatch.setattr(api, "execute", edit_and_finish)
    with pytest.raises(InputError, match="new-results-1"):
        crcdash.calibrate(out / "study.toml", out=out, progress=False)
    assert (out / "study.toml").read_text() == "mine"
    assert crcdash.load_run(out / "new-results-1").front.equals(result.front)


def test_a_batch_with_results_typed_in_is_renamed(result, out):
    with_batch = replace(result, next_batch=pd.DataFrame({"run": [1, 2]}))
    with_batch.save(out)
    with_batch.save(out)
    (out / "next_batch.csv").write_text("run,y\n1,5\n2,6\n")
    result.save(out)
    assert [path.name for path in out.glob("*batch*")] == ["batch_1.csv"]
    assert (out / "batch_1.csv").read_text() == "run,y\n1,5\n2,6\n"


def test_assess_replaces_only_its_own_unchanged_files(result, out, tmp_path):
    people = calibrated(60, 0)
    assessed(people, out=out)
    assessed(people[:50], out=out)
    assert len(pd.read_csv(out / "corrected.csv")) == 50
    with pytest.raises(InputError, match="is one of the inputs"):
        assessed(out / "corrected.csv", out=out)
    with pytest.raises(InputError, match=r"report\.html"):
        result.save(out)
    (out / "statistics.csv").write_text("mine")
    with pytest.raises(InputError, match=r"statistics\.csv"):
        assessed(people).save(out)
    assert (out / "statistics.csv").read_text() == "mine"


def test_simulate_replaces_only_its_own_unchanged_file(run):
    Path("r.csv").touch()
    assert run(f"{SIMULATE} --out r.csv").exit_code == 0
    men = Path("r.csv").read_text()
    assert run(f"{SIMULATE} --sex female --out r.csv").exit_code == 0
    assert Path("r.csv").read_text() != men
    assert "one of the inputs" in run(f"{SIMULATE} --params r.csv --out r.csv").stderr
    Path("r.csv").write_text("mine")
    assert run(f"{SIMULATE} --out r.csv").exit_code == 2
    assert Path("r.csv").read_text() == "mine"


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_simulate_writes_to_a_pipe(run):
    os.mkfifo("pipe")
    with os.fdopen(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        assert run(f"{SIMULATE} --out pipe").exit_code == 0
        assert "early_adenoma" in pipe.read()


@pytest.mark.parametrize("command", ["design study.toml --out", "backup"])
def test_design_and_backup_replace_nothing(run, command):
    Path("study.toml").write_text("# mine")
    assert "exists" in run(f"{command} study.toml").stderr
    assert Path("study.toml").read_text() == "# mine"
