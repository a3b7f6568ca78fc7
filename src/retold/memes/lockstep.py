"""Sources that post the same memes within a short time of each other.

Two posts are within an interval only if they certainly are: from the start of the earlier one's
time to the end of the later one's. So posts dated by the day are never within an hour.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from retold.runtime.arrays import Ids, Ints, offsets_of
from retold.runtime.jit import bare_kernel

# A burst of n posts holds n squared pairs, so each post meets only so many on either side.
MOST_NEIGHBORS = 200
_AGAIN = -1


class Posts(NamedTuple):
    """The dated documents of each meme in turn, in the order that their times close."""

    memes: Ids
    sources: Ids
    rows: Ids
    opens: Ints
    closes: Ints


class _Tally(NamedTuple):
    """What the source in hand has in common with each other source, and which ones it has `met`.

    `occasion` holds the two documents in which they first met, and then _AGAIN once they have
    met in two others: one joint statement holds many memes, but is no habit.
    """

    counts: Ids
    last_meme: Ids
    occasion: Ids
    met: Ids


@bare_kernel
def _count_pairs(
    posts: Posts, by_source: Ints, offsets: Ints, within: int, tally: _Tally, out: Ids
) -> int:
    """Write the pairs that keep in step, as far as they fit. Give their number."""
    memes, sources, rows, opens, closes = posts
    counts, last_meme, occasion, met = tally
    pairs = 0
    for source in range(offsets.size - 1):
        partners = 0
        for post in by_source[offsets[source] : offsets[source + 1]]:
            meme = memes[post]
            for step in (-1, 1):
                other = post + step
                for _ in range(MOST_NEIGHBORS):
                    if not 0 <= other < memes.size or memes[other] != meme:
                        break
                    if abs(closes[other] - closes[post]) > within:
                        break
                    partner = sources[other]
                    span = max(closes[other], closes[post]) - min(opens[other], opens[post])
                    if partner > source and last_meme[partner] != meme and span <= within:
                        if counts[partner] == 0:
                            met[partners] = partner
                            occasion[partner, 0], occasion[partner, 1] = rows[post], rows[other]
                            partners += 1
                        elif (
                            rows[post] != occasion[partner, 0]
                            and rows[other] != occasion[partner, 1]
                        ):
                            occasion[partner, 0] = _AGAIN
                        counts[partner] += 1
                        last_meme[partner] = meme
                    other += step
        for partner in met[:partners]:
            if occasion[partner, 0] == _AGAIN:
                if pairs < len(out):
                    out[pairs, 0], out[pairs, 1], out[pairs, 2] = source, partner, counts[partner]
                pairs += 1
            counts[partner], last_meme[partner] = 0, -1
    return pairs


class Lockstep:
    def __init__(self, posts: Posts, sources: int) -> None:
        self.posts = posts
        self._by_source = np.argsort(posts.sources, stable=True)
        self._offsets = offsets_of(np.bincount(posts.sources, minlength=sources))
        held = pl.Series(posts.memes.astype(np.int64) << 32 | posts.sources).unique().to_numpy()
        self._held = np.bincount(held & 0xFFFFFFFF, minlength=sources)

    def pairs(self, within: int) -> pl.DataFrame:
        """Sources `a` < `b`, the `memes` that they posted in step, and those as an `overlap`."""
        size = self._held.size
        counts, met = np.zeros((2, size), np.int32)
        tally = _Tally(counts, np.full(size, -1, np.int32), np.zeros((size, 2), np.int32), met)
        count, out = self.posts.memes.size, np.empty((0, 3), np.int32)
        while count > len(out):
            out = np.empty((count, 3), np.int32)
            count = _count_pairs(self.posts, self._by_source, self._offsets, within, tally, out)
        a, b, memes = out[:count].T
        overlap = memes / np.sqrt(self._held[a] * self._held[b])
        pairs = pl.DataFrame({"a": a, "b": b, "memes": memes, "overlap": overlap})
        return pairs.sort("memes", "a", "b", descending=[True, False, False])

    def meetings(self, members: Ints, within: int) -> pl.DataFrame:
        """For each meme that two members posted in step, the closest two posts: `one`, `other`."""
        chosen = np.zeros(self._held.size, np.bool_)
        chosen[members] = True
        places = np.flatnonzero(chosen[self.posts.sources])
        memes, sources, _, opens, closes = (column[places] for column in self.posts)
        spans = closes[1:] - np.minimum(opens[1:], opens[:-1])
        at = np.flatnonzero(
            (memes[1:] == memes[:-1]) & (sources[1:] != sources[:-1]) & (spans <= within)
        )
        steps = pl.DataFrame(
            {"meme": memes[at], "one": places[at], "other": places[at + 1], "span": spans[at]}
        )
        closest = pl.col("one", "other").get(pl.col("span").arg_min())
        return steps.group_by("meme").agg(closest)
