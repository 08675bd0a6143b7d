"""What Numba is taught: calls of kernels and of tuples' methods, and tuples of mixed numbers."""

import copy
import inspect
import operator
from functools import cache
from types import FunctionType
from typing import Any

from numba import types
from numba.core import compiler, errors, typing
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_global
from numba.extending import infer, infer_getattr, models, register_model, typeof_impl

from marl_ros.compiling import units
from marl_ros.compiling.digests import MARKS
from marl_ros.compiling.failures import CompileError, diagnose, is_users
from marl_ros.compiling.libraries import KernelLibrary


def translate(function: Any, kinds: tuple[Any, ...], library: Any, **options: Any) -> Any:
    """Numba's result for a function with arguments of these types, written into `library`."""
    flags: Any = compiler.Flags()
    for name, value in {"error_model": "numpy", "no_cfunc_wrapper": True, **options}.items():
        setattr(flags, name, value)
    if is_users(function.__code__.co_filename):  # a write out of bounds is never silent
        flags.boundscheck = True
    contexts = cpu_target.typing_context, cpu_target.target_context
    try:
        return compiler.compile_extra(*contexts, function, kinds, None, flags, {}, library)
    except Exception as error:  # Numba also refuses code with KeyError, AssertionError and more
        raise diagnose(function, error) from None


def _translate_kernel(function: Any, kinds: tuple[Any, ...]) -> tuple[Any, bool]:
    """Without reference counts, which would dominate the loop, unless it cannot do without."""
    options = {"no_compile": True, "no_cpython_wrapper": True}
    try:
        return translate(function, kinds, KernelLibrary("kernel"), nrt=False, **options), False
    except CompileError:
        getattr(cpu_target.typing_context.callstack, "_fail_cache", {}).clear()
        return translate(function, kinds, KernelLibrary("kernel"), nrt=True, **options), True


@cache
def _callee(function: Any, kinds: tuple[Any, ...]) -> Any:
    """Compile a kernel, and tell Numba how to call it. Returns its signature, or the error."""
    mark, target = MARKS[function], cpu_target.target_context
    try:
        if mark.apart:
            result, counts = units.unit(function, kinds), True
            library = KernelLibrary("import", [(function, kinds, result.signature.return_type)])
            description = copy.copy(result.fndesc)
            description.mangled_name = units.link(function, kinds)
        else:
            chosen = (mark.variant and mark.variant(*kinds)) or function
            result, counts = _translate_kernel(chosen, kinds)
            library, description = result.library, result.fndesc
    except CompileError as error:
        return error
    returned = result.signature.return_type
    has_arrays = target.data_model_manager[returned].contains_nrt_meminfo()

    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if has_arrays and counts and not context.enable_nrt:
            raise errors.NumbaError("to release this result, its caller must count references")
        context.add_linking_libs([library])
        value = context.call_internal(builder, description, signature, arguments)
        if context.enable_nrt and not counts:
            context.nrt.incref(builder, returned, value)
        return value

    target.insert_func_defn([(call, (function, kinds), kinds)])
    return typing.signature(returned, *kinds)


class _Kernel(types.Callable, types.Opaque):
    def __init__(self, function: Any) -> None:
        self.function = function
        types.Opaque.__init__(self, function.__qualname__)

    @property
    def key(self) -> Any:
        return self.function

    def get_call_type(self, context: Any, args: Any, kws: Any) -> Any:
        parameters = inspect.signature(self.function)
        try:
            kinds = typing.fold_arguments(
                parameters,
                args,
                dict(kws),
                lambda _, __, kind: types.unliteral(kind),
                lambda _, __, default: types.unliteral(context.resolve_value_type(default)),
                lambda _, __, rest: types.StarArgTuple([*map(types.unliteral, rest)]),
            )
        except (TypeError, errors.TypingError):
            wanted = f"{self.function.__qualname__}({', '.join(parameters.parameters)})"
            raise errors.TypingError(
                f"{wanted} is given {len(args) + len(kws)} arguments"
            ) from None
        callee = _callee(self.function, tuple(kinds))
        if isinstance(callee, CompileError):
            raise errors.TypingError(callee.token)
        return callee.replace(pysig=parameters)

    def get_call_signatures(self) -> Any:
        return (), True

    def get_impl_key(self, sig: Any) -> Any:
        return self.function, sig.args


class _Method(_Kernel, types.BoundFunction):
    def __init__(self, function: Any, this: Any) -> None:
        self.this = this
        super().__init__(function)

    @property
    def key(self) -> Any:
        return self.function, self.this

    def unify(self, context: Any, other: Any) -> None:
        return None

    def get_call_type(self, context: Any, args: Any, kws: Any) -> Any:
        return super().get_call_type(context, (self.this, *args), kws).as_method()


register_model(_Kernel)(models.OpaqueModel)
register_model(_Method)(lambda manager, method: manager[method.this])


@typeof_impl.register(FunctionType)
def _type_of_function(function: Any, context: Any) -> Any:
    is_kernel = function in MARKS
    return _Kernel(function) if is_kernel else typeof_impl.dispatch(object)(function, context)


@infer_getattr
class _Methods(AttributeTemplate):
    key = types.BaseNamedTuple

    def generic_resolve(self, kind: Any, name: str) -> Any:  # type: ignore[override]
        method = getattr(kind.instance_class, name, None)
        return (
            _Method(method, kind) if isinstance(method, FunctionType) and method in MARKS else None
        )


def _uniform(context: Any, kind: Any) -> Any:
    """What a tuple such as `(0, 0.2)` is cast to, so that it can be indexed and looped over."""
    if isinstance(kind, types.Tuple) and len(kind):
        member = context.unify_types(*map(types.unliteral, kind))
        return None if member is None else types.UniTuple(member, len(kind))
    return None


@infer_global(operator.getitem)
class _MixedItem(AbstractTemplate):
    def generic(self, args: Any, kws: Any) -> Any:
        uniform = _uniform(self.context, args[0])
        if uniform is not None and isinstance(args[1], types.Integer):
            return typing.signature(uniform.dtype, uniform, types.intp)
        return None


@infer
class _MixedLoop(AbstractTemplate):
    key = "getiter"

    def generic(self, args: Any, kws: Any) -> Any:
        uniform = _uniform(self.context, args[0])
        return None if uniform is None else typing.signature(uniform.iterator_type, uniform)
