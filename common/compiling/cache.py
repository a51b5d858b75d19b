"""Names the entries of the compile cache."""

import functools
import os
import sys
import zlib
from types import ModuleType

import numba


@functools.cache
def source_stamp(module_name: str) -> int:
    files = sorted(str(sys.modules[name].__file__) for name in _kernel_modules(module_name, set()))
    return zlib.crc32(repr([os.stat(file).st_mtime_ns for file in files]).encode())


def _kernel_modules(name: str, found: set[str]) -> set[str]:
    """`name`, and every module of ours from which it imports kernels, at any depth."""
    found.add(name)
    for value in list(vars(sys.modules[name]).values()):
        if isinstance(value, ModuleType | numba.core.dispatcher.Dispatcher):
            origin = value.__name__ if isinstance(value, ModuleType) else value.py_func.__module__
            if origin.startswith("taran_rl.") and origin not in found:
                _kernel_modules(origin, found)
    return found
