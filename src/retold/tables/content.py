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
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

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
PACKED_STARTS = {b"\x1f\x8b": ".gz", b"(\xb5/\xfd": ".zst", b"BZh91AY": ".bz2", b"\xfd7zXZ": ".xz"}
DAMAGED = (OSError, EOFError, zlib.error, zstd.ZstdError, lzma.LZMAError)
# Latin code pages are too alike to tell apart, so Windows-1252 is the only one.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"),
    *("cp1251", "koi8-r", "cp1253", "cp1255", "cp1256"),
    *("cp932", "euc-jp", "cp949", "gb18030", "big5"),
)
# Only its ending is used: a browser leans to the code page of a site's country.
_WESTERN = "https://example.uk"
_BLOCK = 2**22


class Damaged(InputError):
    """A packed file that breaks off."""


def split_suffix(path: Path) -> tuple[str, str]:
    """The extensions that name the format and the compression. Either may be empty."""
    last = path.suffix.lower()
    return (Path(path.stem).suffix.lower(), last) if last in COMPRESSIONS else (last, "")


def _blocks(
    source: Path | IO[bytes], compression: str, packed: int, block_size: int
) -> Iterator[bytes]:
    size, block = 0, bytearray()
    with COMPRESSIONS[compression](source) as file:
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


def unpack(path: Path, block_size: int = _BLOCK) -> Iterator[bytes]:
    """The file's content, a block at a time. A damaged file gives what it can first."""
    if compression := split_suffix(path)[1]:
        yield from _blocks(path, compression, path.stat().st_size, block_size)
        return
    with path.open("rb") as plain:
        yield from iter(lambda: plain.read(block_size), b"")


def require_room(size: int) -> None:
    """For a file of which so many bytes are held at once."""
    require_memory(size, "It", "Split it, or use a larger machine or --engine spark.")


def _joined(blocks: Iterator[bytes], packed: int) -> bytes:
    content = io.BytesIO()
    for block in blocks:
        check_unpacked_size(content.tell() + content.write(block), packed)
        require_room(content.tell())
    return content.getvalue()


def unpacked(content: bytes) -> bytes:
    """For what has no extension to say that it is packed."""
    for start, compression in PACKED_STARTS.items():
        if content.startswith(start):
            size = len(content)
            return _joined(_blocks(io.BytesIO(content), compression, size, _BLOCK), size)
    return content


def read_content(path: Path) -> bytes:
    if path == STANDARD_INPUT:
        return unpacked(sys.stdin.buffer.read())
    if split_suffix(path)[1]:
        return _joined(unpack(path), path.stat().st_size)
    require_room(path.stat().st_size)
    return unpacked(path.read_bytes())


@contextmanager
def unzipped(path: Path) -> Iterator[Path]:
    """Its only file, or else a folder of them."""
    import zipfile

    with TemporaryDirectory(prefix="retold-") as folder:
        try:
            with zipfile.ZipFile(path) as archive:
                sizes = (member.file_size for member in archive.infolist())
                check_unpacked_size(sum(sizes), path.stat().st_size)
                archive.extractall(folder)
        except zipfile.BadZipFile, RuntimeError, EOFError, zlib.error, lzma.LZMAError:
            raise InputError("It is not a whole .zip, or has a password. Unpack it.") from None
        files = [file for file in Path(folder).rglob("[!.]*") if file.is_file()]
        is_alone = len(files) == 1 and split_suffix(files[0])[0] != ".zip"
        yield files[0] if is_alone else Path(folder)


def _refuse_to_garble(content: bytes) -> None:
    """One cut letter makes UTF-8 pass for a code page, in which every other would be misread."""
    text = content.decode(errors="replace")
    beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    if 0 < 4 * text.count("\ufffd") < beyond_ascii:
        line = text.count("\n", 0, text.index("\ufffd")) + 1
        raise InputError(
            f"It is UTF-8 with broken letters, first on line {line:,}. Mend them, or drop them "
            "with: iconv -c -f utf-8 -t utf-8"
        )


def as_utf8(content: bytes) -> bytes:
    """A table or a list."""
    import chardet

    found = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS)
    if (encoding := found["encoding"]) in ("ascii", "utf-8", None):
        return content
    if encoding.lower().startswith("utf"):
        return content.decode(encoding).encode()
    _refuse_to_garble(content)
    text = content.decode(encoding)
    if word := re.search(r"[^\0-\x7f].{,20}", text):
        warn(f"The input was read as {encoding}. If {word[0]!r} looks wrong, save it as UTF-8.")
    return text.encode()


def decode(content: bytes, content_type: str | None = None) -> str:
    """One document, as a browser would read it."""
    from w3lib.encoding import html_to_unicode

    return html_to_unicode(content_type, content, url=_WESTERN)[1]
