"""Arguments of the wrong type get a clear error, by the annotations of the function."""

import inspect
import os
from annotationlib import Format
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache, wraps
from numbers import Integral, Real
from typing import Any, Literal, TypeAliasType, Union, get_args, get_origin

from retold.runtime.errors import InputError
from retold.runtime.forks import require_working_threads

_NAMES = {
    str: "a string",
    int: "a whole number",
    float: "a number",
    bool: "True or False",
    os.PathLike: "a path",
    Sequence: "a list",
    Mapping: "a dict",
    Callable: "a function",
    type(None): "None",
}


def _choices(kind: Any) -> list[Any]:
    if isinstance(kind, TypeAliasType):
        return _choices(kind.__value__)
    if get_origin(kind) is Union:
        return [choice for part in get_args(kind) for choice in _choices(part)]
    return [kind]


def _fits(value: object, kind: Any) -> bool:
    origin, inner = get_origin(kind) or kind, get_args(kind)
    if origin is Literal:
        return isinstance(value, type(inner[0]))  # The function names the choices better.
    if origin is Sequence:
        if isinstance(value, str) or not isinstance(value, Iterable):
            return False
        return not isinstance(value, Collection) or all(_fits(item, inner[0]) for item in value)
    if origin is Mapping:
        return isinstance(value, Mapping) and all(_fits(item, inner[1]) for item in value.values())
    if origin is bool:
        return repr(value) in ("True", "False", "1", "0", "np.True_", "np.False_")
    if origin is int or origin is float:
        return isinstance(value, Integral if origin is int else Real)
    # Tables are of too many kinds to list, and the reader has a word for those that it refuses.
    if origin in (Any, Iterable) or not isinstance(origin, type):
        return True
    return getattr(origin, "_is_protocol", False) or isinstance(value, origin)


def _describe(kind: Any) -> str:
    origin = get_origin(kind) or kind
    if origin is Literal:
        return " or ".join(map(repr, get_args(kind)))
    if origin in (Sequence, Mapping):
        return f"{_NAMES[origin]} in which each value is {_describe(get_args(kind)[-1])}"
    return _NAMES.get(origin) or f"a {origin.__name__}"


def checked[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    @cache
    def declared() -> tuple[inspect.Signature, dict[str, list[Any]]]:
        signature = inspect.signature(function, annotation_format=Format.FORWARDREF)
        return signature, {name: _choices(p.annotation) for name, p in signature.parameters.items()}

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        signature, choices = declared()
        for name, value in signature.bind(*args, **kwargs).arguments.items():
            kinds = choices[name]
            if type(value) not in kinds and not any(_fits(value, kind) for kind in kinds):
                wanted = " or ".join(_describe(kind) for kind in kinds)
                shown = " ".join(repr(value).split())[:60]
                raise InputError(f"{name} must be {wanted}, not {shown}.")
        require_working_threads()
        return function(*args, **kwargs)

    return call
