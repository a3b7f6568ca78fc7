"""The least memory that a job on texts takes. Tests hold each floor under a measured peak."""

from typing import NamedTuple

import polars as pl

from retold.runtime.memory import fits, require_memory
from retold.runtime.threads import run_tasks
from retold.text.words import split_words, text_blocks

_BLOCK_BYTES = 1 << 19
_WAY_OUT = "Take fewer rows with --where, or use a larger machine or --engine spark."


def _size(texts: pl.Series) -> int:
    return int(texts.str.len_bytes().cast(pl.Int64).sum())


class Footprint(NamedTuple):
    """Bytes beyond the texts themselves."""

    job: str
    per_row: int
    per_word: int

    def least(self, texts: pl.Series) -> int:
        import psutil

        blocks = text_blocks(texts, _BLOCK_BYTES)
        words = run_tasks(lambda rows: split_words(texts[rows]).hashes.size, blocks)
        # Equal texts may share their bytes.
        held: int = min(_size(texts), psutil.Process().memory_info().rss)
        return held + self.per_row * len(texts) + self.per_word * sum(words)

    def require(self, texts: pl.Series) -> None:
        """Words are counted only if there might be too many."""
        size = _size(texts)
        if not fits(size + (self.per_row + self.per_word) * len(texts) + self.per_word * size / 2):
            require_memory(self.least(texts), self.job, _WAY_OUT)


TRACE = Footprint("This trace", per_row=100, per_word=16)
TRACE_OF_SENTENCES = TRACE._replace(per_word=4)
PASSAGES = Footprint("Finding these passages", per_row=40, per_word=16)
# Of the distinct texts.
DEDUPE = Footprint("Comparing these texts", per_row=100, per_word=8)
