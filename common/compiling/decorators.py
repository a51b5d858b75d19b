"""The decorators that compile kernels with Numba."""

import functools
import zlib
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.registry import CPUDispatcher

from taran_rl._common.compiling.cache import KernelCache
from taran_rl._common.compiling.stepping import STEPPED_MODULES, is_stepped, run_as_python, unwrapped

Function = TypeVar("Function", bound=Callable[..., Any])

_ALWAYS = {"nopython": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}

# Numba names machine code after a record type's serial number in the process that compiled it. Code for two layouts,
# cached by two processes, then shares its names, and a third process may link the wrong one. Name it after the layout.
numba.types.Record.mangling_args = property(lambda record: ("Record", (zlib.crc32(record.name.encode()),)))


def kernel(function: Function) -> Function:
    """Compile a function that allocates no arrays, and so needs no reference counting."""
    return _cached(function, _nrt=False, forceinline=True)


def allocating(function: Function) -> Function:
    """Compile a function that makes arrays of its own."""
    return _cached(function, _nrt=True)


def inlined(function: Function) -> Function:
    """Compile a part of other kernels, and copy it into each."""
    return _part(function, forceinline=True)


def helper(function: Function) -> Function:
    """Like `inlined`, for a part too large to copy into each caller."""
    return _part(function)


class _Part(CPUDispatcher):
    """Has no entry for Python, which would double the compile time. A call from Python compiles a copy that has."""

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        if is_stepped(self.py_func):
            return run_as_python(self.py_func, arguments, keywords)
        return self._with_entry(*map(unwrapped, arguments), **keywords)

    @functools.cached_property
    def _with_entry(self) -> Any:
        return CPUDispatcher(self.py_func, targetoptions=_ALWAYS | {"_nrt": True, "boundscheck": True})


def _part(function: Function, **options: bool) -> Function:
    return cast(
        Function, _Part(function, targetoptions=_ALWAYS | {"_nrt": False, "no_cpython_wrapper": True} | options)
    )


def _cached(function: Function, **options: bool) -> Function:
    if STEPPED_MODULES:
        return _part(function, **options)
    compiled = CPUDispatcher(function, targetoptions=_ALWAYS | options)
    compiled._cache = KernelCache(compiled)
    return cast(Function, compiled)


# In a kernel, widens a small number from a record to a signed 64-bit one.
as_int: Callable[[Any], int] = np.int64  # type: ignore[assignment]
