"""The studies and runs that the pages show."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from crcdash.errors import InputError
from crcdash.runs.plan import plan_study
from crcdash.runs.run import Run
from crcdash.runs.run_file import read_run
from crcdash.runs.store import Entry, RunStore
from crcdash.runs.uploads import Uploads
from crcdash.simulators.colon.studies import CONFLICTING
from crcdash.study.fields import plain_errors
from crcdash.study.model_source import ModelSource
from crcdash.study.study import Study
from crcdash.tables import Upload, read_bytes

_RUNS_KEPT_OPEN = 6


class Library:
    def __init__(self, store: RunStore, extra_studies: Sequence[Study]) -> None:
        self.store = store
        self.uploads = Uploads(store.home)
        offered = (Study(), CONFLICTING, *map(self._with_tables_kept, extra_studies))
        self.studies = [plan_study(study).study for study in offered]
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
        if not self.allows(study):
            raise InputError({"model": "is not offered here; serve it with --study"})
        return self.store.add(plan_study(study).study)

    def allows(self, study: Study) -> bool:
        """Whether a page may run it. A stored study may have come in an archive, from anybody."""
        return study.model is None or self.reference_to(study.model) is not None

    def reference_to(self, model: ModelSource | None) -> dict[str, Any] | None:
        """What a page knows a model by."""
        if model and model.tables is not None:
            is_kept = Path(model.folder) == self.uploads.folder and all(
                map(self.uploads.has, model.tables)
            )
            return {"tables": list(model.tables)} if is_kept or not model.tables else None
        models = [study.model for study in self.studies]
        return {"offered": models.index(model)} if model and model in models else None

    def model_at(
        self, reference: dict[str, Any] | None, parameters: list[str] | None
    ) -> ModelSource | None:
        if not reference:
            return None
        if "offered" in reference:
            return self.studies[reference["offered"]].model
        for token in reference["tables"]:
            self.uploads.path(token)
        with plain_errors():
            fields = {
                "tables": reference["tables"],
                "parameters": parameters,
                "folder": self.uploads.folder,
            }
            return ModelSource.model_validate(fields)

    def _with_tables_kept(self, study: Study) -> Study:
        """An offered study's tables become uploads, so that results can be added on the page."""
        if not (study.model and study.model.tables):
            return study
        paths = map(study.model.path, study.model.tables)
        tokens = [self.uploads.add(Upload(path.name, read_bytes(path))) for path in paths]
        return study.changed(model=self.model_at({"tables": tokens}, list(study.bounds)))
