from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from retold.cli.details import SourceDetails
from retold.cli.job import run_job
from retold.cli.options import (
    DateOrder,
    Html,
    IdColumn,
    SourceColumn,
    TextColumn,
    Threads,
    TimeColumn,
    Where,
)


def trace(
    inputs: Annotated[list[Path], Argument(metavar="INPUT...", help="Files of documents.")],
    output: Annotated[
        Path, Option("-o", "--output", metavar="STUDY", help="The folder to write the study to.")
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
) -> None:
    """Find the passages and sayings that travel, and who had them first."""

    def work() -> None:
        from retold.api.trace import trace
        from retold.cli.findings import print_findings

        study = trace(
            inputs,
            output,
            flow=flow,
            memes=memes,
            shingle=shingle,
            min_words=min_words,
            across=across,
            ignore=ignore or (),
            rewording=rewording,
            similarity=similarity,
            model=model,
            statistics=statistics,
            sources=sources,
            text=text,
            id=id,
            time=time,
            source=source,
            where=where,
            date_order=date_order,
            html=html,
        )
        print_findings(study)

    run_job(work, threads)
