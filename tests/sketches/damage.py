"""Damage that gets past the checksum, so that the parser behind it is tried."""

import json
import struct
import zlib

ODD = [None, -1, 0, 3, 2**31, 2**63 - 1, 2**70, 0.5, float("nan"), "", "\ud800", [], [[]], {}, True]


def places(value):
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else []
    )
    for key in list(keys)[:20]:
        yield value, key
        yield from places(value[key])


def damaged(content, rng, within=None):
    """Change a value in the header, or a few bytes among the last `within` of the arrays."""
    version, size = struct.unpack_from("<HI", content, 6)
    header, arrays = json.loads(content[12 : 12 + size]), bytearray(content[12 + size : -4])
    if arrays and rng.random() < 0.5:
        for _ in range(rng.choice([1, 3])):
            arrays[-1 - rng.randrange(within or len(arrays))] = rng.choice([0, 1, 9, 127, 255])
    else:
        holder, key = rng.choice(list(places(header)))
        if rng.random() < 0.15:
            del holder[key]
        else:
            holder[key] = rng.choice(ODD)
    text = json.dumps(header).encode()
    body = b"retold" + struct.pack("<HI", version, len(text)) + text + arrays
    return body + struct.pack("<I", zlib.crc32(body))
