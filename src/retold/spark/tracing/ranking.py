"""Choose the top list. That takes all memes of a document, which only its home sees together."""

from functools import partial

import numpy as np
import polars as pl

from retold.memes.ranking import (
    choose_wholes,
    count_meetings,
    mark_listed,
    memes_at,
    own_words,
    weightiest_first,
    without_parts,
)
from retold.memes.spans import Spans
from retold.runtime.arrays import Ints
from retold.spark.shards.parcels import Inbox, Send, shard_of
from retold.spark.shards.sorting import unsorted
from retold.spark.shards.steps import Mail, Sends, Shards
from retold.spark.tracing.links import SPAN, at_home
from retold.spark.tracing.sources import send_holdings
from retold.study.results import TOP_ORDER

_WEIGHT = ("voices", "words", "first_row", "anchor", "id")


def _take_held(starts: Ints, inbox: Inbox) -> pl.DataFrame:
    """Above its number in its own shard, a meme gets the number of that shard."""
    held = at_home(inbox.take("held", sender=True), starts, inbox)
    return held.with_columns(meme=pl.col("sender").cast(pl.Int64) * 2**32 + pl.col("meme"))


def _name_ends(starts: Ints, inbox: Inbox) -> Sends:
    ends = inbox.take("commonplaces")
    memes = memes_at(_take_held(starts, inbox), Spans.of(at_home(ends, starts, inbox)))
    far = ends.select(**{name: f"far_{name}" for name in SPAN}, meme=memes)
    far = far.unique(maintain_order=True)
    yield Send("commonplaces", far, shard_of(far["row"], starts))


def _count_own(starts: Ints, inbox: Inbox) -> Sends:
    held, ends = _take_held(starts, inbox), at_home(inbox.take("commonplaces"), starts, inbox)
    cover = Spans.of(ends)
    own = own_words(held, cover, memes_at(held, cover) != ends["meme"].to_numpy())
    fewer = held.with_columns(own=own).filter(pl.col("own") != pl.col("words"))
    yield Send("own", fewer.select("holder", "own"), fewer["sender"])


def _list(starts: Ints, inbox: Inbox) -> Sends:
    holders, fewer = inbox.take("holders"), inbox.take("own")
    own = holders["words"].to_numpy().astype(np.float64)
    own[fewer["holder"].to_numpy()] = fewer["own"].to_numpy()
    memes = mark_listed(inbox.take("memes"), holders["meme"].to_numpy(), own)
    yield Send("memes", memes)
    held = holders.filter(memes["listed"].gather(holders["meme"])).select("meme", "row")
    homes = shard_of(held["row"], starts)
    yield Send("held", held, homes)
    known = held.select("meme", home=homes).unique().sort("home", "meme")
    yield Send(
        "weights", memes.select(_WEIGHT)[known["meme"]].with_columns(known["meme"]), known["home"]
    )


def _meet(inbox: Inbox) -> Sends:
    memes = weightiest_first(inbox.take("weights", sender=True))
    standings = memes.select("sender", "meme").with_row_index("standing")
    held = inbox.take("held", sender=True).join(standings, ["sender", "meme"])
    parts, rivals, meetings = count_meetings(held["row"].to_numpy(), held["standing"].to_numpy())
    found = memes.select(_WEIGHT)[rivals].with_columns(memes["meme"][parts], meetings=meetings)
    yield Send("meetings", found, memes["sender"][parts])


def _choose(shards: int, inbox: Inbox) -> Sends:
    memes, pairs = inbox.take("memes"), inbox.take("meetings")
    pairs = weightiest_first(pairs.group_by("meme", *_WEIGHT, maintain_order=True).sum())
    pairs = pairs.sort("meme", maintain_order=True)
    counts = pairs["meetings"].to_numpy(), memes["documents"].to_numpy()
    chosen = pairs[choose_wholes(pairs["meme"].to_numpy(), *counts)]
    wholes = memes["id"].clear(len(memes)).scatter(chosen["meme"], chosen["id"])
    memes = without_parts(memes, wholes)
    yield from unsorted("memes", memes.filter("crossing"), TOP_ORDER)
    holdings = inbox.take("holdings")
    yield from send_holdings(holdings.filter(memes["listed"].gather(holdings["meme"])), shards)


def rank_all_memes(shards: Shards, starts: Ints, grouped: Mail, passages: Mail) -> Mail:
    """Give the mail with the unsorted "memes", and what `describe_all_sources` needs."""
    held, ends = grouped.only("held"), passages.only("commonplaces")
    mail = shards.relay("Placing common phrases", partial(_name_ends, starts), held, ends)
    mail = shards.relay("Weighing common phrases", partial(_count_own, starts), held, mail)
    listed = shards.run(
        "Listing memes", partial(_list, starts), mail, grouped.kept("memes", "holders")
    )
    mail = shards.relay("Comparing memes", _meet, listed.only("held", "weights"))
    own = listed.kept("memes"), grouped.kept("holdings")
    return shards.run("Ranking memes", partial(_choose, shards.count), mail, *own)
