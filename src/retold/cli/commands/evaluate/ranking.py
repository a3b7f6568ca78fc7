"""retold evaluate ranking"""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from retold.cli.job import run_job
from retold.cli.options import Output, Seed, Threads
from retold.cli.search_options import AllWords, Plain, Queries, Scoring


def ranking(
    data: Annotated[
        Path | None, Argument(metavar="study", show_default="the planted corpus")
    ] = None,
    gold: Annotated[
        Path | None, Argument(help="TREC qrels, or columns query, document, relevance.")
    ] = None,
    queries: Queries = None,
    plain: Plain = False,
    k: Annotated[int, Option("-k", help="Hits to score for each query.")] = 10,
    scoring: Scoring = "bm25",
    all_words: AllWords = False,
    retrace: Annotated[bool, Option(help="Trace again, to compare kinds of flow.")] = True,
    output: Output = None,
    threads: Threads = None,
    seed: Seed = 0,
) -> None:
    """Give the precision, recall, MRR and nDCG of each way to rank search hits."""
    options: dict[str, Any] = locals()
    del options["output"]

    def work() -> None:
        from retold.api.evaluate_ranking import evaluate_ranking
        from retold.cli.output import emit
        from retold.tables.write import check_output

        check_output(output, [gold, queries])
        emit(evaluate_ranking(**options), output)

    run_job(work, threads)
