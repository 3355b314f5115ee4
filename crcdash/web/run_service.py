"""The studies and runs that the pages show."""

import logging
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from crcdash.calibration.estimates import estimate_seconds
from crcdash.calibration.plan import plan_study
from crcdash.calibration.run import Run
from crcdash.calibration.run_file import read_run
from crcdash.errors import InputError
from crcdash.io.tables import Upload, read_bytes
from crcdash.models.external.source import ModelSource
from crcdash.models.external.study import has_tables_of_runs
from crcdash.service.queue import is_long_run
from crcdash.service.store import Entry, RunStore
from crcdash.service.uploads import Uploads
from crcdash.study.fields import plain_errors
from crcdash.study.registry import EXTERNAL_MODEL, load_model, model_names
from crcdash.study.study import Study
from crcdash.web.login import visitor

_RUNS_KEPT_OPEN = 6  # a judgement: a comparison's four and two more, against memory


def _log(run_id: str, event: str) -> None:
    by = f" by {visitor().name}" if visitor().name else ""
    logging.getLogger(__name__).info("Run %s %s%s", run_id, event, by)


def installed_name(name: object) -> str:
    """A name from a browser. Any other text could be taken for a file and a function."""
    if name not in model_names() or name == EXTERNAL_MODEL:
        raise InputError({"model": "is not installed here"})
    return str(name)


class RunService:
    def __init__(self, store: RunStore, extra_studies: Sequence[Study]) -> None:
        self.store = store
        self.uploads = Uploads(store.home)
        self.examples: dict[str, Study] = {
            f"{name}:{key}": study
            for name in model_names()
            for key, study in load_model(name).examples.items()
        }
        offered = (*self.examples.values(), *map(self._with_tables_kept, extra_studies))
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
        if not visitor().may_start_runs:
            problem = "Guests may look and use the playground, but not start runs."
            raise InputError({"queue": problem})
        if not self.allows(study):
            raise InputError({"model": "is not offered here; serve it with --study"})
        plan = plan_study(study.changed(sensitivity=True))  # so that its view opens at once
        is_long = is_long_run(estimate_seconds(plan, self.store.cache))
        run_id = self.store.add(plan.study, None, visitor().name, is_long)
        _log(run_id, f"was queued as a {'long' if is_long else 'short'} run")
        return run_id

    def cancel(self, run_id: str) -> None:
        self.store.cancel(self._own(run_id))
        _log(run_id, "was cancelled")

    def delete(self, run_id: str) -> None:
        self.store.delete(self._own(run_id))
        _log(run_id, "was deleted")

    def describe(self, run_id: str, name: str, note: str) -> None:
        self.store.describe(self._own(run_id), name, note)

    def _own(self, run_id: str) -> str:
        entry = self.store.entry(run_id)
        if entry is None or not visitor().may_change(entry.started_by):
            raise InputError({"run": "only whoever started it, or an administrator, may change it"})
        return entry.id

    def allows(self, study: Study) -> bool:
        """Whether a page may run it. A stored study may have come in an archive, from anybody."""
        return self.reference_to(study.model) is not None

    def can_start_again(self, run_id: str) -> bool:
        try:
            return visitor().may_start_runs and self.allows(self.store.study(run_id))
        except InputError:
            return False

    def reference_to(self, model: ModelSource | str) -> dict[str, Any] | None:
        """What a page knows a model by."""
        if isinstance(model, str):
            return {"name": model}
        if model.tables is not None:
            is_here = Path(model.folder) == self.uploads.folder
            is_kept = is_here and all(map(self.uploads.has, model.tables))
            return {"tables": list(model.tables)} if is_kept or not model.tables else None
        models = [study.model for study in self.studies]
        return {"offered": models.index(model)} if model in models else None

    def model_at(
        self, reference: dict[str, Any], parameters: list[str] | None = None
    ) -> ModelSource | str:
        if "name" in reference:
            return installed_name(reference["name"])
        if "offered" in reference:
            return self.studies[reference["offered"]].model
        for token in reference["tables"]:
            self.uploads.path(token)
        fields = {"tables": reference["tables"], "parameters": parameters}
        with plain_errors():
            return ModelSource.model_validate(fields | {"folder": self.uploads.folder})

    def _with_tables_kept(self, study: Study) -> Study:
        """An offered study's tables become uploads, so that results can be added on the page."""
        if not (has_tables_of_runs(study) and study.model.tables):
            return study
        paths = map(study.model.path, study.model.tables)
        tokens = [self.uploads.add(Upload(path.name, read_bytes(path))) for path in paths]
        return study.changed(model=self.model_at({"tables": tokens}, list(study.bounds)))
