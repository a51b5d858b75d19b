"""Output folders: one writer at a time, and nothing overwritten unasked."""

import contextlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import filelock

from taran_rl._common.errors import InputError, shown
from taran_rl._common.files import PARTIAL

_LOCK = ".lock"


@contextlib.contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    """Create `folder` and hold its lock, which the system frees if the process dies."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; the output must be a folder")
    folder.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / _LOCK)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(f"another process is writing to {folder}") from None
    try:
        for leftover in folder.glob(f".*{PARTIAL}"):
            leftover.unlink()
        yield
    finally:
        lock.release()


def require_empty(folder: Path) -> None:
    if not folder.is_dir():
        return
    for path in sorted(folder.iterdir()):
        if path.name != _LOCK and not path.name.endswith(PARTIAL):
            raise InputError(f"{folder} is not empty (it holds {path.name}); choose a new folder")


def require_same(folder: Path, stored: Mapping[str, Any], wanted: Mapping[str, Any]) -> None:
    """Refuse to go on with stored work under other settings, and name the difference."""
    differences = [
        f"{key} is {shown(stored.get(key))} there and {shown(value)} here"
        for key, value in wanted.items()
        if stored.get(key) != value
    ]
    if differences:
        raise InputError(f"{folder} was begun with other settings: {'; '.join(differences)}")
