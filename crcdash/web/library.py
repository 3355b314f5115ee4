"""The studies and runs that the pages show."""

from collections.abc import Sequence
from functools import lru_cache

from crcdash.errors import InputError
from crcdash.runs.plan import plan_study
from crcdash.runs.run import Run
from crcdash.runs.run_file import read_run
from crcdash.runs.store import Entry, RunStore
from crcdash.simulators.colon.studies import CONFLICTING
from crcdash.study.study import Study

_RUNS_KEPT_OPEN = 6


class Library:
    def __init__(self, store: RunStore, extra_studies: Sequence[Study]) -> None:
        self.store = store
        self.studies = [plan_study(s).study for s in (Study(), CONFLICTING, *extra_studies)]
        self._read = lru_cache(_RUNS_KEPT_OPEN)(read_run)

    def finished(self, run_id: str) -> Entry:
        """The id comes from a browser, so it is looked up before any file is."""
        entry = self.store.entry(run_id)
        if entry is None or entry.status != "done":
            raise InputError({"run": "there is no finished run with this id"})
        return entry

    def run(self, run_id: str) -> Run:
        return self._read(self.store.result_path(self.finished(run_id).id))

    def labelled_run(self, run_id: str) -> Run:
        """Under its present name and note."""
        return self.finished(run_id).applied_to(self.run(run_id))

    def start(self, study: Study) -> str:
        return self.store.add(plan_study(study).study)
