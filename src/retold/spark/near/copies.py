"""Deal rows out to shards, and collapse their exact copies.

A shard collapses its own rows first, so a text that stands a million times travels on as one digest
for each shard.
"""

from collections.abc import Callable, Sequence
from functools import partial
from hashlib import sha256
from typing import NamedTuple

import numpy as np
import polars as pl

from retold.knn.copies import collapse
from retold.knn.preference import best_first, merits
from retold.runtime.arrays import Ints
from retold.spark.corpus import Corpus
from retold.spark.near.texts import SHARD_BITS, Texts, keep_texts, received, to_home
from retold.spark.shards.dealing import Plan, even_cuts
from retold.spark.shards.parcels import Inbox, Send, shard_of
from retold.spark.shards.steps import Mail, Sends
from retold.tables.documents import Documents
from retold.text.normalize import Cleaning

_DIGEST = ["high", "low"]


class Collapsing(NamedTuple):
    cleaning: Cleaning
    # The order of the input's rows, if not their own.
    prefer: str | None = None
    # With this, a text lists so many of its rows, and copies in the two tables stay apart.
    members: int | None = None
    # What else to count in each shard's distinct texts.
    tally: Callable[[pl.Series], dict[str, int]] | None = None


class Distinct(NamedTuple):
    """The texts of --against are those of the shards before `split`.

    Each has its `count` of rows, and the `copies` in later shards that stand for some of them.
    `mail` has the "own" and the "other" rows, where `first` is the place of a row's text.
    """

    texts: Texts
    mail: Mail
    split: int
    # Where the shards do not follow the input's order: the first row of each, if they did.
    starts: Ints | None

    @property
    def others(self) -> Texts:
        return self.texts.between(0, self.split)

    @property
    def own(self) -> Texts:
        return self.texts.between(self.split, self.texts.shards.count)


class _Dealing(NamedTuple):
    how: Collapsing
    starts: Ints
    split: int
    # The merits of the first row of each of the input's shards.
    bounds: pl.DataFrame | None

    def send(self, documents: Documents, first_row: int, _: int) -> Sends:
        numbers = pl.int_range(first_row, first_row + len(documents), eager=True)
        texts = self.how.cleaning.apply(documents.texts)
        rows = pl.DataFrame({"row": numbers, "id": documents.ids, "text": texts})
        if first_row < self.starts[self.split]:
            yield Send("other", rows, shard_of(numbers, self.starts))
        elif self.bounds is None or self.how.prefer is None:
            yield Send("own", rows, shard_of(numbers, self.starts))
        else:
            rows = rows.hstack(merits(documents, self.how.prefer))
            mixed = best_first(pl.concat([self.bounds, rows], how="diagonal"), self.how.prefer)
            is_row = mixed["id"].is_not_null()
            passed = (~is_row).cum_sum().cast(pl.Int64).filter(is_row)
            yield Send("own", mixed.filter(is_row), self.split + passed)


def _digests(texts: pl.Series) -> pl.DataFrame:
    joined = b"".join([sha256(text).digest() for text in texts.cast(pl.Binary)])
    return pl.DataFrame(
        np.frombuffer(joined, np.int64).reshape(-1, 4)[:, :2], _DIGEST, orient="row"
    )


def _collapse_here(how: Collapsing, split: int, shards: int, inbox: Inbox) -> Sends:
    side = "other" if inbox.shard < split else "own"
    if (rows := received(inbox, side)) is None:
        return
    if side == "own" and how.prefer:
        rows = best_first(rows, how.prefer)
    places = pl.int_range(len(rows), eager=True) + (inbox.shard << SHARD_BITS)
    copies = collapse(rows["text"])
    firsts = places.gather(copies.first_rows)
    of_row = pl.Series(copies.of_row).replace(-1, None)
    rows = rows.select("row", "id").with_columns(place=places, first=firsts.gather(of_row))
    found = pl.DataFrame({"place": firsts, "count": pl.Series(copies.counts, dtype=pl.Int64)})
    if how.members:
        members = pl.struct(b_place="place", neighbor="id").head(how.members).alias("members")
        listed = rows.drop_nulls("first").group_by("first", maintain_order=True).agg(members)
        found = found.with_columns(listed["members"])
    yield Send(side, rows)
    yield Send("texts", found.with_columns(text=copies.distinct))
    digests = found.hstack(_digests(copies.distinct))
    yield Send(f"digests {side * bool(how.members)}", digests, digests["low"] % shards)


