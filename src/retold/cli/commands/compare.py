"""retold compare"""

from typing import Annotated, Any

from typer import Argument, Option

from retold.cli import graph_options as graphs
from retold.cli.job import run_job
from retold.cli.options import AnyOutput, Engine, Master, Seed, Threads, Where


def compare(
    old: Annotated[str, Argument(help="An edge list, or a .mtx or .graphml file.")],
    new: Annotated[str, Argument(help="The same graph at a later time.")],
    output: AnyOutput = None,
    quality: graphs.Quality = None,
    new_quality: Annotated[
        str | None, Option(metavar="COLUMN|FILE", help="The same for NEW, if it differs.")
    ] = None,
    group: graphs.Group = None,
    undirected: graphs.Undirected = False,
    source: graphs.Source = None,
    target: graphs.Target = None,
    weight: graphs.Weight = None,
    header: graphs.Header = None,
    where: Where = None,
    threads: Threads = None,
    seed: Seed = 0,
    engine: Engine = "local",
    master: Master = None,
) -> None:
    """Say how alike two snapshots of a graph are, and what changed."""
    options: dict[str, Any] = locals()
    del options["output"]

    def work() -> None:
        from retold.cli.engines import emit_table

        emit_table("compare", options, output, [old, new, quality, new_quality])

    run_job(work, threads)
