"""retold search"""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from retold.cli.job import run_job
from retold.cli.options import Output, Threads
from retold.cli.search_options import AllWords, Plain, Queries, Scoring
from retold.runtime.errors import InputError


def _parse_weights(weights: str | None) -> list[float] | None:
    try:
        return None if weights is None else [float(weight) for weight in weights.split(",")]
    except ValueError:
        raise InputError(f"--weights takes three numbers, such as 1,0,3, not {weights}.") from None


def search(
    study: Annotated[Path, Argument(help="The folder that `retold trace` wrote.")],
    query: Annotated[str, Argument(help='Words, "phrases", AND, OR, NOT, flo*, source:name.')],
    memes: Annotated[bool, Option("--memes", help="Find memes, not documents.")] = False,
    limit: Annotated[int, Option(help="The most hits to give, or 0 for all.")] = 20,
    offset: Annotated[int, Option(help="Hits to skip first.")] = 0,
    all_words: AllWords = False,
    plain: Plain = False,
    order: Annotated[str, Option(metavar="score|oldest|newest", help="What is first.")] = "score",
    scoring: Scoring = "bm25",
    rank: Annotated[
        str | None,
        Option(metavar="text|links|flow|mix", help="What lifts a hit.", show_default="flow"),
    ] = None,
    weights: Annotated[
        str | None, Option(metavar="T,L,F", help="The mix's weights for text, links and flow.")
    ] = None,
    judged: Annotated[
        Path | None, Option(metavar="FILE", help="Learn the mix's weights from these judgements.")
    ] = None,
    queries: Queries = None,
    output: Output = None,
    threads: Threads = None,
) -> None:
    """Search a study's documents or memes."""
    options: dict[str, Any] = locals()
    del options["output"], options["threads"]

    def work() -> None:
        from retold.api.search import search
        from retold.cli.hits import explain_no_hits, print_hits
        from retold.cli.output import emit
        from retold.tables.write import check_output

        check_output(output, [judged, queries])
        options.update(limit=limit or None, weights=_parse_weights(weights))
        hits = search(**options)
        if hits.is_empty():
            explain_no_hits(offset)
        if output is None and sys.stdout.isatty():
            print_hits(hits)
        else:
            emit(hits, output)

    run_job(work, threads)
