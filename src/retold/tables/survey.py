"""One quick pass over JSON, before Polars parses it.

It measures the nesting, which can overflow Polars' stack. It also picks out the few lines that
show every field and every type: to see them all, Polars would parse the whole file twice.
"""

from typing import NamedTuple

import numpy as np

from retold.runtime.arrays import Bytes, Hashes, Ints
from retold.runtime.bits import mix
from retold.runtime.jit import bare_kernel, inline
from retold.runtime.limits import MAX_NESTING
from retold.tables.mixed import WIDE_DIGITS

_MOST_EXAMPLES = 4096
_SEEN_SLOTS = 2**16
_STRIDE = 32
_QUOTE, _BACKSLASH, _NEWLINE, _COLON, _COMMA, _SPACE = b'"\\\n:, '
_OPEN_LIST, _OPEN_OBJECT, _CLOSE_LIST, _CLOSE_OBJECT = b"[{]}"
# A value's type shows in the marks that it is written with: quotes, a point, the n of null.
_MARKS = np.zeros(256, np.uint64)
_MARKS[list(b'"[{-.eEtfn')] = 2 << np.arange(10)
_MARKS[list(b"0123456789")] = 1
_WIDE = np.uint64(2**11)


class Survey(NamedTuple):
    too_deep: bool
    # Lines from which to infer the schema: all of them, if they are too varied to choose from.
    examples: bytes


@inline
def _is_plain_stride(content: Bytes, start: int) -> bool:
    marks = np.uint8(0)
    for at in range(_STRIDE):  # No early exit, so that LLVM makes it two vector compares.
        byte = content[np.uint64(start + at)]
        marks |= np.uint8((byte == _QUOTE) | (byte == _NEWLINE))
    return not marks


@inline
def _string_end(content: Bytes, at: int) -> int:
    while True:
        while at + _STRIDE <= content.size and _is_plain_stride(content, at):
            at += _STRIDE
        while at < content.size:
            if content[np.uint64(at)] == _QUOTE or content[np.uint64(at)] == _NEWLINE:
                break
            at += 1
        backslashes = 0
        while content[at - backslashes - 1] == _BACKSLASH:
            backslashes += 1
        if at == content.size or backslashes % 2 == 0:
            return at
        at += 1


@inline
def _extend(path: np.uint64, content: Bytes, start: int, stop: int) -> np.uint64:
    for at in range(np.uint64(start), np.uint64(stop)):
        path = (path ^ content[at]) * np.uint64(0x100000001B3)
    return mix(path)


@bare_kernel
def _scan(content: Bytes, parents: Hashes, seen: Hashes, examples: Ints) -> int:
    """List the starts of lines that have a new type at some path. Give -1 if nested too deep."""
    at = depth = count = line = token = digits = 0
    path = marks = np.uint64(0)
    while at < content.size:
        byte = content[np.uint64(at)]
        marks |= _MARKS[byte]
        digits += _MARKS[byte] == 1
        opens = byte in (_OPEN_LIST, _OPEN_OBJECT)
        closes = byte in (_CLOSE_LIST, _CLOSE_OBJECT)
        if byte == _QUOTE:
            at = _string_end(content, at + 1)
        elif byte == _NEWLINE:
            line = at + 1
        elif byte == _COLON and depth > 0:
            path = _extend(parents[depth - 1], content, token, at)
            marks, token, digits = np.uint64(0), at + 1, 0
        elif opens or closes or byte == _COMMA:
            shape = mix(path + marks + _WIDE * np.uint64(digits >= WIDE_DIGITS))
            slot = shape % np.uint64(_SEEN_SLOTS)
            if seen[slot] != shape and count < examples.size:
                seen[slot] = shape
                if count == 0 or examples[count - 1] != line:
                    examples[count] = line
                    count += 1
            if opens:
                if depth == MAX_NESTING:
                    return -1
                parents[depth], path = path, mix(path + np.uint64(byte))
                depth += 1
            elif closes and depth > 0:
                depth -= 1
                path = parents[depth]
            marks, token, digits = np.uint64(0), at + 1, 0
        at += 1
    return count


@bare_kernel
def _break_array(content: Bytes) -> bool:
    """Give each record a line, in place. False if this is anything but one array of objects."""
    at = depth = arrays = 0
    while at < content.size:
        byte = content[np.uint64(at)]
        if byte <= _SPACE:
            content[at] = _SPACE
        elif depth == 0 and (byte != _OPEN_LIST or arrays):
            return False
        elif depth == 0 or (depth == 1 and byte == _CLOSE_LIST):
            content[at], depth, arrays = _SPACE, 1 - depth, 1
        elif depth == 1 and byte == _COMMA:
            content[at] = _NEWLINE
        elif depth == 1 and byte != _OPEN_OBJECT:
            return False
        elif byte == _QUOTE:
            at = _string_end(content, at + 1)
            if at == content.size or content[at] == _NEWLINE:
                return False
        else:
            depth += (byte in (_OPEN_LIST, _OPEN_OBJECT)) - (byte in (_CLOSE_LIST, _CLOSE_OBJECT))
        at += 1
    return depth == 0 and arrays == 1


def array_as_lines(content: bytes) -> bytes | None:
    """Polars' own reader of arrays would turn false into 0 in a field of mixed types."""
    lines = np.frombuffer(content, np.uint8).copy()
    return lines.tobytes() if _break_array(lines) else None


def survey_json(content: bytes) -> Survey:
    starts = np.empty(_MOST_EXAMPLES, np.int64)
    parents, seen = np.empty(MAX_NESTING, np.uint64), np.zeros(_SEEN_SLOTS, np.uint64)
    count = _scan(np.frombuffer(content, np.uint8), parents, seen, starts)
    if count in (-1, _MOST_EXAMPLES):
        return Survey(count == -1, content)
    lines = (content[start : content.find(b"\n", start) + 1 or None] for start in starts[:count])
    return Survey(False, b"".join(lines))
