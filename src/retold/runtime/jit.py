"""The one way that retold compiles a function."""

import hashlib
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from retold.runtime.progress import compiling

_PACKAGE = Path(__file__).parent.parent
_IMPORT = re.compile(rb"^from retold\.([\w.]+) import", re.MULTILINE)


@cache
def _imported_by(path: Path) -> list[Path]:
    files: list[Path] = []
    for name in _IMPORT.findall(path.read_bytes()):
        target = _PACKAGE.joinpath(*name.decode().split("."))
        files += target.glob("*.py") if target.is_dir() else [target.with_suffix(".py")]
    return files


@cache
def _source_stamp(path: Path) -> bytes:
    """Hash a file and all of ours that it imports: a kernel embeds the kernels that it calls."""
    files, pending = set(), [path]
    while pending:
        if (file := pending.pop()) not in files:
            files.add(file)
            pending += _imported_by(file)
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(files))).digest()


class _KernelCache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = _source_stamp(Path(function.__code__.co_filename))
        self._cache_file._source_stamp = stamp
        # numba compares this before it unpickles an index, which may name classes that are gone.
        self._cache_file._version += stamp.hex()

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # numba would first load its whole compiler, which a cached kernel does not need.
        rtsys.initialize(target_context)
        with suppress(OSError):
            if (loaded := self._load_overload(sig, target_context)) is not None:
                return loaded
        compiling()
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # A full disk costs the next run a compilation, no more.
            super().save_overload(sig, data)


def _compile(function: Callable[..., Any], **options: Any) -> Any:
    return numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(function)


def _cached(function: Callable[..., Any], **options: Any) -> Any:
    dispatcher = _compile(function, **options)
    with suppress(RuntimeError):  # No folder is writable, so each process compiles for itself.
        dispatcher._cache = _KernelCache(function)
    return dispatcher


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that Python calls. It releases the GIL, and is cached on disk."""
    return cast("F", _cached(function))


def bare_kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile a kernel that makes and returns no array, and so needs no reference counting."""
    return cast("F", _cached(function, _nrt=False))


def inline[F: Callable[..., Any]](function: F) -> F:
    """Compile a helper that only kernels call, into each of its callers."""
    return cast("F", _compile(function, forceinline=True))


def view[F: Callable[..., Any]](function: F) -> F:
    """Compile a helper that returns a slice, which a bare kernel could not otherwise be given."""
    return cast("F", _compile(function, inline="always"))
