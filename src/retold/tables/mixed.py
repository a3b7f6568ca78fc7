"""JSON fields whose type varies from row to row, such as Reddit's "edited": false, or a time."""

import json
from collections import defaultdict

type Place = tuple[str | None, ...]


def _collect(value: object, place: Place, kinds: dict[Place, set[type]]) -> None:
    if value is not None:
        kinds[place].add(float if type(value) is int else type(value))
    if isinstance(value, dict):
        for name, field in value.items():
            _collect(field, (*place, name), kinds)
    elif isinstance(value, list):
        for item in value:
            _collect(item, (*place, None), kinds)


def _settle(value: object, place: Place, kinds: dict[Place, set[type]]) -> object:
    if place and len(kinds[place]) > 1:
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
    if all(len(found) == 1 for found in kinds.values()):
        return None
    return "\n".join(json.dumps(_settle(record, (), kinds)) for record in records).encode()
