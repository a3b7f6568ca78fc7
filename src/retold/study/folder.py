"""The study folder: immutable Parquet parts, and a manifest that lists the live ones."""

import json
import mmap
import os
import re
import secrets
import shutil
import zlib
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, BinaryIO, Literal, Self

import polars as pl

from retold.runtime.errors import InputError
from retold.runtime.locks import FOLDER_LOCK, taking_turns
from retold.runtime.staging import DRAFT_PREFIX, staged
from retold.runtime.threads import thread_count
from retold.tables.folders import STUDY_MANIFEST

type Compression = Literal["lz4", "uncompressed"]

FORMAT = 1
MANIFEST = STUDY_MANIFEST

_INCOMING = ".incoming"
_GROUP_BYTES, _GROUP_ROWS = 1 << 23, 1 << 18
_PART = re.compile(r"(evidence/)?[a-z_]+/\d+-[0-9a-f]{8}\.parquet")
# A larger part is not checked for the sake of a few of its columns.
_ALWAYS_CHECKED = 2**26


@dataclass(frozen=True)
class Manifest:
    format: int = FORMAT
    # Counts the changes to this folder, so that a cache or an index can tell that it is stale.
    generation: int = 0
    options: dict[str, Any] = field(default_factory=dict)
    evidence: dict[str, Any] = field(default_factory=dict)
    tables: dict[str, list[str]] = field(default_factory=dict)
    # The CRC-32 of each part that has one. Parquet would read a flipped bit as another value.
    checksums: dict[str, int] = field(default_factory=dict)

    def name_part(self, table: str) -> str:
        """List one more part of a table."""
        parts = self.tables.setdefault(table, [])
        parts.append(f"{table}/{len(parts):06}-{secrets.token_hex(4)}.parquet")
        return parts[-1]

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=1, sort_keys=True) + "\n"


class _Damaged(InputError):
    @classmethod
    def by(cls, cause: object, path: Path) -> Self:
        cause = str(cause).partition("\n")[0]
        return cls(f"The study {path} is damaged ({cause}). Restore it, or trace again.")


def read_manifest(path: Path) -> Manifest:
    if not (path / MANIFEST).is_file():
        problem = f"has no {MANIFEST}, so it is not a study" if path.exists() else "does not exist"
        raise InputError(f"{path} {problem}. `retold trace INPUT -o STUDY` makes a study.")
    try:
        stored = json.loads((path / MANIFEST).read_bytes())
        newer = stored["format"] > FORMAT
        if not newer:
            tables = {name: list(parts) for name, parts in stored["tables"].items()}
            live = {part for parts in tables.values() for part in parts}
            if not all(map(_PART.fullmatch, live)):
                raise ValueError("it names a file that is not a part")
            if not (checksums := dict(stored.get("checksums", {}))).keys() <= live:
                raise ValueError("a part is missing from its tables")
            options, evidence = dict(stored["options"]), dict(stored["evidence"])
            counts = (evidence.get(name, 0) for name in ("documents", "learned_from"))
            if not all(type(count) is int for count in (stored["generation"], *counts)):
                raise ValueError("a count is not a whole number")
            generation = stored["generation"]
            return Manifest(stored["format"], generation, options, evidence, tables, checksums)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise _Damaged.by(f"{MANIFEST}: {error}", path) from None
    raise InputError(
        f"The study {path} has format {stored['format']}, and this retold reads up to "
        f"format {FORMAT}. Upgrade retold to open it."
    )


