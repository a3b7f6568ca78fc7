"""Learn which words take each other's place, from the local engine's sample of the passages."""

from functools import partial

import polars as pl

from retold.memes.rewording.translation import MOST_CHARACTERS, MOST_PASSAGES, learn_table
from retold.memes.spans import cut_spans
from retold.runtime.arrays import Ints, offsets_of
from retold.spark.shards.parcels import Inbox, Send, shard_of
from retold.spark.shards.steps import Mail, Sends, Shards
from retold.spark.tracing.intake import Intake
from retold.spark.tracing.links import at_home, side_of


def _sample(starts: Ints, before: Ints, inbox: Inbox) -> Sends:
    links = inbox.take("changed").with_row_index("link", int(before[inbox.shard]))
    links = links.filter(pl.col("link") % (int(before[-1]) // MOST_PASSAGES + 1) == 0)
    for side in "ab":
        spans = side_of(links, side).with_columns(
            pl.col("end").clip(None, pl.col("start") + MOST_CHARACTERS),
            links["link"],
            pl.lit(side).alias("side"),
        )
        yield Send("spans", spans, shard_of(spans["row"], starts))


def _cut(starts: Ints, inbox: Inbox) -> Sends:
    spans = at_home(inbox.take("spans"), starts, inbox)
    texts = cut_spans(inbox.take("texts")["text"], spans)
    yield Send("wordings", spans.select("side", "link", texts))


def learn_translations(shards: Shards, intake: Intake, passages: Mail) -> pl.DataFrame:
    counts = passages.collect("changed count").take("changed count")["len"].to_numpy()
    step = partial(_sample, intake.starts, offsets_of(counts))
    mail = shards.relay("Sampling passages", step, passages.kept("changed"))
    mail = shards.relay("Cutting passages", partial(_cut, intake.starts), mail, intake.texts)
    texts = mail.collect("wordings").take("wordings").sort("side", "link")["text"]
    count = len(texts) // 2
    sample = pl.DataFrame({"a": range(count), "b": range(count, 2 * count)}).with_columns(
        a_start=0, a_end=MOST_CHARACTERS, b_start=0, b_end=MOST_CHARACTERS, score=0
    )
    return learn_table(texts, sample)
