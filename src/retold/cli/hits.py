"""Search hits, for a person at a terminal."""

import polars as pl
from rich.padding import Padding
from rich.text import Text

from retold.cli.terminal import console, printable
from retold.runtime.progress import note
from retold.tables.times import format_time


def explain_no_hits(offset: int) -> None:
    hint = "Try fewer words, OR, a wildcard (flo*) or a near spelling (flood~1)."
    note(f"No hits. {'Lower --offset.' if offset else hint}")


def _marked(snippet: str, highlights: list[dict[str, int]]) -> Text:
    text, done = Text(), 0
    for span in highlights:
        text.append(printable(snippet[done : span["start"]]))
        text.append(printable(snippet[max(done, span["start"]) : span["end"]]), "bold yellow")
        done = span["end"]
    return text.append(printable(snippet[done:]))


def print_hits(hits: pl.DataFrame) -> None:
    if "meme" in hits:
        name = pl.format("{} documents", "documents")
        facts = [pl.col("first_time").dt.date().cast(pl.String), pl.col("first_source", "meme")]
    else:
        name = pl.coalesce("title", "source", pl.col("id").cast(pl.String))
        source = pl.when(pl.col("title").is_not_null()).then("source")
        facts = [format_time(), source, pl.col("id").cast(pl.String)]
    about = pl.concat_str(facts, separator=" · ", ignore_nulls=True)
    terminal = console()
    for hit in hits.select("snippet", "highlights", name=name, about=about).iter_rows(named=True):
        heading = printable(hit["name"]), "bold"
        terminal.print(Text.assemble(heading, "  ", (printable(hit["about"]), "dim")))
        terminal.print(
            Padding(_marked(hit["snippet"], hit["highlights"]), (0, 0, 1, 2), expand=False)
        )
