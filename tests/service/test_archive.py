import io
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import crcdash
from crcdash.calibration.run_file import dump_run
from crcdash.service import archive as archive_module
from crcdash.service.archive import import_run


def archive_of(run, **members):
    file = io.BytesIO()
    dump_run(run, file)
    with zipfile.ZipFile(file, "a") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file


def npy(array, claimed_shape=None):
    file = io.BytesIO()
    if claimed_shape:
        header = {"descr": "<f8", "fortran_order": False, "shape": claimed_shape}
        np.lib.format.write_array_header_1_0(file, header)
    else:
        np.save(file, array)
    return file.getvalue()


def test_an_imported_run_is_whole_under_a_new_id(store, result):
    named = replace(result, study=result.study.changed(name="Shared"), note="From next door")
    back = crcdash.load_run(import_run(store, archive_of(named)))
    assert (back.study.name, back.note) == ("Shared", "From next door")
    assert back.id != result.id
    pd.testing.assert_frame_equal(back.sets, result.sets, check_exact=True)
    assert [entry.id for entry in store.search("DOOR shared")] == [back.id]
    assert store.search("elsewhere") == []


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"../outside.npy": npy(np.zeros(1))}, "no part of a run"),
        ({"script.py": b"print()"}, "no part of a run"),
        ({"objects.npy": npy(np.array([{}]))}, "not a crcdash run"),
        ({"huge.npy": npy(None, claimed_shape=(10**12,))}, "not a crcdash run"),
    ],
)
def test_an_archive_with_anything_but_a_runs_arrays_is_refused(store, result, members, cause):
    with pytest.raises(crcdash.InputError, match=cause):
        import_run(store, archive_of(result, **members))
    assert store.entries() == []


def test_an_archive_that_is_too_large_garbled_or_inconsistent_is_refused(
    store, result, monkeypatch
):
    inconsistent = replace(result, sets=result.sets.drop(columns="simulated_crc"))
    for file in (io.BytesIO(b"not a zip"), archive_of(inconsistent)):
        with pytest.raises(crcdash.InputError, match="not a crcdash run"):
            import_run(store, file)
    monkeypatch.setattr(archive_module, "MAX_ARCHIVE_BYTES", 1000)
    with pytest.raises(crcdash.InputError, match="limit"):
        import_run(store, archive_of(result))
    assert store.entries() == []
