"""One name for each source, however its documents spell it."""

import polars as pl

from retold.study.folder import Snapshot

SPELLINGS = "source_spellings"


def source_key(name: pl.Expr) -> pl.Expr:
    """Equal for names that differ only in letter case, or in how much space parts their words."""
    spaced = name.str.replace_all(r"[\s\u200b\ufeff]+", " ").str.strip_chars()
    return spaced.str.to_uppercase().str.to_lowercase()  # Capitals first, so that ß is ss.


def choose_spellings(spellings: pl.DataFrame) -> pl.DataFrame:
    """Give each `source` its `usual` spelling: that with the highest `len`, on a tie the first."""
    usual = pl.col("source").get(pl.col("len").arg_max()).over(source_key(pl.col("source")))
    return spellings.with_columns(usual=usual)


def unify_sources(
    documents: pl.DataFrame, chosen: pl.DataFrame | None = None
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Give each source its commonest spelling, or the `chosen` one. List what that replaced."""
    if chosen is None:
        counts = documents.select("source").group_by("source", maintain_order=True).len()
        chosen = choose_spellings(counts)
    rare = chosen.filter(pl.col("source") != pl.col("usual"))
    replaced = documents.select(document="id", spelling="source")
    if rare.is_empty():
        return documents, replaced.clear()
    replaced = replaced.filter(pl.col("spelling").is_in(rare["source"].implode()))
    return documents.with_columns(pl.col("source").replace(rare["source"], rare["usual"])), replaced


def as_spelt(documents: pl.DataFrame, study: Snapshot) -> pl.DataFrame:
    """Give a study's documents the sources that they came with."""
    if SPELLINGS not in study.manifest.tables or (replaced := study.read(SPELLINGS)).is_empty():
        return documents
    ids, spellings = replaced
    given = pl.col("id").replace_strict(ids, spellings, default=None, return_dtype=pl.String)
    return documents.with_columns(source=pl.coalesce(given, "source"))
