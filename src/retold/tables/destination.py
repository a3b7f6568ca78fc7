"""Where a result may be written: never over an input, nor into a study."""

import os
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from retold.runtime.errors import InputError
from retold.tables.content import STANDARD_INPUT
from retold.tables.folders import STUDY_MANIFEST, is_study


def check_place(path: str | os.PathLike[str] | None, inputs: Iterable[object] = ()) -> None:
    """Refuse a path where a file of any format cannot or must not be written."""
    if path is None:
        return
    path = Path(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file, such as {path / 'result.csv'}.")
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is a pipe or a device. Name a file.")
    if _is_part_of_study(path.resolve()):
        raise InputError(f"{path} would be part of a study. Choose another name.")
    for data in inputs:
        if isinstance(data, str | os.PathLike):
            _spare_input(path, Path(data))
    if path.exists() and not os.access(path, os.W_OK):
        raise InputError(f"{path} is read-only. Choose another name.")
    try:
        with tempfile.TemporaryDirectory(prefix=".", dir=path.resolve().parent) as trial:
            Path(trial, path.name).touch()
    except OSError as error:
        raise InputError(
            f"Cannot write {path} ({error.strerror}). Choose a place in a folder that exists and "
            "is writable."
        ) from None


def _is_part_of_study(file: Path) -> bool:
    """Other tools read a table as every Parquet file in its folder, so a new one would harm too."""
    if file.suffix != ".parquet":
        return file.name == STUDY_MANIFEST and is_study(file.parent)
    in_table = any(file.parent.glob("*-" + "[0-9a-f]" * 8 + ".parquet"))
    return in_table and any(map(is_study, file.parents[1:3]))


def _is_same_file(path: Path, data: Path) -> bool:
    if data == STANDARD_INPUT:
        with suppress(OSError):  # The shell may have opened it, as in `- < posts.csv`.
            return os.path.samestat(path.stat(), os.fstat(0))
    if path.exists() and data.exists():
        return path.samefile(data)
    return path.resolve() == data.resolve()


def _spare_input(path: Path, data: Path) -> None:
    if _is_same_file(path, data):
        raise InputError(f"{path} is already an input or output. Choose another name.")
    places = path.resolve(), path.parent.resolve() / path.name
    if data.is_dir():
        among = not is_study(data) and any(p.is_relative_to(data.resolve()) for p in places)
    else:
        among = not data.exists() and any(p.full_match(data.resolve()) for p in places)
    if among:
        raise InputError(f"{path} would be among the inputs in {data}. Choose another folder.")
