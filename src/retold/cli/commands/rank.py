"""retold rank"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from retold.cli.job import run_job
from retold.cli.options import Output, Threads, Where


def rank(
    edges: Annotated[Path, Argument(help="The edge list, or - for standard input.")],
    damping: Annotated[float, Option(help="The chance of following a link.")] = 0.85,
    error: Annotated[float, Option(help="The most that all scores together may be off.")] = 1e-8,
    personalize: Annotated[
        Path | None, Option(metavar="FILE", help="Restart only at these nodes, by any weights.")
    ] = None,
    group: Annotated[
        str | None, Option(metavar="host|domain", help="Roll URLs up into sites first.")
    ] = None,
    undirected: Annotated[bool, Option("--undirected", help="Follow each edge both ways.")] = False,
    source: Annotated[
        str | None, Option(metavar="COLUMN", help="The column that edges come from.")
    ] = None,
    target: Annotated[
        str | None, Option(metavar="COLUMN", help="The column that edges point to.")
    ] = None,
    weight: Annotated[
        str | None, Option(metavar="COLUMN", help="The weight column, or '' for none.")
    ] = None,
    header: Annotated[
        bool | None, Option(help="Whether the first row names the columns.", show_default="guess")
    ] = None,
    where: Where = None,
    output: Output = None,
    threads: Threads = None,
) -> None:
    """Rank the nodes of an edge list by PageRank."""

    def work() -> None:
        from retold.api.rank import rank
        from retold.cli.output import emit
        from retold.tables.write import check_output

        check_output(output, [edges, personalize])
        scores = rank(
            edges,
            damping=damping,
            error=error,
            personalize=personalize,
            group=group,
            undirected=undirected,
            source=source,
            target=target,
            weight=weight,
            header=header,
            where=where,
        )
        emit(scores, output)

    run_job(work, threads)
