"""The log of what a user's model prints."""

from contextlib import suppress
from pathlib import Path

MODEL_LOG_FILE = "model.log"
MAX_LOG_BYTES = 2_000_000


def append_to_log(log: Path, text: str) -> None:
    """A full log replaces the one before it, so the latest output is always kept."""
    with suppress(OSError):  # no run fails for want of its log
        log.parent.mkdir(parents=True, exist_ok=True)
        data = text.encode(errors="replace")[-MAX_LOG_BYTES:]
        if log.exists() and log.stat().st_size + len(data) > MAX_LOG_BYTES:
            log.replace(log.with_name(f"{log.name}.1"))
        with log.open("ab") as file:
            file.write(data)


def where_printed(log: Path | str) -> str:
    return f"What the model printed is in {log}"