class Snapshot:
    """A study as it stood when it was opened, whatever a writer does to it afterwards."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self.manifest = read_manifest(path)
        self._checked: set[str] = set()
        while True:
            try:
                parts = (part for parts in self.manifest.tables.values() for part in parts)
                self._pinned = {part: self._pin(part) for part in parts}
                return
            except FileNotFoundError as error:
                seen, self.manifest = self.manifest, read_manifest(path)
                if seen == self.manifest:
                    raise _Damaged.by(f"{error.filename} is missing", path) from None

    def _pin(self, part: str) -> mmap.mmap:
        """A mapping keeps a deleted file readable, and uses up no file descriptor."""
        with (self.path / part).open("rb") as file:
            if os.fstat(file.fileno()).st_size == 0:
                raise _Damaged.by(f"{part} is empty", self.path)
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ, trackfd=False)

    def _check(self, part: str) -> None:
        if part in self.manifest.checksums and part not in self._checked:
            found = zlib.crc32(self._pinned[part])
            self._pinned[part].madvise(mmap.MADV_DONTNEED)
            if found != self.manifest.checksums[part]:
                raise _Damaged.by(f"{part} has changed", self.path)
            self._checked.add(part)

    def parts(self, table: str, columns: list[str] | None = None) -> Iterator[pl.DataFrame]:
        if not self.manifest.tables.get(table):
            raise _Damaged.by(f"{MANIFEST} lists no table {table!r}", self.path)
        for part in self.manifest.tables[table]:
            if columns is None or len(self._pinned[part]) <= _ALWAYS_CHECKED:
                self._check(part)
            try:
                try:
                    frame = pl.read_parquet(self.path / part, columns=columns, glob=False)
                except FileNotFoundError:
                    frame = pl.read_parquet(self._pinned[part][:], columns=columns)
            except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
                raise _Damaged.by(f"{part}: {error}", self.path) from None
            yield frame

    def read(self, table: str, columns: list[str] | None = None) -> pl.DataFrame:
        return pl.concat(self.parts(table, columns), how="diagonal_relaxed")


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def write_part(frame: pl.DataFrame, file: Path | BinaryIO, compression: Compression) -> None:
    # Row groups are read and written in parallel, so long texts need short groups.
    rows = min(len(frame) * _GROUP_BYTES // (int(frame.estimated_size()) + 1) + 1, _GROUP_ROWS)
    frame.write_parquet(file, compression=compression, statistics=False, row_group_size=rows)


def _write(table: str, frame: pl.DataFrame, file: Path, compression: Compression) -> int:
    """Give the part's checksum."""
    try:
        write_part(frame, file, compression)
    except pl.exceptions.PolarsError as error:
        raise InputError(
            f"Could not write the table {table} ({error}). If the disk is full, make room and "
            "run again."
        ) from None
    _flush(file)
    checksum = 0
    with file.open("rb") as written:
        while block := written.read(2**20):
            checksum = zlib.crc32(block, checksum)
    return checksum


def _draft_name(part: str) -> str:
    return part.replace("/", "-")


class Change:
    """Parts on their way into a study. Nobody sees them until `changing` ends without error."""

    def __init__(self, draft: Path, before: Manifest, writers: Executor) -> None:
        self.draft, self._writers = draft, writers
        self.manifest = Manifest(generation=before.generation + 1)
        self.written: dict[str, Future[int]] = {}

    def keep(self, before: Manifest, tables: Sequence[str]) -> None:
        """Carry tables over as they are. All others go, unless they are written again."""
        self.manifest.tables.update({name: list(before.tables[name]) for name in tables})

    def describe(self, options: dict[str, Any], evidence: dict[str, Any]) -> None:
        self.manifest = replace(self.manifest, options=options, evidence=evidence)

    def append(self, table: str, frame: pl.DataFrame, compression: Compression = "lz4") -> None:
        """Start to write a part, while the work goes on."""
        part = self.manifest.name_part(table)
        file = self.draft / _draft_name(part)
        self.written[part] = self._writers.submit(_write, table, frame, file, compression)
        if thread_count() == 1:
            self.written[part].result()

    def adopt(self, table: str, file: Path, checksum: int) -> None:
        """Take over a part that was written into the `draft`."""
        part = self.manifest.name_part(table)
        _flush(file.rename(self.draft / _draft_name(part)))
        self.written[part] = Future()
        self.written[part].set_result(checksum)


