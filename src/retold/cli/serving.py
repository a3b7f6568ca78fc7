"""Run the explorer from a command."""

from pathlib import Path
from typing import Annotated

from typer import Option

Port = Annotated[
    int | None,
    Option("--port", help="The port to listen on. 0 picks one.", show_default="8765 if free"),
]
NoBrowser = Annotated[bool, Option("--no-browser", help="Print the address, and open nothing.")]


def serve(study: Path, port: int | None, no_browser: bool) -> None:
    from retold.api.explore import explore
    from retold.runtime.progress import note

    explorer = explore(study, port=port, browser=not no_browser)
    note("The explorer is at this address, for this machine only. Ctrl-C stops it.")
    print(explorer.url, flush=True)
    explorer.wait()
