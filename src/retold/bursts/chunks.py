"""The whole lines of a file or a pipe, as soon as they come."""

import io
import lzma
import sys
import zlib
from collections.abc import Generator, Iterator
from compression import zstd
from contextlib import closing, suppress
from contextvars import copy_context
from pathlib import Path
from queue import Empty, Full, Queue
from threading import Event, Thread

from retold.runtime.errors import InputError
from retold.runtime.limits import MAX_TEXT_BYTES
from retold.tables.content import COMPRESSIONS, STANDARD_INPUT, split_suffix

CHUNK = 1 << 21
LONGEST_LINE = MAX_TEXT_BYTES
# What stands for a line that is too long. It is not UTF-8, so it counts as broken.
_TOO_LONG = b"\xff"
_TICK = 0.2
_PIPE_READ = 1 << 16


class Ahead[T]:
    """Run a generator on its own thread, at most `depth` items ahead."""

    def __init__(self, items: Generator[T], depth: int) -> None:
        self._queue: Queue[T | BaseException] = Queue(depth)
        self._closed = Event()
        # A daemon, since nothing can wake a thread that waits on a silent pipe.
        self.thread = Thread(target=copy_context().run, args=(self._fill, items), daemon=True)
        self.thread.start()

    def _put(self, item: T | BaseException) -> bool:
        while not self._closed.is_set():
            with suppress(Full):
                self._queue.put(item, timeout=_TICK)
                return True
        return False

    def _fill(self, items: Generator[T]) -> None:
        try:
            with closing(items):
                while self._put(next(items)):
                    pass
        except BaseException as end:
            self._put(end)

    def __iter__(self) -> Iterator[T]:
        return self

    def __next__(self) -> T:
        item = self._queue.get()
        if isinstance(item, BaseException):
            raise item
        return item

    def ready(self, wait: float) -> list[T]:
        """All that has come, after waiting so long for the first item."""
        items: list[T] = []
        with suppress(Empty):
            while len(items) < self._queue.maxsize:
                item = self._queue.get(timeout=0 if items else wait)
                if not isinstance(item, BaseException):
                    items.append(item)
                    continue
                if not items:
                    raise item
                self._queue.put(item)
                break
        return items

    def close(self) -> None:
        self._closed.set()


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
        except (OSError, EOFError, zlib.error, zstd.ZstdError, lzma.LZMAError) as error:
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
