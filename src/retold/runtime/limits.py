"""The limits on input that the manual states. Each is enforced where the input is first met."""

from retold.runtime.errors import InputError

# Files
MAX_TEXT_BYTES = 250_000_000
MAX_NESTING = 64
MAX_PAGE_NESTING = 256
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
MOST_OPERATORS = 500
DEEPEST_CONDITION = 12


def _check_unpacked(size: int, limit: int) -> None:
    if size > limit:
        raise InputError(f"It unpacks to over {limit // 2**20:,} MB. Unpack it first, or split it.")


def check_packing(size: int, packed: int) -> None:
    """For a file that is read piece by piece, and so may be of any size."""
    _check_unpacked(size, max(ALWAYS_UNPACKED, MAX_PACKING * packed))


def check_unpacked_size(size: int, packed: int) -> None:
    check_packing(size, packed)
    _check_unpacked(size, MAX_UNPACKED_BYTES)
