"""retold trends"""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from retold.cli import options
from retold.cli.job import run_job


def trends(
    data: Annotated[
        str, Argument(metavar="INPUT", help="A table of texts, or - for standard input.")
    ] = "-",
    window: Annotated[
        str, Option(help="A length such as 30s, 15m, 1h or 7d, a number of texts, or all.")
    ] = "1h",
    top: Annotated[int, Option(help="Rows for each window.")] = 20,
    of: Annotated[str, Option(help="phrases, terms, or pairs of words in one text.")] = "phrases",
    by: Annotated[
        str | None,
        Option(
            help="Order by rise, lift or count.", show_default="rise; count with all or --exact"
        ),
    ] = None,
    exact: Annotated[
        bool, Option("--exact", help="Count every term. Memory grows with the window.")
    ] = False,
    counters: Annotated[
        int, Option(help="How many terms are sure of a counter. More give smaller errors.")
    ] = 60_000,
    sort: Annotated[
        bool, Option("--sort", help="Read all the input first, and sort it by time.")
    ] = False,
    state: Annotated[
        Path | None, Option(help="Save the counts in this file, and resume from it.")
    ] = None,
    output: options.AnyOutput = None,
    text: options.TextColumn = None,
    time: options.TimeColumn = None,
    source: options.SourceColumn = None,
    where: options.Where = None,
    date_order: options.DateOrder = None,
    html: options.Html = False,
    threads: options.Threads = None,
    seed: options.Seed = 0,
    engine: options.Engine = "local",
    master: options.Master = None,
) -> None:
    """Show the phrases that are rising in each window of a file or a live stream."""
    given: dict[str, Any] = locals()

    def work() -> None:
        if engine == "spark":
            from retold.cli.engines import emit_table

            emit_table("trends", given | {"sort": None, "output": None}, output, [data])
            return
        from retold.api.trends import trends
        from retold.bursts.chunks import is_live
        from retold.cli.output import emit
        from retold.runtime.progress import note

        if data == "-" and sys.stdin.isatty():
            note("Reading texts as you type them. End with Ctrl-D, or name a file instead.")
        if output is not None:
            if is_live(Path(data)):
                note(f"{output} is written when the input ends. For an endless one, use > instead.")
            trends(**given)
        elif sys.stdout.isatty():
            from retold.cli.live import watching

            with watching(endless=is_live(Path(data))) as screen:
                trends(**given, on_window=screen.show_closed, on_progress=screen.show_open)
        else:
            trends(**given, on_window=lambda rows: emit(rows, None))

    run_job(work, threads)
