"""Find each shard's passages, as the local engine would in the whole corpus.

A shard learns which earlier documents its shingles are paired with, and aligns its own documents
against excerpts of those. The few pairs that the excerpts leave open get the whole text.

A shard's "documents" have `row` and `text`, and perhaps `series`. Rows are consecutive.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np
import polars as pl

from retold.memes.layout import lay_out
from retold.memes.matching import align_seeds
from retold.memes.postings import MOST_WORDS, PLACE_MASK, build_postings
from retold.memes.seeds import Index, find_seeds, first_seeds, locate_entries
from retold.memes.spans import expand_ranges
from retold.runtime.arrays import Hashes, Ids, Ints
from retold.spark.shards.holders import (
    Rule,
    key_shards,
    number_series,
    offer_holders,
    relay_holders,
)
from retold.spark.shards.parcels import Inbox, Send, shard_of
from retold.spark.shards.steps import Mail, Sends, Shards
from retold.spark.tracing.excerpts import Excerpts, join_words, lend_excerpts
from retold.text.words import Words, split_words

B_WORDS = ("b", "b_first", "b_stop")
_SEEDS_AT_ONCE = 1 << 22

type Deliver = Callable[[pl.DataFrame, pl.DataFrame], Sends]
type Keep = Callable[[Inbox, pl.DataFrame, Hashes, Ids], Sends]


@dataclass(frozen=True)
class Matching:
    """`deliver` gets links, whose `a` is a position among some documents, and those documents.

    Of b, a link has the `b_length` in words and the range `b_first` to `b_stop`, but no offsets.
    With `lenders`, only so many of the first shards are compared with, and only the others compare.
    """

    starts: Ints
    shingle: int
    min_words: int
    partners: int
    deliver: Deliver
    lenders: int | None = None
    words: int = 0

    def index(self, shards: Shards, documents: Mail, keep: Keep | None = None) -> Mail:
        """`keep` gets a shard's postings, and the position of each one's document."""
        return shards.run("Indexing shingles", partial(self._index, keep), documents)

    def run(self, shards: Shards, documents: Mail, indexed: Mail | None = None) -> Mail:
        """Give what `deliver` sent, in both rounds."""
        indexed = indexed or self.index(shards, documents)
        mail = shards.relay("Pairing shingles", self._relay, indexed.only("offers"))
        mail = shards.relay("Lending excerpts", self._lend, mail, documents)
        first = shards.run("Aligning passages", self._align, mail, documents)
        mail = shards.relay("Lending texts", self._lend_whole, first.only("unsure"), documents)
        pending = first.kept("open seeds", "open documents")
        return first + shards.run("Aligning long passages", self._align_whole, mail, pending)

    @property
    def _rule(self) -> Rule:
        return Rule(self.partners, first=True)

    def _index(self, keep: Keep | None, inbox: Inbox) -> Sends:
        documents = inbox.take("documents")
        words = split_words(documents["text"])
        entries = build_postings(words, self.shingle)
        rows = locate_entries(entries, lay_out(words.offsets))
        if keep is not None:
            yield from keep(inbox, documents, entries, rows)
        chosen = offer_holders(entries, rows, self._rule, number_series(documents))
        entries = entries[chosen]
        offers = pl.DataFrame({"entry": entries})
        if "series" in documents:
            offers = offers.with_columns(documents["series"].gather(rows[chosen]))
        salts = words.hashes[entries & PLACE_MASK] if self.words > MOST_WORDS else None
        yield Send("offers", offers, key_shards(entries, self.starts.size - 1, salts))

    def _relay(self, inbox: Inbox) -> Sends:
        yield relay_holders("wanted", inbox.take("offers", sender=True), self._rule, self.lenders)

    def _lend(self, inbox: Inbox) -> Sends:
        documents = inbox.take("documents")
        words = split_words(documents["text"])
        return lend_excerpts(inbox.take("wanted"), words, _about(documents), self.shingle)

    def _align(self, inbox: Inbox) -> Sends:
        documents, lent = inbox.take("documents"), Excerpts.take(inbox)
        about, borrowed = pl.concat([lent.about, _about(documents)]), len(lent.about)
        own = split_words(documents["text"])
        entries = np.append(lent.entries, build_postings(own, self.shingle, lent.positions.size))
        entries.sort()
        words = join_words(lent.words, own)
        ends = np.arange(own.hashes.size) - own.offsets[:-1].repeat(np.diff(own.offsets))
        positions = np.append(lent.positions, ends.astype(np.int32))
        del lent, own, ends
        series = number_series(about) if "series" in about else None
        lenders = None if self.lenders is None else borrowed
        index = Index(entries, words.offsets, None, series, self.partners, lenders)
        targets = np.arange(len(about)) >= borrowed

        def as_delivered(links: pl.DataFrame) -> pl.DataFrame:
            return _in_whole_texts(links, about["row"], words, positions, borrowed)

        nothing = np.empty(0, np.int64)
        batches = find_seeds(index, targets, _SEEDS_AT_ONCE)
        found, unsure = [], []
        for seeds in chain([nothing], batches):
            links = align_seeds(seeds, index, words, self.min_words, positions)
            found.append(as_delivered(links.filter(pl.col("words") > 0)))
            unsure.append(_seeds_of(links.filter(words=0), seeds, words.offsets, positions))
        yield from self.deliver(pl.concat(found), documents)

        waiting = pl.concat(unsure)
        waiting = waiting.with_columns(
            about["row"].gather(waiting[side]).alias(side) for side in "ab"
        )
        yield Send("open seeds", waiting)
        yield Send("open documents", documents.filter(pl.col("row").is_in(waiting["a"].implode())))
        wanted = waiting.select(row=pl.col("b").unique().sort())
        yield Send("unsure", wanted, shard_of(wanted["row"], self.starts))

    def _lend_whole(self, inbox: Inbox) -> Sends:
        wanted = inbox.take("unsure", sender=True)
        texts = inbox.take("documents")["text"].gather(wanted["row"] - self.starts[inbox.shard])
        yield Send("whole", wanted.select("row", texts), wanted["sender"])

    def _align_whole(self, inbox: Inbox) -> Sends:
        documents, lent = inbox.take("open documents"), inbox.take("whole")
        both, waiting = pl.concat([lent, documents.select(lent.columns)]), inbox.take("open seeds")
        words = split_words(both["text"])
        a, b = (np.searchsorted(both["row"].to_numpy(), waiting[side].to_numpy()) for side in "ab")
        seeds = first_seeds(words.offsets, a, b) + waiting["b_word"].to_numpy()
        seeds += waiting["a_word"].to_numpy() * np.diff(words.offsets)[b]
        index = Index(np.empty(0, np.uint64), words.offsets)
        links = align_seeds(np.sort(seeds), index, words, self.min_words)
        lengths = np.diff(words.offsets).astype(np.int32)[links["b"].to_numpy()]
        links = links.drop("b_start", "b_end").with_columns(
            pl.col("a") - len(lent), b=both["row"].gather(links["b"]), b_length=lengths
        )
        return self.deliver(links, documents)


def _about(documents: pl.DataFrame) -> pl.DataFrame:
    return documents.select(pl.selectors.by_name("row", "series", require_all=False))


def _in_whole_texts(
    links: pl.DataFrame, rows: pl.Series, words: Words, positions: Ids, borrowed: int
) -> pl.DataFrame:
    b = links["b"].to_numpy()
    return links.drop("b_start", "b_end").with_columns(
        pl.col("a") - borrowed,
        b=rows.gather(b),
        b_first=positions[words.offsets[b] + links["b_first"].to_numpy()],
        b_stop=positions[words.offsets[b] + links["b_stop"].to_numpy() - 1] + 1,
        b_length=positions[words.offsets[b + 1] - 1] + 1,
    )


def _seeds_of(pairs: pl.DataFrame, seeds: Ints, offsets: Ints, positions: Ids) -> pl.DataFrame:
    """Spell out the seeds of some pairs, with the word of b as it stands in the whole text."""
    a, b, sizes = pairs["a"].to_numpy(), pairs["b"].to_numpy(), np.diff(offsets)
    bases = first_seeds(offsets, a, b)
    pair, at = expand_ranges(*np.searchsorted(seeds, [bases, bases + sizes[a] * sizes[b]]))
    a_words, b_words = np.divmod(seeds[at] - bases[pair], sizes[b[pair]])
    b_words = positions[offsets[b[pair]] + b_words]
    columns = {"a": a[pair], "b": b[pair], "a_word": a_words, "b_word": b_words}
    return pl.DataFrame(columns).cast(pl.Int32)


def ask_offsets(name: str, links: pl.DataFrame, starts: Ints, *also: str) -> Send:
    """Ask about each span of b once, so that a much copied text hears little from each shard."""
    spans = links.select(*B_WORDS, *also).unique().sort(pl.all())
    return Send(name, spans, shard_of(spans["b"], starts))


def add_offsets(spans: pl.DataFrame, texts: pl.Series) -> pl.DataFrame:
    """Answer `ask_offsets` with `b_start` and `b_end`, where b is a position among the texts."""
    rows, which = np.unique(spans["b"].to_numpy(), return_inverse=True)
    words = split_words(texts.gather(rows))
    first = words.offsets[which] + spans["b_first"].to_numpy()
    last = words.offsets[which] + spans["b_stop"].to_numpy() - 1
    ends = {"b_start": words.starts[first], "b_end": words.starts[last] + words.lengths[last]}
    return spans.hstack(pl.DataFrame(ends).cast(pl.Int32))
