"""Operations on a short row of float32 as one machine vector, written in LLVM.

A record's field has its length in its type. LLVM does not find these by itself, since it cannot
tell that rows never overlap. They save an eighth of the arm's training.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

LONGEST_VECTOR = 32
_LANE = ir.IntType(32)


def on_vectors(operation: str, kinds: tuple[Any, ...]) -> Any:
    """A function that does `operation` on rows of these Numba types, or None if none does."""
    is_short = isinstance(kinds[0], types.NestedArray) and kinds[0].nitems <= LONGEST_VECTOR
    if not (is_short and all(k.dtype == types.float32 and k.layout == "C" for k in kinds)):
        return None
    result, emit = _OPERATIONS[operation]
    vector = ir.VectorType(ir.FloatType(), kinds[0].nitems)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointers = []
        for k, kind in enumerate(kinds):
            row = context.make_array(kind)(context, builder, builder.extract_value(arguments[0], k))
            pointers.append(builder.bitcast(row.data, vector.as_pointer()))
        return emit(builder, *pointers) or context.get_dummy_value()

    whole: Any = intrinsic(lambda _, rows: (result(rows), generate))
    return (lambda a: whole((a,))) if len(kinds) == 1 else lambda a, b: whole((a, b))


def _pick(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_LANE, len(lanes))(lanes))


def _extreme(builder: Any, row: Any, beats: str) -> Any:
    """By halving, to a vector of one lane."""
    vector = builder.load(row, align=4)
    while (count := vector.type.count) > 1:
        half = 1 << (count - 1).bit_length() - 1
        one, other = (_pick(builder, vector, [*range(k, k + half)]) for k in (0, count - half))
        vector = builder.select(builder.fcmp_ordered(beats, other, one), other, one)
    return vector


def _emit_sum(builder: Any, total: Any, row: Any) -> None:
    builder.store(builder.fadd(*(builder.load(r, align=4) for r in (total, row))), total, align=4)


def _emit_highest(builder: Any, row: Any) -> Any:
    return builder.extract_element(_extreme(builder, row, ">"), _LANE(0))


def _emit_lowest(builder: Any, row: Any) -> Any:
    return builder.extract_element(_extreme(builder, row, "<"), _LANE(0))


def _best_bits(builder: Any, row: Any) -> Any:
    vector = builder.load(row, align=4)
    count = vector.type.count
    best = _pick(builder, _extreme(builder, row, ">"), [0] * count)
    bits = builder.bitcast(builder.fcmp_ordered("==", vector, best), ir.IntType(count))
    return builder.zext(bits, ir.IntType(64))


def _emit_first(builder: Any, row: Any) -> Any:
    bits, last = _best_bits(builder, row), builder.load(row, align=4).type.count - 1
    return builder.cttz(builder.or_(bits, bits.type(1 << last)), ir.IntType(1)(1))


# The result's type, and what writes the LLVM from its builder and a pointer to each vector.
_OPERATIONS: dict[str, Any] = {
    "sum": (types.void, _emit_sum),
    "highest": (types.float32, _emit_highest),
    "lowest": (types.float32, _emit_lowest),
    "first_best": (types.int64, _emit_first),
    "count_best": (types.int64, lambda builder, row: builder.ctpop(_best_bits(builder, row))),
}
