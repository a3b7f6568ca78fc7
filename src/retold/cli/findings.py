"""What a study found, in a screenful."""

import textwrap

import polars as pl

from retold.api.study import Study
from retold.cli.output import print_table
from retold.cli.terminal import console, printable
from retold.tables.times import format_time
from retold.tables.values import counted
from retold.web.marks import shorten

_TOP = 10
_TEXT_LENGTH = 220


def _story(meme: dict[str, object], holders: pl.DataFrame) -> list[str]:
    """Reach, dates and origin, from the documents that hold a meme, in time order."""
    sources, dates = holders["source"].drop_nulls().n_unique(), holders["date"].drop_nulls()
    parts = [counted(len(holders), "document")]
    if sources:
        parts[0] = f"{counted(sources, 'source')}, {parts[0]}"
    if len(dates):
        parts.append(dates[0] if dates[0] == dates[-1] else f"{dates[0]} to {dates[-1]}")
    parts = ["; ".join(parts)]
    firsts = holders.filter("first").select(
        pl.coalesce("source", pl.col("document").cast(pl.String))
    )
    names = [
        shorten(printable(name), 60) for name in firsts.to_series().unique(maintain_order=True)
    ]
    if meme["origin"] is not None or meme["first_source"] is not None:
        reworded = " (worded differently)" if meme["variant"] else ""
        parts.append(f"first seen here: {names[0]}{reworded}")
    elif len(names) > 1:
        more = f" and {len(names) - 3:,} more" if len(names) > 3 else ""
        parts.append(f"tied for first: {', '.join(names[:3])}{more}")
    return parts


def _print_memes(study: Study) -> None:
    memes = study.memes.drop_nulls("rank").head(_TOP)
    shown = study.variants.join(memes.select("meme", "text"), on=["meme", "text"])
    memes = memes.join(shown.select("meme", "variant"), on="meme", maintain_order="left")
    documents = study.read("documents", "id", "time", "time_precision", "source")
    holders = (
        study.mentions.filter(pl.col("meme").is_in(memes["meme"].implode()))
        .unique(["meme", "document"], maintain_order=True)
        .join(documents, left_on="document", right_on="id", maintain_order="left")
        .with_columns(date=format_time().str.head(16))
    )
    screen = console()
    screen.print("\nTop memes", style="bold")
    for meme in memes.iter_rows(named=True):
        text = f"{meme['rank']:>2}. “{shorten(printable(meme['text']), _TEXT_LENGTH)}”"
        wrapped = textwrap.fill(text, min(screen.width, 100), subsequent_indent="    ")
        screen.print(f"\n{wrapped}", soft_wrap=True)
        for line in _story(meme, holders.filter(meme=meme["meme"])):
            screen.print(f"    {line}", style="dim", soft_wrap=True)
    screen.print()


def _summary(study: Study) -> list[str]:
    documents, boilerplate = len(study.influence), int(study.memes["boilerplate"].sum())
    lines = [
        f"{counted(documents, 'document')}, {counted(len(study.memes) - boilerplate, 'meme')}, "
        f"{counted(boilerplate, 'piece')} of boilerplate, {counted(len(study.flow), 'flow edge')}."
    ]
    if study.memes.is_empty():
        lines.append(
            f"No two documents share a passage of {study.options['min_words']} words or a "
            "reworded sentence. For shorter passages, lower --min-words."
        )
    elif not study.memes["rank"].count():
        lines.append("All that is shared is boilerplate or names. See `reason` in the memes table.")
    if len(study.links):
        found = int(study.links["in_flow"].sum())
        lines.append(
            f"Flow recovers {found:,} of the {counted(len(study.links), 'explicit link')} "
            f"between documents ({found / len(study.links):.0%})."
        )
    return lines


def print_findings(study: Study) -> None:
    """Print the top memes and sources, and a summary on standard error."""
    if study.memes["rank"].count():
        _print_memes(study)
    sources = study.sources.select(
        "source", "documents", "originated", "borrowed", "tied", "influence"
    )
    if len(sources) > 1 and len(study.flow):
        print_table(sources.head(_TOP), "Most influential sources")
    pairs = study.source_pairs.filter(pl.col("memes") > 1).drop("median_lag")
    if len(pairs):
        closest = pairs.sort("memes", descending=True, maintain_order=True).head(_TOP // 2)
        print_table(closest, "Sources that share the most memes")
    for line in (*_summary(study), f"The study is in {study.path}."):
        console(stderr=True).print(printable(line), soft_wrap=True)
