"""What a study's search indexes hold."""

from functools import partial

import numpy as np
import polars as pl

from retold.index.build import Contents
from retold.index.finder import Finder
from retold.index.ranking import flow_lift, lift, link_lift
from retold.index.store import open_or_build
from retold.study.folder import Snapshot, read_manifest

_FOLDER = "index"
_DOCUMENT_HIT = ["id", "time", "source", "title", "text", "time_precision"]
_MEME_FACTS = ["documents", "sources", "origin", "boilerplate"]
_MEME_HIT = ["meme", "first_time", "first_source", *_MEME_FACTS, "text"]


def _memes_held(study: Snapshot, ids: pl.DataFrame) -> pl.DataFrame:
    """Each document's memes, their greatest reach, and the row of its longest one's origin."""
    memes = study.read("memes", ["meme", "documents", "origin", "boilerplate"])
    memes = memes.filter(~pl.col("boilerplate")).join(
        ids.with_row_index("origin_row"), left_on="origin", right_on="document", how="left"
    )
    return (
        study.read("mentions", ["meme", "document", "start", "end"])
        .join(memes.select("meme", "documents", "origin_row"), on="meme")
        .sort(pl.col("start") - pl.col("end"), "meme")
        .group_by("document")
        .agg(pl.col("meme").unique().sort(), pl.first("origin_row"), reach=pl.max("documents"))
    )


def _documents(study: Snapshot) -> Contents:
    documents = study.read("documents")
    facts = documents.select(document="id")
    for table in (_memes_held(study, facts), study.read("influence")):
        facts = facts.join(table, on="document", how="left", maintain_order="left")
    borrows = facts["document"].is_in(study.read("flow", ["document"])["document"].implode())
    lifts = {
        "links": link_lift(facts["link_score"].to_numpy()),
        "flow": flow_lift(facts["score"].to_numpy(), borrows.to_numpy()),
    }
    # A day that starts at a local midnight is found under the date that is shown for it.
    day = pl.col("time").dt.offset_by("12h").dt.truncate("1d")
    time = pl.when(pl.col("time_precision") == "day").then(day).otherwise("time")
    own = documents.with_columns(time=time).drop("time_precision")
    own = own.rename({name: f"{name}_original" for name in ("meme", "reach") if name in own})
    table = own.hstack(facts.select("meme", pl.col("reach").fill_null(1).cast(pl.Int64)))
    origins = facts["origin_row"].cast(pl.Int32).fill_null(-1).to_numpy()
    return Contents(table, ["text", "title"], ["id", "meme"], ["reach"], lifts, origins)


def _memes(study: Snapshot) -> Contents:
    memes = study.read("memes", _MEME_HIT)
    variants = study.read("variants", ["meme", "text"]).join(memes, ["meme", "text"], "anti")
    table = memes.join(
        variants.group_by("meme").agg(variant="text"), on="meme", how="left", maintain_order="left"
    ).select(
        *("meme", "text", "variant", "origin", "boilerplate"),
        pl.col("documents", "sources").cast(pl.Int64),
        time="first_time",
        source="first_source",
        reach=pl.col("documents").cast(pl.Int64),
    )
    standing = np.log2(table["reach"].to_numpy().clip(1)) * ~table["boilerplate"].to_numpy()
    lifts = {"flow": lift(standing)}
    return Contents(table, ["text", "variant"], ["meme", "origin"], ["reach"], lifts)


def open_finder(study: Snapshot, kind: str) -> Finder:
    """Open the index of "documents" or "memes", building it if need be."""
    if kind == "documents":
        contents, shown, facets = _documents, _DOCUMENT_HIT, ["source", "meme", "reach"]
    else:
        contents, shown, facets = _memes, _MEME_HIT, ["source", "reach"]
    index = open_or_build(
        study.path / _FOLDER,
        kind,
        # Every change to a study writes parts with new names.
        state=repr(sorted(study.manifest.tables.items())),
        contents=partial(contents, study),
        keep=lambda: read_manifest(study.path) == study.manifest,
    )
    return Finder(index, study.read(kind, shown), facets)
