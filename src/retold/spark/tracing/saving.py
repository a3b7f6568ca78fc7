"""Save the shards' parts wherever Spark can reach, then the manifest that makes them a study."""

import os
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import polars as pl
from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession
from pyspark.sql import functions as sql

from retold.runtime.errors import InputError
from retold.runtime.progress import stage
from retold.spark.paths import Location, Place, local_path
from retold.spark.session import cause_of
from retold.spark.shards.parcels import LINE_END
from retold.spark.shards.steps import Mail
from retold.spark.tracing.parts import FILES, Part, encode
from retold.study.folder import MANIFEST, Change, Manifest, changing, check_target


class FarChange:
    """As `Change`, for a new folder on another file system. It is no study until it is complete."""

    def __init__(self, folder: Place) -> None:
        self.folder, self.manifest = folder, Manifest(generation=1)

    def describe(self, options: dict[str, Any], evidence: dict[str, Any]) -> None:
        self.manifest = replace(self.manifest, options=options, evidence=evidence)

    def _place(self, table: str, checksum: int) -> Place:
        self.manifest.checksums[part := self.manifest.name_part(table)] = checksum
        (self.folder / table).make_folder()
        return self.folder / part

    def append(self, table: str, frame: pl.DataFrame) -> None:
        content = encode(frame)
        self._place(table, zlib.crc32(content)).write(content)

    def adopt(self, table: str, folder: Place, checksum: int) -> None:
        [name] = (name for name in folder.names() if name.startswith("part-"))
        (folder / name).move_to(self._place(table, checksum))


@contextmanager
def _changing_far(spark: SparkSession, output: Location) -> Iterator[FarChange]:
    try:
        folder = Place(spark, output)
        if folder.exists() and (not folder.is_folder() or folder.names()):
            raise InputError(f"{output} exists. Off this machine, give -o a new or empty folder.")
        folder.make_folder()
    except (PySparkException, Py4JJavaError) as error:
        raise InputError(f"Cannot write {output} ({cause_of(error)}). Check the path.") from None
    try:
        yield (change := FarChange(folder))
        (folder / ".manifest").write(change.manifest.to_json().encode())
        (folder / ".manifest").move_to(folder / MANIFEST)
    except BaseException:
        folder.remove()
        raise


@contextmanager
def changing_study(
    spark: SparkSession, output: Location, inputs: Sequence[object]
) -> Iterator[Change | FarChange]:
    if path := local_path(output):
        check_target(path, [local_path(d) for d in inputs if isinstance(d, str | os.PathLike)])
    with changing(path) if path else _changing_far(spark, output) as change:
        yield change


def save_parts(mails: Sequence[Mail], change: Change | FarChange) -> Counter[str]:
    """Give the number of rows of each table."""
    parcels, sizes = sum(mails[1:], mails[0]).parcels, Counter[str]()
    home = (
        Place(parcels.sparkSession, change.draft) if isinstance(change, Change) else change.folder
    )
    saved, name = home / "parts", sql.substr("name", sql.lit(len(FILES) + 1))
    lines = parcels.where(parcels["name"].startswith(FILES)).select(
        name.alias("part"), "serial", parcels["rows"].cast("string")
    )
    with stage("Writing the study"):
        writer = lines.sortWithinPartitions("part", "serial").drop("serial").write
        writer = writer.partitionBy("part").option("maxRecordsPerFile", 0)
        writer.text(saved.address, "none", LINE_END.decode())
        names = (name.removeprefix("part=") for name in saved.names() if name.startswith("part="))
        for part in sorted(map(Part.named, names)):
            folder = f"part={part.name}"
            if isinstance(change, Change):
                [file] = (change.draft / "parts" / folder).glob("part-*")
                change.adopt(part.table, file, part.checksum)
            else:
                change.adopt(part.table, saved / folder, part.checksum)
            sizes[part.table] += part.rows
        saved.remove()
    return sizes
