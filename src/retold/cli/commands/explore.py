"""retold explore"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from retold.cli.job import run_job
from retold.cli.options import Threads
from retold.cli.serving import NoBrowser, Port, serve


def explore(
    study: Annotated[Path, Argument(metavar="STUDY", help="A folder that trace wrote.")],
    port: Port = None,
    no_browser: NoBrowser = False,
    threads: Threads = None,
) -> None:
    """Browse a study: search it, and see how each meme spread."""
    run_job(lambda: serve(study, port, no_browser), threads)
