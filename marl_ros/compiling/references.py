"""Named tuples of arrays, passed to compiled code by reference.

Numba passes a tuple as all its numbers: hundreds for a world, in every call. That is slow to
compile, and too slow to run unless everything is inlined into one function. Here such a tuple is
written once into a table of 8-byte words, and compiled code reads the fields that it needs.
"""

import hashlib
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import (
    NativeValue,
    lower_builtin,
    lower_getattr_generic,
    models,
    register_model,
    unbox,
)
from numba.np.numpy_support import as_dtype

WORD = 8
_Tuple: Any = types.BaseTuple


class Reference(types.NamedTuple):
    """Typed as the named tuple that it points to."""

    def __init__(self, members: tuple[Any, ...], kind: type) -> None:
        super().__init__(members, kind)  # type: ignore[no-untyped-call]
        layout = hashlib.sha256(repr((self.name, self.fields)).encode()).hexdigest()[:12]
        self.name = f"{kind.__name__}#{layout}"

    def __hash__(self) -> int:
        return hash(self.name)

    @property
    def mangling_args(self) -> Any:
        return self.name, ()


register_model(Reference)(models.OpaqueModel)


def passed(value: object) -> tuple[Any, object, object]:
    """An argument's Numba type, what to pass for it, and what must live as long as that is used."""
    plain = numba.typeof(value)
    kind = _by_reference(plain) if _fits_table(plain) else plain
    if not isinstance(kind, Reference):
        return plain, value, None
    table = np.frombuffer(_pack(kind, value), np.int64).copy()
    return kind, table.ctypes.data, (table, value)


def _fits_table(kind: Any) -> bool:
    if isinstance(kind, _Tuple):
        return all(map(_fits_table, kind))
    return isinstance(kind, types.Array | types.Number | types.Boolean | types.NoneType)


def _has_arrays(kind: Any) -> bool:
    is_tuple = isinstance(kind, _Tuple)
    return any(map(_has_arrays, kind)) if is_tuple else isinstance(kind, types.Array)


def _by_reference(kind: Any) -> Any:
    """A named tuple of like fields stays a value, so that it can be looped over."""
    if not (isinstance(kind, _Tuple) and _has_arrays(kind)):
        return kind
    members = tuple(map(_by_reference, kind))
    if isinstance(kind, types.NamedTuple):
        return Reference(members, kind.instance_class)
    return types.BaseTuple.from_types(members, getattr(kind, "instance_class", None))


def _words(kind: Any) -> int:
    if isinstance(kind, _Tuple):
        return sum(map(_words, kind))
    if isinstance(kind, types.Array):
        return int(2 + 2 * kind.ndim)
    return 2 if kind == types.complex128 else 1


def _pack(kind: Any, value: Any) -> bytes:
    if isinstance(kind, _Tuple):
        return b"".join(map(_pack, kind, value))
    if isinstance(kind, types.Array):
        words = value.ctypes.data, value.size, *value.shape, *value.strides
        return np.array(words, np.int64).tobytes()
    number = b"" if value is None else np.array(value, as_dtype(kind)).tobytes()
    return number.ljust(WORD, b"\0")


def _load(builder: Any, table: Any, word: int, llvm_type: Any) -> Any:
    address = builder.gep(table, [ir.IntType(64)(word * WORD)], inbounds=True)
    value = builder.load(builder.bitcast(address, llvm_type.as_pointer()))
    value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return value


def _read(context: Any, builder: Any, table: Any, word: int, kind: Any) -> Any:
    """The value of type `kind` that starts at this word of a table."""
    model = context.data_model_manager[kind]
    if isinstance(kind, Reference):
        return builder.gep(table, [ir.IntType(64)(word * WORD)], inbounds=True)
    if isinstance(kind, _Tuple):
        starts = np.cumsum([word, *map(_words, kind)]).tolist()
        members = [_read(context, builder, table, starts[k], m) for k, m in enumerate(kind)]
        return context.make_tuple(builder, kind, members)
    if not isinstance(kind, types.Array):
        return model.from_data(builder, _load(builder, table, word, model.get_data_type()))
    array, place = model.get_value_type()(None), model.get_field_position  # which nothing owns
    size = context.get_constant(
        types.intp, context.get_abi_sizeof(context.get_data_type(kind.dtype))
    )
    array = builder.insert_value(array, size, place("itemsize"))
    data = _load(builder, table, word, array.type.elements[place("data")])
    array = builder.insert_value(array, data, place("data"))
    axes = ([place(name), axis] for name in ("shape", "strides") for axis in range(kind.ndim))
    for k, position in enumerate([place("nitems"), *axes], start=word + 1):
        array = builder.insert_value(array, _load(builder, table, k, size.type), position)
    return array


def _member(context: Any, builder: Any, kind: Any, table: Any, index: int) -> Any:
    return _read(context, builder, table, sum(map(_words, kind.types[:index])), kind[index])


@lower_getattr_generic(Reference)
def _get_field(context: Any, builder: Any, kind: Any, table: Any, name: str) -> Any:
    return _member(context, builder, kind, table, kind.fields.index(name))


@lower_builtin("static_getitem", Reference, types.IntegerLiteral)
def _get_item(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return _member(context, builder, signature.args[0], *arguments)


@unbox(Reference)
def _from_address(kind: Any, address: Any, unboxing: Any) -> Any:
    return NativeValue(unboxing.pyapi.long_as_voidptr(address))
