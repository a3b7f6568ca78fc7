"""The whole lines of a file or a pipe, as soon as they come."""

import io
import sys
from collections.abc import Generator
from contextlib import closing, suppress
from pathlib import Path

from retold.runtime.ahead import Ahead
from retold.runtime.errors import InputError
from retold.runtime.limits import MAX_TEXT_BYTES
from retold.tables.content import COMPRESSIONS, DAMAGED, STANDARD_INPUT, split_suffix

CHUNK = 1 << 21
LONGEST_LINE = MAX_TEXT_BYTES
# What stands for a line that is too long. It is not UTF-8, so it counts as broken.
_TOO_LONG = b"\xff"
_TICK = 0.2
_PIPE_READ = 1 << 16


def is_live(path: Path) -> bool:
    return path == STANDARD_INPUT or path.is_fifo() or path.is_char_device()


def read_blocks(path: Path, size: int) -> Generator[bytes]:
    if path == STANDARD_INPUT:
        file = io.FileIO(sys.stdin.fileno(), closefd=False)
    else:
        file = COMPRESSIONS.get(split_suffix(path)[1], io.FileIO)(path, "rb")
    with file:
        try:
            while block := file.read(size):
                yield block
        except DAMAGED as error:
            raise InputError(f"Cannot read {path} to its end ({error}). Copy it again.") from None


def _as_they_come(path: Path) -> Generator[bytes]:
    """What a pipe has brought since the last look, which may be nothing."""
    blocks = Ahead(read_blocks(path, _PIPE_READ), CHUNK // _PIPE_READ)
    with closing(blocks), suppress(StopIteration):
        while True:
            yield b"".join(blocks.ready(_TICK))


def _unpacked(path: Path) -> Generator[bytes]:
    with closing(Ahead(read_blocks(path, CHUNK), 1)) as blocks:
        yield from blocks


def read_chunks(path: Path) -> Generator[bytes]:
    """Runs of whole lines. A quiet pipe gives an empty one several times a second."""
    rest, skipping = bytearray(), False
    with closing(_as_they_come(path) if is_live(path) else _unpacked(path)) as blocks:
        for block in blocks:
            if skipping:
                _, found, block = block.partition(b"\n")
                block, skipping = found + block, not found
            cut = block.rfind(b"\n") + 1 or block.rfind(b"\r") + 1
            yield b"".join([rest, memoryview(block)[:cut]]) if cut else b""
            if cut:
                rest.clear()
            rest += block[cut:]
            if len(rest) > LONGEST_LINE:
                rest, skipping = bytearray(_TOO_LONG), True
    if rest:
        yield bytes(rest)
