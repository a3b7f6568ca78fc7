"""Memes that are no boilerplate, but that nobody would want in the top list."""

import polars as pl


def _is_name() -> pl.Expr:
    """Many capitals make a title, an address or a list of names."""
    sample = pl.col("text").str.head(200)
    capitals = sample.str.count_matches(r"(?-u:\b)\p{Lu}\p{Ll}")
    return capitals > sample.str.count_matches(r"\s\p{Ll}{4}") * 2


def set_aside(memes: pl.DataFrame) -> pl.Series:
    """Give the reason to leave each meme out, or null. A `minor` one is little of its documents."""
    aside = pl.repeat(None, len(memes), dtype=pl.String, eager=True)
    names = memes.select("text").with_row_index().filter(memes["minor"]).filter(_is_name())
    return aside.scatter(names["index"], "name")
