"""The limits on input that docs/limits.md states. Each is enforced where the input is first met."""

from retold.runtime.errors import InputError

# Files
MAX_TEXT_BYTES = 250_000_000
MAX_NESTING = 64
MAX_CELLS = 200_000_000
MAX_UNPACKED_BYTES = 4 * 2**30
# Text packs to about a fifth. A file far beyond that is refused before it fills the memory.
ALWAYS_UNPACKED, MAX_PACKING = 2**29, 200

# Characters of a text under a measure whose work grows with the square of its length.
LONGEST_ALIGNED = 1_000_000

# Queries and conditions
LONGEST_QUERY = 4000
MOST_QUERY_WORDS = 500
DEEPEST_QUERY = 40
MOST_EXPANSIONS = 20


def check_unpacked_size(size: int, packed: int) -> None:
    limit = min(MAX_UNPACKED_BYTES, max(ALWAYS_UNPACKED, MAX_PACKING * packed))
    if size > limit:
        raise InputError(f"It unpacks to over {limit // 2**20:,} MB. Unpack it first, or split it.")
