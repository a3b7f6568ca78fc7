"""Read each home's sentences, and learn the statistics of the whole corpus from them."""

from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from retold.memes.rewording.frames import (
    Vocabulary,
    as_vocabulary,
    choose_frames,
    propose_frames,
    tally_terms,
)
from retold.memes.rewording.link import Sentences
from retold.memes.rewording.rarity import Statistics, add_counts, count_terms
from retold.memes.rewording.sayings import (
    add_telling_terms,
    judge_uses,
    list_wordings,
    locate_uses,
    mark_literal,
)
from retold.memes.rewording.terms import read_blocks
from retold.runtime.arrays import Ints, Rows, offsets_of
from retold.spark.shards.holders import later_holders
from retold.spark.shards.parcels import Inbox, Send, scatter
from retold.spark.shards.steps import Mail, Sends, Shards, Shared
from retold.spark.tracing.intake import Intake

_COUNTS = ("terms", "pairs", "vocabulary")
_AS_THEY_STAND = ("sentence", "word", "gap")


class Read(NamedTuple):
    """`mail` is for `take_sentences`. `wanted` tells a home who repeats its sentences."""

    mail: tuple[Mail, Mail]
    wanted: Mail
    totals: dict[str, int]


def _read(starts: Ints, inbox: Inbox) -> Sends:
    blocks = read_blocks(inbox.take("texts")["text"], int(starts[inbox.shard]))
    table = pl.concat(block.sentences for block in blocks)
    sizes = np.concatenate([np.diff(block.terms.offsets) for block in blocks])
    yield Send("sentences", table.with_columns(size=sizes.astype(np.int32)))
    for block in blocks:
        yield Send("sentence terms", pl.DataFrame({"term": block.terms.values}))
    digests = table.select(key=pl.col("digest").unique(maintain_order=True))
    yield Send("digests", digests, scatter(digests["key"], starts.size - 1))
    yield Send("size", pl.DataFrame({"words": [sizes.sum()]}))


def _find_repeats(inbox: Inbox) -> Sends:
    digests = inbox.take("digests", sender=True)
    later = later_holders(digests)
    yield Send("known", later.select("key"), later["borrower"])
    yield Send("repeated", later.drop("lender"), later["lender"])
    yield Send("totals", inbox.take("size").with_columns(sentences=len(digests) - len(later)))


def read_corpus_sentences(shards: Shards, intake: Intake) -> Read:
    read = shards.run("Reading sentences", partial(_read, intake.starts), intake.texts)
    met = shards.run("Finding repeated sentences", _find_repeats, read.only("digests", "size"))
    totals = met.collect("totals").take("totals").cast(pl.Int64).sum().row(0, named=True)
    mail = read.kept("sentences", "sentence terms"), met.only("known")
    return Read(mail, met.only("repeated"), totals)


def take_sentences(inbox: Inbox, starts: Ints) -> Sentences:
    table, digest = inbox.take("sentences"), pl.col("digest")
    known = inbox.take("known")["key"].implode()
    fresh = table.select(digest.is_first_distinct() & ~digest.is_in(known)).to_series()
    values = inbox.take("sentence terms")["term"].to_numpy(writable=True)
    piece = Rows(offsets_of(table["size"].to_numpy()), values), fresh.to_numpy(writable=True)
    return Sentences(table.drop("size"), [piece], int(starts[inbox.shard]))


def _count(starts: Ints, totals: dict[str, int], inbox: Inbox) -> Sends:
    pieces = take_sentences(inbox, starts).pieces
    table = tally_terms(pieces, totals["sentences"])
    slots = np.flatnonzero(table)
    vocabulary = pl.DataFrame({"slot": slots.astype(np.uint32), "count": table[slots]})
    counts = count_terms(pieces, totals) | {"vocabulary": vocabulary}
    for name in _COUNTS:
        yield Send(name, counts[name], counts[name]["slot"] % (starts.size - 1))


def _add_up(inbox: Inbox) -> Sends:
    return (Send(name, add_counts(name, inbox.take(name))) for name in _COUNTS)


def _propose(starts: Ints, vocabulary: Shared[Vocabulary], inbox: Inbox) -> Sends:
    phrases = propose_frames(take_sentences(inbox, starts).pieces, vocabulary.value, whole=False)
    yield Send("phrases", phrases.drop("fits", "key"), phrases["key"] % (starts.size - 1))


def _choose(vocabulary: Shared[Vocabulary], inbox: Inbox) -> Sends:
    frames = choose_frames(inbox.take("phrases", sender=True), vocabulary.value)
    yield Send("frames", frames.drop("sender"), frames["sender"])


def _locate(starts: Ints, vocabulary: Shared[Vocabulary], inbox: Inbox) -> Sends:
    sentences, frames = take_sentences(inbox, starts), inbox.take("frames").sort(_AS_THEY_STAND)
    uses = locate_uses(frames, sentences.local, inbox.take("texts")["text"])
    uses = add_telling_terms(uses, sentences.pieces, vocabulary.value)
    yield Send("uses", uses, uses["frame"] % (starts.size - 1))


def _judge(vocabulary: Shared[Vocabulary], inbox: Inbox) -> Sends:
    uses = judge_uses(inbox.take("uses", sender=True), vocabulary.value)
    yield Send("uses", uses.drop("sender", "telling", "after"), uses["sender"])


def _mark(inbox: Inbox) -> Sends:
    uses = inbox.take("uses").sort(_AS_THEY_STAND)
    literal = mark_literal(uses, inbox.take("texts")["text"])
    yield Send("uses", uses.drop("text", "whole").with_columns(literal=literal))


def learn_statistics(shards: Shards, intake: Intake, read: Read) -> Statistics:
    """The tables of counts have a greatest size, whatever that of the corpus."""
    starts, totals = intake.starts, read.totals
    mail = shards.relay("Counting words", partial(_count, starts, totals), *read.mail)
    found = shards.relay("Adding counts", _add_up, mail).collect(*_COUNTS)
    terms, pairs, words = (found.take(name).sort("slot") for name in _COUNTS)
    table = tally_terms([], totals["sentences"])
    table[words["slot"].to_numpy()] = words["count"].to_numpy()
    vocabulary = shards.share(as_vocabulary(table, totals["sentences"]))

    mail = shards.relay("Proposing sayings", partial(_propose, starts, vocabulary), *read.mail)
    mail = shards.relay("Counting sayings", partial(_choose, vocabulary), mail)
    step = partial(_locate, starts, vocabulary)
    mail = shards.relay("Locating sayings", step, mail, intake.texts, *read.mail)
    mail = shards.relay("Judging sayings", partial(_judge, vocabulary), mail)
    uses = shards.relay("Checking sayings", _mark, mail, intake.texts).collect("uses").take("uses")
    counts = {"totals": pl.DataFrame([totals]), "terms": terms, "pairs": pairs}
    return counts | {"sayings": list_wordings(uses)}
