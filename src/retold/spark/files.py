"""Spark fetches the bytes of files, and the local reader parses them, in the executors."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from itertools import groupby
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote

import polars as pl
from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql

from retold.runtime.errors import InputError
from retold.spark.paths import Location, Place, literal
from retold.spark.session import cause_of, configured
from retold.spark.tasks import Frames, gathered
from retold.tables.content import split_suffix
from retold.tables.header import Layout
from retold.tables.read import read_table

_MOST_WHOLE_BYTES = 2**31 - 2**20
_JSON_LINES = (".jsonl", ".ndjson")
_LINES = (".txt", ".text", ".log", ".dat", ".edges", ".edgelist", ".csv", ".tsv", ".tab")
_UNPACKED_BY_SPARK = ("", ".gz", ".bz2", ".zst")


class Sizes(NamedTuple):
    """In bytes. A file longer than `whole` is parsed a block at a time, if its format allows."""

    whole: int = 2**25
    block: int = 2**23
    top: int = 2**18
    piece: int = 2**22


SIZES = Sizes()


class File(NamedTuple):
    address: str
    size: int

    @property
    def name(self) -> str:
        return self.address.removeprefix("file:")

    @property
    def way(self) -> str:
        """How its bytes are fetched."""
        suffix, compression = split_suffix(Path(PurePosixPath(self.address).name))
        is_long = self.size * (5 if compression else 1) > SIZES.whole
        if suffix in (".parquet", ".pq") and not compression:
            return "parquet" if is_long or re.search(r"=[^/]*/", self.address) else "whole"
        if is_long and compression in _UNPACKED_BY_SPARK and suffix in _JSON_LINES + _LINES:
            return "records" if suffix in _JSON_LINES else "lines"
        return "whole"


def list_files(spark: SparkSession, path: Location) -> list[File]:
    """The files that a path, folder or pattern names, in the order of their names."""
    if str(path) == "-":
        raise InputError("Spark cannot read standard input. Name a file or a folder.")
    try:
        place = Place(spark, path)
        pattern = literal(place.address) if place.exists() else place.address
        listing = spark.read.load(pattern, "binaryFile", recursiveFileLookup=True)
        found = listing.select("path", "length").collect()
    except (PySparkException, Py4JJavaError) as error:
        if "PATH_NOT_FOUND" in str(error):
            raise InputError(f"There is no file {str(path)[:200]!r}. Check the path.") from None
        raise InputError(f"Cannot read {path} ({cause_of(error)}). Check the path.") from None
    files = sorted(File(address, size) for address, size in found)
    for file in files:
        if file.way == "whole" and file.size > _MOST_WHOLE_BYTES:
            raise InputError(f"{file.name} is over 2 GB. Save it as Parquet, JSON Lines or CSV.")
    return files


def unsplit(spark: SparkSession) -> AbstractContextManager[None]:
    """Give each file one task: only from its top can a line end be told from one inside quotes."""
    names = ["spark.sql.files.maxPartitionBytes", "spark.sql.files.openCostInBytes"]
    return configured(spark, dict.fromkeys(names, 2**44))


def fetch(spark: SparkSession, way: str, files: Sequence[File], base: str | None) -> DataFrame:
    """Rows, lines or whole files, each with the _file and _start of the stretch that holds it."""
    paths = [literal(file.address) for file in files]
    if way == "parquet":
        reader = spark.read.option("mergeSchema", True)
        rows = (reader.option("basePath", base) if base else reader).parquet(*paths)
    elif way == "whole":
        rows = spark.read.load(paths, "binaryFile")
    else:
        rows = spark.read.text(paths, lineSep="\n")
    cells = {"parquet": sql.col("*"), "whole": sql.col("content")}.get(way)
    return rows.select(
        sql.col("value").cast("binary").alias("content") if cells is None else cells,
        sql.col("_metadata.file_path").alias("_file"),
        sql.col("_metadata.file_block_start").alias("_start"),
    )


def stretches(frames: Frames) -> Iterator[tuple[tuple[str, int], Iterator[pl.DataFrame]]]:
    """Sort a partition's batches by the stretch of a file that they come from."""
    runs = (
        run
        for frame in frames
        for run in frame.partition_by("_file", "_start", as_dict=True, include_key=False).items()
    )
    for (file, start), group in groupby(runs, key=lambda run: run[0]):
        yield (unquote(file), start), (frame for _, frame in group)


