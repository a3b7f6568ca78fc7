"""NNCTPH as its paper's one job: map each string to its buckets, and search each bucket."""

from functools import partial

import numpy as np
import polars as pl

from retold.knn.nnctph import LARGEST_UNSPLIT, Hashing, piecewise_hashes, stage_letters
from retold.runtime.arrays import Ints
from retold.spark.frames import to_polars
from retold.spark.near.nearest import Finding
from retold.spark.near.texts import SHARD_BITS, Texts, received
from retold.spark.shards.parcels import Inbox, Send, scatter
from retold.spark.shards.steps import Mail, Sends, Shards

# A bucket that no letter splits is cut at random, down to about this size.
_LARGEST = 2**18
_BASE = 0x2545F4914F6CDD1D


def _buckets(texts: pl.Series, hashing: Hashing, large: pl.DataFrame) -> list[Ints]:
    """For each stage, a hash of the letters that name each text's bucket."""
    stages, length, letters = hashing
    hashes, found = piecewise_hashes(texts, stages * length, letters), []
    for stage in range(stages):
        buckets = np.full(len(texts), stage + 1)
        for taken, letter in enumerate(stage_letters(hashes, stage, length).T):
            splits = (taken < length) | np.isin(buckets, large["bucket"].to_numpy())
            buckets = np.where(splits, (buckets * _BASE >> 7 ^ buckets) * 257 + letter, buckets)
        found.append(buckets)
    return found


def _count(hashing: Hashing, large: pl.DataFrame, inbox: Inbox) -> Sends:
    if (texts := received(inbox, "texts")) is not None:
        buckets = np.concatenate(_buckets(texts["text"], hashing, large))
        yield Send("sizes", pl.Series("bucket", buckets).value_counts(name="size"))


def _find_large(texts: Texts, hashing: Hashing) -> pl.DataFrame:
    """Each pass counts the buckets that one more letter makes of the large ones."""
    large = pl.DataFrame(schema={"bucket": pl.Int64, "size": pl.Int64})
    while texts.count > LARGEST_UNSPLIT:
        counted = texts.shards.run("Sizing buckets", partial(_count, hashing, large), texts.mail)
        sizes = counted.rows("sizes", "bucket long, size long").groupBy("bucket").sum("size")
        found = to_polars(sizes.toDF("bucket", "size").where(f"size > {LARGEST_UNSPLIT}"))
        if (found := found.join(large, "bucket", "anti")).is_empty():
            break
        large = pl.concat([large, found])
    return large


def _map(hashing: Hashing, large: pl.DataFrame, tasks: int, split: int, inbox: Inbox) -> Sends:
    if (texts := received(inbox, "texts")) is None:
        return
    side = "other" if inbox.shard < split else "own"
    for stage, buckets in enumerate(_buckets(texts["text"], hashing, large)):
        sizes = pl.Series(buckets).replace_strict(large["bucket"], large["size"], default=0)
        buckets += (texts["place"].hash(stage).to_numpy() >> 1).astype(np.int64) % (
            sizes.to_numpy() // _LARGEST + 1
        ) << 20
        to = scatter(pl.Series(buckets), tasks)
        yield Send(f"{side} {stage}", texts.drop("copies").with_columns(bucket=buckets), to)


def _reduce(finding: Finding, split: int, inbox: Inbox) -> Sends:
    for stage in range(finding.method.hashing.stages):
        sides = (received(inbox, f"{side} {stage}") for side in ("other", "own"))
        if tables := [table for table in sides if table is not None]:
            texts = pl.concat(tables, how="vertical_relaxed")
            yield from finding.in_buckets(texts, split << SHARD_BITS)


def search_by_hashes(finding: Finding, texts: Texts, split: int) -> Mail:
    hashing, shards = finding.method.hashing, texts.shards
    hashing.check()
    tasks = Shards(shards.spark, shards.count * -(-hashing.stages // 3))
    step = partial(_map, hashing, _find_large(texts, hashing), tasks.count, split)
    mapped = shards.run("Hashing", step, texts.mail)
    return tasks.run("Searching buckets", partial(_reduce, finding, split), mapped)