def _is_ours(folder: Path) -> bool:
    """A study, or the start of one. The lock alone is no proof, as a watch leaves one too."""
    if not (folder / FOLDER_LOCK).exists():
        return False

    def names(pattern: str) -> Iterator[str]:
        files = filter(Path.is_file, folder.glob(pattern))
        return (file.relative_to(folder).as_posix() for file in files)

    return any(map(_PART.fullmatch, names("*/*.parquet"))) or all(
        name.startswith((FOLDER_LOCK, _INCOMING, DRAFT_PREFIX)) or name == MANIFEST
        for name in names("**/*")
    )


def check_target(path: Path, inputs: Sequence[object]) -> None:
    """Refuse to write a study over anything but a study or an empty folder."""
    if not path.exists():
        if not path.absolute().parent.is_dir():
            raise InputError(f"The folder {path.parent} does not exist. Create it, or change -o.")
        return
    ours = _is_ours(path)
    if not path.is_dir() or not (ours or (path / MANIFEST).exists() or not any(path.iterdir())):
        raise InputError(f"{path} exists and is not a study. Give -o a new or an empty folder.")
    if (path / MANIFEST).exists():
        # Our own damaged study may be replaced, but not another program's file of that name.
        with suppress(_Damaged) if ours else nullcontext():
            read_manifest(path)
    for data in inputs:
        if isinstance(data, str | os.PathLike):
            file = Path(data).resolve()
            if not file.is_relative_to(path.resolve()) or str(data) == "-":
                continue
            if not file.is_file() or _PART.fullmatch(file.relative_to(path.resolve()).as_posix()):
                raise InputError(f"{data} is part of the study {path}. Give -o another folder.")


def _sweep(folder: Path, manifest: Manifest) -> None:
    """Remove the parts that are no longer live, and whatever a killed writer left."""
    live = {part for parts in manifest.tables.values() for part in parts}
    for file in (*folder.glob("*/*.parquet"), *folder.glob("evidence/*/*.parquet")):
        part = file.relative_to(folder).as_posix()
        if _PART.fullmatch(part) and part not in live:
            with suppress(OSError):
                file.unlink()
    for draft in folder.glob(f"*{_INCOMING}"):
        shutil.rmtree(draft, ignore_errors=True)


@contextmanager
def changing(path: Path) -> Iterator[Change]:
    """Hold the writer's lock, and commit what the block wrote, if anything, all at once."""
    with ExitStack() as stack:
        folder = path
        try:
            if not path.exists():
                folder = stack.enter_context(staged(path))
                folder.mkdir()
            waiting = f"Waiting for another retold to finish writing {folder}."
            stack.enter_context(taking_turns(folder, waiting))
            before = Manifest()
            with suppress(InputError):  # A damaged study can be traced afresh.
                before = read_manifest(folder)
            incoming = folder / _INCOMING
            shutil.rmtree(incoming, ignore_errors=True)
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}. Choose another.") from None
        with staged(incoming) as draft, ThreadPoolExecutor(2) as writers:
            draft.mkdir(parents=True)
            change = Change(draft, before, writers)
            yield change
            sums = before.checksums | {part: job.result() for part, job in change.written.items()}
            for parts in change.manifest.tables.values():
                change.manifest.checksums.update({p: sums[p] for p in parts if p in sums})
            (draft / MANIFEST).write_text(change.manifest.to_json())
            _flush(draft / MANIFEST)
        if not change.written:
            shutil.rmtree(incoming)
            if before.tables:  # This may be the rerun of one that was killed just after its commit.
                _sweep(folder, before)
            return
        for part in change.written:
            (folder / part).parent.mkdir(parents=True, exist_ok=True)
            (incoming / _draft_name(part)).rename(folder / part)
        (incoming / MANIFEST).replace(folder / MANIFEST)
        _sweep(folder, change.manifest)
        if change.manifest.tables["documents"][0] in change.written:
            # The search index holds the words of documents that are now gone.
            shutil.rmtree(folder / "index", ignore_errors=True)
