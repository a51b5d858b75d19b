"""The decorators that compile kernels with Numba and cache them on disk."""

import functools
import os
import sys
import zlib
from collections.abc import Callable
from types import ModuleType
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


_JIT = functools.partial(numba.njit, nogil=True, error_model="numpy", no_cfunc_wrapper=True)


def kernel(function: Function) -> Function:
    """Compile a function that allocates no arrays, and so needs no reference counting."""
    return _cached(function, _nrt=False, forceinline=True)


def allocating(function: Function) -> Function:
    """Compile a function that makes arrays of its own."""
    return _cached(function, _nrt=True)


def inlined(function: Function) -> Function:
    """Compile a part of other kernels. Python cannot call it: the glue for that would double the compile time."""
    return cast(Function, _JIT(_nrt=False, forceinline=True, no_cpython_wrapper=True)(function))


def helper(function: Function) -> Function:
    """Like `inlined`, for a part too large to copy into each caller."""
    return cast(Function, _JIT(_nrt=False, no_cpython_wrapper=True)(function))


def _cached(function: Function, **options: bool) -> Function:
    # Numba checks only a kernel's own file for changes. Naming the cache entry after all the files
    # that it draws on keeps a changed rule from living on inside its callers.
    function.__qualname__ += f"_{_source_stamp(function.__module__):08x}"
    try:
        return cast(Function, _JIT(cache=True, **options)(function))
    except RuntimeError:  # no folder is writable: compile in memory, once a process
        return cast(Function, _JIT(**options)(function))


@functools.cache
def _source_stamp(module_name: str) -> int:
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
