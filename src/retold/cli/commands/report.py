"""retold report"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from retold.cli.job import run_job
from retold.cli.options import Threads


def report(
    study: Annotated[Path, Argument(metavar="STUDY", help="A folder that trace wrote.")],
    output: Annotated[
        Path, Option("-o", "--output", metavar="REPORT.html", help="The file to write.")
    ],
    memes: Annotated[int, Option(help="Memes to show in full.")] = 20,
    sources: Annotated[int, Option(help="Sources to list.")] = 20,
    title: Annotated[str | None, Option(help="The report's heading.")] = None,
    threads: Threads = None,
) -> None:
    """Write a study's top memes and sources as one HTML file, to send to a colleague."""

    def work() -> None:
        from retold.api.report import report
        from retold.runtime.progress import note

        report(study, output, memes=memes, sources=sources, title=title)
        note(f"The report is in {output}.")

    run_job(work, threads)
