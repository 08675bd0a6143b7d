"""Numba's code libraries, changed so that a unit is optimised and emitted once.

Numba does both for every function with all that it calls, and so again at each level of calls.
"""

from collections.abc import Callable, Iterable
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.registry import cpu_target


class KernelLibrary(JITCodeLibrary):
    """A kernel's LLVM, which waits as it is for a unit to take it in."""

    def __init__(self, name: str, imports: Iterable[Any] = ()) -> None:
        super().__init__(cpu_target.target_context.codegen(), name)
        self.imports = list(imports)  # the calls of other units that this library stands for

    def add_llvm_module(self, module: Any) -> None:
        self._final_module.link_in(module)

    def finalize(self) -> None:
        self._finalized = True

    def _get_module_for_linking(self) -> Any:
        """For a function that someone has compiled with Numba itself, and that calls a kernel."""
        module = self._final_module.clone()
        _link(module, self)
        for function in module.functions:
            if not function.is_declaration:
                function.linkage = "linkonce_odr"
        return module


class UnitLibrary(JITCodeLibrary):
    def __init__(self, name: str, before_emitting: Callable[..., object]) -> None:
        """`before_emitting` is called with the function and types of each unit that this calls."""
        super().__init__(cpu_target.target_context.codegen(), name)
        self.enable_object_caching()
        self.imports: list[Any] = []
        self._before_emitting = before_emitting

    def finalize(self) -> None:
        module = self._final_module
        exported = {function.name for function in module.functions if not function.is_declaration}
        self.imports = _link(module, self)
        for function in module.functions:
            if not function.is_declaration and function.name not in exported:
                function.linkage = "internal"
        passes, builder = self._codegen._module_pass_manager()
        passes.run(module, builder)
        for function, kinds, _ in self.imports:
            self._before_emitting(function, kinds)
        self._finalize_final_module()


def _link(module: Any, library: Any) -> list[Any]:
    """Link into `module` all that a library calls, each once. Returns the units that it calls."""
    own: list[Any] = [library]
    numbas: dict[Any, None] = {}
    for caller in own:
        for callee in caller._linking_libraries:
            if not isinstance(callee, KernelLibrary):
                numbas[callee] = None
            elif callee not in own:
                own.append(callee)
                module.link_in(callee._final_module, preserve=True)
    for callee in numbas:  # last, since LLVM takes from these only what is already called
        module.link_in(callee._get_module_for_linking(), preserve=True)
    return [call for callee in own[1:] for call in callee.imports]
