"""retold rank"""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from retold.cli import graph_options as graphs
from retold.cli.job import run_job
from retold.cli.options import AnyOutput, Engine, Master, Threads, Where


def rank(
    edges: Annotated[str, Argument(help="The edge list, or - for standard input.")],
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
    output: AnyOutput = None,
    threads: Threads = None,
    engine: Engine = "local",
    master: Master = None,
) -> None:
    """Rank the nodes of an edge list by PageRank."""
    options: dict[str, Any] = locals()
    del options["output"]

    def work() -> None:
        from retold.cli.engines import emit_table

        emit_table("rank", options, output, [edges, personalize])

    run_job(work, threads)
