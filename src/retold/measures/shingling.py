"""The `shingle` option, and the hashed shingles that it gives a column of texts."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

import polars as pl

from retold.runtime.arrays import Rows
from retold.runtime.errors import InputError
from retold.runtime.waves import stream_tasks
from retold.text.characters import code_points
from retold.text.shingles import character_shingles, word_shingles
from retold.text.words import folded_characters, text_blocks, word_hashes

_MAX_WIDTH = 64
_BLOCK_BYTES = 400_000


class Shingle(NamedTuple):
    unit: str
    width: int
    # Words are always folded. Characters are, if this is set.
    folded: bool = False

    def hashes(self, texts: pl.Series) -> Rows:
        if self.unit == "word":
            return word_shingles(word_hashes(texts), self.width)
        characters = folded_characters(texts) if self.folded else code_points(texts)
        return character_shingles(characters, self.width)

    def __str__(self) -> str:
        return f"{self.unit}:{self.width}"


def parse_shingle(option: str) -> Shingle:
    match = re.fullmatch(r"\s*(char|word)s?\s*:\s*(\d{1,9})\s*", str(option).lower())
    if not match or not 1 <= int(match[2]) <= _MAX_WIDTH:
        raise InputError(
            f"Unknown shingle {option!r}. Give char or word, a colon and a width from 1 to "
            f"{_MAX_WIDTH}, such as char:3 or word:5."
        )
    return Shingle(match[1], int(match[2]))


def map_shingles[R](work: Callable[[Rows], R], texts: pl.Series, shingle: Shingle) -> Iterator[R]:
    """Run work on the shingle hashes of each block of texts, while they are in cache.

    A text shorter than a shingle has one, and an empty text has none. There is always a block.
    """
    blocks = text_blocks(texts, _BLOCK_BYTES)
    return stream_tasks(lambda rows: work(shingle.hashes(texts[rows])), blocks, "Shingling")
