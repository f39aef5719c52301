"""Compiling a function only as far as LLVM's IR, for the kernels that call it to link in.

Numba would optimise every function, and make machine code of it, with a copy of all that it calls.
None of that code runs, since each kernel has its own copy, and it took two fifths of a cold start.
"""

from typing import Any

from llvmlite.binding import Linkage
from numba.core.codegen import JITCodeLibrary, RuntimeLinker

from zenv.engine._numba.compile_errors import FieldCheckingCompiler


class CalleeCompiler(FieldCheckingCompiler):
    """A `pipeline_class` for functions that only compiled code calls."""

    def compile_extra(self, function: Any) -> Any:
        self.state.library = _Library(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


class _Library(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        module = self._final_module
        if any(found.name.startswith(RuntimeLinker.PREFIX) for found in module.global_variables):
            super()._optimize_final_module()  # functions that call each other do so by address
            return
        self._shared_module = module.clone()
        _set_linkage(self._shared_module, Linkage.linkonce_odr)  # callers keep one copy
        _set_linkage(module, Linkage.available_externally)  # no machine code is made
        for table in module.global_variables:
            if table.linkage == Linkage.internal:
                table.linkage = Linkage.available_externally


def _set_linkage(module: Any, linkage: Linkage) -> None:
    for function in module.functions:
        if not function.is_declaration and function.linkage != Linkage.internal:
            function.linkage = linkage
