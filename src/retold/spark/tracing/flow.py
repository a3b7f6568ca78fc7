"""Trace each document's flow in its home, from what the shards of the families send there."""

from functools import partial

import numpy as np
import polars as pl

from retold.memes.corpus import precedes
from retold.memes.description import Described
from retold.memes.flow import (
    MOST_TIES,
    add_edges,
    best_flow_of,
    mention_flow,
    pair_flow,
    timed_holders,
)
from retold.memes.influence import rank_all_earlier
from retold.runtime.arrays import Ints
from retold.spark.shards import graphs
from retold.spark.shards.parcels import Inbox, Send, shard_of
from retold.spark.shards.sorting import unsorted
from retold.spark.shards.steps import Mail, Sends, Shards
from retold.spark.tracing.intake import Intake
from retold.spark.tracing.parts import store
from retold.spark.tracing.selection import FACTS, Selection
from retold.study.hyperlinks import is_in_flow, resolve_links
from retold.study.results import plain_holders

_FIRST_TIES = pl.int_range(pl.len()).over("b") < MOST_TIES


def start_flow(
    kind: str, links: pl.DataFrame, described: Described, part: Selection, starts: Ints, shard: int
) -> Sends:
    """Send each home its "borrowings": links, or for a flow of mentions, edges to add up."""
    homes = shard_of(part.facts["row"], starts)
    directed = precedes(part.corpus, links["b"], links["a"])
    ties, links = links.filter(~directed), links.filter(directed)
    if kind in ("chain", "all"):
        holders = plain_holders(described, part.corpus)
        links = mention_flow(holders, part.corpus, kind)
    yield from part.send("borrowings", links, homes[links["a"].to_numpy()], "a", "b")
    if kind == "all":
        facts = part.facts.select(FACTS).drop("id")[holders["row"]]
        yield Send(
            "all holders", facts.hstack(holders.select("meme", "words")), np.zeros(len(facts))
        )
    if kind == "best":
        ties = ties.filter(_FIRST_TIES)
        for sent in part.send("ties", ties, homes[ties["b"].to_numpy()], "a", "b"):
            yield sent._replace(name="tied") if sent.name == "known" else sent
        asked = links.select("b", asker=homes[links["a"].to_numpy()]).unique().sort(pl.all())
        yield Send("asked", part.restore(asked, "b"), homes[asked["b"].to_numpy()])


def _prepare(kind: str, starts: Ints, inbox: Inbox) -> Sends:
    links = resolve_links(inbox.take("hyperlinks"), inbox.take("names"))
    yield Send("hyperlinks", links, shard_of(links["a"], starts))
    yield Send("count", links.select(pl.len()))
    if kind == "best":
        part = Selection(inbox.take("tied"))
        ties = part.arrange(inbox.take("ties")).filter(_FIRST_TIES)
        asked = (
            inbox.take("asked").unique().join(part.facts, left_on="b", right_on="row", how="semi")
        )
        asked = asked.with_columns(part.positions(asked["b"]))
        ties = ties.join(asked, "b", maintain_order="left")
        yield from part.send("borrowings", ties.drop("asker"), ties["asker"], "a", "b")


def _trace(kind: str, starts: Ints, inbox: Inbox) -> Sends:
    part, found = Selection(inbox.take("known")), inbox.take("borrowings")
    if kind == "best":
        flow = best_flow_of(part.arrange(found), part.corpus, np.ones(len(part.facts), np.bool_))
    elif kind == "pairs":
        flow = pair_flow(part.arrange(found), part.corpus)
    else:
        flow = add_edges(part.number(found), (1000 * pl.col("weight")).round())
    a, b = (part.facts[flow[side]] for side in "ab")
    named = pl.DataFrame({"document": a["id"], "borrows_from": b["id"], "weight": flow["weight"]})
    yield from store(inbox, "flow", named)
    sources = flow.with_columns(a=a["source"], b=b["source"]).drop_nulls()
    yield Send("source edges", sources.group_by("a", "b", maintain_order=True).sum())
    flow = part.restore(flow, "a", "b")
    yield Send("score", flow)

    links = inbox.take("hyperlinks").sort("a", "b")
    ids = inbox.take("facts")["id"].gather(links["a"] - int(starts[inbox.shard]))
    marked = links.select(ids.alias("document"), "links_to", in_flow=is_in_flow(links, flow))
    yield from store(inbox, "links", marked)
    yield Send("link_score", links.drop("links_to"))


def _rank_all_earlier(starts: Ints, inbox: Inbox) -> Sends:
    """This is one pass through time, so the first shard makes it alone."""
    holders = inbox.take("all holders", sender=True)
    if inbox.shard:
        return
    part = Selection(holders.drop("meme", "words", "sender"))
    mentions = holders.select(
        "words", part.positions(holders["row"]), meme=pl.struct("sender", "meme").rle_id()
    )
    # One more row, which holds nothing, shows what all the documents without memes score.
    corpus = pl.concat([part.corpus, part.corpus.clear(1)])
    found = rank_all_earlier(timed_holders(mentions, part.corpus), corpus)
    scores, rows = np.full(starts[-1], found[-1]), np.arange(starts[-1])
    scores[part.facts["row"].to_numpy()] = found[:-1]
    table = pl.DataFrame({"vertex": rows, "score": scores / scores.sum()})
    yield Send("score", table, shard_of(rows, starts))


def _list_influence(size: int, inbox: Inbox) -> Sends:
    facts = inbox.take("facts")
    scores = {
        name: inbox.take(name).sort("vertex")["score"]
        if name in inbox
        else np.full(len(facts), 1 / size)
        for name in ("score", "link_score")
    }
    table = pl.DataFrame({"document": facts["id"], **scores})
    yield from unsorted("influence", table, [-pl.col("score"), facts["row"]])


def trace_flow(shards: Shards, kind: str, intake: Intake, grouped: Mail) -> tuple[Mail, Mail]:
    """Give the mail with the parts and "source edges", and that with the unsorted "influence"."""
    starts = intake.starts
    asked = intake.stored.only("hyperlinks", "names") + grouped.only("ties", "tied", "asked")
    ready = shards.run("Finding ties", partial(_prepare, kind, starts), asked)
    mail = (ready + grouped).only("borrowings", "known", "hyperlinks")
    flow = shards.run("Tracing flow", partial(_trace, kind, starts), mail, intake.facts)
    if kind == "all":
        step = partial(_rank_all_earlier, starts)
        scores = shards.relay("Ranking documents", step, grouped.only("all holders"))
    else:
        scores = graphs.rank_rows(flow, "score", starts)
    if ready.collect("count").take("count")["len"].sum():
        scores += graphs.rank_rows(flow, "link_score", starts)
    step = partial(_list_influence, int(starts[-1]))
    return flow, shards.run("Listing influence", step, scores, intake.facts)
