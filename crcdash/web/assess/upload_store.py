"""Uploaded tables. They are patient data: in memory only, for one browser, and not for long."""

import secrets
import threading
import time
from dataclasses import dataclass, field

from crcdash.errors import InputError
from crcdash.io.tables import Table
from crcdash.risk.check import Check
from crcdash.risk.cohort import Choices, read_cohort

IDLE_SECONDS = 3_600
"""A judgement: long enough for a break, without keeping patient data all day."""
MAX_BYTES = 1_500_000_000
MAX_TABLES, MAX_TABLES_EACH = 64, 4
"""These and the bytes are judgements: room for a small team, within a modest server's memory."""
BYTES_PER_CELL = 40
"""A rough allowance for a cell and for what is computed from it."""
_SWEEP_SECONDS = 30


@dataclass
class UploadEntry:
    """A file on its way in, and then its table."""

    owner: str = field(repr=False)
    size: int
    received: bytearray = field(default_factory=bytearray, repr=False)
    table: Table | None = field(default=None, repr=False)
    used: float = field(default_factory=time.monotonic)
    _latest: tuple[Choices, Check] | None = field(default=None, repr=False)

    def check(self, choices: Choices) -> Check:
        assert self.table is not None
        latest = self._latest
        if latest is None or latest[0] != choices:
            self._latest = latest = choices, Check(read_cohort(self.table, choices))
        return latest[1]


class UploadStore:
    def __init__(self) -> None:
        self._entries: dict[str, UploadEntry] = {}
        self._lock = threading.RLock()
        self._is_sweeping = False

    def add(self, entry: UploadEntry, key: str | None = None) -> str:
        """To make room, only the same browser's older tables are dropped."""
        key = key or secrets.token_urlsafe(16)
        with self._lock:
            self._entries.pop(key, None)
            older = [k for k, each in self._entries.items() if each.owner == entry.owner]
            older.sort(key=lambda k: self._entries[k].used)
            is_possible = entry.size <= MAX_BYTES
            while is_possible and older:
                if len(older) < MAX_TABLES_EACH and self._has_room(entry.size):
                    break
                del self._entries[older.pop(0)]
            if not self._has_room(entry.size):
                problem = "does not fit in this server's memory just now; use `crcdash assess`"
                raise InputError({"The table": problem})
            self._entries[key] = entry
            if not self._is_sweeping:
                self._is_sweeping = True
                threading.Thread(target=self._sweep, daemon=True).start()
        return key

    def get(self, key: str, owner: str) -> UploadEntry | None:
        """Another browser's table is as absent as one that never was."""
        with self._lock:
            self._drop_idle()
            entry = self._entries.get(key)
            if entry is None or not secrets.compare_digest(entry.owner.encode(), owner.encode()):
                return None
            entry.used = time.monotonic()
            return entry

    def forget(self, key: str, owner: str) -> None:
        with self._lock:
            if self.get(key, owner):
                del self._entries[key]

    def _has_room(self, size: int) -> bool:
        taken = sum(each.size for each in self._entries.values())
        return len(self._entries) < MAX_TABLES and taken + size <= MAX_BYTES

    def _drop_idle(self) -> None:
        now = time.monotonic()
        self._entries = {
            key: entry
            for key, entry in self._entries.items()
            if now - entry.used < (IDLE_SECONDS if entry.table else IDLE_SECONDS / 12)
        }

    def _sweep(self) -> None:
        while True:
            time.sleep(_SWEEP_SECONDS)
            with self._lock:
                self._drop_idle()
                if not self._entries:
                    self._is_sweeping = False
                    return
