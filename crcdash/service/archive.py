"""Taking in a run from another instance. The archive is a run file, and is not trusted."""

import math
import re
import zipfile
from dataclasses import replace
from typing import IO

import numpy as np
import pandas as pd

from crcdash.calibration.run import VALUES, Run
from crcdash.calibration.run_file import read_run, write_run
from crcdash.compute.cache import DAMAGED_ARCHIVE, HEADER_LOCK
from crcdash.errors import InputError
from crcdash.reporting.summary import summarise
from crcdash.service.execution import new_owner
from crcdash.service.store import MAX_NOTE_LENGTH, RunStore
from crcdash.study.settings import KERNELS

# Judgements: room for a large study, against the memory that one upload can take.
MAX_ARCHIVE_BYTES = 500_000_000
_MAX_MEMBERS = 6_000
_MEMBER_NAME = re.compile(r"[a-z_0-9]+(\.[a-z_0-9]+)?\.npy")
_SOURCES = ("training", "test", "added", "front", "fit", "candidate", "draw")


def import_run(store: RunStore, archive: IO[bytes], started_by: str = "") -> str:
    """Add the run under a new id. Nothing is extracted: it is read, checked and written anew."""
    try:
        _check_members(archive)
        archive.seek(0)
        run = read_run(archive)
        _check_run(run)
    except InputError as error:
        raise InputError({"archive": "; ".join(error.problems.values())}) from None
    except (*DAMAGED_ARCHIVE, LookupError, TypeError, AttributeError) as error:
        raise InputError({"archive": "is damaged, or is not a crcdash run"}) from error
    owner = new_owner()
    run_id = store.add(run.study, owner, started_by)
    try:
        store.folder(run_id).mkdir(parents=True)
        write_run(replace(run, id=run_id), store.result_path(run_id))
    except OSError as error:
        store.end(run_id, owner, "failed", f"The archive could not be stored: {error.strerror}")
    store.describe(run_id, run.study.name, run.note[:MAX_NOTE_LENGTH])
    store.end(run_id, owner, "done")
    return run_id


def _check_members(archive: IO[bytes]) -> None:
    with zipfile.ZipFile(archive) as members:
        listed = members.infolist()
        if len(listed) > _MAX_MEMBERS or sum(m.file_size for m in listed) > MAX_ARCHIVE_BYTES:
            megabytes = MAX_ARCHIVE_BYTES // 10**6
            raise InputError({"": f"unpacks to more than the limit of {megabytes} MB"})
        for member in listed:
            if not _MEMBER_NAME.fullmatch(member.filename) or member.flag_bits & 1:
                raise InputError({"": f"holds {member.filename[:60]!r}, which is no part of a run"})
            with members.open(member) as file:
                np.lib.format.read_magic(file)
                with HEADER_LOCK:
                    shape, _, dtype = np.lib.format.read_array_header_1_0(file)
            # numpy would set aside whatever memory the header asks for.
            if math.prod(shape) * max(dtype.itemsize, 1) > member.file_size:
                raise ValueError("an array is larger than its member")


def _check_run(run: Run) -> None:
    """Raise unless the parts agree with one another. No file that the run names is opened."""
    numbers = run.parameter_names + [name for kind in VALUES for name in run.columns(kind)]
    values = run.sets[run.parameter_names].to_numpy()
    is_sound = (
        run.parameter_names == list(run.study.bounds)
        and [(o.key, o.target) for o in run.outputs]
        == [(t.key, t.value) for t in run.study.used_targets]
        and all(map(pd.api.types.is_float_dtype, run.sets[numbers].dtypes))
        and np.isfinite(values).all()
        and run.model.accepts(run.parameters, values)
        and all(t.name in (run.model.outputs or [t.name]) for t in run.study.used_targets)
        and run.sets["source"].isin(_SOURCES).all()
        and run.convergence["criterion"].isin(run.study.criteria).all()
        and all(len(front) for front in run.fronts.values())
        and all(process.correlation.kernel in KERNELS for process in run.surrogates.processes)
        and np.isfinite(run.worst_errors(run.fits)).all()
    )
    if not is_sound:
        raise ValueError("the run's parts disagree")
    # These read every other part, and raise if one is missing.
    _ = summarise(run), run.compromises, dict(run.provenance["versions"])
