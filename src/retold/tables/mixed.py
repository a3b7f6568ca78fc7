"""JSON fields whose type varies from row to row, such as Reddit's "edited": false, or a time."""

import json
from collections import defaultdict

type Place = tuple[str | None, ...]

# A float cannot hold every whole number of so many digits.
WIDE_DIGITS = 16


class _Wide(int):
    pass


def kind_of(value: object) -> type:
    return _Wide if type(value) is int and abs(value) >= 10 ** (WIDE_DIGITS - 1) else type(value)


def would_lose_digits(kinds: set[type]) -> bool:
    return {_Wide, float} <= kinds


def _is_mixed(kinds: set[type]) -> bool:
    return would_lose_digits(kinds) or (len(kinds) > 1 and not kinds <= {int, _Wide, float})


def _collect(value: object, place: Place, kinds: dict[Place, set[type]]) -> None:
    if value is not None:
        kinds[place].add(kind_of(value))
    if isinstance(value, dict):
        for name, field in value.items():
            _collect(field, (*place, name), kinds)
    elif isinstance(value, list):
        for item in value:
            _collect(item, (*place, None), kinds)


def _settle(value: object, place: Place, kinds: dict[Place, set[type]]) -> object:
    if place and _is_mixed(kinds[place]):
        return ""
    if isinstance(value, dict):
        return {name: _settle(field, (*place, name), kinds) for name, field in value.items()}
    if isinstance(value, list):
        return [_settle(item, (*place, None), kinds) for item in value]
    return value


def with_mixed_as_strings(lines: bytes) -> bytes | None:
    """Lines to infer a schema from, or None if mixed types are not what is wrong with these.

    Polars reads any value into a string column, as its JSON text.
    """
    try:
        records = [json.loads(line) for line in lines.splitlines() if line.strip()]
    except ValueError:
        return None
    kinds: dict[Place, set[type]] = defaultdict(set)
    for record in records:
        _collect(record, (), kinds)
    if not any(map(_is_mixed, kinds.values())):
        return None
    return "\n".join(json.dumps(_settle(record, (), kinds)) for record in records).encode()
