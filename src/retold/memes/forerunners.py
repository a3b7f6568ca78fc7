"""Loose echoes from long before a meme took off, which must not become its origin."""

import numpy as np
import polars as pl

from retold.memes.clusters import renumber
from retold.memes.corpus import DAY, EARLIEST, LATEST
from retold.memes.places import Places
from retold.runtime.arrays import Array, Bools, Ids

EXCERPT_WORDS = 20
_FAITHFUL, _LOOSE = 0.9, 0.55
_LONG_BEFORE, _SILENCE = 14 * DAY, 7 * DAY
_SILENCE_RATIO = 5
_SMALLEST_WAVE = 6


class _Timeline:
    """The places of all memes, with the middle half of each meme's times, `low` to `high`."""

    def __init__(self, places: pl.DataFrame, corpus: pl.DataFrame) -> None:
        self.memes, self.words = places["meme"].to_numpy(), places["words"].to_numpy()
        self.opens = corpus["opens"].to_numpy()[places["row"]]
        self.closes = corpus["closes"].to_numpy()[places["row"]]
        self.sizes = np.bincount(self.memes)
        self.usual_words = np.bincount(self.memes, self.words) / self.sizes.clip(1)
        times = pl.DataFrame({"meme": self.memes, "closes": self.closes})
        self.ordered = times.sort("meme", "closes")["closes"].to_numpy()
        heads = self.sizes.cumsum() - self.sizes
        self.low, self.high = (self.ordered[heads + self.sizes * part // 4] for part in (1, 3))

    def short_echoes(self, scores: Array) -> Bools:
        """Mark the loose matches of a few words that come long before any firmer one."""
        memes, words, closes = self.memes, self.words, self.closes
        low, high = self.low[memes], self.high[memes]
        faithful = (scores >= _FAITHFUL) & (words >= _FAITHFUL * self.usual_words[memes])
        firm = (faithful | (closes >= low) | (words >= EXCERPT_WORDS)) & (self.opens > EARLIEST)
        begins = np.full(self.sizes.size, LATEST)
        np.minimum.at(begins, memes[firm], self.opens[firm])
        # A meme that spreads slowly has long gaps between any two mentions.
        early = begins[memes] - closes > np.maximum(_LONG_BEFORE, high - low)
        return early & (high < LATEST)  # type: ignore[no-any-return]

    def before_silence(self) -> Bools:
        """Mark the places that a silence, much longer than their meme's wave, parts from it."""
        owners = np.arange(self.sizes.size).repeat(self.sizes)
        waves = (self.sizes >= _SMALLEST_WAVE) & (self.high < LATEST)
        longest = np.maximum(_SILENCE, _SILENCE_RATIO * waves * (self.high - self.low))
        breaks = np.diff(self.ordered, prepend=0) > longest[owners]
        breaks &= waves[owners] & (self.ordered <= self.low[owners])
        breaks &= np.diff(owners, prepend=-1) == 0
        resumes = np.full(self.sizes.size, EARLIEST)
        np.maximum.at(resumes, owners[breaks], self.ordered[breaks])
        return self.closes < resumes[self.memes]  # type: ignore[no-any-return]


def part_from_forerunners(found: Places, links: pl.DataFrame, corpus: pl.DataFrame) -> Ids:
    """Renumber each place's `meme`, so that its forerunners are a meme of their own."""
    timeline = _Timeline(found.table, corpus)
    memes, early = timeline.memes, timeline.before_silence()
    bridges = (memes[found.a] == memes[found.b]) & (early[found.a] != early[found.b])
    bridged = memes[found.a[bridges]]
    held = np.minimum(links["words"].to_numpy()[bridges] / timeline.usual_words[bridged], 1)
    firm = np.zeros(timeline.sizes.size, np.bool_)
    firm[bridged[held * links["score"].to_numpy()[bridges] >= _LOOSE]] = True
    echoes = timeline.short_echoes(found.table["score"].to_numpy())
    return renumber(2 * memes + (echoes | (early & ~firm[memes])))
