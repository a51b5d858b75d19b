"""Carries the files that specs name to a machine with no shared disk."""

import atexit
import contextlib
import functools
import hashlib
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from taran_rl._common.errors import InputError
from taran_rl.agents._checkpoint import TARGET, description_of
from taran_rl.agents._loading import GREEDY, kind_of_spec
from taran_rl.agents._neighbours import is_users_file
from taran_rl.agents._plugins import LOCATIONS, allow_imports_from, imports_of, plugin_module

MAX_BYTES = 2**28


class Parcel(NamedTuple):
    spec: str
    files: dict[str, bytes]
    main: str | None  # the file that the spec names; None for a module, which is found by import
    name: str  # what follows that file in the spec


def pack(specs: Iterable[str]) -> list[Parcel]:
    """A checkpoint's files; or a plug-in's file, with the modules that it has imported from its folder."""
    parcels = []
    for spec in dict.fromkeys(spec.removesuffix(GREEDY) for spec in specs):
        if kind_of_spec(spec) == "checkpoint":
            main = description_of(Path(spec).expanduser())
            paths = [main, main.with_suffix(".safetensors"), *(main.parent / TARGET).rglob("checkpoint.*")]
            parcels.append(Parcel(spec, read_files(main.parent, paths), main.name, ""))
        elif kind_of_spec(spec) == "plug-in":
            source, colon, name = spec.rpartition(":")
            main = Path(plugin_module(spec).__file__ or "<built in>")
            if source.endswith(".py") or is_users_file(str(main)):
                is_file = source.endswith(".py")
                root = main.parent if is_file else main.parents[source.count(".") + (main.stem == "__init__")]
                with imports_of(spec)():
                    files = read_files(root, [main, *_modules_under(root)])
                parcels.append(Parcel(spec, files, main.name if is_file else None, colon + name))
    return parcels


@contextlib.contextmanager
def unpacked(parcels: Iterable[Parcel]) -> Iterator[None]:
    """Within the block, each parcel's spec loads from the parcel."""
    locations = {}
    for parcel in parcels:
        folder = _scratch() / hashlib.sha256(repr(parcel).encode()).hexdigest()[:16]
        if not folder.exists():
            for name, content in parcel.files.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(content)
        if parcel.main:
            locations[parcel.spec] = f"{folder / parcel.main}{parcel.name}"
        else:
            allow_imports_from(folder)
    token, path = LOCATIONS.set(locations), list(sys.path)
    try:
        yield
    finally:
        LOCATIONS.reset(token)
        # The worker outlives this job, and the next may bring other code under the same module names.
        sys.path[:] = [entry for entry in path if not entry.startswith(str(_scratch()))]
        for name, file in _module_files().items():
            if file.startswith(str(_scratch())):
                del sys.modules[name]


def read_files(root: Path, paths: Iterable[Path]) -> dict[str, bytes]:
    files = sorted({path for path in paths if path.is_file()})
    if sum(path.stat().st_size for path in files) > MAX_BYTES:
        raise InputError(f"the files to send from {root} are larger than the limit of {MAX_BYTES // 2**20} MB")
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in files}


def _module_files() -> dict[str, str]:
    files = {name: getattr(module, "__dict__", {}).get("__file__") for name, module in list(sys.modules.items())}
    return {name: file for name, file in files.items() if isinstance(file, str) and not name.startswith("__")}


def _modules_under(root: Path) -> list[Path]:
    files = _module_files().values()
    return [
        Path(file)
        for file in files
        if file.startswith(f"{root}{os.sep}") and file.endswith(".py") and is_users_file(file)
    ]


@functools.cache
def _scratch() -> Path:
    folder = tempfile.mkdtemp(prefix="taran-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder).resolve()
