"""Spares Numba the work that no kernel needs."""

import contextlib
import gc
from collections.abc import Iterator
from typing import Any

import llvmlite.binding as llvm
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.types import BaseFunction


class _PartLibrary(JITCodeLibrary):
    """A part is only ever linked into kernels, and optimised there, so it needs no machine code of its own."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        # Numba next stores a pointer in each function's environment, so those variables alone must exist.
        names = (each.name for each in self._final_module.global_variables if "NumbaEnv" in each.name)
        self._codegen._add_module(
            llvm.parse_assembly("".join(f'@"{name}" = common global i8* null\n' for name in names))
        )
        self._codegen._engine.finalize_object()
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0


class PartCompiler(Compiler):
    def compile_extra(self, func: Any) -> Any:
        self.state.library = _PartLibrary(self.state.targetctx.codegen(), func.__qualname__)
        return super().compile_extra(func)


@contextlib.contextmanager
def with_shortcuts() -> Iterator[None]:
    """For compiling one kernel, under Numba's lock. Other code's compiling is left as it is."""
    functions: Any = BaseFunction
    resolve = functions.get_call_type
    known: dict[Any, Any] = {}

    def resolve_once(function: Any, context: Any, args: Any, keywords: Any) -> Any:
        """Numba searches all of NumPy's overloads anew for each `+` that it meets, several times over."""
        key = function, tuple(args), tuple(dict(keywords).items())
        if key not in known:
            known[key] = resolve(function, context, args, keywords)
        return known[key]

    was_collecting = gc.isenabled()
    gc.disable()  # compiling makes millions of objects that stay, which the collector would search again and again
    functions.get_call_type = resolve_once
    try:
        yield
    finally:
        functions.get_call_type = resolve
        if was_collecting:
            gc.enable()
