"""The decorators that compile kernels with Numba."""

import functools
import zlib
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.compiler import Compiler
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

from taran_rl._common.compiling.cache import KernelCache
from taran_rl._common.compiling.pipeline import KernelCompiler, with_shortcuts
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


def bound(compiled: Callable[..., int], *arguments: Any) -> Callable[[int], int]:
    """A kernel with all its arguments but the last, a whole number. It spares the look at their types in each call."""
    if isinstance(compiled, _Kernel):
        compiled = compiled.compile(tuple(map(numba.typeof, (*arguments, 0))))
    return functools.partial(compiled, *arguments)


class _Kernel(CPUDispatcher):
    def compile(self, sig: Any) -> Any:
        with global_compiler_lock, with_shortcuts():
            return super().compile(sig)

    @functools.cached_property
    def _as_part(self) -> Any:
        return _part(self.py_func, forceinline=True)

    @property
    def _numba_type_(self) -> Any:
        """What other kernels call. They need no entry for Python, and no file in the cache."""
        return numba.types.Dispatcher(self if self.targetoptions["_nrt"] else self._as_part)


class _Part(CPUDispatcher):
    """Has no entry for Python, which would double the compile time. A call from Python compiles a copy that has."""

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        if is_stepped(self.py_func):
            return run_as_python(self.py_func, arguments, keywords)
        return self._with_entry(*map(unwrapped, arguments), **keywords)

    def get_call_template(self, args: Any, kws: Any) -> Any:
        """Numba would compile a copy for each constant that it is called with. Inlining folds them just as well."""
        plain = tuple(arg.literal_type if isinstance(arg, numba.types.IntegerLiteral) else arg for arg in args)
        return super().get_call_template(plain, kws)

    @functools.cached_property
    def _with_entry(self) -> Any:
        return CPUDispatcher(self.py_func, targetoptions=_ALWAYS | {"_nrt": True, "boundscheck": True})


def _part(function: Function, **options: bool) -> Function:
    chosen = _ALWAYS | {"_nrt": False, "no_cpython_wrapper": True} | options
    return cast(Function, _Part(function, targetoptions=chosen, pipeline_class=KernelCompiler))


def _cached(function: Function, **options: bool) -> Function:
    if STEPPED_MODULES:
        return _part(function, **options)
    compiler = Compiler if options["_nrt"] else KernelCompiler
    compiled = _Kernel(function, targetoptions=_ALWAYS | options, pipeline_class=compiler)
    compiled._cache = KernelCache(compiled)
    return cast(Function, compiled)


# In a kernel, widens a small number from a record to a signed 64-bit one.
as_int: Callable[[Any], int] = np.int64  # type: ignore[assignment]
