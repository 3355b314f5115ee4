"""The files in a folder that a model might read, where what it opens cannot be seen."""

import os
import re
import tomllib
from collections import deque
from contextlib import suppress
from pathlib import Path

MAX_WATCHED_FILES = 20_000
"""A judgement: it bounds the search where a model lies in a huge folder."""
WORK_PREFIX = "crcdash-work-"

_TOOL_FOLDERS = {".git", ".hg", ".svn", ".Rproj.user", "__pycache__", "node_modules", "renv"}
_TOOL_FILES = ("pyvenv.cfg", "conda-meta", "runs.sqlite")
_NOT_DATA = re.compile(
    r"\..*|.*~|nohup\.out|slurm-.*\.out|.*(target|prior)s.*"
    r"|.*\.(log|rout|md|rmd|qmd|ipynb|html|pdf|docx|png|jpg|svg)",
    re.IGNORECASE,
)
_RESULT = re.compile(
    r"run\.npz|summary\.json|(fits|front|failures|posterior|sensitivity|next_batch)\.csv"
)


def entries_of(folder: Path) -> list[os.DirEntry[str]]:
    """In order of name, with hidden ones last."""
    with suppress(OSError), os.scandir(folder) as entries:
        return sorted(entries, key=lambda entry: (entry.name.startswith("."), entry.name))
    return []


def is_tool_folder(folder: Path) -> bool:
    """A repository's history, an environment, or one of crcdash's own folders."""
    if folder.name in _TOOL_FOLDERS or folder.name.startswith(WORK_PREFIX):
        return True
    return any(os.path.lexists(folder / name) for name in _TOOL_FILES)


def possible_inputs(folder: Path) -> list[Path]:
    """Its files, nearest first, less documents, logs, studies, their tables and their results."""
    files: list[Path] = []
    waiting, seen = deque([folder]), 0
    while waiting and seen < MAX_WATCHED_FILES:
        entries = entries_of(waiting.popleft())[: MAX_WATCHED_FILES - seen]
        seen += len(entries)
        has_results = any(entry.name == "run.npz" for entry in entries)
        for path in map(Path, entries):
            is_result = has_results and _RESULT.fullmatch(path.name)
            with suppress(OSError):
                if path.is_dir():
                    if not (path.name.startswith(".") or is_tool_folder(path)):
                        waiting.append(path)
                elif not (_NOT_DATA.fullmatch(path.name) or is_result):
                    files.append(path)
    of_studies = {part for file in files if file.suffix == ".toml" for part in _study_files(file)}
    return [file for file in files if file not in of_studies]


def _study_files(file: Path) -> list[Path]:
    """The file and the tables that it names, if it is a study."""
    with suppress(OSError, ValueError):
        study = tomllib.loads(file.read_text(encoding="utf-8-sig"))
        if isinstance(model := study.get("model"), dict) and {"function", "command"} & set(model):
            tables = [study.get("targets"), study.get("priors")]
            return [file, *((file.parent / t).resolve() for t in tables if isinstance(t, str))]
    return []
