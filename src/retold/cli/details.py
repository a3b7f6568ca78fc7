"""The option that trace and add take for details about sources."""

from pathlib import Path
from typing import Annotated

from typer import Option

SourceDetails = Annotated[
    Path | None,
    Option("--sources", metavar="TABLE", help="Details of each source, such as its party."),
]
