"""Files and folders on any file system that Spark can reach."""

import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pyspark.sql import SparkSession

from retold.runtime.errors import InputError

type Location = str | os.PathLike[str]

_SCHEME = re.compile(r"[A-Za-z][\w+.-]+:/")


@dataclass(frozen=True)
class Address:
    """A path like a Path, which would turn s3a://bucket into s3a:/bucket."""

    text: str

    def __fspath__(self) -> str:
        return self.text

    __str__ = __fspath__


def address(path: Location) -> str:
    """A path without a scheme is on the driver's file system, as it is for the local engine."""
    text = os.fspath(path)
    return text if _SCHEME.match(text) else f"file:{Path(text).absolute()}"


def local_path(path: Location) -> Path | None:
    found = re.fullmatch(r"file:(?://)?(/.*)", address(path), re.DOTALL)
    return Path(found[1]) if found else None


def literal(path: str) -> str:
    """Spark reads every path as a pattern."""
    return re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", path)


class Place:
    """One path in Hadoop's file systems."""

    def __init__(self, spark: SparkSession, path: Location) -> None:
        self.spark = spark
        self.address = address(path)
        java: Any = spark._jvm
        self._path = java.org.apache.hadoop.fs.Path(self.address)
        self._files = self._path.getFileSystem(spark._jsparkSession.sessionState().newHadoopConf())
        if local_path(path):  # Without this, Hadoop hides and keeps a checksum beside each file.
            self._files = self._files.getRawFileSystem()

    def __truediv__(self, name: str) -> Place:
        return Place(self.spark, f"{self.address.rstrip('/')}/{name}")

    def exists(self) -> bool:
        return bool(self._files.exists(self._path))

    def is_folder(self) -> bool:
        return bool(self._files.isDirectory(self._path))

    def overlaps(self, other: Place) -> bool:
        """Whether the two are the same, or one lies in the other."""
        a, b = (
            f"{local.resolve() if (local := local_path(place.address)) else place._path}/"
            for place in (self, other)
        )
        return a.startswith(b) or b.startswith(a)

    def names(self) -> list[str]:
        return sorted(status.getPath().getName() for status in self._files.listStatus(self._path))

    def make_folder(self) -> None:
        self._files.mkdirs(self._path)

    def remove(self) -> None:
        self._files.delete(self._path, True)

    def remove_at_exit(self) -> None:
        self._files.deleteOnExit(self._path)

    def move_to(self, target: Place) -> None:
        if not self._files.rename(self._path, target._path):
            raise InputError(f"Cannot write {target.address}. Choose another place.")

    def write(self, content: bytes) -> None:
        stream = self._files.create(self._path, True)
        stream.write(content)
        stream.close()

    @contextmanager
    def draft(self) -> Iterator[Place]:
        """A free name beside this one, of which nothing is left afterwards."""
        parent = self._path.getParent().toString()
        draft = Place(self.spark, parent) / f".{secrets.token_hex(4)}.draft"
        try:
            yield draft
        finally:
            draft.remove()

    def replace_with(self, new: Place) -> None:
        """Hadoop cannot rename onto a path, so the old one steps aside until the new one is in."""
        if not self.exists():
            new.move_to(self)
            return
        with self.draft() as old:
            self.move_to(old)
            try:
                new.move_to(self)
            except BaseException:
                old.move_to(self)
                raise
