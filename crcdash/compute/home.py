"""Where runs and the cache are kept."""

import os
from pathlib import Path

from platformdirs import user_data_path


def home_folder() -> Path:
    """`CRCDASH_HOME`, or else the platform's folder for a user's data."""
    return Path(os.environ.get("CRCDASH_HOME") or user_data_path("crcdash")).expanduser().resolve()
