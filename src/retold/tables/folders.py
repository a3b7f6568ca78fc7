"""The files of a folder or a glob, and which of them to read."""

import glob
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from retold.runtime.errors import InputError
from retold.runtime.progress import note, warn
from retold.tables.content import split_suffix
from retold.tables.items import File
from retold.tables.kinds import (
    DOCUMENT_KINDS,
    FORMATS,
    LOOKS_LIKE_JSON,
    document_kind,
    read_head,
)
from retold.tables.values import counted

STUDY_MANIFEST = "study.json"
_PROSE = (".txt", ".text", ".md", ".markdown", ".rst")
_MAILDIR = frozenset(["cur", "new"])
# What Excel, Spark and Windows leave beside the data.
_LITTER = ("~$", "_SUCCESS", "_temporary", "__MACOSX", "Thumbs.db", "desktop.ini")


def is_study(folder: Path) -> bool:
    return (folder / STUDY_MANIFEST).is_file() and (folder / "documents").is_dir()


def is_pattern(path: Path) -> bool:
    return glob.has_magic(str(path)) and not path.exists()


def _is_maildir(folder: Path) -> bool:
    return all((folder / name).is_dir() for name in _MAILDIR)


def _walk(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Links are followed, unless they lead back up."""
    if (real := folder.resolve()) in above:
        return
    is_maildir = _is_maildir(folder)
    with os.scandir(folder) as listing:
        entries = list(listing)
    names = {entry.name for entry in entries}
    for entry in entries:
        path = folder / entry.name
        if entry.name.startswith(_LITTER):
            continue
        if not entry.is_dir():
            if entry.name[0] != "." and not is_maildir and (entry.is_file() or not path.exists()):
                yield path
        elif entry.name[0] == "." or (is_maildir and entry.name == "tmp"):
            if is_maildir and _is_maildir(path):  # A Maildir hides its own folders, as .Sent.
                yield from _walk(path, above | {real})
        elif not is_study(path) and not _belongs_to_page(entry.name, names):
            yield from _walk(path, above | {real})


def _belongs_to_page(name: str, beside: set[str]) -> bool:
    """A browser saves the pictures and frames of a.html in a_files."""
    stem = name.removesuffix("_files")
    return stem != name and not beside.isdisjoint([f"{stem}.html", f"{stem}.htm"])


def find_files(path: Path) -> tuple[Path, list[Path]]:
    """The folder that names start from, and the files."""
    if not is_pattern(path):
        if is_study(path):
            raise InputError(f"It is a study. For its documents, give {path / 'documents'}.")
        return path, list(_walk(path))
    top = Path(*takewhile(lambda part: not glob.has_magic(part), path.parts))
    found = [Path(name) for name in glob.glob(str(path), recursive=True)]  # noqa: PTH207
    if not found:
        raise InputError("There is no file of that name or pattern. Check the path.")
    folders = [each for each in found if each.is_dir() and not is_study(each)]
    inside = (file for folder in folders for file in _walk(folder))
    return top, list({*filter(Path.is_file, found), *inside})


def _kind(path: Path, *, edges: bool) -> str | None:
    """ "unnamed" is text under a name that says nothing, and None is no text."""
    suffix = split_suffix(path)[0]
    if path.parent.name in _MAILDIR and _is_maildir(path.parent.parent):
        return "message"
    if FORMATS.get(suffix, "lines") != "lines":
        return FORMATS[suffix]
    head = b""
    with suppress(InputError, OSError):  # Reading it will tell what is wrong.
        head = read_head(path)
    if kind := document_kind(path, head):
        return kind
    if suffix in FORMATS or suffix in _PROSE:
        return "prose" if suffix in _PROSE and not edges else "lines"
    if b"\0" in head or not head or suffix[1:].isalpha():
        return None
    return "json" if LOOKS_LIKE_JSON.match(head) else "unnamed"


def _size(files: Sequence[File]) -> int:
    return sum(file.path.stat().st_size for file in files if file.path.exists())


def some_files(names: Sequence[str]) -> str:
    return f"{counted(len(names), 'file')} ({', '.join(names[:3])}{', ...' * (len(names) > 3)})"


def choose_files(top: Path, paths: Sequence[Path], *, edges: bool) -> list[File]:
    """Either documents or tables, in the order of their names."""
    depth = len(top.parts)
    names = {as_unicode("/".join(path.parts[depth:])): path for path in paths}
    kinds = {name: _kind(names[name], edges=edges) for name in sorted(names)}
    # A folder of numbered texts is a corpus. One LICENSE among other files is not part of it.
    if 2 * list(kinds.values()).count("unnamed") > sum(map(bool, kinds.values())):
        plain = "lines" if edges else "prose"
        kinds = {name: plain if kind == "unnamed" else kind for name, kind in kinds.items()}
    if others := [name for name, kind in kinds.items() if kind in (None, "unnamed")]:
        note(f"Left out {some_files(others)} of no known format.")
    files = [
        File(names[name], name, kind) for name, kind in kinds.items() if kind and kind != "unnamed"
    ]
    if not files:
        raise InputError("It has no file of a known format. Give texts, tables, mail or pages.")
    documents = [file for file in files if file.kind in DOCUMENT_KINDS]
    tables = [file for file in files if file.kind not in DOCUMENT_KINDS]
    if not documents or not tables:
        return files
    fewer, more = sorted([tables, documents], key=_size)
    pattern = top / f"**/*{fewer[0].path.suffix}"
    warn(
        f"There are both tables and documents, so {some_files([file.name for file in fewer])} "
        f"had to be left out. To choose, give a pattern such as '{pattern}'."
    )
    return more


def as_unicode(name: str) -> str:
    """An old archive may unpack to names that are not UTF-8."""
    return os.fsencode(name).decode(errors="backslashreplace")
