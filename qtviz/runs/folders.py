"""The per-user folders. `QTVIZ_CACHE` and `QTVIZ_DATA` move them."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """Holds compiled kernels, and may be deleted."""
    return Path(os.environ.get("QTVIZ_CACHE") or platformdirs.user_cache_dir("qtviz", False))


def data_folder() -> Path:
    """Holds unsaved work and preferences."""
    return Path(os.environ.get("QTVIZ_DATA") or platformdirs.user_data_dir("qtviz", False))
