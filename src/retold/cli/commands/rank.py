"""retold rank"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from retold.cli import graph_options as graphs
from retold.cli.job import run_job
from retold.cli.options import Output, Threads, Where


def rank(
    edges: Annotated[Path, Argument(help="The edge list, or - for standard input.")],
    damping: Annotated[float, Option(help="The chance of following a link.")] = 0.85,
    error: Annotated[float, Option(help="The most that all scores together may be off.")] = 1e-8,
    personalize: Annotated[
        Path | None, Option(metavar="FILE", help="Restart only at these nodes, by any weights.")
    ] = None,
    group: graphs.Group = None,
    undirected: graphs.Undirected = False,
    source: graphs.Source = None,
    target: graphs.Target = None,
    weight: graphs.Weight = None,
    header: graphs.Header = None,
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
