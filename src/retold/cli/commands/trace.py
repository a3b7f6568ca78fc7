"""retold trace"""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from retold.cli.job import run_job
from retold.cli.options import (
    DateOrder,
    Engine,
    Html,
    IdColumn,
    Master,
    SourceColumn,
    SourceDetails,
    TextColumn,
    Threads,
    TimeColumn,
    Where,
)

# The findings are read on the driver, which a larger study might not fit.
_MOST_SHOWN = 1_000_000


def trace(
    inputs: Annotated[list[str], Argument(metavar="INPUT...", help="Files of documents.")],
    output: Annotated[
        str, Option("-o", "--output", metavar="STUDY", help="The folder to write the study to.")
    ],
    flow: Annotated[
        str, Option(metavar="best|chain|all|pairs", help="Which earlier documents get an edge.")
    ] = "best",
    memes: Annotated[
        str, Option(metavar="shingles|sentences|both", help="The evidence that makes a meme.")
    ] = "both",
    shingle: Annotated[int, Option(help="Equal words in a row that start a passage.")] = 5,
    min_words: Annotated[int, Option(help="Matching words that a passage needs.")] = 8,
    across: Annotated[
        str | None,
        Option(
            metavar="COLUMN",
            help="Keep to memes and flow that cross values of this column, such as source.",
            show_default="series, if there is one",
        ),
    ] = None,
    ignore: Annotated[
        list[str] | None, Option(metavar="TEXT", help="Treat this as boilerplate. Repeatable.")
    ] = None,
    rewording: Annotated[
        str, Option(metavar="idf|overlap|translation|semantic", help="How to compare sentences.")
    ] = "idf",
    similarity: Annotated[
        float | None, Option(help="The least similarity of reworded sentences.")
    ] = None,
    model: Annotated[
        str | None, Option(metavar="NAME|FOLDER", help="The model for --rewording semantic.")
    ] = None,
    statistics: Annotated[
        Path | None, Option(metavar="STUDY", help="Use the corpus statistics of this study.")
    ] = None,
    sources: SourceDetails = None,
    text: TextColumn = None,
    id: IdColumn = None,
    time: TimeColumn = None,
    source: SourceColumn = None,
    where: Where = None,
    date_order: DateOrder = None,
    html: Html = False,
    threads: Threads = None,
    engine: Engine = "local",
    master: Master = None,
) -> None:
    """Find the passages and sayings that travel, and who had them first."""
    arguments: dict[str, Any] = locals() | {"ignore": ignore or ()}
    del arguments["inputs"]

    def work() -> None:
        from retold.api.engines import on_spark
        from retold.api.trace import trace
        from retold.cli.findings import print_findings

        if on_spark(engine, master):
            _run_on_spark(inputs, arguments)
        else:
            print_findings(trace(list(map(Path, inputs)), **arguments))

    run_job(work, threads)


def _run_on_spark(inputs: list[str], arguments: dict[str, Any]) -> None:
    from retold.api.engines import run_on_spark
    from retold.api.study import Study
    from retold.cli.findings import print_findings
    from retold.spark.paths import Address, local_path
    from retold.study.folder import read_manifest

    run_on_spark("trace", arguments | {"data": list(map(Address, inputs))})
    path = local_path(arguments["output"])
    if path and read_manifest(path).evidence["documents"] <= _MOST_SHOWN:
        print_findings(Study.open(path))
