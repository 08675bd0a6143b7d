"""What is done to a whole row of action values, in every step of every learner.

The Python of each function says what it does, and is what is compiled for most arrays. But a
record's field has its length in its type, so a short one is worked on as a single machine vector,
with the same result. LLVM does not find that by itself: it cannot tell that rows never overlap.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from marl_ros.arrays import Floats
from marl_ros.compiling import Function, kernel_or

LONGEST_VECTOR = 32
_LANE = ir.IntType(32)


def _as_vectors(result: Any, emit: Callable[..., Any]) -> Callable[[Function], Function]:
    """For short rows, `emit` writes the LLVM, from its builder and a pointer to each vector."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (kinds,), pointers = signature.args, []
        for k, kind in enumerate(kinds):
            row = context.make_array(kind)(context, builder, builder.extract_value(arguments[0], k))
            vector = ir.VectorType(ir.FloatType(), kinds[0].nitems)
            pointers.append(builder.bitcast(row.data, vector.as_pointer()))
        return emit(builder, *pointers) or context.get_dummy_value()

    whole: Any = intrinsic(lambda _, rows: (result(rows), generate))

    def variant(*kinds: Any) -> Any:
        is_short = isinstance(kinds[0], types.NestedArray) and kinds[0].nitems <= LONGEST_VECTOR
        if not (is_short and all(k.dtype == types.float32 and k.layout == "C" for k in kinds)):
            return None
        return (lambda a: whole((a,))) if len(kinds) == 1 else lambda a, b: whole((a, b))

    return kernel_or(variant)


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


@_as_vectors(types.void, _emit_sum)
def add_row(total: Floats, row: Floats) -> None:
    for action in range(len(total)):
        total[action] += row[action]


@_as_vectors(types.float32, _emit_highest)
def highest(values: Floats) -> float:
    best = values[0]
    for action in range(1, len(values)):
        best = max(best, values[action])
    return best


@_as_vectors(types.float32, _emit_lowest)
def lowest(values: Floats) -> float:
    worst = values[0]
    for action in range(1, len(values)):
        worst = min(worst, values[action])
    return worst


@_as_vectors(types.int64, _emit_first)
def greedy(values: Floats) -> int:
    """The first action of highest value. Tasks list "stay" first, so a blank table is still."""
    best, action = highest(values), 0
    while action < len(values) - 1 and values[action] != best:
        action += 1
    return action


@_as_vectors(types.int64, lambda builder, row: builder.ctpop(_best_bits(builder, row)))
def count_best(values: Floats) -> int:
    """How many actions share the highest value."""
    best, count = highest(values), 0
    for action in range(len(values)):
        count += values[action] == best
    return count
