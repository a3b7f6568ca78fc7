"""Vectors of 64-bit words for kernels, which LLVM maps to each machine's SIMD registers.

A vector has eight words, or four where a loop has too many of them for the registers. It takes the
operators & | ^ ~ + - and shifts by an integer. No access checks its bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

type Lanes = Any

WORDS = 8

_I16, _I32, _I64 = ir.IntType(16), ir.IntType(32), ir.IntType(64)
_BYTES = ir.VectorType(ir.IntType(8), 64)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, words: int) -> None:
        super().__init__(name=f"Lanes{words}")
        self.words = words


_LANES, _HALF = _LanesType(WORDS), _LanesType(WORDS // 2)
_VECTOR, _HALF_VECTOR = ir.VectorType(_I64, WORDS), ir.VectorType(_I64, WORDS // 2)
register_model(_LanesType)(
    lambda manager, kind: models.PrimitiveModel(manager, kind, ir.VectorType(_I64, kind.words))
)


def _instruction(result: Any, emit: Callable[..., Any]) -> Any:
    """Make an intrinsic. A result of None is of the first argument's type.

    emit gets arrays as pointers to their data, and integers as 64 bits.
    """

    def generate(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
        values = []
        for position, kind in enumerate(signature.args[0]):
            value = builder.extract_value(packed[0], position)
            if isinstance(kind, types.Array):
                data = context.make_array(kind)(context, builder, value).data
                value = (data, context.get_data_type(kind.dtype))
            elif not isinstance(kind, _LanesType):
                value = context.cast(builder, value, kind, types.int64)
            values.append(value)
        emitted = emit(builder, *values)
        return context.get_dummy_value() if result == types.none else emitted

    def resolve(context: Any, *arguments: Any) -> Any:
        return (result or arguments[0])(types.StarArgTuple.from_types(arguments)), generate

    return intrinsic(resolve)


def _address(builder: Any, array: Any, index: Any, kind: Any) -> Any:
    data, element = array
    return builder.bitcast(builder.gep(data, [index], source_etype=element), kind.as_pointer())


def _load(builder: Any, array: Any, index: Any, kind: Any = _VECTOR) -> Any:
    return builder.load(_address(builder, array, index, kind), align=1, typ=kind)


def _store(builder: Any, array: Any, index: Any, value: Any) -> None:
    builder.store(value, _address(builder, array, index, value.type), align=1)


def _splat(builder: Any, value: Any, kind: Any = _VECTOR) -> Any:
    first = builder.insert_element(ir.Constant(kind, None), value, _I32(0))
    return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(_I32, kind.count), None))


def _look_up(builder: Any, table: Any, base: Any, keys: Any, starts: Any, step: Any) -> Any:
    table = (_address(builder, table, base, _I64), _I64)
    keys = (_address(builder, keys, step, keys[1]), keys[1])
    found = ir.Constant(_VECTOR, None)
    for lane in map(_I32, range(WORDS)):
        key = _load(builder, keys, builder.extract_element(starts, lane), keys[1])
        word = _load(builder, table, builder.zext(key, _I64), _I64)
        found = builder.insert_element(found, word, lane)
    return found


def _opaque(builder: Any, value: Any) -> Any:
    floats = ir.VectorType(ir.DoubleType(), value.type.count)
    name = f"llvm.arithmetic.fence.v{floats.count}f64"
    fence = cgutils.get_or_insert_function(builder.module, ir.FunctionType(floats, [floats]), name)
    return builder.bitcast(builder.call(fence, [builder.bitcast(value, floats)]), value.type)


def _invert(builder: Any, value: Any) -> Any:
    return builder.xor(value, _splat(builder, _I64(-1), value.type))


def _store_bytes(builder: Any, counts: Any, index: Any, value: Any, high: Any) -> None:
    size = 8 * value.type.count
    wide = ir.VectorType(_I16, size)
    amounts = builder.zext(builder.bitcast(value, ir.VectorType(ir.IntType(8), size)), wide)
    with builder.if_else(builder.icmp_unsigned("!=", high, _I64(0))) as (upper, lower):
        with upper:
            shifted = builder.shl(amounts, _splat(builder, _I16(8), wide))
            _store(
                builder, counts, index, builder.or_(shifted, _load(builder, counts, index, wide))
            )
        with lower:
            _store(builder, counts, index, amounts)


def _nonzero(builder: Any, flags: Any, index: Any) -> Any:
    found = builder.icmp_unsigned(
        "!=", _load(builder, flags, index, _BYTES), ir.Constant(_BYTES, None)
    )
    return builder.bitcast(found, _I64)


def _any_set(builder: Any, value: Any) -> Any:
    whole = ir.IntType(64 * value.type.count)
    return builder.icmp_unsigned("!=", builder.bitcast(value, whole), whole(0))


# load(array, index), store(array, index, lanes): the 64 bytes from that element on.
load = _instruction(_LANES, _load)
load_half = _instruction(_HALF, lambda b, array, index: _load(b, array, index, _HALF_VECTOR))
store = _instruction(types.none, _store)
# splat(integer): the same in every word.
splat = _instruction(_LANES, _splat)
splat_half = _instruction(_HALF, lambda b, value: _splat(b, value, _HALF_VECTOR))
# opaque(lanes): the same lanes, at no cost. LLVM cannot rewrite across it into slower instructions.
opaque = _instruction(None, _opaque)
# equal(a, b), less(a, b): all ones in each word where it holds. less is signed.
equal = _instruction(_LANES, lambda b, x, y: b.sext(b.icmp_signed("==", x, y), _VECTOR))
less = _instruction(_LANES, lambda b, x, y: b.sext(b.icmp_signed("<", x, y), _VECTOR))
# any_set(lanes): whether any bit is one.
any_set = _instruction(types.boolean, _any_set)
# look_up(table, base, keys, starts, step): table[base + keys[start + step]] for each start.
look_up = _instruction(_LANES, _look_up)
# store_bytes(counts, index, lanes, high): set uint16 counts to its bytes, or add their high bytes.
store_bytes = _instruction(types.none, _store_bytes)
# nonzero(flags, index): a bit for each of 64 bytes that is not zero.
nonzero = _instruction(types.uint64, _nonzero)


def _binary(operation: Callable[..., Any], emit: Callable[..., Any]) -> None:
    apply = _instruction(None, emit)
    overload(operation, jit_options={"forceinline": True})(
        lambda x, y: (lambda x, y: apply(x, y)) if isinstance(x, _LanesType) else None
    )


def _unary(operation: Callable[..., Any], emit: Callable[..., Any]) -> None:
    apply = _instruction(None, emit)
    overload(operation, jit_options={"forceinline": True})(
        lambda x: (lambda x: apply(x)) if isinstance(x, _LanesType) else None
    )


_binary(operator.and_, lambda b, x, y: b.and_(x, y))
_binary(operator.or_, lambda b, x, y: b.or_(x, y))
_binary(operator.xor, lambda b, x, y: b.xor(x, y))
_binary(operator.add, lambda b, x, y: b.add(x, y))
_binary(operator.sub, lambda b, x, y: b.sub(x, y))
_binary(operator.lshift, lambda b, x, bits: b.shl(x, _splat(b, bits, x.type)))
_binary(operator.rshift, lambda b, x, bits: b.lshr(x, _splat(b, bits, x.type)))
_unary(operator.invert, _invert)
_unary(operator.neg, lambda b, x: b.sub(ir.Constant(x.type, None), x))
