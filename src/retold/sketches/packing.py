"""The bytes of a stored sketch or state: named values, with a version and a checksum.

    "retold", a 2-byte version, the 4-byte size of a JSON header, the header, the arrays, a CRC-32

Numbers are little-endian.
"""

import json
import struct
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from retold.runtime.errors import InputError

VERSION = 1

_MAGIC = b"retold"
_START, _CHECKSUM = struct.Struct("<6sHI"), struct.Struct("<I")
_DTYPES = {name: np.dtype(f"<{name}") for name in ("u1", "u2", "u4", "u8", "i4", "i8", "f4")}


def pack(kind: str, fields: Mapping[str, Any]) -> bytes:
    """Fields are flat arrays, or anything that JSON holds, with bytes allowed."""
    arrays = {name: value for name, value in fields.items() if isinstance(value, np.ndarray)}
    header = {
        "kind": kind,
        "values": {name: value for name, value in fields.items() if name not in arrays},
        "arrays": [[name, array.dtype.str[1:], array.size] for name, array in arrays.items()],
    }
    text = json.dumps(header, separators=(",", ":"), default=lambda raw: {"hex": raw.hex()})
    parts = [np.ascontiguousarray(array, _DTYPES[array.dtype.str[1:]]) for array in arrays.values()]
    start = _START.pack(_MAGIC, VERSION, len(text)) + text.encode()
    body = b"".join([start, *(part.data for part in parts)])
    return body + _CHECKSUM.pack(zlib.crc32(body))


class Damaged(ValueError):
    pass


def require(condition: object) -> None:
    """Kernels check no bounds, so whatever they will trust is checked as it is unpacked."""
    if not condition:
        raise Damaged


def like[T](value: object, model: T) -> T:
    """A stored value, if it has the model's type. An array that is not empty sets the size too."""
    require(type(value) is type(model))
    if isinstance(value, np.ndarray) and isinstance(model, np.ndarray):
        require(value.dtype == model.dtype and model.size in (0, value.size))
    elif isinstance(value, int):
        require(abs(value) < 2**63)
    return value  # type: ignore[return-value]


def _revive(record: dict[str, Any]) -> Any:
    return bytes.fromhex(record["hex"]) if record.keys() == {"hex"} else record


@contextmanager
def unpacked(content: bytes, kind: str) -> Iterator[dict[str, Any]]:
    """Give the fields. If the block trips over them, they are reported as damaged."""
    if not content.startswith(_MAGIC):
        raise InputError(f"This is not a stored {kind}.")
    try:
        _, version, size = _START.unpack_from(content)
        if version > VERSION:
            raise InputError(f"This {kind} has format {version}. Upgrade retold to open it.")
        body = memoryview(content)[: -_CHECKSUM.size]
        require(_CHECKSUM.pack(zlib.crc32(body)) == content[-_CHECKSUM.size :])
        at = _START.size + size
        header = json.loads(content[_START.size : at], object_hook=_revive)
        if header["kind"] != kind:
            raise InputError(f"This is a stored {ascii(header['kind'])[:40]}, not a {kind}.")
        fields = dict(header["values"])
        for name, dtype, count in header["arrays"]:
            fields[name] = np.frombuffer(body, _DTYPES[dtype], count, at).astype(dtype)
            at += fields[name].nbytes
        require(at == len(body))
        yield fields
    except InputError:
        raise
    except ValueError, LookupError, TypeError, ArithmeticError, RecursionError, struct.error:
        raise InputError(f"The stored {kind} is damaged. Restore it from a copy.") from None
