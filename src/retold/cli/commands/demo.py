"""retold demo"""

from pathlib import Path
from typing import Annotated

from typer import Option

from retold.cli.job import run_job
from retold.cli.options import Seed, Threads
from retold.cli.serving import NoBrowser, Port, serve


def demo(
    output: Annotated[
        Path, Option("-o", "--output", metavar="STUDY", help="The folder to write the study to.")
    ] = Path("retold-demo"),
    documents: Annotated[int, Option(help="Posts to invent.")] = 3000,
    mutation: Annotated[float, Option(help="The share of words that each copy changes.")] = 0.15,
    no_serve: Annotated[
        bool, Option("--no-serve", help="Print the result and stop, without the explorer.")
    ] = False,
    port: Port = None,
    no_browser: NoBrowser = False,
    seed: Seed = 0,
    threads: Threads = None,
) -> None:
    """Trace an invented news cycle, print what spread and from whom, and explore it."""

    def work() -> None:
        from retold.api.demo import demo
        from retold.cli.findings import print_findings
        from retold.runtime.progress import note

        print_findings(demo(output, documents=documents, mutation=mutation, seed=seed))
        note("All of this is invented. For your own documents: retold trace FILE -o STUDY")
        if not no_serve:
            serve(output, port, no_browser)

    run_job(work, threads)
