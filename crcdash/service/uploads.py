"""Tables of runs that were given to a server. A page knows each by a token, never by a path."""

import hashlib
import re
import shutil
from pathlib import Path

from crcdash.errors import InputError
from crcdash.io.atomic import atomic_write
from crcdash.io.tables import Upload, read_table

MAX_BYTES = 2_000_000_000  # a judgement: twenty of the largest tables, against the disk
_TOKEN = re.compile(r"[0-9a-f]{24}/\w[\w.-]{0,80}")


class Uploads:
    def __init__(self, home: Path) -> None:
        self.folder = home.absolute() / "tables"

    def add(self, file: Upload) -> str:
        """Keeps it if it is a table. Past the limit, the oldest go: finished runs need none."""
        read_table(file)
        name = re.sub(r"[^\w.-]", "_", file.name)[-80:].lstrip(".-") or "table"
        token = f"{hashlib.sha256(file.content).hexdigest()[:24]}/{name}"
        path = self.folder / token
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as stored:
            stored.write(file.content)
        kept = 0
        for each in sorted(self.folder.glob("*/*"), key=lambda f: -f.stat().st_mtime):
            if (kept := kept + each.stat().st_size) > MAX_BYTES:
                shutil.rmtree(each.parent, ignore_errors=True)
        return token

    def has(self, token: str) -> bool:
        return bool(_TOKEN.fullmatch(token)) and (self.folder / token).is_file()

    def path(self, token: str) -> Path:
        if not self.has(token):
            raise InputError({Path(token).name: "is no longer kept here; upload it again"})
        return self.folder / token

    def without_paths(self, text: str) -> str:
        return re.sub(re.escape(str(self.folder)) + r".[0-9a-f]{24}.", "", text)
