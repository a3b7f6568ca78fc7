"""A file's bytes: read, unpacked, and turned into UTF-8."""

import bz2
import gzip
import io
import lzma
import sys
import zlib
from collections.abc import Callable
from compression import zstd
from pathlib import Path
from typing import Any

from retold.runtime.errors import InputError
from retold.runtime.progress import warn

STANDARD_INPUT = Path("-")
MAX_UNPACKED_BYTES = 4 * 2**30
# Text packs to about a fifth. A file far beyond that is refused before it fills the memory.
_ALWAYS_UNPACKED, _MAX_RATIO = 2**29, 200
COMPRESSIONS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".zst": zstd.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
DAMAGED = (OSError, EOFError, zlib.error, zstd.ZstdError, lzma.LZMAError)
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_BLOCK = 2**20


def split_suffix(path: Path) -> tuple[str, str]:
    """The extensions that name the format and the compression. Either may be empty."""
    last = path.suffix.lower()
    return (Path(path.stem).suffix.lower(), last) if last in COMPRESSIONS else (last, "")


def check_unpacked_size(size: int, packed: int) -> None:
    limit = min(MAX_UNPACKED_BYTES, max(_ALWAYS_UNPACKED, _MAX_RATIO * packed))
    if size > limit:
        raise InputError(f"It unpacks to over {limit // 2**20:,} MB. Unpack it first, or split it.")


def read_content(path: Path) -> bytes:
    if path == STANDARD_INPUT:
        return sys.stdin.buffer.read()
    if not (compression := split_suffix(path)[1]):
        return path.read_bytes()
    content, packed = io.BytesIO(), path.stat().st_size
    with COMPRESSIONS[compression](path) as file:
        try:
            while block := file.read(_BLOCK):
                check_unpacked_size(content.tell() + content.write(block), packed)
        except DAMAGED:
            raise InputError(f"It is not a whole {compression} file. Copy it again.") from None
    return content.getvalue()


def as_utf8(content: bytes) -> bytes:
    import chardet

    found = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS)
    if (encoding := found["encoding"]) in ("utf-8", None):
        return content
    text = content.decode(encoding)
    if encoding == "Windows-1252" and not text.isascii():
        warn("The input is not UTF-8, so it was read as Windows-1252 (Western European).")
    return text.encode()
