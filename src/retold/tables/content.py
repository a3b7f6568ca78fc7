"""A file's bytes: read, unpacked, and turned into text."""

import bz2
import gzip
import io
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from compression import zstd
from pathlib import Path
from typing import Any

from retold.runtime.errors import InputError
from retold.runtime.limits import check_packing, check_unpacked_size
from retold.runtime.memory import require_memory
from retold.runtime.progress import warn

STANDARD_INPUT = Path("-")
COMPRESSIONS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".zst": zstd.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
DAMAGED = (OSError, EOFError, zlib.error, zstd.ZstdError, lzma.LZMAError)
# With the rarer code pages among these, short Western text is often taken for one of them.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "iso8859-1", "iso8859-2"),
    *(f"cp{page}" for page in (*range(1250, 1258), 866, 874, 932, 949)),
    *("koi8-r", "euc-jp", "gb18030", "big5"),
)
# What senders mean by these names.
_SUPERSETS = {
    "utf-8": "utf-8-sig",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
    "gbk": "gb18030",
    "iso8859-11": "cp874",
}
_BLOCK = 2**22


class Damaged(InputError):
    """A packed file that breaks off."""


def split_suffix(path: Path) -> tuple[str, str]:
    """The extensions that name the format and the compression. Either may be empty."""
    last = path.suffix.lower()
    return (Path(path.stem).suffix.lower(), last) if last in COMPRESSIONS else (last, "")


def unpack(path: Path, block_size: int = _BLOCK) -> Iterator[bytes]:
    """The file's content, a block at a time. A damaged file gives what it can first."""
    if not (compression := split_suffix(path)[1]):
        with path.open("rb") as plain:
            yield from iter(lambda: plain.read(block_size), b"")
        return
    size, packed, block = 0, path.stat().st_size, bytearray()
    with COMPRESSIONS[compression](path) as file:
        try:
            while piece := file.read1(block_size):
                check_packing(size := size + len(piece), packed)
                block += piece
                if len(block) >= block_size:
                    yield bytes(block)
                    block.clear()
        except DAMAGED:
            yield bytes(block)
            raise Damaged(f"It is not a whole {compression} file. Copy it again.") from None
    yield bytes(block)


def require_room(size: int) -> None:
    """For a file of which so many bytes are held at once."""
    require_memory(size, "It", "Split it, or use a larger machine or --engine spark.")


def read_content(path: Path) -> bytes:
    if path == STANDARD_INPUT:
        return sys.stdin.buffer.read()
    if not split_suffix(path)[1]:
        require_room(path.stat().st_size)
        return path.read_bytes()
    content, packed = io.BytesIO(), path.stat().st_size
    for block in unpack(path):
        check_unpacked_size(content.tell() + content.write(block), packed)
        require_room(content.tell())
    return content.getvalue()


def _encoding(content: bytes) -> str:
    import chardet

    found = chardet.detect(
        content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS, prefer_superset=True
    )
    return found["encoding"] or "utf-8"


def as_utf8(content: bytes) -> bytes:
    if (encoding := _encoding(content)) == "utf-8":
        return content
    text = content.decode(encoding)
    if not encoding.lower().startswith("utf") and (word := re.search(r"[^\0-\x7f].{,20}", text)):
        warn(f"The input was read as {encoding}. If {word[0]!r} looks wrong, save it as UTF-8.")
    return text.encode()


def decode(content: bytes, charset: str | None = None) -> str:
    """One document, by the character set that it came with, as a browser would read it."""
    from resiliparse.parse.encoding import map_encoding_to_html5

    known = charset and map_encoding_to_html5(charset, fallback_utf8=False)
    encoding = _SUPERSETS.get(known, known) if known else _encoding(content)
    return content.decode(encoding, "replace")