def _match_digests(inbox: Inbox) -> Sends:
    for name in ("digests ", "digests own", "digests other"):
        if (digests := received(inbox, name)) is not None:
            marked = digests.with_columns(first=pl.col("place").min().over(_DIGEST))
            later = marked.filter(pl.col("place") != pl.col("first")).drop(_DIGEST)
            if later.height:
                yield to_home("moved", later.select("place", "first"))
                yield Send(f"joined {name[8:]}", later, later["first"] // (1 << SHARD_BITS))


def _absorb(texts: pl.DataFrame, joined: pl.DataFrame | None, most: int | None) -> pl.DataFrame:
    """Add the later shards' rows of each text to its own."""
    if joined is None:
        return texts.with_columns(copies=pl.lit([], pl.List(pl.Int64)))
    members = [pl.col("members").explode().head(most).alias("later")] if most else []
    totals = (
        joined.sort("place").group_by("first").agg(*members, more=pl.sum("count"), copies="place")
    )
    texts = texts.join(totals, left_on="place", right_on="first", how="left", maintain_order="left")
    if most:
        both = pl.concat_list("members", "later").list.head(most)
        texts = texts.with_columns(members=pl.coalesce(both, "members")).drop("later")
    count = pl.col("count") + pl.col("more").fill_null(0)
    return texts.with_columns(count, pl.col("copies").fill_null([])).drop("more")


def _drop_copies(how: Collapsing, split: int, inbox: Inbox) -> Sends:
    side = "other" if inbox.shard < split else "own"
    if (rows := received(inbox, side)) is None:
        return
    texts = inbox.take("texts")
    if (moved := received(inbox, "moved")) is not None:
        rows = rows.with_columns(pl.col("first").replace(moved["place"], moved["first"]))
        texts = texts.join(moved, "place", "anti", maintain_order="left")
    texts = _absorb(texts, received(inbox, f"joined {side * bool(how.members)}"), how.members)
    yield Send(side, rows)
    yield Send("repeated", texts.filter(pl.col("count") > 1).select("copies", first="place"))
    yield from keep_texts(
        inbox.shard,
        texts,
        filled=int(texts["count"].sum()),
        twins=float((texts["count"] * (texts["count"] - 1.0)).sum()),
        blank=rows["first"].null_count(),
        **(how.tally(texts["text"]) if how.tally else {}),
    )


def collapse_corpora(corpora: Sequence[Corpus], how: Collapsing) -> Distinct:
    """The input is the last of the corpora, and --against may stand before it."""
    plan = Plan.of(corpora, partial(merits, prefer=how.prefer) if how.prefer else None)
    shards, own = plan.shards, plan.sample.filter(corpus=len(corpora) - 1)
    split = int(np.searchsorted(plan.starts, own["row"][0]))
    bounds = None
    if how.prefer:
        own = best_first(own, how.prefer)
        cuts = even_cuts(own["weight"], shards.count - split)[1:]
        bounds = own.select("row", "time", "shortness")[cuts]
    dealt = plan.relay(_Dealing(how, plan.starts, split, bounds).send)
    here = shards.run("Collapsing copies", partial(_collapse_here, how, split, shards.count), dealt)
    mail = [here.kept("own", "other", "texts")]
    if shards.count > 1:
        digests = here.only("digests ", "digests own", "digests other")
        mail.append(shards.relay("Matching copies", _match_digests, digests))
    done = shards.run("Dropping copies", partial(_drop_copies, how, split), *mail)
    return Distinct(Texts.of(shards, done), done, split, plan.starts if how.prefer else None)
