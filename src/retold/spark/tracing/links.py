"""Finish the passages and sentence links, store them, and send each to the home of its `a`.

A link's `serial` keeps the order of those that join one pair of documents.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from retold.memes.postings import MOST_WORDS
from retold.memes.quoting import reply_depths
from retold.memes.rewording.chance import by_chance
from retold.memes.rewording.rarity import Statistics
from retold.memes.spans import Spans
from retold.runtime.arrays import Hashes, Ids, Ints, offsets_of
from retold.spark.shards.parcels import Inbox, Send, shard_of
from retold.spark.shards.steps import Mail, Sends, Shards, Shared
from retold.spark.tracing.intake import Intake
from retold.spark.tracing.matching import B_WORDS, Matching, add_offsets, ask_offsets
from retold.spark.tracing.parts import store
from retold.study.evidence import (
    PASSAGES,
    POSTINGS,
    REWORDINGS,
    as_evidence,
    is_aligned,
    turn_round,
)
from retold.study.options import Options

SPAN = ["row", "start", "end"]


def span_of(side: str) -> list[str]:
    return [side, f"{side}_start", f"{side}_end"]


def side_of(links: pl.DataFrame, side: str) -> pl.DataFrame:
    return links.select(**dict(zip(SPAN, span_of(side), strict=True)))


def link_ends(links: pl.DataFrame) -> pl.DataFrame:
    """Every link's a, then every link's b."""
    return pl.concat([side_of(links, "a"), side_of(links, "b")])


def at_end(links: pl.DataFrame, side: str, answers: pl.DataFrame) -> pl.DataFrame:
    """Add what the answers say about the span at one end, under names such as a_depth."""
    named = answers.unique(SPAN).select(pl.all().name.prefix(f"{side}_"))
    named = named.rename({f"{side}_row": side})
    return links.join(named, span_of(side), "left", maintain_order="left")


def at_home(spans: pl.DataFrame, starts: Ints, inbox: Inbox) -> pl.DataFrame:
    """Count rows from the first of this home."""
    return spans.with_columns(pl.col("row") - int(starts[inbox.shard]))


@dataclass(frozen=True)
class Linking:
    """Both kinds of link come as "links", and their ends go to their homes as "spans"."""

    options: Options
    starts: Ints
    time_starts: Ints

    def find_passages(
        self, shards: Shards, intake: Intake, counts: Shared[Statistics]
    ) -> tuple[Mail, Mail]:
        """Give the mail of the passages, and that with the parts of the postings.

        Matches by chance go to the homes of both ends, as "commonplaces".
        """

        def deliver(links: pl.DataFrame, documents: pl.DataFrame) -> Sends:
            return self._deliver(links, documents, counts.value)

        words = int(intake.first_words[-1])
        limits = self.options.shingle_words, self.options.min_words
        matching = Matching(self.time_starts, *limits, 1, deliver, words=words)
        keep = partial(self._store_postings, intake.first_words) if words <= MOST_WORDS else None
        indexed = matching.index(shards, intake.timed, keep)
        found = matching.run(shards, intake.timed, indexed)
        mail = shards.relay("Placing passages", self._place, found.only("spans"), intake.timed)
        links = found.only("links")
        return shards.run("Storing passages", self._finish_passages, mail, links), indexed

    def finish_rewordings(
        self, shards: Shards, intake: Intake, found: Mail, passages: Mail
    ) -> Mail:
        asked = found.only("ends") + passages.only("spans")
        mail = shards.relay("Placing sentences", self._answer, asked, intake.texts, intake.facts)
        return shards.run("Storing sentences", self._finish, mail, found.kept("rewordings"))

    def _store_postings(
        self, first_words: Ints, inbox: Inbox, documents: pl.DataFrame, entries: Hashes, rows: Ids
    ) -> Sends:
        """A study counts places through its documents by row, and not by time."""
        firsts = first_words[shard_of(documents["home_row"], self.starts)]
        shifts = (
            firsts + documents["word"].to_numpy() - offsets_of(documents["length"].to_numpy())[:-1]
        )
        moved = pl.DataFrame({"entry": entries + shifts[rows].view(np.uint64)})
        return store(inbox, POSTINGS, moved, "uncompressed")

    def _deliver(self, links: pl.DataFrame, documents: pl.DataFrame, counts: Statistics) -> Sends:
        texts, chance = documents["text"], np.zeros(len(links), np.bool_)
        if counts:
            lengths = np.append(documents["length"].to_numpy(), links["b_length"].to_numpy())
            numbered = links.with_columns(b=len(documents) + pl.int_range(pl.len()))
            chance = by_chance(numbered, texts, lengths, counts, self.options.min_words)
        yield ask_offsets("spans", links, self.time_starts)
        links = links.drop("a_first", "a_stop", "b_length").with_columns(
            a=documents["home_row"].gather(links["a"]),
            a_order=documents["row"].gather(links["a"]),
            a_depth=reply_depths(texts, side_of(links, "a")),
            chance=chance,
        )
        yield Send("links", links)

    def _place(self, inbox: Inbox) -> Sends:
        asked, documents = inbox.take("spans", sender=True), inbox.take("documents")
        spans = asked.with_columns(pl.col("b") - int(self.time_starts[inbox.shard]))
        spans = add_offsets(spans, documents["text"])
        answers = spans.drop("sender").with_columns(
            asked["b"],
            b_row=documents["home_row"].gather(spans["b"]),
            b_depth=reply_depths(documents["text"], side_of(spans, "b")),
        )
        yield Send("answers", answers, asked["sender"])

    def _finish_passages(self, inbox: Inbox) -> Sends:
        answers = inbox.take("answers").unique(B_WORDS)  # Both rounds may have asked about a span.
        links = inbox.take("links").join(answers, B_WORDS, maintain_order="left")
        links = links.sort("a_order", "b", maintain_order=True).with_columns(b="b_row")
        chance, links = links["chance"], as_evidence(links)
        yield from store(inbox, PASSAGES, links.with_columns(chance))
        if self.options.rewording.measure == "translation":
            changed = links.filter(pl.col("score") < 1)
            yield Send("changed", changed)
            yield Send("changed count", changed.select(pl.len()))
        for side, other in ("ab", "ba"):
            both = (
                side_of(links, side),
                side_of(links, other).select(pl.all().name.prefix("far_")),
            )
            ends = both[0].hstack(both[1]).filter(chance).unique(maintain_order=True)
            yield Send("commonplaces", ends, shard_of(ends["row"], self.starts))
        links = links.clear() if self.options.memes == "sentences" else links.filter(~chance)
        yield from self._send_home(links.with_columns(reworded=False))

    def _answer(self, inbox: Inbox) -> Sends:
        asked = inbox.take("ends", sender=True)
        ends, cover = (at_home(t, self.starts, inbox) for t in (asked, inbox.take("spans")))
        answers = asked.drop("sender").with_columns(
            order=inbox.take("facts")["order"].gather(ends["row"]),
            depth=reply_depths(inbox.take("texts")["text"], ends),
            copied=is_aligned(Spans.of(ends), Spans.of(cover.filter("later"))),
            shared=is_aligned(Spans.of(ends), Spans.of(cover)),
        )
        yield Send("answers", answers, asked["sender"])

    def _finish(self, inbox: Inbox) -> Sends:
        answers, links = inbox.take("answers"), inbox.take("rewordings")
        a, b = (at_end(links, side, answers)[f"{side}_order"] for side in "ab")
        links = at_end(at_end(turn_round(links, a < b), "a", answers), "b", answers)
        yield from store(inbox, REWORDINGS, as_evidence(links))
        links = as_evidence(links.filter(~(pl.col("a_copied") & pl.col("b_shared"))))
        yield from self._send_home(links.with_columns(reworded=True))

    def _send_home(self, links: pl.DataFrame) -> Sends:
        links = links.with_row_index("serial").cast({"words": pl.Int32, "score": pl.Float64})
        homes = shard_of(links["a"], self.starts)
        yield Send("links", links, homes)
        later = np.arange(2 * len(links)) < len(links)
        spans = link_ends(links).with_columns(asker=np.tile(homes, 2), later=later)
        spans = spans.unique(maintain_order=True)
        yield Send("spans", spans, shard_of(spans["row"], self.starts))
