"""A long edge list of numbers, read a block at a time: as strings it is four times the size."""

from collections.abc import Callable
from pathlib import Path

import polars as pl

from retold.runtime.limits import check_unpacked_size
from retold.tables.content import COMPRESSIONS, DAMAGED, split_suffix
from retold.tables.header import Layout

LONG_BYTES = 2**23
BLOCK_BYTES = 2**25
_NUMBERS = b"0123456789.+-eE \t,;|\r\n"


def _narrow(column: pl.Series) -> pl.Series:
    """Integers, if they give the same text back."""
    for dtype in (pl.Int32, pl.Int64):
        integers = column.cast(dtype, strict=False)
        if not integers.has_nulls():
            return integers if (integers.cast(pl.String) == column).all() else column
    return column


def read_in_blocks(
    path: Path, layout: Layout, parse: Callable[[bytes, Layout], pl.DataFrame]
) -> pl.DataFrame | None:
    """None if the file is short, or has more than numbers past its top, or is not whole."""
    if (packed := path.stat().st_size) < LONG_BYTES:
        return None
    compression = split_suffix(path)[1]
    try:
        with COMPRESSIONS.get(compression, open)(path, "rb") as file:
            top = file.read(LONG_BYTES // 16) + file.readline(BLOCK_BYTES)
            if not top.isascii() or top[len(top) // 2 :].translate(None, _NUMBERS):
                return None
            frames = [parse(top, layout).map_columns(pl.selectors.all(), _narrow)]
            while block := file.read(BLOCK_BYTES):
                rest = file.readline(BLOCK_BYTES)
                if compression:
                    check_unpacked_size(file.tell(), packed)
                if len(rest) == BLOCK_BYTES or (block := block + rest).translate(None, _NUMBERS):
                    return None
                frame = parse(block, Layout(edges=True, header=False))
                if frame.is_empty():
                    continue
                if frame.width != frames[0].width:
                    return None
                frame.columns = frames[0].columns
                frames.append(frame.map_columns(pl.selectors.all(), _narrow))
    except DAMAGED:
        return None
    return pl.concat(frames, how="vertical_relaxed")
