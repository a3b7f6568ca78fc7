"""retold add"""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from retold.cli.job import run_job
from retold.cli.options import (
    DateOrder,
    IdColumn,
    SourceColumn,
    SourceDetails,
    TextColumn,
    Threads,
    TimeColumn,
    Where,
)


def add(
    study: Annotated[Path, Argument(help="A folder that trace wrote.")],
    inputs: Annotated[
        list[Path] | None, Argument(metavar="INPUT...", help="Files of new documents.")
    ] = None,
    refresh: Annotated[
        bool, Option("--refresh", help="Learn the corpus statistics again, from all documents.")
    ] = False,
    sources: SourceDetails = None,
    text: TextColumn = None,
    id: IdColumn = None,
    time: TimeColumn = None,
    source: SourceColumn = None,
    where: Where = None,
    date_order: DateOrder = None,
    html: Annotated[
        bool | None,
        Option("--html/--no-html", help="Whether the texts are HTML.", show_default="as traced"),
    ] = None,
    threads: Threads = None,
) -> None:
    """Bring new documents into a study, with the options that it was traced with."""
    options: dict[str, Any] = locals()
    del options["inputs"]

    def work() -> None:
        from retold.api.add import add
        from retold.cli.findings import print_findings

        print_findings(add(data=inputs or None, **options))

    run_job(work, threads)
