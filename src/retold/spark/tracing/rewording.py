"""Link each home's sentences, as an `add` would: against the earlier ones that they lead to."""

from dataclasses import dataclass
from operator import itemgetter

import numpy as np
import polars as pl

from retold.memes.postings import PLACE_MASK
from retold.memes.rewording.link import Meaning, index_sentences, indexed_terms, link_sentences
from retold.memes.rewording.options import Rewording
from retold.memes.rewording.rarity import Statistics
from retold.memes.rewording.semantic import SentenceModel
from retold.memes.rewording.shortlist import DEPTH, MOST_SENTENCES, list_keys
from retold.memes.spans import cut_spans
from retold.runtime.arrays import Ints
from retold.spark.shards.holders import (
    Rule,
    key_shards,
    later_holders,
    offer_holders,
    relay_holders,
)
from retold.spark.shards.parcels import Inbox, Send, shard_of
from retold.spark.shards.steps import Mail, Sends, Shards, Shared
from retold.spark.tracing.links import link_ends
from retold.spark.tracing.parts import store
from retold.spark.tracing.statistics import Read, take_sentences
from retold.study.evidence import SENTENCES, STATISTICS

_RULE = Rule(DEPTH, first=False)


@dataclass(frozen=True)
class Rewordings:
    options: Rewording
    starts: Ints
    statistics: Shared[Statistics]
    sentences: int

    def run(self, shards: Shards, read: Read, texts: Mail) -> tuple[Mail, Mail]:
        """Give the mail with the parts, and that with "rewordings" and their "ends"."""
        indexed = shards.run("Weighing words", self._index, texts, *read.mail)
        mail = shards.relay("Pairing sentences", self._relay, indexed.only("offers", "sayings"))
        mail = shards.relay(
            "Lending sentences", self._lend, mail, read.wanted, indexed.kept("index")
        )
        own = indexed.kept("index", "sentences")
        return indexed, shards.run("Comparing sentences", self._link, mail, own)

    def _sayings(self, sentences: pl.DataFrame) -> pl.Series:
        if "wording" not in sentences:
            return pl.repeat(None, len(sentences), dtype=pl.UInt32, eager=True).alias("key")
        return self.statistics.value["sayings"]["saying"].gather(sentences["wording"]).alias("key")

    def _index(self, inbox: Inbox) -> Sends:
        texts, read = inbox.take("texts")["text"], take_sentences(inbox, self.starts)
        index, sentences = index_sentences(self.options, texts, read, self.statistics.value)
        yield from store(inbox, SENTENCES, index)
        for name, table in self.statistics.value.items():
            yield from store(inbox, STATISTICS + name, table.clear() if inbox.shard else table)
        if self.options.measure == "semantic":
            spans = index.select("start", "end", row=pl.col("document") - read.first_row)
            index = index.with_columns(cut_spans(texts, spans))
        yield Send("index", index)
        yield Send("sentences", sentences)
        entries, rarer = list_keys(indexed_terms(index))
        chosen = offer_holders(entries, (entries & PLACE_MASK).astype(np.int32), _RULE)
        salts = rarer[chosen] << 8 if self.sentences > MOST_SENTENCES else None
        to = key_shards(entries[chosen], self.starts.size - 1, salts)
        yield Send("offers", pl.DataFrame({"entry": entries[chosen]}), to)
        sayings = self._sayings(sentences).drop_nulls().unique().sort()
        yield Send("sayings", sayings.to_frame(), sayings % (self.starts.size - 1))

    def _relay(self, inbox: Inbox) -> Sends:
        wanted = relay_holders("wanted", inbox.take("offers", sender=True), _RULE)
        places = (pl.col("entry") & int(PLACE_MASK)).cast(pl.UInt32).alias("sentence")
        yield wanted._replace(table=wanted.table.select(places, "borrower"))
        later = later_holders(inbox.take("sayings", sender=True))
        yield Send("sayings", later.drop("lender"), later["lender"])

    def _lend(self, inbox: Inbox) -> Sends:
        index, wanted = inbox.take("index"), [inbox.take("wanted")]
        for name, keys in (("repeated", index["digest"]), ("sayings", self._sayings(index))):
            firsts = keys.to_frame("key").with_row_index("sentence").unique("key", keep="first")
            wanted.append(inbox.take(name).join(firsts, "key").select("sentence", "borrower"))
        yield Send("lent", index.clear())
        for (borrower,), asked in sorted(pl.concat(wanted).group_by("borrower"), key=itemgetter(0)):
            lent = index[asked["sentence"].unique().sort()]
            yield Send("lent", lent, np.full(len(lent), borrower))

    def _link(self, inbox: Inbox) -> Sends:
        lent, options, meaning = inbox.take("lent"), self.options, None
        first_new, index = len(lent), pl.concat([lent, inbox.take("index")], rechunk=True)
        del lent
        if options.measure == "semantic":
            meaning = Meaning(SentenceModel(options.model), itemgetter("text"))
        sentences = inbox.take("sentences")
        links = link_sentences(options, self.statistics.value, index, first_new, sentences, meaning)
        yield Send("rewordings", links)
        ends = link_ends(links).unique(maintain_order=True)
        yield Send("ends", ends, shard_of(ends["row"], self.starts))
