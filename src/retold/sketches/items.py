"""Items, and a 64-bit hash of them that is the same on every machine.

Stored sketches hold these hashes, so a change here is a change of their format.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import polars as pl
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from retold.runtime.arrays import Array, Hashes, Ints
from retold.runtime.bits import mix
from retold.runtime.errors import InputError
from retold.runtime.integers import signed
from retold.runtime.jit import bare_kernel, inline, kernel
from retold.runtime.threads import run_blocks

type Item = str | bytes | int
type Items = Iterable[Any]

_BLOCK = 1 << 16
_INLINE_BYTES = 12  # An Arrow string view holds this many bytes itself.
_ONE, _OTHER = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xD6E8FEB86659FD93)
_KINDS = "Give strings, bytes or 64-bit integers, all of one kind."


def _reader(bits: int) -> Any:
    """Make an intrinsic that reads an unsigned integer at any address."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.IntType(bits)
        value = builder.load(builder.inttoptr(args[0], kind.as_pointer()), align=1, typ=kind)
        return builder.zext(value, ir.IntType(64))

    return intrinsic(lambda context, address: (types.uint64(types.int64), emit))


def _high_product(context: Any, a: Any, b: Any) -> Any:
    """The high 64 bits of a product. Of a hash and a size, that is a fair slot."""

    def emit(target: Any, builder: Any, signature: Any, args: Any) -> Any:
        wide = ir.IntType(128)
        product = builder.mul(builder.zext(args[0], wide), builder.zext(args[1], wide))
        return builder.trunc(builder.lshr(product, wide(64)), ir.IntType(64))

    return types.uint64(types.uint64, types.uint64), emit


_read1, _read4, _read8 = _reader(8), _reader(32), _reader(64)
high_product: Any = intrinsic(_high_product)


@inline
def _fold(a: Any, b: Any) -> Any:
    # With the factors added, a factor of zero does not erase the other.
    return (high_product(a, b) ^ a * b) + a + (b << np.uint64(23) | b >> np.uint64(41))


@inline
def _hash_bytes(at: int, size: int, key: Any) -> np.uint64:
    state, end = (key + np.uint64(size)) * _ONE, at + size
    first = last = np.uint64(0)
    if size > 16:
        while at < end - 16:
            state = _fold(_read8(at) ^ key, _read8(at + 8) ^ state)
            at += 16
        first, last = _read8(end - 16), _read8(end - 8)
    elif size >= 8:
        first, last = _read8(at), _read8(end - 8)
    elif size >= 4:
        first, last = _read4(at), _read4(end - 4)
    elif size:
        first, last = _read1(at) << np.uint64(8) | _read1(at + size // 2), _read1(end - 1)
    return mix(_fold(first ^ key, last ^ state))


@inline
def _key(seed: int) -> np.uint64:
    return mix(np.uint64(seed) + _OTHER)


@bare_kernel
def _hash_views(views: int, buffers: Ints, seed: int, out: Hashes) -> None:
    key = _key(seed)
    for row in range(out.size):
        view = views + 16 * row
        size, at = signed(_read4(view)), view + 4
        if size > _INLINE_BYTES:
            at = buffers[_read4(view + 8)] + signed(_read4(view + 12))
        out[row] = _hash_bytes(at, size, key)


@bare_kernel
def _hash_integers(values: Array, seed: int, out: Hashes) -> None:
    key = _key(seed)
    for row in range(out.size):
        out[row] = mix(mix(values[row] ^ key) + key)


@kernel
def hash_content(content: Any, seed: int, out: Hashes) -> None:
    address = signed(np.frombuffer(content, np.uint8).ctypes.data)
    out[0] = _hash_bytes(address, len(content), _key(seed))


def as_item(value: object) -> Item:
    if isinstance(value, str):
        if value.isascii() or value.encode(errors="replace").decode() == value:
            return str(value)
    elif isinstance(value, bytes):
        return bytes(value)
    elif isinstance(value, int | np.integer) and -(2**63) <= int(value) < 2**64:
        return int(value)
    raise InputError(f"A sketch cannot take {ascii(value)[:60]}. {_KINDS}")


def as_series(values: Items, advice: str = _KINDS) -> pl.Series:
    """Any column or iterable as a Polars series without nulls."""
    if isinstance(values, str | bytes):
        raise InputError("This takes a list or a column, not one string. Put it in a list.")
    try:
        if not isinstance(values, pl.Series):
            is_column = isinstance(values, list) or hasattr(values, "__array__")
            values = pl.Series(values if is_column else list(values))
    except TypeError, ValueError, OverflowError, RuntimeError, pl.exceptions.PolarsError:
        raise InputError(f"The values are not one column. {advice}") from None
    if values.has_nulls():
        raise InputError(f"{values.null_count():,} of the values are missing. Drop or fill them.")
    return values


def with_repeats(items: Items) -> Items:
    return items.elements() if isinstance(items, Counter) else items


def as_column(items: Items) -> pl.Series:
    column = as_series(items)
    if column.dtype in (pl.String, pl.Binary):
        return column
    if column.is_empty() or column.dtype in (pl.Categorical, pl.Enum):
        return column.cast(pl.String)
    if not column.dtype.is_integer():
        raise InputError(f"A sketch cannot take values of type {column.dtype}. {_KINDS}")
    for end in (column.min(), column.max()):
        as_item(end)
    return column


def hash_item(item: object, seed: int) -> Hashes:
    """The hash of one item, in an array."""
    out, item = np.empty(1, np.uint64), as_item(item)
    if isinstance(item, int):
        _hash_integers(np.array([item % 2**64], np.uint64), seed, out)
    else:
        hash_content(item.encode() if isinstance(item, str) else item, seed, out)
    return out


def _hash_block(column: pl.Series, seed: int) -> Hashes:
    out = np.empty(len(column), np.uint64)
    if column.dtype.is_integer():
        values = column.cast(pl.UInt64, wrap_numerical=True).to_numpy(writable=True)
        _hash_integers(values, seed, out)
    elif out.size:
        strings = column.to_arrow(compat_level=pl.CompatLevel.newest())
        _, views, *data = strings.buffers()
        buffers = np.array([buffer.address if buffer else 0 for buffer in data], np.int64)
        _hash_views(views.address + 16 * strings.offset, buffers, seed, out)
    return out


def map_hashes[R](work: Callable[[Hashes], R], column: pl.Series, seed: int) -> list[R]:
    """Call work on the hashes of each block of a column, on all threads. There is always one."""
    return run_blocks(
        lambda start, stop: work(_hash_block(column.slice(start, stop - start), seed)),
        max(len(column), 1),
        _BLOCK,
    )


def hash_column(column: pl.Series, seed: int) -> Hashes:
    return np.concatenate(map_hashes(lambda hashes: hashes, column, seed))