def _parse(content: bytes, name: str, layout: Layout, *, unpacked: bool = False) -> pl.DataFrame:
    own = Path(PurePosixPath(name).name)
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, own.stem if unpacked and split_suffix(own)[1] else own)
        copy.write_bytes(content)
        try:
            return read_table(copy, layout)
        except InputError as error:
            raise InputError(str(error).replace(str(copy), name)) from None


def _joined(lines: pl.Series) -> bytes:
    return b"\n".join([*lines, b""])


def _cuts(lines: pl.Series) -> list[int]:
    """Where a block may end: after a filled line, and best with its quotation marks paired."""
    cuts: dict[int, int] = {}
    quotes = _joined(lines).count(b'"')
    for at in range(len(lines), 0, -1):
        line = lines[at - 1]
        if line.strip(b' \t\r,;|"'):
            cuts.setdefault(quotes % 2, at)
        if 0 in cuts and (1 in cuts or at < len(lines) - 1000):
            break
        quotes -= line.count(b'"')
    return [cuts[parity] for parity in sorted(cuts)]


def _table_blocks(lines: Frames, name: str, layout: Layout, sizes: Sizes) -> Frames:
    """Each block is parsed below the top of the file, so all get the same header and separator."""
    top, skipped, passed = b"", 0, 0
    held = pl.Series(dtype=pl.Binary)

    def parse(block: pl.Series) -> pl.DataFrame:
        try:
            return _parse(top + _joined(block), name, layout, unpacked=True).slice(skipped)
        except InputError as error:
            raise InputError(_shifted(str(error), passed, top.count(b"\n"))) from None

    def take(most: int) -> tuple[pl.DataFrame, int]:
        refusals = []
        for cut in _cuts(held[:most]):
            try:
                return parse(held[:cut]), cut
            except InputError as error:
                refusals.append(error)
        if refusals:
            raise refusals[0]
        return pl.DataFrame(), 0

    for batch in gathered(lines, sizes.block):
        held = pl.concat([held, batch.to_series()], rechunk=True)
        if not top:
            first, cut = take(int(held.bin.size().cum_sum().search_sorted(sizes.top)) + 1)
            top, skipped, passed, held = _joined(held[:cut]), first.height, cut, held[cut:]
            yield first
        rows, cut = take(len(held))
        passed, held = passed + cut, held[cut:]
        yield rows
    yield parse(held)


def _shifted(message: str, passed: int, repeated: int) -> str:
    """Count the lines that a message names from the top of the file, not of the block."""

    def shift(found: re.Match[str]) -> str:
        return f"{found[1]}{int(found[2].replace(',', '')) + passed - repeated:,}"

    return re.sub(r"(?i)(\b(?:line|data row) )(\d+(?:,\d{3})*)", shift, message)


def parse_stretch(
    frames: Frames, way: str, file: str, start: int, layout: Layout, sizes: Sizes
) -> Frames:
    name = file.removeprefix("file:")
    if way == "whole":
        yield from (_parse(frame.item(), name, layout) for frame in frames)
    elif way == "lines":
        yield from _table_blocks(frames, name, layout, sizes)
    elif way == "records":
        passed = 0
        for lines in gathered(frames, sizes.block):
            try:
                yield _parse(_joined(lines.to_series()), name, layout, unpacked=True)
            except InputError as error:
                counted = f" Lines are counted from byte {start:,}." if start else ""
                raise InputError(_shifted(str(error), passed, 0) + counted) from None
            passed += lines.height
    else:
        yield from gathered(frames, sizes.block)
